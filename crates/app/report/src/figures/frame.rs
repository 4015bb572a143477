//! The size, margins and axes that the single-panel figures share.

use crate::{
    axis::LinearScale,
    canvas::{Point, TextAnchor, render_svg, render_text},
};
use maud::{Markup, html};

pub const FIGURE_WIDTH: f64 = 436.0;
pub const PLOT_LEFT: f64 = 78.0;
pub const PLOT_RIGHT: f64 = 412.0;
pub const PLOT_TOP: f64 = 34.0;
pub const PLOT_BOTTOM: f64 = 260.0;
/// The y coordinate of a heading, or of the first row of a legend.
pub const HEADING_Y: f64 = 14.0;
const BOTTOM_MARGIN: f64 = 50.0;

#[derive(Clone, Copy)]
pub struct AxisTitles<'a> {
    pub x: &'a str,
    pub y: &'a str,
}

pub struct Frame {
    pub x_scale: LinearScale,
    pub y_scale: LinearScale,
}

impl Frame {
    pub fn to_pixels(&self, point: Point) -> Point {
        Point::new(self.x_scale.to_pixel(point.x), self.y_scale.to_pixel(point.y))
    }

    /// The SVG document of `body` with both axes.
    pub fn render_figure(&self, titles: AxisTitles<'_>, body: Markup) -> Markup {
        let plot_bottom = self.y_scale.pixels.start;
        let content = html! {
            (body)
            (self.x_scale.render_x_axis(plot_bottom, &[titles.x.to_owned()]))
            (self.y_scale.render_y_axis(self.x_scale.pixels.start, titles.y))
        };
        let title = format!("{} against {}", titles.y, titles.x);
        render_svg(FIGURE_WIDTH, plot_bottom + BOTTOM_MARGIN, &title, content)
    }
}

pub fn render_heading(heading: &str) -> Markup {
    render_text(Point::new(PLOT_LEFT, HEADING_Y), TextAnchor::Start, heading)
}
