//! A metric against two variables, as shaded cells that also show their values.

use super::panels::Panel;
use crate::canvas::{
    BLACK, LINE_HEIGHT, Point, TextAnchor, WHITE, estimate_max_width, render_centred_lines, render_rectangle,
    render_text_lines, wrap_text,
};
use maud::{Markup, html};
use std::ops::RangeInclusive;

const MIN_PANEL_WIDTH: f64 = 220.0;
const MIN_CELL_WIDTH: f64 = 60.0;
const MIN_CELL_HEIGHT: f64 = 38.0;
const MAX_ROW_LABEL_WIDTH: f64 = 200.0;
const MAX_COLUMN_LABEL_WIDTH: f64 = 120.0;
const LABEL_GAP: f64 = 8.0;
/// The grey levels, from 0 to 255, of the lowest and the highest value.
const LIGHTEST_LEVEL: f64 = 244.0;
const DARKEST_LEVEL: f64 = 48.0;
/// The grey level below which white text has more contrast than black text.
const WHITE_TEXT_LEVEL: f64 = 122.0;

pub struct HeatMapCell {
    /// `None` leaves the cell white.
    pub value: Option<f64>,
    /// At most two lines.
    pub text_lines: Vec<String>,
}

pub struct HeatMapAxis<'a> {
    pub title: &'a str,
    pub labels: &'a [&'a str],
}

pub struct HeatMap<'a> {
    pub rows: HeatMapAxis<'a>,
    pub columns: HeatMapAxis<'a>,
    /// In row-major order.
    pub cells: Vec<HeatMapCell>,
    /// The values of the lightest and the darkest shade.
    pub value_range: RangeInclusive<f64>,
}

impl HeatMapAxis<'_> {
    fn wrap_labels(&self, max_width: f64) -> Vec<Vec<String>> {
        self.labels.iter().map(|label| wrap_text(label, max_width)).collect()
    }
}

fn measure_label_height(labels: &[Vec<String>]) -> f64 {
    LINE_HEIGHT * labels.iter().map(Vec::len).max().unwrap_or(0) as f64
}

impl HeatMap<'_> {
    fn compute_grey_level(&self, value: f64) -> f64 {
        let span = self.value_range.end() - self.value_range.start();
        let fraction = if span > 0.0 { (value - self.value_range.start()) / span } else { 0.0 };
        LIGHTEST_LEVEL + fraction * (DARKEST_LEVEL - LIGHTEST_LEVEL)
    }

    fn render_cell(&self, cell: &HeatMapCell, top_left: Point, bottom_right: Point) -> Markup {
        let grey_level = cell.value.map_or(255.0, |value| self.compute_grey_level(value));
        let fill = format!("#{0:02x}{0:02x}{0:02x}", grey_level.round() as u8);
        let centre = Point::new(top_left.x.midpoint(bottom_right.x), top_left.y.midpoint(bottom_right.y));
        html! {
            (render_rectangle(top_left, bottom_right, &fill))
            g fill=(if grey_level < WHITE_TEXT_LEVEL { WHITE } else { BLACK }) {
                (render_centred_lines(centre, TextAnchor::Middle, &cell.text_lines))
            }
        }
    }

    pub fn create_panel(&self, title: String) -> Panel {
        let row_labels = self.rows.wrap_labels(MAX_ROW_LABEL_WIDTH);
        let column_labels = self.columns.wrap_labels(MAX_COLUMN_LABEL_WIDTH);
        let cell_lines = self.cells.iter().flat_map(|cell| &cell.text_lines);
        let text_width = estimate_max_width(column_labels.iter().flatten().chain(cell_lines));
        let cell_width = MIN_CELL_WIDTH.max(text_width + LABEL_GAP);
        let cell_height = MIN_CELL_HEIGHT.max(measure_label_height(&row_labels) + LABEL_GAP);
        let grid_width = cell_width * column_labels.len() as f64;

        // The row variable heads the row labels, and the column variable is above the column labels.
        let row_title = wrap_text(self.rows.title, MAX_ROW_LABEL_WIDTH);
        let column_title = wrap_text(self.columns.title, grid_width);
        let grid_left = 2.0 * LABEL_GAP + estimate_max_width(row_labels.iter().flatten().chain(&row_title));
        let row_label_x = grid_left - LABEL_GAP;
        let header_height = LINE_HEIGHT * column_title.len() as f64 + measure_label_height(&column_labels);
        let grid_top = LABEL_GAP + header_height.max(LINE_HEIGHT * row_title.len() as f64);
        let locate_corner =
            |row: f64, column: f64| Point::new(grid_left + cell_width * column, grid_top + cell_height * row);
        let locate_header =
            |x: f64, lines: &[String]| Point::new(x, grid_top + 4.0 - LINE_HEIGHT * lines.len() as f64);

        let body = html! {
            g font-style="italic" {
                (render_text_lines(Point::new(grid_left + grid_width / 2.0, LABEL_GAP), TextAnchor::Middle, &column_title))
                (render_text_lines(locate_header(row_label_x, &row_title), TextAnchor::End, &row_title))
            }
            @for (column, lines) in column_labels.iter().enumerate() {
                @let centre_x = locate_corner(0.0, column as f64 + 0.5).x;
                (render_text_lines(locate_header(centre_x, lines), TextAnchor::Middle, lines))
            }
            @for (row, lines) in row_labels.iter().enumerate() {
                @let centre_y = locate_corner(row as f64 + 0.5, 0.0).y;
                (render_centred_lines(Point::new(row_label_x, centre_y), TextAnchor::End, lines))
            }
            @for (index, cell) in self.cells.iter().enumerate() {
                @let row = (index / column_labels.len()) as f64;
                @let column = (index % column_labels.len()) as f64;
                (self.render_cell(cell, locate_corner(row, column), locate_corner(row + 1.0, column + 1.0)))
            }
        };
        let width = MIN_PANEL_WIDTH.max(grid_left + grid_width + 2.0);
        Panel { title, width, height: grid_top + cell_height * row_labels.len() as f64 + 2.0, body }
    }
}
