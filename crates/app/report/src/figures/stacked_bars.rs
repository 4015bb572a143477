//! Grouped bars of accuracy, each with its share of spares stacked on top.

use super::frame::{FIGURE_WIDTH, HEADING_Y, PLOT_BOTTOM, PLOT_LEFT, PLOT_RIGHT};
use crate::{
    axis::{LinearScale, render_horizontal_axis},
    canvas::{Point, TextAnchor, WHITE, render_rectangle, render_svg, render_text, render_text_lines},
};
use maud::{Markup, html};

const FIGURE_HEIGHT: f64 = 326.0;
/// Leaves space for two rows of legend.
const PLOT_TOP: f64 = 56.0;
const SERIES_FILLS: [&str; 3] = ["#dcdcdc", "#333", "#8c8c8c"];
/// The fraction of a group's width that its bars fill.
const BAR_FRACTION: f64 = 0.75;

#[derive(Clone, Copy, Default)]
pub struct StackedBar {
    pub accuracy: f64,
    /// The fraction of analogies whose answer ranks first only when the question's words are excluded.
    pub spare_fraction: f64,
}

pub struct BarGroup {
    pub label: String,
    /// One per series.
    pub bars: Vec<StackedBar>,
}

fn get_series_fill(series_index: usize) -> &'static str {
    SERIES_FILLS[series_index % SERIES_FILLS.len()]
}

/// An entry of a legend with two columns.
fn render_legend_entry(index: usize, label: &str, fill: &str) -> Markup {
    let x = PLOT_LEFT + 170.0 * (index % 2) as f64;
    let y = HEADING_Y + 20.0 * (index / 2) as f64;
    html! {
        (render_rectangle(Point::new(x, y - 6.0), Point::new(x + 12.0, y + 6.0), fill))
        (render_text(Point::new(x + 18.0, y), TextAnchor::Start, label))
    }
}

pub fn render_stacked_bars(groups: &[BarGroup], series_labels: &[String]) -> Markup {
    let y_scale = LinearScale::new([0.0, 1.0], 5, PLOT_BOTTOM..PLOT_TOP);
    let group_width = (PLOT_RIGHT - PLOT_LEFT) / groups.len() as f64;
    let bar_width = BAR_FRACTION * group_width / series_labels.len() as f64;
    let body = html! {
        @for (index, label) in series_labels.iter().enumerate() {
            (render_legend_entry(index, label, get_series_fill(index)))
        }
        (render_legend_entry(series_labels.len(), "conventional only", WHITE))
        @for (group_index, group) in groups.iter().enumerate() {
            @let group_centre = PLOT_LEFT + group_width * (group_index as f64 + 0.5);
            @for (series_index, bar) in group.bars.iter().enumerate() {
                @let left = group_centre - BAR_FRACTION * group_width / 2.0 + bar_width * series_index as f64;
                @let junction = Point::new(left + bar_width, y_scale.to_pixel(bar.accuracy));
                (render_rectangle(Point::new(left, PLOT_BOTTOM), junction, get_series_fill(series_index)))
                (render_rectangle(Point::new(left, y_scale.to_pixel(bar.accuracy + bar.spare_fraction)), junction, WHITE))
            }
            @let label_lines: Vec<&str> = group.label.split_inclusive('-').collect();
            (render_text_lines(Point::new(group_centre, PLOT_BOTTOM + 14.0), TextAnchor::Middle, &label_lines))
        }
        (render_horizontal_axis(&(PLOT_LEFT..PLOT_RIGHT), &[], PLOT_BOTTOM, &[]))
        @let title_position = Point::new(PLOT_LEFT.midpoint(PLOT_RIGHT), FIGURE_HEIGHT - 14.0);
        (render_text(title_position, TextAnchor::Middle, "source pair - target pair"))
        (y_scale.render_y_axis(PLOT_LEFT, "strict and conventional accuracy"))
    };
    render_svg(FIGURE_WIDTH, FIGURE_HEIGHT, "Accuracy before and after the map", body)
}
