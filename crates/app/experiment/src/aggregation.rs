//! A run's summary metrics by cell, and their means over seeds.

use crate::{CellRecord, RunRecord, SOURCE_VARIABLE, Settings, StepRecord};
use analogon_statistics::{Estimate, ValueRange, estimate_mean};
use analogon_store::{Digest, Store};
use analogon_table::Table;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

/// Metrics are comparable only if both fields are equal. A metric's name includes its reference, if any.
#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub step: String,
    pub name: String,
}

/// One combination of the varied variables. Its cells differ only in their seed.
#[derive(Debug)]
pub struct Configuration {
    pub label: String,
    pub settings: Settings,
    pub cell_indices: Vec<usize>,
}

/// One metric in one cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measurement {
    Value {
        value: f64,
        /// The stage's own 95% interval, which does not cover variation between seeds.
        interval: Option<[f64; 2]>,
    },
    Undefined,
    /// The cell failed before the step completed.
    Failed,
}

impl Measurement {
    pub fn value(self) -> Option<f64> {
        if let Self::Value { value, .. } = self { Some(value) } else { None }
    }

    pub fn interval(self) -> Option<[f64; 2]> {
        if let Self::Value { interval, .. } = self { interval } else { None }
    }
}

/// One metric in one configuration.
pub struct MetricSummary {
    /// The mean over distinct replicates, with Student's interval. `None` if no replicate has a value.
    pub estimate: Option<Estimate>,
    pub failed_count: usize,
    pub undefined_count: usize,
    /// Seeds that repeat an earlier seed's computation, and are not counted.
    pub duplicate_count: usize,
}

pub struct RunResults<'a> {
    pub run: &'a RunRecord,
    pub configurations: Vec<Configuration>,
    pub metrics: Vec<Metric>,
    tables: BTreeMap<Digest, Table>,
    /// By cell index and step name, the first cell of the configuration that ran the same computation.
    /// There is no entry for that cell itself.
    original_cell_indices: BTreeMap<(usize, &'a str), usize>,
}

fn find_step<'a>(cell: &'a CellRecord, step_name: &str) -> Option<&'a StepRecord> {
    cell.steps.iter().find(|step| step.name == step_name)
}

/// The label of `cell` without its seed.
fn format_configuration_label(run: &RunRecord, cell: &CellRecord) -> String {
    if cell.seed.is_none() {
        return if cell.label.is_empty() { run.name.clone() } else { cell.label.clone() };
    }
    let format_setting = |variable: &String| {
        let value = cell.settings.get(variable)?;
        Some(if variable == SOURCE_VARIABLE { value.clone() } else { format!("{variable}={value}") })
    };
    let settings: Vec<String> = run.varied_variables.iter().filter_map(format_setting).collect();
    if settings.is_empty() { run.name.clone() } else { settings.join(",") }
}

fn group_configurations(run: &RunRecord) -> Vec<Configuration> {
    let mut configurations: Vec<Configuration> = Vec::new();
    for (cell_index, cell) in run.cells.iter().enumerate() {
        let label = format_configuration_label(run, cell);
        match configurations.iter_mut().find(|other| other.settings == cell.settings && other.label == label)
        {
            Some(configuration) => configuration.cell_indices.push(cell_index),
            None => configurations.push(Configuration {
                label,
                settings: cell.settings.clone(),
                cell_indices: vec![cell_index],
            }),
        }
    }
    configurations
}

/// Finds steps that repeat the computation of an earlier seed. Equal output alone does not show that, since
/// different vectors can have equal scores, so the steps that the output derives from must be equal too.
fn find_original_cells<'a>(
    store: &Store,
    run: &'a RunRecord,
    configurations: &[Configuration],
) -> BTreeMap<(usize, &'a str), usize> {
    let list_upstream_steps = |artifact: Digest| -> BTreeSet<&str> {
        let ancestors: BTreeSet<Digest> =
            store.collect_ancestry([artifact]).iter().map(|record| record.output).collect();
        let steps = run.cells.iter().flat_map(|cell| &cell.steps);
        steps.filter(|step| ancestors.contains(&step.artifact)).map(|step| step.name.as_str()).collect()
    };
    let has_same_artifact = |first: &CellRecord, second: &CellRecord, step_name: &str| {
        let get_artifact = |cell| find_step(cell, step_name).map(|step| step.artifact);
        get_artifact(first) == get_artifact(second)
    };
    let mut original_cell_indices = BTreeMap::new();
    for Configuration { cell_indices, .. } in configurations {
        for (position, &cell_index) in cell_indices.iter().enumerate() {
            let cell = &run.cells[cell_index];
            for step in cell.requested_steps() {
                let original_index = cell_indices[..position].iter().find(|&&earlier_index| {
                    let is_shared = |step_name| has_same_artifact(cell, &run.cells[earlier_index], step_name);
                    is_shared(step.name.as_str())
                        && list_upstream_steps(step.artifact).into_iter().all(is_shared)
                });
                if let Some(&original_index) = original_index {
                    original_cell_indices.insert((cell_index, step.name.as_str()), original_index);
                }
            }
        }
    }
    original_cell_indices
}

impl<'a> RunResults<'a> {
    /// Reads the table of each requested step.
    pub fn from_run(store: &Store, run: &'a RunRecord) -> Result<Self> {
        let mut tables = BTreeMap::new();
        let mut metrics: Vec<Metric> = Vec::new();
        for cell in &run.cells {
            for step in cell.requested_steps() {
                let table = match tables.entry(step.artifact) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let artifact = store
                            .open_artifact(step.artifact)
                            .with_context(|| format!("cannot read {}", cell.format_step_label(&step.name)))?;
                        if !artifact.has_array(analogon_table::KIND) {
                            continue;
                        }
                        entry.insert(Table::open(&artifact)?)
                    }
                };
                for summary_metric in &table.summary_metrics {
                    let metric = Metric { step: step.name.clone(), name: summary_metric.name.clone() };
                    if !metrics.contains(&metric) {
                        metrics.push(metric);
                    }
                }
            }
        }
        let configurations = group_configurations(run);
        let original_cell_indices = find_original_cells(store, run, &configurations);
        Ok(Self { run, configurations, metrics, tables, original_cell_indices })
    }

    /// Whether some configuration has several seeds.
    pub fn has_replicates(&self) -> bool {
        self.configurations.len() < self.run.cells.len()
    }

    /// The name of `metric`, with its step if another step has a metric of that name.
    pub fn format_metric_title(&self, metric: &Metric) -> String {
        let is_ambiguous = self.metrics.iter().any(|other| other.name == metric.name && other != metric);
        if is_ambiguous && !metric.step.is_empty() {
            format!("{} ({})", metric.name, metric.step)
        } else {
            metric.name.clone()
        }
    }

    pub fn find_table(&self, cell_index: usize, step_name: &str) -> Option<&Table> {
        self.tables.get(&find_step(&self.run.cells[cell_index], step_name)?.artifact)
    }

    /// `cell_index`, or the earlier cell whose computation of the step that cell repeats.
    pub fn find_original_cell(&self, cell_index: usize, step_name: &str) -> usize {
        self.original_cell_indices.get(&(cell_index, step_name)).copied().unwrap_or(cell_index)
    }

    /// The cells of `configuration`, without those that repeat an earlier seed's computation of the step.
    pub fn list_replicates(&self, configuration: &Configuration, step_name: &str) -> Vec<usize> {
        let is_original = |cell_index: &usize| self.find_original_cell(*cell_index, step_name) == *cell_index;
        configuration.cell_indices.iter().copied().filter(is_original).collect()
    }

    /// `None` if the metric does not apply to the cell.
    pub fn find_measurement(&self, cell_index: usize, metric: &Metric) -> Option<Measurement> {
        let Some(table) = self.find_table(cell_index, &metric.step) else {
            return self.run.cells[cell_index].failure.as_ref().map(|_| Measurement::Failed);
        };
        let summary_metric = table.summary_metrics.iter().find(|other| other.name == metric.name)?;
        Some(match summary_metric.value.as_number() {
            Some(value) => Measurement::Value { value, interval: summary_metric.interval },
            None => Measurement::Undefined,
        })
    }

    fn find_range(&self, metric: &Metric) -> ValueRange {
        let steps = self.run.cells.iter().filter_map(|cell| find_step(cell, &metric.step));
        let tables = steps.filter_map(|step| self.tables.get(&step.artifact));
        let mut stored_metrics = tables.flat_map(|table| &table.summary_metrics);
        let range = stored_metrics.find(|stored| stored.name == metric.name).and_then(|stored| stored.range);
        range.map_or(ValueRange::UNBOUNDED, |[min, max]| ValueRange { min, max })
    }

    /// Equal values get no interval: the seed usually does not affect such a metric at all.
    fn estimate_over_seeds(&self, values: &[f64], metric: &Metric) -> Estimate {
        let unbounded = estimate_mean(values, ValueRange::UNBOUNDED);
        let has_interval = unbounded.interval.omission_reason().is_none();
        if has_interval { estimate_mean(values, self.find_range(metric)) } else { unbounded }
    }

    /// `None` if the metric applies to no cell of `configuration`.
    pub fn summarize_metric(&self, configuration: &Configuration, metric: &Metric) -> Option<MetricSummary> {
        let replicates = self.list_replicates(configuration, &metric.step);
        let measurements: Vec<Measurement> =
            replicates.iter().filter_map(|cell_index| self.find_measurement(*cell_index, metric)).collect();
        if measurements.is_empty() {
            return None;
        }
        let values: Vec<f64> = measurements.iter().filter_map(|measurement| measurement.value()).collect();
        let count_equal = |kind| measurements.iter().filter(|measurement| **measurement == kind).count();
        Some(MetricSummary {
            estimate: (!values.is_empty()).then(|| self.estimate_over_seeds(&values, metric)),
            failed_count: count_equal(Measurement::Failed),
            undefined_count: count_equal(Measurement::Undefined),
            duplicate_count: configuration.cell_indices.len() - replicates.len(),
        })
    }

    /// Each variable that has several values, with those values in order of appearance. `None` unless the
    /// configurations are exactly the Cartesian product of these values.
    pub fn find_grid_axes(&self) -> Option<Vec<GridAxis<'_>>> {
        let mut axes = Vec::new();
        for variable in &self.run.varied_variables {
            let mut values = Vec::new();
            for configuration in &self.configurations {
                let value = configuration.settings.get(variable)?.as_str();
                if !values.contains(&value) {
                    values.push(value);
                }
            }
            if values.len() > 1 {
                axes.push(GridAxis { variable, values });
            }
        }
        let product = axes.iter().try_fold(1_usize, |product, axis| product.checked_mul(axis.values.len()));
        (product == Some(self.configurations.len())).then_some(axes)
    }
}

pub struct GridAxis<'a> {
    pub variable: &'a str,
    pub values: Vec<&'a str>,
}

impl GridAxis<'_> {
    /// `None` unless every value is a finite number.
    pub fn parse_numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(|value| parse_number(value)).collect()
    }

    /// Sorts the values in ascending order if they are all numbers.
    pub fn sort_numeric_values(&mut self) {
        let Some(numbers) = self.parse_numbers() else { return };
        let mut numbered_values: Vec<(f64, &str)> = numbers.into_iter().zip(self.values.clone()).collect();
        numbered_values.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        self.values = numbered_values.into_iter().map(|(_, value)| value).collect();
    }

    /// Whether `configuration` gives this axis's variable that `value`.
    pub fn matches_value(&self, configuration: &Configuration, value: &str) -> bool {
        configuration.settings.get(self.variable).is_some_and(|setting| setting == value)
    }
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
