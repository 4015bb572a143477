//! A run's results as tables for data analysis, with one column per varied variable.

use crate::{
    Measurement, MetricSummary, RunResults, SEED_VARIABLE, SOURCE_VARIABLE, Settings,
    aggregation::parse_number,
};
use analogon_statistics::{Interval, OmissionReason};
use analogon_table::{Cell, Table, row};

/// The tables of one step in every cell, concatenated.
pub struct StepTable {
    pub step: String,
    /// The names of the summary metrics that all these tables have.
    pub metric_names: Vec<String>,
    pub table: Table,
}

/// Converts settings to cells, as numbers in a column whose values are all numbers.
struct SettingColumns<'a> {
    variables: &'a [String],
    is_numeric: Vec<bool>,
}

impl<'a> SettingColumns<'a> {
    fn new(results: &RunResults<'a>) -> Self {
        let variables = &results.run.varied_variables;
        let is_numeric = |variable: &String| {
            let mut values = results.run.cells.iter().filter_map(|cell| cell.settings.get(variable));
            variable != SOURCE_VARIABLE
                && values.all(|value| value.is_empty() || parse_number(value).is_some())
        };
        Self { variables, is_numeric: variables.iter().map(is_numeric).collect() }
    }

    /// An empty table whose columns are the variables and then `other_columns`.
    fn create_table(&self, topic: &str, other_columns: &[impl ToString]) -> Table {
        let columns = self.variables.iter().cloned().chain(other_columns.iter().map(ToString::to_string));
        Table { topic: topic.to_owned(), columns: columns.collect(), ..Table::default() }
    }

    fn create_row(&self, settings: &Settings, other_cells: Vec<Cell>) -> Vec<Cell> {
        let convert_setting = |(variable, is_numeric): (&String, &bool)| match settings.get(variable) {
            Some(value) if *is_numeric => {
                value.parse().map_or_else(|_| parse_number(value).into(), Cell::Int)
            }
            value => value.into(),
        };
        self.variables.iter().zip(&self.is_numeric).map(convert_setting).chain(other_cells).collect()
    }
}

impl MetricSummary {
    /// Why the interval is omitted, and which seeds are not counted. Empty if there is nothing to explain.
    pub fn describe_omissions(&self) -> String {
        let mut reasons = Vec::new();
        match self.estimate.and_then(|estimate| estimate.interval.omission_reason()) {
            Some(OmissionReason::TooFewRepeats) => reasons.push("no interval from one seed".to_owned()),
            Some(reason) => reasons.push(format!("no interval: {reason}")),
            None => {}
        }
        let excluded_counts = [
            ("identical to an earlier seed", self.duplicate_count),
            ("failed", self.failed_count),
            ("undefined", self.undefined_count),
        ];
        for (cause, count) in excluded_counts.into_iter().filter(|(_, count)| *count > 0) {
            reasons.push(format!("{count} {cause}"));
        }
        reasons.join("; ")
    }
}

impl RunResults<'_> {
    /// The seed of a cell: the varied one, or else the one on the run's command line.
    fn get_seed(&self, cell_index: usize) -> Option<u64> {
        self.run.cells[cell_index].seed.or_else(|| self.run.settings.get(SEED_VARIABLE)?.parse().ok())
    }

    /// The content of `results.csv`: one row per replicate and metric.
    pub fn tabulate_measurements(&self) -> Table {
        let setting_columns = SettingColumns::new(self);
        let columns = [SEED_VARIABLE, "step", "metric", "value", "low", "high", "status"];
        let mut table = setting_columns.create_table("results", &columns);
        for (cell_index, cell) in self.run.cells.iter().enumerate() {
            for metric in &self.metrics {
                let Some(measurement) = self.find_measurement(cell_index, metric) else { continue };
                if self.find_original_cell(cell_index, &metric.step) != cell_index {
                    continue;
                }
                let [low, high] = measurement.interval().unwrap_or([f64::NAN; 2]);
                let status = match measurement {
                    Measurement::Value { .. } => "ok",
                    Measurement::Undefined => "undefined",
                    Measurement::Failed => "failed",
                };
                let seed = self.get_seed(cell_index);
                let cells = row![seed, &metric.step, &metric.name, measurement.value(), low, high, status];
                table.push_row(setting_columns.create_row(&cell.settings, cells));
            }
        }
        table
    }

    /// The content of `summary.csv`: one row per configuration and metric.
    pub fn tabulate_summaries(&self) -> Table {
        let setting_columns = SettingColumns::new(self);
        let columns = ["step", "metric", "mean", "low", "high", "seed_count", "note"];
        let mut table = setting_columns.create_table("summary", &columns);
        for configuration in &self.configurations {
            for metric in &self.metrics {
                let Some(summary) = self.summarize_metric(configuration, metric) else { continue };
                let mean = summary.estimate.map(|estimate| estimate.value);
                let interval = summary.estimate.map(|estimate| estimate.interval);
                let [low, high] = interval.map_or([f64::NAN; 2], Interval::to_bounds);
                let seed_count = summary.estimate.map_or(0, |estimate| estimate.sample_size.count());
                let note = summary.describe_omissions();
                let cells = row![&metric.step, &metric.name, mean, low, high, seed_count, note];
                table.push_row(setting_columns.create_row(&configuration.settings, cells));
            }
        }
        table
    }

    /// Every row of every requested table, such as one per relation. Tables are concatenated only if they
    /// have the same step, columns and metric names, so that no column mixes references.
    pub fn concatenate_step_tables(&self) -> Vec<StepTable> {
        let setting_columns = SettingColumns::new(self);
        let mut step_tables: Vec<StepTable> = Vec::new();
        for (cell_index, cell) in self.run.cells.iter().enumerate() {
            for step in cell.requested_steps() {
                let Some(source) = self.find_table(cell_index, &step.name) else { continue };
                if self.find_original_cell(cell_index, &step.name) != cell_index {
                    continue;
                }
                let columns = [vec![SEED_VARIABLE.to_owned()], source.columns.clone()].concat();
                let empty_table = setting_columns.create_table(&source.topic, &columns);
                let metric_names: Vec<String> =
                    source.summary_metrics.iter().map(|metric| metric.name.clone()).collect();
                let existing_index = step_tables.iter().position(|other| {
                    other.step == step.name
                        && other.table.columns == empty_table.columns
                        && other.metric_names == metric_names
                });
                let index = existing_index.unwrap_or_else(|| {
                    step_tables.push(StepTable { step: step.name.clone(), metric_names, table: empty_table });
                    step_tables.len() - 1
                });
                let table = &mut step_tables[index].table;
                for source_row in &source.rows {
                    let cells = [row![self.get_seed(cell_index)], source_row.clone()].concat();
                    table.push_row(setting_columns.create_row(&cell.settings, cells));
                }
                for note in &source.notes {
                    if !table.notes.contains(note) {
                        table.add_note(note);
                    }
                }
            }
        }
        step_tables
    }
}
