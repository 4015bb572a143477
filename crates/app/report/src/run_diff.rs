//! What differs between two runs: settings, the first stage, and metrics.

use analogon_experiment::{Configuration, RunRecord, RunResults};
use analogon_store::{Change, Digest, Store, diff_ancestries};
use analogon_table::{Table, abbreviate_list, row};
use anyhow::Result;
use std::collections::BTreeSet;

/// `A` and `B` in the order of the command line.
pub struct RunDiff {
    /// Columns `variable`, `a` and `b`. A missing value means the default.
    pub settings: Table,
    /// The first stage whose output differs, and why.
    pub first_stage: Option<String>,
    /// The metrics whose means differ. Its notes name the results that only one run has.
    pub metrics: Table,
    pub unchanged_metric_count: usize,
    pub shared_result_count: usize,
}

fn tabulate_settings(first: &RunRecord, second: &RunRecord) -> Table {
    let mut table = Table::new("settings", "variable a b");
    if first.goal != second.goal && !first.goal.is_empty() && !second.goal.is_empty() {
        table.push_row(row!["goal", &first.goal, &second.goal]);
    }
    let variables: BTreeSet<&String> = first.settings.keys().chain(second.settings.keys()).collect();
    for variable in variables {
        if first.settings.get(variable) != second.settings.get(variable) {
            table.push_row(row![variable, first.settings.get(variable), second.settings.get(variable)]);
        }
    }
    table
}

/// The stage and the causes of the first of `changes` whose output differs.
fn describe_first_change(changes: &[Change<'_>]) -> Option<String> {
    let change = changes.iter().find(|change| !change.has_same_output())?;
    Some(format!("{}: {}", change.new.action.stage, change.describe_causes()))
}

fn find_counterpart<'a>(
    results: &RunResults<'_>,
    configuration: &Configuration,
    other_results: &'a RunResults<'_>,
) -> Option<&'a Configuration> {
    match (results.configurations.as_slice(), other_results.configurations.as_slice()) {
        ([_], [only]) => Some(only),
        (_, others) => others.iter().find(|other| other.settings == configuration.settings),
    }
}

impl RunDiff {
    fn compare_metrics(&mut self, first: &RunResults<'_>, second: &RunResults<'_>) {
        let mut metrics: Vec<_> = first.metrics.iter().collect();
        metrics.extend(second.metrics.iter().filter(|metric| !first.metrics.contains(metric)));
        for configuration in &first.configurations {
            let Some(counterpart) = find_counterpart(first, configuration, second) else { continue };
            for metric in &metrics {
                let means =
                    [(first, configuration), (second, counterpart)].map(|(results, configuration)| {
                        Some(results.summarize_metric(configuration, metric)?.estimate?.value)
                    });
                match means {
                    [None, None] => {}
                    [first_mean, second_mean] if first_mean == second_mean => {
                        self.unchanged_metric_count += 1
                    }
                    [first_mean, second_mean] => {
                        let difference = second_mean.zip(first_mean).map(|(second, first)| second - first);
                        let label = (first.configurations.len() > 1).then_some(&configuration.label);
                        let cells =
                            row![label, &metric.step, &metric.name, first_mean, second_mean, difference];
                        self.metrics.push_row(cells);
                    }
                }
            }
        }
    }

    fn add_unmatched_note(&mut self, run_name: &str, labels: &[&str]) {
        const MAX_LISTED_COUNT: usize = 5;
        if labels.is_empty() {
            return;
        }
        self.metrics.add_note(format!("Only in {run_name}: {}", abbreviate_list(labels, MAX_LISTED_COUNT)));
    }
}

/// Matches results by label, and metrics by configuration.
pub fn diff_runs(store: &Store, first: &RunRecord, second: &RunRecord) -> Result<RunDiff> {
    let mut diff = RunDiff {
        settings: tabulate_settings(first, second),
        first_stage: None,
        metrics: Table::new("diff", "cell step metric a b difference"),
        unchanged_metric_count: 0,
        shared_result_count: 0,
    };
    let first_results = first.list_results();
    let second_results = second.list_results();
    let mut artifact_pairs: Vec<[Digest; 2]> = Vec::new();
    for result in &first_results {
        let counterpart = second_results.iter().find(|other| other.label == result.label);
        artifact_pairs.extend(counterpart.map(|counterpart| [result.artifact, counterpart.artifact]));
    }
    diff.shared_result_count = artifact_pairs.len();
    artifact_pairs.retain(|[first, second]| first != second);
    let [first_stages, second_stages] =
        [0, 1].map(|side| store.collect_ancestry(artifact_pairs.iter().map(|pair| pair[side])));
    if !artifact_pairs.is_empty() {
        let description =
            describe_first_change(&diff_ancestries(&first_stages, &second_stages, &artifact_pairs));
        diff.first_stage = description.or_else(|| Some("not recorded".to_owned()));
    }

    diff.compare_metrics(&RunResults::from_run(store, first)?, &RunResults::from_run(store, second)?);
    for (run, results, other_results) in
        [(first, &first_results, &second_results), (second, &second_results, &first_results)]
    {
        let unmatched_labels: Vec<&str> = results
            .iter()
            .filter(|result| {
                !result.is_intermediate && other_results.iter().all(|other| other.label != result.label)
            })
            .map(|result| result.label.as_str())
            .collect();
        diff.add_unmatched_note(&run.name, &unmatched_labels);
        if let Err(failure) = run.ensure_complete() {
            diff.metrics.add_note(failure.to_string());
        }
    }
    Ok(diff)
}
