//! Tables of results in CSV, TSV or JSON, as `export` and data frame libraries write them.

use crate::{
    delimited::{Delimiter, parse_number},
    input::{FileType, read_single_text, text::split_lines},
    notes::OccurrenceCounter,
};
use analogon_stage::SourceFiles;
use analogon_store::BuildContext;
use analogon_table::{Cell, Table};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use indexmap::IndexSet;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use std::fmt;

/// The [`Table::topic`] of every imported table.
pub const TOPIC: &str = "imported";
const MAX_FILE_MEBIBYTES: usize = 256;
/// JSON objects need not share their keys, so the cells of a small file could fill memory.
const MAX_CELLS: usize = 100_000_000;
/// What pandas, R and spreadsheets write for an undefined number.
const MISSING_VALUE_MARKERS: &[&str] = &["", "na", "n/a", "#n/a", "<na>", "null", "none"];

/// A field of a numeric column, or `None` if it is text. A number that is not finite is missing.
fn parse_numeric_cell(field: &str, delimiter: Delimiter) -> Option<Cell> {
    let field = field.trim();
    // Leading zeros mark an identifier. A comma is a decimal point only between semicolons.
    let is_identifier = matches!(field.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if is_identifier || (field.contains(',') && delimiter != Delimiter::Semicolon) {
        return None;
    }
    if MISSING_VALUE_MARKERS.iter().any(|marker| field.eq_ignore_ascii_case(marker)) {
        return Some(Cell::Missing);
    }
    field.parse().map(Cell::Int).ok().or_else(|| parse_number(field.as_bytes()).map(Cell::from))
}

fn parse_text_cell(field: &str, delimiter: Delimiter) -> Cell {
    // `export` puts an apostrophe before what a spreadsheet would run as a formula.
    let formula = field.strip_prefix('\'').filter(|text| {
        delimiter == Delimiter::Comma && text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
    });
    if field.is_empty() { Cell::Missing } else { formula.unwrap_or(field).into() }
}

/// A column is numeric if every field is a number or missing, and real if any number is.
fn parse_column(fields: &[&str], delimiter: Delimiter) -> Vec<Cell> {
    let numeric_cells: Option<Vec<Cell>> =
        fields.iter().map(|field| parse_numeric_cell(field, delimiter)).collect();
    match numeric_cells {
        None => fields.iter().map(|field| parse_text_cell(field, delimiter)).collect(),
        Some(cells) if cells.iter().any(|cell| matches!(cell, Cell::Real(_))) => {
            cells.iter().map(|cell| cell.as_number().into()).collect()
        }
        Some(cells) => cells,
    }
}

/// Names the field that keeps a mostly numeric column from being numeric.
fn describe_mixed_column(fields: &[&str], delimiter: Delimiter) -> Option<String> {
    let text_field = fields.iter().find(|field| parse_numeric_cell(field, delimiter).is_none())?;
    let number_count =
        fields.iter().filter_map(|field| parse_numeric_cell(field, delimiter)?.as_number()).count();
    (2 * number_count >= fields.len()).then(|| format!("was read as text, since it holds {text_field:?}"))
}

fn parse_delimited_table(name: &str, text: &[u8], notes: &mut Vec<String>) -> Result<Table> {
    let text = text.strip_prefix(b"sep=").and_then(|declaration| declaration.get(1..)).unwrap_or(text);
    let title_line = split_lines(text).find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    let delimiter = [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Comma]
        .into_iter()
        .find(|delimiter| {
            title_line.contains(&delimiter.as_byte()) && delimiter.split_line(title_line).len() > 1
        })
        .unwrap_or(Delimiter::Comma);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter.as_byte()).flexible(true).from_reader(text);
    let titles = reader.headers().with_context(|| name.to_owned())?;
    let columns: Vec<String> = titles.iter().map(|title| title.trim().to_owned()).collect();
    ensure!(
        !columns.iter().all(|title| title.is_empty() || parse_number(title.as_bytes()).is_some()),
        "{name}: expected column titles in the first row, found {:?}",
        title_line.as_bstr()
    );
    let mut records = Vec::new();
    for record in reader.records() {
        let record = record.with_context(|| name.to_owned())?;
        if record.len() == columns.len() {
            records.push(record);
        } else if !record.as_slice().trim().is_empty() {
            let line_number = record.position().map_or(0, csv::Position::line);
            bail!("{name}:{line_number}: expected {} fields, found {}", columns.len(), record.len());
        }
    }

    let mut rows = vec![Vec::new(); records.len()];
    let mut undefined_numbers = OccurrenceCounter::default();
    for (column, title) in columns.iter().enumerate() {
        let fields: Vec<&str> = records.iter().map(|record| &record[column]).collect();
        notes.extend(
            describe_mixed_column(&fields, delimiter)
                .map(|cause| format!("{name}: column {title:?} {cause}")),
        );
        for (row_index, cell) in parse_column(&fields, delimiter).into_iter().enumerate() {
            if cell == Cell::Missing && !fields[row_index].trim().is_empty() {
                undefined_numbers
                    .record_occurrence(|| format!("{:?} in column {title:?}", fields[row_index]));
            }
            rows[row_index].push(cell);
        }
    }
    notes.extend(undefined_numbers.format_note(name, "value(s) were read as missing"));
    Ok(Table { columns, rows, ..Table::default() })
}

/// A JSON object's entries, in the file's order.
struct JsonRow(Vec<(String, serde_json::Value)>);

impl<'de> Deserialize<'de> for JsonRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(JsonRow(Vec::new()))
    }
}

impl<'de> Visitor<'de> for JsonRow {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with one entry per column")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A list of objects, or one object on each line.
fn parse_json_table(name: &str, text: &[u8]) -> Result<Table> {
    let json_rows: Result<Vec<JsonRow>, _> = if text.trim_ascii_start().starts_with(b"[") {
        serde_json::from_slice(text)
    } else {
        serde_json::Deserializer::from_slice(text).into_iter().collect()
    };
    let json_rows = json_rows.with_context(|| format!("{name}: malformed JSON table"))?;
    let columns: IndexSet<&String> = json_rows.iter().flat_map(|row| &row.0).map(|(key, _)| key).collect();
    ensure!(columns.len() * json_rows.len() <= MAX_CELLS, "{name}: more cells than the limit of {MAX_CELLS}");
    let mut rows = Vec::new();
    for (row_number, json_row) in (1..).zip(&json_rows) {
        let mut cells = vec![Cell::Missing; columns.len()];
        for (key, value) in &json_row.0 {
            let Ok(cell) = value.as_bool().map_or_else(|| Cell::deserialize(value), |flag| Ok(flag.into()))
            else {
                bail!(
                    "{name}: row {row_number}: {key:?} holds a list or an object; expected a number, a string or null"
                );
            };
            cells[columns.get_index_of(key).expect("every key is a column")] = cell;
        }
        rows.push(cells);
    }
    Ok(Table { columns: columns.into_iter().cloned().collect(), rows, ..Table::default() })
}

/// Parses the text of the file `name`.
pub fn parse_table(name: &str, text: &[u8], notes: &mut Vec<String>) -> Result<Table> {
    let is_json = matches!(text.trim_ascii_start().first(), Some(b'[' | b'{'));
    let table =
        if is_json { parse_json_table(name, text) } else { parse_delimited_table(name, text, notes) }?;
    complete_imported_table(table).context(name.to_owned())
}

/// Checks the column titles, and sets the topic. The numbers of a table of one row become its summary metrics.
pub fn complete_imported_table(mut table: Table) -> Result<Table> {
    ensure!(!table.columns.is_empty(), "the table has no columns");
    let mut titles = IndexSet::new();
    if let Some(title) = table.columns.iter().find(|title| !titles.insert(*title)) {
        bail!("two columns have the title {title:?}");
    }
    table.topic = TOPIC.to_owned();
    if let [row] = &table.rows[..] {
        // An untitled column is a data frame's index.
        let is_metric = |(title, cell): &(String, Cell)| !title.is_empty() && !matches!(cell, Cell::Text(_));
        for (title, cell) in table.columns.clone().into_iter().zip(row.clone()).filter(is_metric) {
            table.add_metric(&title, cell, f64::MIN..=f64::MAX);
        }
    }
    Ok(table)
}

/// Reads the one file of `files`, and writes its table to `context.writer`.
pub fn import_table(files: &SourceFiles, context: &mut BuildContext<'_>) -> Result<()> {
    let file = read_single_text(files, context.store, "a table", &[FileType::Json], MAX_FILE_MEBIBYTES)?;
    let mut notes = Vec::new();
    let table = parse_table(&file.name, &file.text, &mut notes)?;
    notes.into_iter().for_each(|note| context.add_note(note));
    table.write(&mut context.writer)
}
