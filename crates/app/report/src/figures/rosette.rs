//! Offset vectors drawn from a common origin.

use super::frame::{AxisTitles, FIGURE_WIDTH, Frame, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, render_heading};
use crate::{
    axis::LinearScale,
    canvas::{
        DARK_GREY, FONT_SIZE, LineStyle, Point, TextAnchor, estimate_text_width, render_circle, render_line,
        render_text,
    },
};
use maud::{Markup, html};

/// The plot area is square, so that angles are not distorted.
const PLOT_BOTTOM: f64 = PLOT_TOP + PLOT_RIGHT - PLOT_LEFT;
const LABEL_GAP: f64 = 6.0;

pub struct LabeledOffset {
    pub label: String,
    pub offset: Point,
}

struct BoundingBox {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl BoundingBox {
    fn overlaps_box(&self, other: &Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }
}

/// Small boxes that together cover the segment from `start` to `end`.
fn cover_segment(start: Point, end: Point) -> impl Iterator<Item = BoundingBox> {
    const STEP_COUNT: u32 = 40;
    const RADIUS: f64 = 3.0;
    (0..=STEP_COUNT).map(move |step| {
        let fraction = f64::from(step) / f64::from(STEP_COUNT);
        let x = start.x + (end.x - start.x) * fraction;
        let y = start.y + (end.y - start.y) * fraction;
        BoundingBox { left: x - RADIUS, right: x + RADIUS, top: y - RADIUS, bottom: y + RADIUS }
    })
}

/// Labels each offset beyond its end point, unless the label would overlap a line or an earlier label.
fn render_labels(frame: &Frame, origin: Point, offsets: &[LabeledOffset]) -> Vec<Markup> {
    let mut occupied_boxes: Vec<BoundingBox> =
        offsets.iter().flat_map(|labeled| cover_segment(origin, frame.to_pixels(labeled.offset))).collect();
    let mut labels = Vec::new();
    for LabeledOffset { label, offset } in offsets {
        let end = frame.to_pixels(*offset);
        let width = estimate_text_width(label);
        let points_left = offset.x < 0.0;
        let left = if points_left { end.x - LABEL_GAP - width } else { end.x + LABEL_GAP };
        let bounds = BoundingBox {
            left,
            right: left + width,
            top: end.y - FONT_SIZE / 2.0,
            bottom: end.y + FONT_SIZE / 2.0,
        };
        let is_inside = bounds.left > PLOT_LEFT && bounds.right < FIGURE_WIDTH && bounds.bottom < PLOT_BOTTOM;
        if !is_inside || occupied_boxes.iter().any(|occupied| bounds.overlaps_box(occupied)) {
            continue;
        }
        labels.push(if points_left {
            render_text(Point::new(bounds.right, end.y), TextAnchor::End, label)
        } else {
            render_text(Point::new(bounds.left, end.y), TextAnchor::Start, label)
        });
        occupied_boxes.push(bounds);
    }
    labels
}

pub fn render_rosette(offsets: &[LabeledOffset], heading: &str, titles: AxisTitles<'_>) -> Markup {
    let coordinates = offsets.iter().flat_map(|labeled| [labeled.offset.x, labeled.offset.y]);
    let extent = coordinates.map(f64::abs).fold(0.0, f64::max);
    let frame = Frame {
        x_scale: LinearScale::new([-extent, extent], 6, PLOT_LEFT..PLOT_RIGHT),
        y_scale: LinearScale::new([-extent, extent], 6, PLOT_BOTTOM..PLOT_TOP),
    };
    let origin = frame.to_pixels(Point::new(0.0, 0.0));
    let body = html! {
        (render_heading(heading))
        @for labeled in offsets {
            @let end = frame.to_pixels(labeled.offset);
            (render_line(origin, end, DARK_GREY, LineStyle::Solid))
            (render_circle(end, 2.2))
        }
        @for label in render_labels(&frame, origin, offsets) { (label) }
    };
    frame.render_figure(titles, body)
}
