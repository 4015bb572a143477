//! Results for people: figures, the HTML report, comparisons, ancestry and lock files.
//!
//! Nothing here computes a result or enters a cache key.

pub mod ancestry;
mod axis;
mod canvas;
mod comparison;
mod figures;
mod html_table;
pub mod lock;
mod options;
mod page;
mod paraphrase;
mod published;
mod results;
mod run_diff;
mod subspace;

pub use comparison::build_comparison;
pub use options::ReportOptions;
pub use page::Report;
pub use run_diff::{RunDiff, diff_runs};

use analogon_experiment::RunRecord;
use analogon_store::{Digest, Store};
use anyhow::{Result, ensure};
use page::Page;
use results::ResultSet;
use std::collections::BTreeSet;

fn choose_title(results: &ResultSet) -> &'static str {
    match (results.has_topic_prefix("paraerr"), results.has_topic_prefix("reltransform")) {
        (true, true) => "Why do word analogies work? A replication of two papers",
        (true, false) => "Do paraphrases explain word analogies? A replication",
        (false, true) => "Can a linear map make analogy offsets parallel? A replication",
        (false, false) => "An evaluation of word vectors",
    }
}

/// Renders every table and figure of both papers that the artifacts allow, then the other tables.
pub fn build_report(
    store: &Store,
    labelled_artifacts: &[(String, Digest)],
    options: &ReportOptions,
) -> Result<Report> {
    let results = ResultSet::open(store, labelled_artifacts)?;
    ensure!(
        !results.tables.is_empty(),
        "none of these is a table; give results of paraerr, reltransform or eval"
    );
    let mut page = Page::new(options.title.as_deref().unwrap_or_else(|| choose_title(&results)));
    if let Some(command) = &options.reproduction_command {
        page.set_reproduction_command(command);
    }
    for notice in published::describe_stand_ins(store, &results.records).iter().chain(&options.notices) {
        page.add_notice(notice);
    }
    paraphrase::add_section(&mut page, &results)?;
    subspace::add_section(&mut page, &results)?;
    page.add_all_tables(&results)?;
    page.finish(&results, results.tabulate_summary_metrics())
}

/// Whether `run` is a grid or an experiment, or combines runs that have the same step. The papers' report
/// shows one result per step.
fn needs_comparison(run: &RunRecord) -> bool {
    let mut step_names = BTreeSet::new();
    let mut named_steps =
        run.cells.iter().flat_map(|cell| cell.requested_steps()).filter(|step| !step.name.is_empty());
    let is_experiment = !run.name.is_empty() && !run.is_study();
    is_experiment || named_steps.any(|step| !step_names.insert(&step.name))
}

/// The report with which a run ends: the papers' report for a study, and otherwise a comparison.
pub fn build_run_report(store: &Store, run: &RunRecord, options: &ReportOptions) -> Result<Report> {
    if needs_comparison(run) {
        return build_comparison(store, run, options);
    }
    run.ensure_complete()?;
    build_report(store, &run.list_requested_artifacts(), options)
}
