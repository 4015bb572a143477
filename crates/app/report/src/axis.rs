//! Axes: a mapping from values to pixels, with labelled ticks.

use crate::canvas::{
    BLACK, LineStyle, Point, TextAnchor, estimate_text_width, render_line, render_text, render_text_lines,
    wrap_text,
};
use maud::{Markup, html};
use std::ops::Range;

const TICK_LENGTH: f64 = 5.0;
const UNLABELED_TICK_LENGTH: f64 = 2.0;
const MIN_LABEL_GAP: f64 = 4.0;
/// A narrower range, relative to its magnitude, is widened: its ticks would need too many digits.
const MIN_RELATIVE_SPAN: f64 = 1e-3;
/// Keeps a bound that is a multiple of the tick step, up to rounding, from adding a tick.
const ROUNDING_TOLERANCE: f64 = 1e-9;

pub struct Tick {
    pub pixel: f64,
    pub label: String,
}

/// The ticks, from left to right, whose labels do not overlap an earlier label.
fn select_labeled_ticks(ticks: &[Tick]) -> Vec<&Tick> {
    let mut labeled_ticks = Vec::new();
    let mut occupied_until = f64::NEG_INFINITY;
    for tick in ticks {
        let half_width = estimate_text_width(&tick.label) / 2.0;
        if tick.pixel - half_width >= occupied_until {
            labeled_ticks.push(tick);
            occupied_until = tick.pixel + half_width + MIN_LABEL_GAP;
        }
    }
    labeled_ticks
}

/// An axis line from `pixels.start` to `pixels.end` at height `y`, with its title centred below the ticks.
pub fn render_horizontal_axis(pixels: &Range<f64>, ticks: &[Tick], y: f64, title_lines: &[String]) -> Markup {
    html! {
        (render_line(Point::new(pixels.start, y), Point::new(pixels.end, y), BLACK, LineStyle::Solid))
        @for tick in ticks {
            (render_line(Point::new(tick.pixel, y), Point::new(tick.pixel, y + UNLABELED_TICK_LENGTH), BLACK, LineStyle::Solid))
        }
        @for tick in select_labeled_ticks(ticks) {
            (render_line(Point::new(tick.pixel, y), Point::new(tick.pixel, y + TICK_LENGTH), BLACK, LineStyle::Solid))
            (render_text(Point::new(tick.pixel, y + 14.0), TextAnchor::Middle, &tick.label))
        }
        (render_text_lines(Point::new(pixels.start.midpoint(pixels.end), y + 34.0), TextAnchor::Middle, title_lines))
    }
}

/// A linear mapping from a range of values, widened to round ticks, to a range of pixels.
pub struct LinearScale {
    pub min: f64,
    pub max: f64,
    tick_step: f64,
    /// The pixels of `min` and `max`. On a vertical axis, `start` is greater than `end`.
    pub pixels: Range<f64>,
}

impl LinearScale {
    /// Covers `values` with about `interval_count` intervals between ticks, or fewer.
    pub fn new(values: impl IntoIterator<Item = f64>, interval_count: usize, pixels: Range<f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let mut min = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let mut max = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        if max - min <= MIN_RELATIVE_SPAN * max.abs() {
            let padding = if min == 0.0 { 0.01 } else { 0.1 * min.abs() };
            min -= padding;
            max += padding;
        }
        let min_step = (max - min) / interval_count as f64;
        let power_of_ten = 10f64.powf(min_step.log10().floor());
        let tick_step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power_of_ten)
            .find(|step| *step >= min_step)
            .unwrap_or(10.0 * power_of_ten);
        Self {
            min: (min / tick_step + ROUNDING_TOLERANCE).floor() * tick_step,
            max: (max / tick_step - ROUNDING_TOLERANCE).ceil() * tick_step,
            tick_step,
            pixels,
        }
    }

    pub fn to_pixel(&self, value: f64) -> f64 {
        let fraction = (value - self.min) / (self.max - self.min);
        self.pixels.start + fraction * (self.pixels.end - self.pixels.start)
    }

    pub fn list_ticks(&self) -> Vec<Tick> {
        let decimal_count = (-self.tick_step.log10() - ROUNDING_TOLERANCE).ceil().max(0.0) as usize;
        let first_multiple = (self.min / self.tick_step).round() as i64;
        let last_multiple = (self.max / self.tick_step).round() as i64;
        let uses_exponent = !(1e-3..1e7).contains(&self.max.abs().max(self.min.abs()));
        let create_tick = |multiple: i64| {
            let value = multiple as f64 * self.tick_step;
            let mut label = format!("{value:.decimal_count$}");
            if uses_exponent && let Ok(rounded) = label.parse::<f64>() {
                label = if multiple == 0 { "0".to_owned() } else { format!("{rounded:e}") };
            }
            Tick { pixel: self.to_pixel(value), label: label.replace('-', "−") }
        };
        (first_multiple..=last_multiple).map(create_tick).collect()
    }

    /// A horizontal axis at height `y`.
    pub fn render_x_axis(&self, y: f64, title_lines: &[String]) -> Markup {
        render_horizontal_axis(&self.pixels, &self.list_ticks(), y, title_lines)
    }

    /// A vertical axis at `x`, with its title at the left edge of the figure.
    pub fn render_y_axis(&self, x: f64, title: &str) -> Markup {
        let Range { start: bottom, end: top } = self.pixels;
        let title_lines = wrap_text(title, bottom - top + 70.0);
        html! {
            (render_line(Point::new(x, bottom), Point::new(x, top), BLACK, LineStyle::Solid))
            @for tick in self.list_ticks() {
                (render_line(Point::new(x - TICK_LENGTH, tick.pixel), Point::new(x, tick.pixel), BLACK, LineStyle::Solid))
                (render_text(Point::new(x - 7.0, tick.pixel), TextAnchor::End, &tick.label))
            }
            g transform="rotate(-90)" {
                (render_text_lines(Point::new(-bottom.midpoint(top), 12.0), TextAnchor::Middle, &title_lines))
            }
        }
    }
}
