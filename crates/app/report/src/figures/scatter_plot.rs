//! A scatter plot.

use super::frame::{AxisTitles, Frame, PLOT_BOTTOM, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, render_heading};
use crate::{
    axis::LinearScale,
    canvas::{Point, render_circle},
};
use maud::{Markup, html};

pub fn render_scatter_plot(points: &[Point], heading: &str, titles: AxisTitles<'_>) -> Markup {
    let frame = Frame {
        x_scale: LinearScale::new(points.iter().map(|point| point.x), 6, PLOT_LEFT..PLOT_RIGHT),
        y_scale: LinearScale::new(points.iter().map(|point| point.y), 6, PLOT_BOTTOM..PLOT_TOP),
    };
    let body = html! {
        (render_heading(heading))
        g fill-opacity="0.6" {
            @for point in points { (render_circle(frame.to_pixels(*point), 2.0)) }
        }
    };
    frame.render_figure(titles, body)
}
