//! A metric against a numeric variable, with error bars.

use super::{dot_plot::PointEstimate, panels::Panel};
use crate::{
    axis::{LinearScale, Tick, render_horizontal_axis},
    canvas::{
        BLACK, LIGHT_GREY, LINE_HEIGHT, LineStyle, Point, TextAnchor, estimate_max_width, render_circle,
        render_line, render_text, wrap_text,
    },
};
use maud::{Markup, html};

const PANEL_WIDTH: f64 = 360.0;
const PLOT_TOP: f64 = 10.0;
const PLOT_BOTTOM: f64 = 210.0;
const ERROR_BAR_CAP_RADIUS: f64 = 4.0;
/// The ratio of the largest value to the smallest from which a logarithmic axis is considered.
const MIN_LOGARITHMIC_RATIO: f64 = 8.0;
/// The smallest legible gap between values, as a fraction of the gap that even spacing gives.
const MIN_RELATIVE_GAP: f64 = 0.1;

pub struct LinePoint {
    pub x: f64,
    /// `x` as the user wrote it.
    pub label: String,
    /// `None` interrupts the line, and is marked with a cross.
    pub estimate: Option<PointEstimate>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Spacing {
    Linear,
    Logarithmic,
    /// For values that neither scale separates, such as 0, 1e-5 and 0.1.
    Even,
}

impl Spacing {
    /// The position of each of `sorted_values`, from 0 to 1.
    fn compute_fractions(self, sorted_values: &[f64]) -> Vec<f64> {
        let transform = |(index, value): (usize, &f64)| match self {
            Self::Linear => *value,
            Self::Logarithmic => value.ln(),
            Self::Even => index as f64,
        };
        let positions: Vec<f64> = sorted_values.iter().enumerate().map(transform).collect();
        let span = positions[positions.len() - 1] - positions[0];
        positions
            .iter()
            .map(|position| if span > 0.0 { (position - positions[0]) / span } else { 0.0 })
            .collect()
    }

    fn compute_min_gap(self, sorted_values: &[f64]) -> f64 {
        self.compute_fractions(sorted_values)
            .array_windows()
            .map(|[left, right]| right - left)
            .fold(1.0, f64::min)
    }

    fn select_for_values(sorted_values: &[f64]) -> Self {
        let spans_magnitudes = sorted_values[0] > 0.0
            && sorted_values[sorted_values.len() - 1] >= MIN_LOGARITHMIC_RATIO * sorted_values[0];
        let is_logarithmic = spans_magnitudes
            && Self::Logarithmic.compute_min_gap(sorted_values) > Self::Linear.compute_min_gap(sorted_values);
        let spacing = if is_logarithmic { Self::Logarithmic } else { Self::Linear };
        let min_legible_gap = MIN_RELATIVE_GAP * Self::Even.compute_min_gap(sorted_values);
        if spacing.compute_min_gap(sorted_values) < min_legible_gap { Self::Even } else { spacing }
    }

    fn format_axis_title(self, variable: &str) -> String {
        match self {
            Self::Linear => variable.to_owned(),
            Self::Logarithmic => format!("{variable} (log scale)"),
            Self::Even => format!("{variable} (not to scale)"),
        }
    }
}

fn render_estimate(x: f64, estimate: PointEstimate, y_scale: &LinearScale) -> Markup {
    html! {
        @if let Some(bounds) = estimate.interval {
            @let [low_y, high_y] = bounds.map(|bound| y_scale.to_pixel(bound));
            (render_line(Point::new(x, low_y), Point::new(x, high_y), BLACK, LineStyle::Solid))
            @for y in [low_y, high_y] {
                @let cap_start = Point::new(x - ERROR_BAR_CAP_RADIUS, y);
                (render_line(cap_start, Point::new(x + ERROR_BAR_CAP_RADIUS, y), BLACK, LineStyle::Solid))
            }
        }
        (render_circle(Point::new(x, y_scale.to_pixel(estimate.value)), 3.0))
    }
}

/// `points` must not be empty.
pub fn create_line_panel(title: String, variable: &str, mut points: Vec<LinePoint>) -> Panel {
    points.sort_by(|left, right| left.x.total_cmp(&right.x));
    let y_values =
        points.iter().filter_map(|point| point.estimate.as_ref()).flat_map(PointEstimate::list_extremes);
    let y_scale = LinearScale::new(y_values, 5, PLOT_BOTTOM..PLOT_TOP);
    let y_ticks = y_scale.list_ticks();
    let x_axis = (16.0 + estimate_max_width(y_ticks.iter().map(|tick| &tick.label)))..(PANEL_WIDTH - 4.0);

    let x_values: Vec<f64> = points.iter().map(|point| point.x).collect();
    let spacing = Spacing::select_for_values(&x_values);
    let padding = (estimate_max_width(points.iter().map(|point| &point.label)) / 2.0).clamp(16.0, 100.0);
    let to_pixel =
        |fraction: f64| x_axis.start + padding + fraction * (x_axis.end - x_axis.start - 2.0 * padding);
    let x_ticks: Vec<Tick> = points
        .iter()
        .zip(spacing.compute_fractions(&x_values))
        .map(|(point, fraction)| Tick { pixel: to_pixel(fraction), label: point.label.clone() })
        .collect();
    let vertices: Vec<Option<Point>> = points
        .iter()
        .zip(&x_ticks)
        .map(|(point, tick)| Some(Point::new(tick.pixel, y_scale.to_pixel(point.estimate?.value))))
        .collect();

    let axis_title = wrap_text(&spacing.format_axis_title(variable), x_axis.end - x_axis.start);
    let body = html! {
        @for tick in &y_ticks {
            (render_line(Point::new(x_axis.start, tick.pixel), Point::new(x_axis.end, tick.pixel), LIGHT_GREY, LineStyle::Solid))
        }
        @for segment in vertices.array_windows() {
            @if let [Some(start), Some(end)] = segment { (render_line(*start, *end, BLACK, LineStyle::Solid)) }
        }
        @for (point, tick) in points.iter().zip(&x_ticks) {
            @match point.estimate {
                Some(estimate) => (render_estimate(tick.pixel, estimate, &y_scale)),
                None => (render_text(Point::new(tick.pixel, PLOT_BOTTOM - 10.0), TextAnchor::Middle, "×")),
            }
        }
        (render_horizontal_axis(&x_axis, &x_ticks, PLOT_BOTTOM, &axis_title))
        (y_scale.render_y_axis(x_axis.start, ""))
    };
    Panel {
        title,
        width: PANEL_WIDTH,
        height: PLOT_BOTTOM + 30.0 + LINE_HEIGHT * axis_title.len() as f64,
        body,
    }
}

#[cfg(test)]
mod tests {
    use super::Spacing;

    #[test]
    fn spacing_suits_the_values() {
        assert_eq!(Spacing::select_for_values(&[2.0, 5.0, 10.0]), Spacing::Linear);
        assert_eq!(Spacing::select_for_values(&[1.0, 100.0]), Spacing::Linear);
        assert_eq!(Spacing::select_for_values(&[10.0, 40.0, 70.0, 100.0]), Spacing::Linear);
        assert_eq!(Spacing::select_for_values(&[-1.0, 0.0, 2.0]), Spacing::Linear);
        assert_eq!(Spacing::select_for_values(&[1e-20, 1e-15, 1e-10, 1e-5]), Spacing::Logarithmic);
        assert_eq!(Spacing::select_for_values(&[0.0, 1e-5, 0.1]), Spacing::Even);
    }
}
