//! Comparisons between a run's configurations, paired by seed.

use crate::{Configuration, GridAxis, Metric, RunResults, SOURCE_VARIABLE};
use analogon_statistics::{Comparison, ValueRange, compare_repeats, compute_mean};
use std::collections::BTreeSet;

/// A comparison that the run's layout determines, so that it is not selected by its outcome.
pub struct Contrast<'a> {
    pub metric: &'a Metric,
    pub subject: String,
    pub baseline: String,
    /// The variables over whose values each side is averaged.
    pub averaged_variables: Vec<&'a str>,
    /// Whether the subject is the last value of its variable, or the last configuration.
    pub is_last: bool,
    pub comparison: Comparison,
}

/// One side of a contrast.
struct Group<'a> {
    label: String,
    configurations: Vec<&'a Configuration>,
}

/// The mean of a metric over a group's configurations, at one seed.
struct SeedMean {
    mean: f64,
    /// The cells that computed the values. Two seeds with the same cells are one replicate.
    original_cell_indices: Vec<usize>,
}

impl RunResults<'_> {
    /// `None` unless every configuration of `group` has a value at `seed`.
    fn compute_seed_mean(&self, group: &Group<'_>, metric: &Metric, seed: u64) -> Option<SeedMean> {
        let mut values = Vec::new();
        let mut original_cell_indices = Vec::new();
        for configuration in &group.configurations {
            let cell_index = *configuration
                .cell_indices
                .iter()
                .find(|index| self.run.cells[**index].seed == Some(seed))?;
            values.push(self.find_measurement(cell_index, metric)?.value()?);
            original_cell_indices.push(self.find_original_cell(cell_index, &metric.step));
        }
        Some(SeedMean { mean: compute_mean(&values), original_cell_indices })
    }

    /// `None` if the groups share fewer than two distinct replicates, or if the seed moves neither.
    fn compare_groups(
        &self,
        subject: &Group<'_>,
        baseline: &Group<'_>,
        metric: &Metric,
    ) -> Option<Comparison> {
        let seeds: BTreeSet<u64> = self.run.cells.iter().filter_map(|cell| cell.seed).collect();
        let mut counted_replicates = BTreeSet::new();
        let mut subject_means = Vec::new();
        let mut baseline_means = Vec::new();
        for seed in seeds {
            if let Some(subject) = self.compute_seed_mean(subject, metric, seed)
                && let Some(baseline) = self.compute_seed_mean(baseline, metric, seed)
                && counted_replicates.insert([subject.original_cell_indices, baseline.original_cell_indices])
            {
                subject_means.push(subject.mean);
                baseline_means.push(baseline.mean);
            }
        }
        let depends_on_seed = |means: &[f64]| means.iter().any(|mean| *mean != means[0]);
        (depends_on_seed(&subject_means) || depends_on_seed(&baseline_means))
            .then(|| compare_repeats(&subject_means, &baseline_means, ValueRange::UNBOUNDED))
    }

    fn compare_with_first<'a>(
        &self,
        groups: &[Group<'_>],
        metric: &'a Metric,
        averaged_variables: &[&'a str],
    ) -> Vec<Contrast<'a>> {
        let Some((baseline, subjects)) = groups.split_first() else { return Vec::new() };
        let create_contrast = |(index, subject): (usize, &Group<'_>)| {
            Some(Contrast {
                metric,
                subject: subject.label.clone(),
                baseline: baseline.label.clone(),
                averaged_variables: averaged_variables.to_vec(),
                is_last: index + 1 == subjects.len(),
                comparison: self.compare_groups(subject, baseline, metric)?,
            })
        };
        subjects.iter().enumerate().filter_map(create_contrast).collect()
    }

    fn group_by_value(&self, axis: &GridAxis<'_>) -> Vec<Group<'_>> {
        let create_group = |value: &&str| Group {
            label: if axis.variable == SOURCE_VARIABLE {
                (*value).to_owned()
            } else {
                format!("{}={value}", axis.variable)
            },
            configurations: self
                .configurations
                .iter()
                .filter(|other| axis.matches_value(other, value))
                .collect(),
        };
        axis.values.iter().map(create_group).collect()
    }

    /// In a full grid, each value of a variable against its first value, averaged over the other variables.
    /// Otherwise, or if some configuration has no value of the metric, each configuration against the first.
    pub fn list_contrasts<'a>(&'a self, metric: &'a Metric) -> Vec<Contrast<'a>> {
        let has_value = |configuration: &&Configuration| {
            self.summarize_metric(configuration, metric).is_some_and(|summary| summary.estimate.is_some())
        };
        let measured: Vec<&Configuration> = self.configurations.iter().filter(has_value).collect();
        let Some(axes) = self.find_grid_axes().filter(|_| measured.len() == self.configurations.len()) else {
            let create_group = |configuration: &'a Configuration| Group {
                label: configuration.label.clone(),
                configurations: vec![configuration],
            };
            let groups: Vec<Group<'_>> = measured.into_iter().map(create_group).collect();
            return self.compare_with_first(&groups, metric, &[]);
        };
        let mut contrasts = Vec::new();
        for axis in &axes {
            let other_variables: Vec<&str> =
                axes.iter().map(|other| other.variable).filter(|other| *other != axis.variable).collect();
            contrasts.extend(self.compare_with_first(&self.group_by_value(axis), metric, &other_variables));
        }
        contrasts
    }
}
