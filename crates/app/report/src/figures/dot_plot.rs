//! Panels of point estimates that share their row labels.

use crate::{
    axis::LinearScale,
    canvas::{
        BLACK, DARK_GREY, LIGHT_GREY, LINE_HEIGHT, LineStyle, Point, TextAnchor, estimate_max_width,
        render_centred_lines, render_circle, render_line, render_rectangle, render_svg, render_text,
        render_translated, wrap_text,
    },
};
use analogon_render::format_number;
use maud::{Markup, html};

const PANEL_WIDTH: f64 = 230.0;
const PANEL_PADDING: f64 = 28.0;
const MAX_LABEL_WIDTH: f64 = 240.0;

#[derive(Debug, Clone, Copy)]
pub struct PointEstimate {
    pub value: f64,
    /// The lower and upper bounds.
    pub interval: Option<[f64; 2]>,
}

impl PointEstimate {
    /// The value and the bounds, all of which an axis must cover.
    pub(crate) fn list_extremes(&self) -> impl Iterator<Item = f64> {
        self.interval.into_iter().flatten().chain([self.value])
    }
}

/// One metric for every row.
pub struct DotPanel {
    pub title: String,
    pub estimates: Vec<Option<PointEstimate>>,
    /// Drawn as a dashed line, in place of the labels of the values.
    pub chance_level: Option<f64>,
}

struct RowLayout {
    label_lines: Vec<String>,
    centre_y: f64,
}

struct Layout {
    rows: Vec<RowLayout>,
    label_width: f64,
    axis_y: f64,
}

impl Layout {
    fn new(row_labels: &[String]) -> Self {
        let mut rows = Vec::new();
        let mut row_top = 12.0;
        for label in row_labels {
            let label_lines = wrap_text(label, MAX_LABEL_WIDTH);
            let row_height = 13.0 + LINE_HEIGHT * label_lines.len() as f64;
            rows.push(RowLayout { label_lines, centre_y: row_top + row_height / 2.0 });
            row_top += row_height;
        }
        let label_width = 8.0 + estimate_max_width(rows.iter().flat_map(|row| &row.label_lines));
        Self { rows, label_width, axis_y: row_top + 2.0 }
    }
}

fn wrap_title(panel: &DotPanel) -> Vec<String> {
    wrap_text(&panel.title, PANEL_WIDTH - 10.0)
}

fn render_panel(layout: &Layout, panel: &DotPanel, left: f64) -> Markup {
    let values = panel.estimates.iter().flatten().flat_map(PointEstimate::list_extremes);
    let axis_start = left + PANEL_PADDING;
    let axis_end = left + PANEL_WIDTH - PANEL_PADDING;
    let scale = LinearScale::new(values.chain(panel.chance_level), 3, axis_start..axis_end);
    html! {
        @if let Some(chance_level) = panel.chance_level {
            @let x = scale.to_pixel(chance_level);
            (render_line(Point::new(x, 8.0), Point::new(x, layout.axis_y), DARK_GREY, LineStyle::Dashed))
        }
        @for (row, estimate) in layout.rows.iter().zip(&panel.estimates) {
            @let y = row.centre_y;
            (render_line(Point::new(axis_start, y), Point::new(axis_end, y), LIGHT_GREY, LineStyle::Solid))
            @if let Some(PointEstimate { value, interval }) = *estimate {
                @if let Some([low, high]) = interval {
                    (render_rectangle(Point::new(scale.to_pixel(low), y - 0.6), Point::new(scale.to_pixel(high), y + 0.6), BLACK))
                }
                @let x = scale.to_pixel(value);
                (render_circle(Point::new(x, y), 3.5))
                @if panel.chance_level.is_none() {
                    g font-size="11" { (render_text(Point::new(x, y - 12.0), TextAnchor::Middle, &format_number(value))) }
                }
            }
        }
        (scale.render_x_axis(layout.axis_y, &wrap_title(panel)))
    }
}

/// Arranges `panels` in bands of up to three, each band with its own copy of `row_labels`.
pub fn render_dot_plot(row_labels: &[String], panels: &[DotPanel]) -> Markup {
    let layout = Layout::new(row_labels);
    let panels_per_band = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let title_line_count = panels.iter().map(|panel| wrap_title(panel).len()).max().unwrap_or(1);
    let band_height = layout.axis_y + 42.0 + LINE_HEIGHT * title_line_count as f64;
    let render_band = |band_panels: &[DotPanel]| {
        html! {
            @for row in &layout.rows {
                (render_centred_lines(Point::new(layout.label_width, row.centre_y), TextAnchor::End, &row.label_lines))
            }
            @for (index, panel) in band_panels.iter().enumerate() {
                (render_panel(&layout, panel, layout.label_width + PANEL_WIDTH * index as f64))
            }
        }
    };
    let body = html! {
        @for (index, band_panels) in panels.chunks(panels_per_band).enumerate() {
            (render_translated(Point::new(0.0, band_height * index as f64), render_band(band_panels)))
        }
    };
    let titles: Vec<&str> = panels.iter().map(|panel| panel.title.as_str()).collect();
    let width = layout.label_width + PANEL_WIDTH * panels_per_band as f64;
    let height = band_height * panels.len().div_ceil(panels_per_band) as f64;
    render_svg(width, height, &titles.join("; "), body)
}
