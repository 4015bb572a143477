//! SVG primitives in black and grey. Coordinates are pixels, with y increasing downwards.

use analogon_render::escape_control_characters;
use maud::{Markup, html};

pub const FONT_SIZE: f64 = 13.0;
pub const LINE_HEIGHT: f64 = 15.0;

pub const BLACK: &str = "#111";
pub const DARK_GREY: &str = "#666";
pub const GREY: &str = "#b8b8b8";
pub const LIGHT_GREY: &str = "#e2e2e2";
pub const WHITE: &str = "#fff";

#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

/// The part of a text that is at its x coordinate.
#[derive(Clone, Copy)]
pub enum TextAnchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineStyle {
    Solid,
    Dashed,
}

/// An upper estimate of the rendered width, since the viewer chooses the font.
pub fn estimate_text_width(text: &str) -> f64 {
    let relative_width = |character: char| match character {
        'M' | 'W' | 'm' | 'w' | '@' | '%' => 1.0,
        '=' | '<' | '>' | '+' | '#' | '&' | '^' | '~' | '±' | '−' => 0.84,
        'A'..='Z' => 0.75,
        '0'..='9' => 0.64,
        ' ' | '.' | ',' | 'i' | 'j' | 'l' => 0.33,
        _ if character.is_ascii() => 0.62,
        _ => 1.0,
    };
    escape_control_characters(text).chars().map(relative_width).sum::<f64>() * FONT_SIZE
}

/// The largest estimated width of `lines`.
pub fn estimate_max_width(lines: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
    lines.into_iter().map(|line| estimate_text_width(line.as_ref())).fold(0.0, f64::max)
}

/// Breaks `text` into lines of at most `max_width`: after a separator if possible, otherwise within a word.
pub fn wrap_text(text: &str, max_width: f64) -> Vec<String> {
    let mut lines = Vec::new();
    let mut current_line = String::new();
    for word in text.split_inclusive([' ', ',', '/']) {
        let segments: Vec<&str> = if estimate_text_width(word.trim_end()) > max_width {
            word.split_inclusive(|_| true).collect()
        } else {
            vec![word]
        };
        for segment in segments {
            let extended_width = estimate_text_width(&current_line) + estimate_text_width(segment.trim_end());
            if !current_line.is_empty() && extended_width > max_width {
                lines.push(current_line.trim_end().to_owned());
                current_line.clear();
            }
            current_line.push_str(segment);
        }
    }
    lines.push(current_line);
    lines
}

pub fn format_pixels(value: f64) -> String {
    format!("{value:.1}")
}

pub fn render_svg(width: f64, height: f64, title: &str, body: Markup) -> Markup {
    let width = format_pixels(width);
    let height = format_pixels(height);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={"0 0 " (width) " " (height)}
            font-family="Helvetica, Arial, sans-serif" font-size=(FONT_SIZE) fill=(BLACK) {
            title { (escape_control_characters(title)) }
            rect width="100%" height="100%" fill=(WHITE) {}
            (body)
        }
    }
}

/// Moves `body` by `offset`.
pub fn render_translated(offset: Point, body: Markup) -> Markup {
    html! { g transform={"translate(" (format_pixels(offset.x)) " " (format_pixels(offset.y)) ")"} { (body) } }
}

/// One line of text, vertically centred on `position`.
pub fn render_text(position: Point, anchor: TextAnchor, text: &str) -> Markup {
    let baseline_y = position.y + 0.35 * FONT_SIZE;
    let anchor = match anchor {
        TextAnchor::Start => "start",
        TextAnchor::Middle => "middle",
        TextAnchor::End => "end",
    };
    html! {
        text x=(format_pixels(position.x)) y=(format_pixels(baseline_y)) text-anchor=(anchor) {
            (escape_control_characters(text))
        }
    }
}

/// Consecutive lines of text, the first vertically centred on `position`.
pub fn render_text_lines(position: Point, anchor: TextAnchor, lines: &[impl AsRef<str>]) -> Markup {
    html! {
        @for (index, line) in lines.iter().enumerate() {
            (render_text(Point::new(position.x, position.y + LINE_HEIGHT * index as f64), anchor, line.as_ref()))
        }
    }
}

/// Consecutive lines of text, together vertically centred on `position`.
pub fn render_centred_lines(position: Point, anchor: TextAnchor, lines: &[String]) -> Markup {
    let first_line_y = position.y - LINE_HEIGHT * (lines.len() as f64 - 1.0) / 2.0;
    render_text_lines(Point::new(position.x, first_line_y), anchor, lines)
}

pub fn render_line(start: Point, end: Point, colour: &str, style: LineStyle) -> Markup {
    let dash_pattern = if style == LineStyle::Dashed { Some("5 4") } else { None };
    html! {
        line x1=(format_pixels(start.x)) y1=(format_pixels(start.y))
            x2=(format_pixels(end.x)) y2=(format_pixels(end.y))
            stroke=(colour) stroke-dasharray=[dash_pattern] {}
    }
}

pub fn render_circle(centre: Point, radius: f64) -> Markup {
    html! { circle cx=(format_pixels(centre.x)) cy=(format_pixels(centre.y)) r=(radius) {} }
}

/// An outlined rectangle between two opposite corners.
pub fn render_rectangle(corner: Point, opposite_corner: Point, fill: &str) -> Markup {
    html! {
        rect x=(format_pixels(corner.x.min(opposite_corner.x))) y=(format_pixels(corner.y.min(opposite_corner.y)))
            width=(format_pixels((corner.x - opposite_corner.x).abs()))
            height=(format_pixels((corner.y - opposite_corner.y).abs()))
            fill=(fill) stroke=(BLACK) stroke-width="0.6" {}
    }
}
