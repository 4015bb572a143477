//! The runs that one make command asks for, and the distinct tasks behind them.

use crate::{
    CellRecord, RunRecord, SEED_VARIABLE, Settings, VariableCatalog,
    definitions::Definitions,
    goal::{Cell, Goal, Planner},
    grid::{Assignment, format_assignments},
    run_name::{derive_run_name, format_make_command},
    steps::CellSteps,
    task::{Source, TaskGraph},
    usage::{ResolvedGoal, check_variable_usage, list_file_warnings},
};
use analogon_pipeline::Registry;
use analogon_store::{Store, validate_name};
use anyhow::{Context, Result, ensure};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

pub struct PlannedCell {
    /// Without steps. It has a failure if the cell's settings are invalid.
    pub record: CellRecord,
    pub assignments: Vec<Assignment>,
    pub definitions: Definitions,
    pub steps: CellSteps,
}

pub struct PlannedRun {
    /// Without cells.
    pub record: RunRecord,
    pub definitions: Definitions,
    pub cells: Vec<PlannedCell>,
}

/// A task, and the first step that needs it.
pub struct PlannedTask<'a> {
    pub run: &'a PlannedRun,
    pub cell: &'a PlannedCell,
    pub step_name: &'a str,
    /// The assignments that all cells which need the task have in common.
    common_assignments: Vec<Assignment>,
}

impl PlannedTask<'_> {
    /// Such as `pairs (WINDOW=2)`.
    pub fn format_description(&self) -> String {
        match format_assignments(&self.common_assignments) {
            label if label.is_empty() => self.step_name.to_owned(),
            label => format!("{} ({label})", self.step_name),
        }
    }
}

/// Input files that make supplies itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum DataRequest {
    Example { directory: PathBuf },
    Download { sources_path: PathBuf, directory: PathBuf, file_names: Vec<String> },
}

pub struct Plan {
    pub graph: TaskGraph,
    pub runs: Vec<PlannedRun>,
    pub warnings: Vec<String>,
}

fn list_varied_variables(cells: &[Cell]) -> Vec<String> {
    let mut variables: Vec<String> = Vec::new();
    for Assignment { variable, .. } in cells.iter().flat_map(|cell| &cell.grid_cell.assignments) {
        if variable != SEED_VARIABLE && !variables.contains(variable) {
            variables.push(variable.clone());
        }
    }
    variables
}

/// A variable that `cell` leaves empty has the stage's default.
fn find_effective_value(cell: &Cell, variable: &str, catalog: &VariableCatalog) -> Option<String> {
    let find_stage_default = || catalog.find_variable(variable)?.stage_default.clone();
    cell.definitions.find_text(variable).map(str::to_owned).or_else(find_stage_default)
}

fn create_planned_cell(
    cell: Cell,
    varied_variables: &[String],
    varies_seed: bool,
    catalog: &VariableCatalog,
) -> PlannedCell {
    let find_setting =
        |variable: &String| Some((variable.clone(), find_effective_value(&cell, variable, catalog)?));
    let seed_text = find_effective_value(&cell, SEED_VARIABLE, catalog).filter(|_| varies_seed);
    let record = CellRecord {
        label: cell.grid_cell.format_label(),
        settings: varied_variables.iter().filter_map(find_setting).collect(),
        seed: seed_text.and_then(|text| text.parse().ok()),
        steps: Vec::new(),
        failure: cell.steps.as_ref().err().map(|error| format!("{error:#}")),
    };
    let assignments = cell.grid_cell.list_label_assignments();
    PlannedCell { record, assignments, definitions: cell.definitions, steps: cell.steps.unwrap_or_default() }
}

fn choose_run_name(goal: &Goal, settings: &Settings, is_only_goal: bool) -> Result<String> {
    let name = match goal.definitions.find_text("RUN").map(|name| name.trim_end_matches('/')) {
        Some(name) if is_only_goal => name.to_owned(),
        Some(name) => format!("{name}_{}", goal.name()),
        None => derive_run_name(goal.name(), settings),
    };
    validate_name(&name).context("RUN")?;
    Ok(name)
}

fn create_planned_run(
    ResolvedGoal { goal, cells }: ResolvedGoal,
    is_only_goal: bool,
    catalog: &VariableCatalog,
) -> Result<PlannedRun> {
    let mut settings = goal.typed_settings.clone();
    settings.retain(|variable, _| catalog.changes_results(variable));
    let mut record = RunRecord {
        name: choose_run_name(&goal, &settings, is_only_goal)?,
        goal: goal.name().to_owned(),
        question: goal.definitions.find_text("QUESTION").map(str::to_owned),
        command: Some(format_make_command(goal.name(), &settings)),
        varied_variables: list_varied_variables(&cells),
        settings,
        ..RunRecord::default()
    };
    let varies_seed = cells.iter().any(|cell| cell.grid_cell.overrides_variable(SEED_VARIABLE));
    let mut planned_cells: Vec<PlannedCell> = Vec::new();
    let mut duplicate_labels = Vec::new();
    for cell in cells {
        let cell = create_planned_cell(cell, &record.varied_variables, varies_seed, catalog);
        let is_duplicate = |earlier: &PlannedCell| {
            earlier.record.settings == cell.record.settings && earlier.steps.requested == cell.steps.requested
        };
        if cell.record.failure.is_none() && planned_cells.iter().any(is_duplicate) {
            duplicate_labels.push(cell.record.label);
            continue;
        }
        if !cell.steps.skipped_names.is_empty() {
            let note = format!(
                "Skipped {}: the vectors have no context matrix.",
                cell.steps.skipped_names.join(" ")
            );
            record.notes.extend(Some(note).filter(|note| !record.notes.contains(note)));
        }
        planned_cells.push(cell);
    }
    if !duplicate_labels.is_empty() {
        record
            .notes
            .push(format!("Left out as identical to an earlier cell: {}.", duplicate_labels.join("; ")));
    }
    Ok(PlannedRun { record, definitions: goal.definitions, cells: planned_cells })
}

impl Plan {
    /// Checks every variable and resolves every cell of `goals`. `typed_settings` are those of the command line.
    pub fn create(
        goals: Vec<Goal>,
        typed_settings: &Settings,
        registry: &Registry,
        catalog: &VariableCatalog,
        store: &Store,
    ) -> Result<Self> {
        let own_variables: Vec<String> = goals.iter().flat_map(|goal| goal.own_variables.clone()).collect();
        for variable in goals.iter().flat_map(|goal| goal.typed_settings.keys()) {
            catalog.check_name(variable, &own_variables)?;
        }
        let mut planner = Planner { registry, catalog, store, graph: TaskGraph::default() };
        let mut resolved_goals = Vec::new();
        for goal in goals {
            let mut cells = goal.resolve_cells(&mut planner)?;
            if cells.iter().all(|cell| cell.steps.is_err()) {
                return Err(cells.swap_remove(0).steps.expect_err("every cell is invalid"));
            }
            resolved_goals.push(ResolvedGoal { goal, cells });
        }
        check_variable_usage(&resolved_goals, typed_settings, &mut planner)?;
        let warnings =
            resolved_goals.iter().flat_map(|goal| list_file_warnings(goal, &mut planner)).collect();

        let is_only_goal = resolved_goals.len() == 1;
        let runs = resolved_goals.into_iter().map(|goal| create_planned_run(goal, is_only_goal, catalog));
        let plan = Self { runs: runs.collect::<Result<_>>()?, graph: planner.graph, warnings };
        for variable in ["STORE", "SHARED_STORE"] {
            let values: BTreeSet<&str> =
                plan.runs.iter().map(|run| run.definitions.get_text(variable)).collect();
            ensure!(values.len() < 2, "the goals differ in {variable}; run them one at a time");
        }
        Ok(plan)
    }

    /// The tasks that some cell needs, by index, so each follows its dependencies.
    pub fn collect_tasks(&self) -> BTreeMap<usize, PlannedTask<'_>> {
        let mut tasks = BTreeMap::new();
        for run in &self.runs {
            for cell in &run.cells {
                for step in cell.steps.requested.iter().chain(&cell.steps.intermediate) {
                    let Source::Task(index) = step.source else { continue };
                    let create_task = || PlannedTask {
                        run,
                        cell,
                        step_name: &step.name,
                        common_assignments: cell.assignments.clone(),
                    };
                    let task = tasks.entry(index).or_insert_with(create_task);
                    task.common_assignments.retain(|assignment| cell.assignments.contains(assignment));
                }
            }
        }
        tasks
    }

    pub fn collect_data_requests(&self) -> Result<BTreeSet<DataRequest>> {
        let mut requests = BTreeSet::new();
        for cell in
            self.runs.iter().flat_map(|run| &run.cells).filter(|cell| !cell.steps.default_files.is_empty())
        {
            let directory = cell.definitions.require_path("DATA")?;
            requests.insert(if cell.definitions.get_text("DATASET") == "example" {
                DataRequest::Example { directory: directory.join("example") }
            } else {
                let file_names = cell
                    .steps
                    .default_files
                    .iter()
                    .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
                DataRequest::Download {
                    sources_path: cell.definitions.require_path("SOURCES")?,
                    directory,
                    file_names: file_names.collect(),
                }
            });
        }
        Ok(requests)
    }
}
