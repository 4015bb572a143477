//! The report of a grid, an experiment or several runs.

mod findings;
mod plot;
mod tables;
#[cfg(test)]
mod tests;

use crate::{
    options::ReportOptions,
    page::{Page, Report},
    published,
    results::ResultSet,
};
use analogon_experiment::{RunRecord, RunResults, SOURCE_VARIABLE, StepTable};
use analogon_store::Store;
use anyhow::{Result, ensure};

fn choose_title(run: &RunRecord) -> String {
    let variables: Vec<&str> =
        run.varied_variables.iter().map(String::as_str).filter(|name| *name != SOURCE_VARIABLE).collect();
    match variables.as_slice() {
        [] if run.name.is_empty() || run.is_study() => "Comparison".to_owned(),
        [] => "How do the results depend on the seed?".to_owned(),
        [variable] => format!("How do the results depend on {variable}?"),
        [others @ .., last] => format!("How do the results depend on {} and {last}?", others.join(", ")),
    }
}

fn add_metric_section(page: &mut Page, results: &RunResults<'_>) -> Result<()> {
    let introduction = if results.has_replicates() {
        "Each value is the mean over seeds ± half the width of its 95% t interval."
    } else {
        "Each value comes from one seed. SEEDS=3 would add intervals over seeds and paired verdicts."
    };
    page.add_section("Results", introduction);
    if !results.metrics.is_empty() {
        page.add_figures(vec![plot::create_figure(results)], &[]);
    }
    page.add_table("ablation", &tables::tabulate_configurations(results), &[])?;
    page.add_data_file("results.csv", "one row per cell and metric", &results.tabulate_measurements())?;
    page.add_data_file("summary.csv", "means and 95% intervals over seeds", &results.tabulate_summaries())?;

    Ok(())
}

fn add_finding_section(page: &mut Page, results: &RunResults<'_>) -> Result<()> {
    let differences = findings::tabulate_contrasts(results);
    let sentences = findings::list_findings(results);
    if sentences.is_empty() {
        return Ok(());
    }
    let introduction = if differences.rows.is_empty() {
        "A verdict needs two settings and at least two seeds that reach the metric."
    } else {
        "Each difference is paired by seed, with a 95% t interval that is not adjusted for the number of comparisons."
    };
    page.add_section("Findings", introduction);
    for sentence in sentences {
        page.add_finding(sentence);
    }
    if !differences.rows.is_empty() {
        page.add_collapsed_table("Every paired difference", "differences", &differences)?;
    }
    Ok(())
}

fn add_step_tables(page: &mut Page, results: &RunResults<'_>) -> Result<()> {
    page.add_section(
        "Every result in full",
        "The table of each step, with the settings as its first columns.",
    );
    page.add_collapsed_table("Every metric, by cell", "comparison", &tables::tabulate_cells(results))?;
    for StepTable { step, metric_names, table } in results.concatenate_step_tables() {
        let name = if step.is_empty() { &table.topic } else { &step };
        let contents = if metric_names.is_empty() { table.topic.clone() } else { metric_names.join("; ") };
        page.add_collapsed_table(&format!("{name} ({contents})"), name, &table)?;
    }
    Ok(())
}

/// Renders `results.csv`, `summary.csv`, a plot, paired verdicts, and each step's table over all cells.
pub fn build_comparison(store: &Store, run: &RunRecord, options: &ReportOptions) -> Result<Report> {
    let results = RunResults::from_run(store, run)?;
    let stored_tables = ResultSet::open(store, &run.list_requested_artifacts())?;
    let failures = tables::tabulate_failures(run);
    ensure!(
        !stored_tables.tables.is_empty() || !failures.rows.is_empty(),
        "none of these is a table; give results of paraerr, reltransform or eval"
    );

    let mut page = Page::new(&options.title.clone().unwrap_or_else(|| choose_title(run)));
    if let Some(command) = &options.reproduction_command {
        page.set_reproduction_command(command);
    }
    for notice in published::describe_stand_ins(store, &stored_tables.records).iter().chain(&options.notices)
    {
        page.add_notice(notice);
    }
    if !failures.rows.is_empty() {
        page.add_notice(&format!("{} of {} cells failed.", failures.rows.len(), run.cells.len()));
        page.add_section("Failed cells", "The steps that completed before a failure are included below.");
        page.add_table("failures", &failures, &[])?;
    }
    add_metric_section(&mut page, &results)?;
    add_finding_section(&mut page, &results)?;
    add_step_tables(&mut page, &results)?;
    let summary = if results.has_replicates() {
        tables::tabulate_configurations(&results)
    } else {
        tables::tabulate_cells(&results)
    };
    page.finish(&stored_tables, summary)
}
