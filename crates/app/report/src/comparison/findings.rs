//! A comparison's findings as sentences, and its paired differences as a table.

use analogon_experiment::{Contrast, Metric, RunResults};
use analogon_render::format_number;
use analogon_table::{Table, row};

/// If a metric has more contrasts, only those of each variable's last value become sentences.
const MAX_SENTENCES_PER_METRIC: usize = 6;

fn describe_contrast(results: &RunResults<'_>, contrast: &Contrast<'_>) -> String {
    let mut subject = results.format_metric_title(contrast.metric);
    if !contrast.averaged_variables.is_empty() {
        subject += &format!(", averaged over {}", contrast.averaged_variables.join(" and "));
    }
    format!(
        "{subject}: {} is {}.",
        contrast.subject,
        contrast.comparison.describe_against(&contrast.baseline)
    )
}

/// The lowest and the highest mean, for a metric that has no paired verdict.
fn describe_range(results: &RunResults<'_>, metric: &Metric) -> Option<String> {
    let title = results.format_metric_title(metric);
    let mut estimates = Vec::new();
    for configuration in &results.configurations {
        let estimate = results.summarize_metric(configuration, metric).and_then(|summary| summary.estimate);
        estimates.extend(estimate.map(|estimate| (&configuration.label, estimate)));
    }
    estimates.sort_by(|(_, left), (_, right)| left.value.total_cmp(&right.value));
    match estimates.as_slice() {
        [(_, estimate)] if estimate.sample_size.count() > 1 => Some(format!("{title}: mean {estimate}.")),
        [(_, lowest), .., (_, highest)] if lowest.value == highest.value => Some(format!(
            "{title}: {} in all {} rows that have it.",
            format_number(lowest.value),
            estimates.len()
        )),
        [(lowest_label, lowest), .., (highest_label, highest)] => Some(format!(
            "{title}: from {} ({lowest_label}) to {} ({highest_label}); no verdict without distinct seeds.",
            format_number(lowest.value),
            format_number(highest.value)
        )),
        _ => None,
    }
}

pub fn list_findings(results: &RunResults<'_>) -> Vec<String> {
    let mut findings = Vec::new();
    for metric in &results.metrics {
        let contrasts = results.list_contrasts(metric);
        let is_listed =
            |contrast: &&Contrast<'_>| contrast.is_last || contrasts.len() <= MAX_SENTENCES_PER_METRIC;
        let listed_contrasts: Vec<_> = contrasts.iter().filter(is_listed).collect();
        findings.extend(listed_contrasts.iter().map(|contrast| describe_contrast(results, contrast)));
        if contrasts.is_empty() {
            findings.extend(describe_range(results, metric));
        } else if listed_contrasts.len() < contrasts.len() {
            let title = results.format_metric_title(metric);
            findings
                .push(format!("{title}: all {} comparisons are in tables/differences.csv.", contrasts.len()));
        }
    }
    findings
}

pub fn tabulate_contrasts(results: &RunResults<'_>) -> Table {
    let columns = "step metric subject baseline averaged_over difference low high seed_count verdict";
    let mut table = Table::new("differences", columns);
    for contrast in results.metrics.iter().flat_map(|metric| results.list_contrasts(metric)) {
        let difference = contrast.comparison.difference;
        let [low, high] = difference.interval.to_bounds();
        table.push_row(row![
            &contrast.metric.step,
            &contrast.metric.name,
            contrast.subject,
            contrast.baseline,
            contrast.averaged_variables.join(" "),
            difference.value,
            low,
            high,
            difference.sample_size.count(),
            contrast.comparison.verdict().to_string(),
        ]);
    }
    table
}
