//! A histogram with two reference lines.

use super::frame::{AxisTitles, Frame, HEADING_Y, PLOT_BOTTOM, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP};
use crate::{
    axis::LinearScale,
    canvas::{BLACK, GREY, LineStyle, Point, TextAnchor, render_line, render_rectangle, render_text},
};
use maud::{Markup, html};

const BIN_COUNT: usize = 40;
const LEGEND_COLUMN_WIDTH: f64 = 160.0;

pub struct ReferenceLine<'a> {
    pub label: &'a str,
    pub value: f64,
}

/// The first of `reference_lines` is solid, and the second is dashed.
pub fn render_histogram(
    values: &[f64],
    reference_lines: [ReferenceLine<'_>; 2],
    titles: AxisTitles<'_>,
) -> Markup {
    let x_values = values.iter().copied().chain(reference_lines.iter().map(|line| line.value));
    let x_scale = LinearScale::new(x_values, 7, PLOT_LEFT..PLOT_RIGHT);
    let bin_width = (x_scale.max - x_scale.min) / BIN_COUNT as f64;
    let mut bin_counts = [0.0; BIN_COUNT];
    for value in values {
        let bin_index = ((value - x_scale.min) / bin_width) as usize;
        bin_counts[bin_index.min(BIN_COUNT - 1)] += 1.0;
    }
    let y_scale = LinearScale::new(bin_counts.into_iter().chain([0.0]), 6, PLOT_BOTTOM..PLOT_TOP);
    let frame = Frame { x_scale, y_scale };
    let body = html! {
        @for (bin_index, count) in bin_counts.into_iter().enumerate().filter(|(_, count)| *count > 0.0) {
            @let bin_start = frame.x_scale.min + bin_index as f64 * bin_width;
            @let bottom_left = frame.to_pixels(Point::new(bin_start, 0.0));
            @let top_right = frame.to_pixels(Point::new(bin_start + bin_width, count));
            (render_rectangle(bottom_left, top_right, GREY))
        }
        @for (index, line) in reference_lines.iter().enumerate() {
            @let style = [LineStyle::Solid, LineStyle::Dashed][index];
            @let x = frame.x_scale.to_pixel(line.value);
            @let legend_x = PLOT_LEFT + LEGEND_COLUMN_WIDTH * index as f64;
            @let legend_text = format!("{} {:.3}", line.label, line.value);
            (render_line(Point::new(x, PLOT_BOTTOM), Point::new(x, PLOT_TOP), BLACK, style))
            (render_line(Point::new(legend_x, HEADING_Y), Point::new(legend_x + 24.0, HEADING_Y), BLACK, style))
            (render_text(Point::new(legend_x + 30.0, HEADING_Y), TextAnchor::Start, &legend_text))
        }
    };
    frame.render_figure(titles, body)
}
