//! Cells as rounded, single-line text.

use analogon_table::{Cell, Table};

/// Rounds to about three significant digits.
pub fn format_number(value: f64) -> String {
    match value.abs() {
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        magnitude if magnitude > 0.0 && magnitude < 0.0005 => format!("{value:.1e}"),
        _ => format!("{value:.3}"),
    }
}

/// Replaces line breaks, terminal escapes and other control characters by their Rust escape sequences.
pub fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The cell on one line, with a real number rounded.
pub fn format_cell(cell: &Cell) -> String {
    match cell {
        Cell::Missing => "-".to_owned(),
        Cell::Int(value) => value.to_string(),
        Cell::Real(value) => format_number(*value),
        Cell::Text(text) => escape_control_characters(text),
    }
}

/// For each column, whether it contains a number or only missing cells. Such a column is right-aligned.
pub fn find_numeric_columns(table: &Table) -> Vec<bool> {
    let is_numeric = |column_index: usize| {
        let cells = || table.rows.iter().map(|row| &row[column_index]);
        cells().any(|cell| cell.as_number().is_some()) || cells().all(|cell| *cell == Cell::Missing)
    };
    (0..table.columns.len()).map(is_numeric).collect()
}
