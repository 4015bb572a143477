//! Selects and draws the plot that suits a run's varied variables.

use super::tables::format_summary;
use crate::{
    canvas::estimate_max_width,
    figures::{
        DotPanel, HeatMap, HeatMapAxis, HeatMapCell, LinePoint, Panel, PointEstimate, create_line_panel,
        render_dot_plot, render_panels,
    },
    page::Figure,
};
use analogon_experiment::{Configuration, GridAxis, Metric, RunResults};
use analogon_statistics::Interval;
use maud::Markup;
use std::cmp::Reverse;

struct Plot {
    svg: Markup,
    caption: String,
}

fn find_cell_estimate(results: &RunResults<'_>, cell_index: usize, metric: &Metric) -> Option<PointEstimate> {
    let measurement = results.find_measurement(cell_index, metric)?;
    Some(PointEstimate { value: measurement.value()?, interval: measurement.interval() })
}

/// The mean and its interval over seeds or, in a run without replicates, the value and its own interval.
fn find_estimate(
    results: &RunResults<'_>,
    configuration: &Configuration,
    metric: &Metric,
) -> Option<PointEstimate> {
    if !results.has_replicates() {
        return find_cell_estimate(results, configuration.cell_indices[0], metric);
    }
    let estimate = results.summarize_metric(configuration, metric)?.estimate?;
    let interval =
        if let Interval::Bounds { low, high } = estimate.interval { Some([low, high]) } else { None };
    Some(PointEstimate { value: estimate.value, interval })
}

fn describe_error_bars(results: &RunResults<'_>) -> &'static str {
    if results.has_replicates() {
        "Bars are 95% t intervals of the mean over seeds."
    } else {
        "A bar is the value's own 95% interval, which does not cover variation between seeds."
    }
}

fn format_row_label(results: &RunResults<'_>, label: &str, cell_indices: &[usize]) -> String {
    let has_failed = cell_indices.iter().all(|index| results.run.cells[*index].failure.is_some());
    if has_failed { format!("{label} (failed)") } else { label.to_owned() }
}

fn render_dots(
    results: &RunResults<'_>,
    row_labels: &[String],
    list_estimates: impl Fn(&Metric) -> Vec<Option<PointEstimate>>,
) -> Markup {
    let create_panel = |metric| DotPanel {
        title: results.format_metric_title(metric),
        estimates: list_estimates(metric),
        chance_level: None,
    };
    render_dot_plot(row_labels, &results.metrics.iter().map(create_panel).collect::<Vec<_>>())
}

fn plot_configurations(results: &RunResults<'_>) -> Plot {
    let configurations = &results.configurations;
    let row_labels: Vec<String> = configurations
        .iter()
        .map(|other| format_row_label(results, &other.label, &other.cell_indices))
        .collect();
    let svg = render_dots(results, &row_labels, |metric| {
        configurations.iter().map(|configuration| find_estimate(results, configuration, metric)).collect()
    });
    Plot { svg, caption: format!("Each metric, by run. {}", describe_error_bars(results)) }
}

fn plot_seeds(results: &RunResults<'_>, configuration: &Configuration) -> Plot {
    let cell_indices = &configuration.cell_indices;
    let format_label = |&index: &usize| format_row_label(results, &results.run.cells[index].label, &[index]);
    let row_labels: Vec<String> = cell_indices.iter().map(format_label).chain(["mean".to_owned()]).collect();
    let svg = render_dots(results, &row_labels, |metric| {
        let seed_estimates = cell_indices.iter().map(|index| find_cell_estimate(results, *index, metric));
        seed_estimates.chain([find_estimate(results, configuration, metric)]).collect()
    });
    let caption = "Each metric, by seed. A seed's bar is its own 95% interval; the mean's is the 95% t interval over seeds.";
    Plot { svg, caption: caption.to_owned() }
}

fn plot_lines(results: &RunResults<'_>, axis: &GridAxis<'_>, numbers: &[f64]) -> Plot {
    let mut caption = format!("Each metric against {}. {}", axis.variable, describe_error_bars(results));
    let mut panels = Vec::new();
    let mut has_gaps = false;
    for metric in &results.metrics {
        // With one axis, the configurations are in the order of its values.
        let create_point = |(index, configuration): (usize, &Configuration)| LinePoint {
            x: numbers[index],
            label: axis.values[index].to_owned(),
            estimate: find_estimate(results, configuration, metric),
        };
        let points: Vec<LinePoint> = results.configurations.iter().enumerate().map(create_point).collect();
        has_gaps |= points.iter().any(|point| point.estimate.is_none());
        panels.push(create_line_panel(results.format_metric_title(metric), axis.variable, points));
    }
    if has_gaps {
        caption += " A cross marks a failed cell or a missing value.";
    }
    Plot { svg: render_panels(&[panels], &caption), caption }
}

/// The configurations of one heat map, which agree in every variable that is not one of its axes.
struct Facet<'a> {
    settings: Vec<String>,
    configurations: Vec<&'a Configuration>,
}

fn split_into_facets<'a>(results: &'a RunResults<'_>, facet_axes: &[GridAxis<'_>]) -> Vec<Facet<'a>> {
    let mut facets =
        vec![Facet { settings: Vec::new(), configurations: results.configurations.iter().collect() }];
    for axis in facet_axes {
        let mut narrower_facets = Vec::new();
        for Facet { settings, configurations } in &facets {
            narrower_facets.extend(axis.values.iter().map(|value| Facet {
                settings: [settings.clone(), vec![format!("{}={value}", axis.variable)]].concat(),
                configurations:
                    configurations.iter().copied().filter(|other| axis.matches_value(other, value)).collect(),
            }));
        }
        facets = narrower_facets;
    }
    facets
}

/// One heat map per facet, all on one scale of shades.
fn create_heat_maps(
    results: &RunResults<'_>,
    metric: &Metric,
    row_axis: &GridAxis<'_>,
    column_axis: &GridAxis<'_>,
    facets: &[Facet<'_>],
) -> Vec<Panel> {
    let estimates = results.configurations.iter().filter_map(|other| find_estimate(results, other, metric));
    let means: Vec<f64> = estimates.map(|estimate| estimate.value).collect();
    let min_mean = means.iter().copied().fold(f64::INFINITY, f64::min);
    let max_mean = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let create_panel = |facet: &Facet<'_>| {
        let mut cells = Vec::new();
        for row_value in &row_axis.values {
            for column_value in &column_axis.values {
                let configuration = facet.configurations.iter().find(|other| {
                    row_axis.matches_value(other, row_value) && column_axis.matches_value(other, column_value)
                });
                let summary =
                    configuration.and_then(|configuration| results.summarize_metric(configuration, metric));
                cells.push(HeatMapCell {
                    value: summary.as_ref().and_then(|summary| Some(summary.estimate?.value)),
                    text_lines: format_summary(summary.as_ref()),
                });
            }
        }
        let heat_map = HeatMap {
            rows: HeatMapAxis { title: row_axis.variable, labels: &row_axis.values },
            columns: HeatMapAxis { title: column_axis.variable, labels: &column_axis.values },
            cells,
            value_range: min_mean..=max_mean,
        };
        let title_parts = [vec![results.format_metric_title(metric)], facet.settings.clone()].concat();
        heat_map.create_panel(title_parts.join(", "))
    };
    facets.iter().map(create_panel).collect()
}

/// `axes` has at least two elements.
fn plot_heat_maps(results: &RunResults<'_>, mut axes: Vec<GridAxis<'_>>) -> Plot {
    axes.iter_mut().for_each(GridAxis::sort_numeric_values);
    // The two variables with the most values are the axes, and the one whose labels need more width is vertical.
    axes.sort_by_key(|axis| Reverse(axis.values.len()));
    let measure_labels =
        |axis: &GridAxis<'_>| estimate_max_width(&axis.values).max(60.0) * axis.values.len() as f64;
    if measure_labels(&axes[1]) > measure_labels(&axes[0]) {
        axes.swap(0, 1);
    }
    let facets = split_into_facets(results, &axes[2..]);
    let mut panel_groups: Vec<Vec<Panel>> = results
        .metrics
        .iter()
        .map(|metric| create_heat_maps(results, metric, &axes[0], &axes[1], &facets))
        .collect();
    if facets.len() == 1 {
        panel_groups = vec![panel_groups.into_iter().flatten().collect()];
    }
    let mut caption = format!(
        "Each metric by {} and {}. Shades run from the metric's lowest value (light) to its highest (dark).",
        axes[0].variable, axes[1].variable
    );
    if results.has_replicates() {
        caption += " A cell shows the mean over seeds ± half the width of its 95% t interval.";
    }
    Plot { svg: render_panels(&panel_groups, &caption), caption }
}

fn select_plot(results: &RunResults<'_>) -> Plot {
    if let [configuration] = results.configurations.as_slice()
        && results.has_replicates()
    {
        return plot_seeds(results, configuration);
    }
    let axes = results.find_grid_axes().unwrap_or_default();
    match axes.as_slice() {
        [_, _, ..] => plot_heat_maps(results, axes),
        [axis] if let Some(numbers) = axis.parse_numbers() => plot_lines(results, axis, &numbers),
        _ => plot_configurations(results),
    }
}

pub fn create_figure(results: &RunResults<'_>) -> Figure {
    let Plot { svg, caption } = select_plot(results);
    Figure { name: "comparison".to_owned(), caption, svg }
}
