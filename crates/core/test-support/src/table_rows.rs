//! Printed tables, parsed as a user's script would parse them.

use std::collections::BTreeMap;

/// The cells of one row, by column name.
#[derive(Debug, Clone, PartialEq)]
pub struct Row(BTreeMap<String, String>);

impl Row {
    #[track_caller]
    pub fn get_text(&self, column: &str) -> &str {
        self.0.get(column).unwrap_or_else(|| panic!("no column {column} in {self:?}"))
    }

    #[track_caller]
    pub fn get_number(&self, column: &str) -> f64 {
        self.get_text(column).parse().unwrap_or_else(|_| panic!("{column} is not a number in {self:?}"))
    }
}

fn parse_delimited(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(text.as_bytes());
    reader.deserialize().map(|row| Row(row.unwrap())).collect()
}

pub fn parse_tsv(tsv: &str) -> Vec<Row> {
    parse_delimited(tsv, b'\t')
}

pub fn parse_csv(csv: &str) -> Vec<Row> {
    parse_delimited(csv, b',')
}

/// The first row that satisfies every condition, given as column and text.
#[track_caller]
pub fn find_row<'a>(rows: &'a [Row], conditions: &[(&str, &str)]) -> &'a Row {
    let row = rows.iter().find(|row| conditions.iter().all(|(column, text)| row.get_text(column) == *text));
    row.unwrap_or_else(|| panic!("no row matches {conditions:?}"))
}
