//! Arranges titled panels in one SVG document.

use crate::canvas::{
    LINE_HEIGHT, Point, TextAnchor, render_svg, render_text_lines, render_translated, wrap_text,
};
use maud::{Markup, html};

/// The width of the report's text column. Only a single wider panel exceeds it.
const MAX_FIGURE_WIDTH: f64 = 1140.0;
const PANEL_GAP: f64 = 18.0;
const TITLE_INDENT: f64 = 6.0;

/// A drawing whose top left corner is the origin.
pub struct Panel {
    pub title: String,
    pub width: f64,
    pub height: f64,
    pub body: Markup,
}

impl Panel {
    fn wrap_title(&self) -> Vec<String> {
        // The margin allows for the bold font.
        wrap_text(&self.title, 0.9 * self.width - TITLE_INDENT)
    }
}

fn break_into_rows(panels: &[Panel]) -> Vec<&[Panel]> {
    let panel_width = panels.iter().map(|panel| panel.width).fold(0.0, f64::max);
    let max_column_count = (((MAX_FIGURE_WIDTH + PANEL_GAP) / (panel_width + PANEL_GAP)) as usize).max(1);
    let row_count = panels.len().div_ceil(max_column_count).max(1);
    panels.chunks(panels.len().div_ceil(row_count).max(1)).collect()
}

/// Each of `panel_groups` starts a new row, and continues on further rows if it is too wide.
pub fn render_panels(panel_groups: &[Vec<Panel>], title: &str) -> Markup {
    let mut positioned_panels = Vec::new();
    let mut figure_width: f64 = 0.0;
    let mut top = 0.0;
    for row in panel_groups.iter().flat_map(|panels| break_into_rows(panels)) {
        let title_line_count = row.iter().map(|panel| panel.wrap_title().len()).max().unwrap_or(0);
        let body_top = top + 8.0 + LINE_HEIGHT * title_line_count as f64;
        let mut left = 0.0;
        for panel in row {
            let title_position = Point::new(left + TITLE_INDENT, top + 12.0);
            positioned_panels.push(html! {
                g font-weight="bold" { (render_text_lines(title_position, TextAnchor::Start, &panel.wrap_title())) }
                (render_translated(Point::new(left, body_top), panel.body.clone()))
            });
            figure_width = figure_width.max(left + panel.width);
            left += panel.width + PANEL_GAP;
        }
        top = body_top + row.iter().map(|panel| panel.height).fold(0.0, f64::max) + PANEL_GAP;
    }
    let body = html! { @for panel in positioned_panels { (panel) } };
    render_svg(figure_width, (top - PANEL_GAP).max(0.0), title, body)
}
