//! Wide tables of a comparison, with one column per metric.

use analogon_experiment::{
    Configuration, Measurement, Metric, MetricSummary, RunRecord, RunResults, SOURCE_VARIABLE,
};
use analogon_render::format_number;
use analogon_statistics::Interval;
use analogon_table::{Cell, Table, row};

const FAILED: &str = "failed";

fn create_table(results: &RunResults<'_>, key_columns: Vec<String>) -> Table {
    let metric_titles = results.metrics.iter().map(|metric| results.format_metric_title(metric));
    Table { columns: key_columns.into_iter().chain(metric_titles).collect(), ..Table::new("compare", "") }
}

/// One row per cell. If a cell failed, the last column is its status.
pub fn tabulate_cells(results: &RunResults<'_>) -> Table {
    let run = results.run;
    let mut table = create_table(results, vec![SOURCE_VARIABLE.to_owned()]);
    let has_failures = run.cells.iter().any(|cell| cell.failure.is_some());
    if has_failures {
        table.columns.push("status".to_owned());
    }
    for (cell_index, cell) in run.cells.iter().enumerate() {
        let mut cells = row![if cell.label.is_empty() { &run.name } else { &cell.label }];
        for metric in &results.metrics {
            cells.push(results.find_measurement(cell_index, metric).and_then(Measurement::value).into());
        }
        if has_failures {
            cells.push(if cell.failure.is_some() { FAILED } else { "ok" }.into());
        }
        table.push_row(cells);
    }
    table
}

/// The mean, then `± margin` if it has an interval. Without a mean, the reason.
pub fn format_summary(summary: Option<&MetricSummary>) -> Vec<String> {
    let Some(summary) = summary else { return vec!["-".to_owned()] };
    let Some(estimate) = summary.estimate else {
        return vec![if summary.failed_count > 0 { FAILED } else { "undefined" }.to_owned()];
    };
    let mut parts = vec![format_number(estimate.value)];
    if let Interval::Bounds { low, high } = estimate.interval {
        parts.push(format!("± {}", format_number((high - low) / 2.0)));
    }
    parts
}

fn create_summary_cell(results: &RunResults<'_>, configuration: &Configuration, metric: &Metric) -> Cell {
    let Some(summary) = results.summarize_metric(configuration, metric) else { return Cell::Missing };
    let mut text = format_summary(Some(&summary)).join(" ");
    match summary.estimate {
        Some(estimate) if !results.has_replicates() => return estimate.value.into(),
        Some(estimate) if estimate.sample_size.count() < configuration.cell_indices.len() => {
            text += &format!(" (n={})", estimate.sample_size.count());
        }
        _ => {}
    }
    text.into()
}

/// Why intervals are omitted or seeds are not counted, once per metric and reason.
fn list_omission_notes(results: &RunResults<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for metric in &results.metrics {
        let summaries =
            results.configurations.iter().filter_map(|other| results.summarize_metric(other, metric));
        let reasons: Vec<String> = summaries.map(|summary| summary.describe_omissions()).collect();
        for reason in reasons.iter().filter(|reason| !reason.is_empty()) {
            let row_count = reasons.iter().filter(|other| *other == reason).count();
            let title = results.format_metric_title(metric);
            let note = format!("{title}, in {row_count} of {} rows: {reason}.", results.configurations.len());
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    notes
}

/// One row per configuration, with its settings as the user wrote them.
pub fn tabulate_configurations(results: &RunResults<'_>) -> Table {
    let variables = &results.run.varied_variables;
    let mut table = create_table(results, variables.clone());
    if results.has_replicates() {
        table.columns.insert(variables.len(), "seeds".to_owned());
        table.add_note("Mean over seeds ± half the width of its 95% t interval.");
        table.notes.extend(list_omission_notes(results));
    }
    for configuration in &results.configurations {
        let mut cells: Vec<Cell> =
            variables.iter().map(|name| configuration.settings.get(name).into()).collect();
        if results.has_replicates() {
            cells.push(configuration.cell_indices.len().into());
        }
        cells
            .extend(results.metrics.iter().map(|metric| create_summary_cell(results, configuration, metric)));
        table.push_row(cells);
    }
    table
}

pub fn tabulate_failures(run: &RunRecord) -> Table {
    let mut table = Table::new("failures", "cell error");
    for cell in &run.cells {
        if let Some(failure) = &cell.failure {
            table.push_row(row![if cell.label.is_empty() { &run.name } else { &cell.label }, failure]);
        }
    }
    table
}
