//! Formats for programs, at full precision and without notes.

use analogon_table::{Cell, Table};
use anyhow::Result;
use serde::{Serialize, Serializer};
use std::io::Write;

/// Prefixes an apostrophe to text that a spreadsheet would evaluate as a formula.
fn escape_formula(text: &str) -> String {
    let is_formula = text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// The shortest text that parses to `value`. pandas reads 17 digits, including leading zeros, so a small
/// number gets an exponent.
fn format_real(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e16).contains(&value.abs()) {
        format!("{value:e}")
    } else {
        value.to_string()
    }
}

fn write_delimited(
    table: &Table,
    delimiter: u8,
    escape_text: fn(&str) -> String,
    output: &mut dyn Write,
) -> Result<()> {
    // The buffer keeps an error of `output`, such as a closed pipe, from being wrapped in a `csv::Error`.
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(table.columns.iter().map(|name| escape_text(name)))?;
    for row in &table.rows {
        writer.write_record(row.iter().map(|cell| match cell {
            Cell::Missing => String::new(),
            Cell::Int(value) => value.to_string(),
            Cell::Real(value) => format_real(*value),
            Cell::Text(text) => escape_text(text),
        }))?;
    }
    Ok(output.write_all(&writer.into_inner()?)?)
}

pub fn write_tsv(table: &Table, output: &mut dyn Write) -> Result<()> {
    write_delimited(table, b'\t', str::to_owned, output)
}

pub fn write_csv(table: &Table, output: &mut dyn Write) -> Result<()> {
    write_delimited(table, b',', escape_formula, output)
}

/// Serializes as an object whose keys are in column order.
struct JsonRow<'a> {
    columns: &'a [String],
    cells: &'a [Cell],
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns.iter().zip(self.cells))
    }
}

pub fn write_json(table: &Table, output: &mut dyn Write) -> Result<()> {
    let rows: Vec<_> = table.rows.iter().map(|cells| JsonRow { columns: &table.columns, cells }).collect();
    Ok(writeln!(output, "{}", serde_json::to_string_pretty(&rows)?)?)
}
