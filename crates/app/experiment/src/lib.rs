//! Runs of make's goals: their variables, grids, names, generated rules and stored records.
//!
//! A [`Goal`] expands into cells. make evaluates each cell's variables and step definitions, which resolve into
//! the tasks of a [`Plan`]. A [`Schedule`] looks the tasks up in the store, and writes a make rule for each
//! miss. [`commit_run`] then stores a [`RunRecord`].

mod aggregation;
mod commit;
mod contrasts;
mod cores;
mod definitions;
mod goal;
mod grid;
mod job;
mod layout;
mod plan;
mod program_command;
mod result_tables;
mod run_name;
mod run_record;
mod schedule;
mod selection;
mod steps;
mod task;
mod usage;
mod variables;

pub use aggregation::{Configuration, GridAxis, Measurement, Metric, MetricSummary, RunResults};
pub use commit::commit_run;
pub use contrasts::Contrast;
pub use definitions::Definitions;
pub use goal::Goal;
pub use job::{JobDirectory, execute_request, run_job};
pub use layout::{LAYOUT_VERSION, LayoutFile, upgrade_layout, write_layout};
pub use plan::{DataRequest, Plan, PlannedRun};
pub use result_tables::StepTable;
pub use run_record::{
    CellRecord, RUN_KIND, RunRecord, SEED_VARIABLE, Settings, StepRecord, find_run, list_runs, save_run,
};
pub use schedule::Schedule;
pub use selection::{LabeledResult, ResultSource, SOURCE_VARIABLE, combine_sources, find_run_or_cell};
pub use variables::VariableCatalog;
