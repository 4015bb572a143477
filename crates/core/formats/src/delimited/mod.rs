//! The reader of small delimited text files, which relations and similarity sets share.
//!
//! It selects one delimiter for the whole file, separates comments and titles from data, and finds columns.

mod fields;

pub use fields::Delimiter;
pub(crate) use fields::{is_title, is_unsigned_integer, normalize_title, parse_number};

use crate::{
    input::text::{Line, enumerate_lines, quote_bytes},
    notes::OccurrenceCounter,
};
use analogon_stage::{Choice, ParameterError, StageParams};
use anyhow::Result;
use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The largest file of relations or ratings.
pub(crate) const MAX_FILE_MEBIBYTES: usize = 64;
/// The delimiter is detected from this many lines.
const SAMPLE_LINE_COUNT: usize = 200;
/// The most lines of free text that may precede the titles.
const MAX_PREAMBLE_LINES: usize = 5;

/// Overrides of the layout that is detected in a file of relations or ratings.
#[derive(Debug, Clone, StageParams)]
pub struct LayoutParams {
    /// Whether the first row of a test set holds column titles [default: detected]
    #[param(import_option, value_name = "yes|no", bare_flag_value = "yes")]
    pub header: Option<bool>,
    /// What separates the columns of a test set [default: detected]
    #[param(import_option)]
    pub delimiter: Option<Delimiter>,
    /// The columns of a test set, by title or by number from 1: two words and a score; or two or four
    /// words, after an optional column that names the relation [default: detected]
    #[param(import_option)]
    pub columns: Vec<String>,
}

impl LayoutParams {
    /// `header`, which a title in `columns` implies.
    pub(crate) fn resolve_header(&self) -> Option<bool> {
        let has_title = self.columns.iter().any(|column| !is_unsigned_integer(column.as_bytes()));
        self.header.or(has_title.then_some(true))
    }
}

pub(crate) struct Row<'a> {
    pub line: Line<'a>,
    pub fields: Vec<BString>,
}

impl Row<'_> {
    /// Empty past the end of the row.
    pub fn get_field(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(&[], |field| field)
    }

    /// The first column whose field is one of `titles`.
    pub fn find_title(&self, titles: &[&str]) -> Option<usize> {
        self.fields.iter().position(|field| is_title(field, titles))
    }

    pub fn describe_row(&self) -> String {
        format!("line {}, {}", self.line.number, quote_bytes(self.line.text))
    }
}

pub(crate) struct DelimitedFile<'a> {
    pub name: &'a str,
    pub delimiter: Delimiter,
    /// Set by [`Self::take_titles`].
    pub titles: Option<Row<'a>>,
    pub rows: Vec<Row<'a>>,
    /// The comments that do not resemble a row.
    pub comments: Vec<Row<'a>>,
    pub notes: Vec<String>,
}

fn is_comment(line: &[u8]) -> bool {
    let trimmed = line.trim_ascii();
    // Tab-separated words with no spaces, such as "##ed" and "##ing", are data.
    let is_tabbed_data = trimmed.contains(&b'\t') && !trimmed.contains(&b' ') && !line.starts_with(b"#\t");
    trimmed.trim_start_with(|character| character == '"').starts_with(b"#") && !is_tabbed_data
}

/// Whether a line holds no value, or is Excel's declaration of the delimiter.
fn is_empty_row(line: &[u8]) -> bool {
    line.iter().all(|byte| b" \t,;\"".contains(byte)) || line.starts_with(b"sep=")
}

/// Splits every line of a file by one delimiter.
struct LineSplitter {
    delimiter: Delimiter,
    min_field_count: usize,
    /// The widths of the sampled rows that have no empty field.
    full_row_widths: BTreeSet<usize>,
}

impl LineSplitter {
    /// Selects the first delimiter that gives at least half of the sampled lines `min_field_count` fields.
    fn from_sample(lines: &[Line<'_>], min_field_count: usize, given_delimiter: Option<Delimiter>) -> Self {
        // A leading colon marks the name of a section.
        let sample = lines.iter().filter(|line| !line.text.starts_with(b":")).take(SAMPLE_LINE_COUNT);
        let split_sample =
            |delimiter: Delimiter| sample.clone().map(move |line| delimiter.split_line(line.text));
        let is_fitting = |delimiter: &Delimiter| {
            let fitting_count =
                split_sample(*delimiter).filter(|fields| fields.len() >= min_field_count).count();
            2 * fitting_count >= sample.clone().count()
        };
        let delimiter = given_delimiter
            .or_else(|| Delimiter::VARIANTS.iter().copied().find(is_fitting))
            .unwrap_or(Delimiter::Space);
        let full_rows = split_sample(delimiter).filter(|fields| fields.iter().all(|field| !field.is_empty()));
        Self { delimiter, min_field_count, full_row_widths: full_rows.map(|fields| fields.len()).collect() }
    }

    fn split_row<'a>(&self, line: Line<'a>) -> Row<'a> {
        let fields = match self.delimiter {
            Delimiter::Tab => self.split_tabbed_line(line.text),
            delimiter => delimiter.split_line(line.text),
        };
        Row { line, fields }
    }

    /// Tab-separated files are often typed by hand, with tabs for alignment and stray spaces.
    fn split_tabbed_line(&self, line: &[u8]) -> Vec<BString> {
        let mut fields = Delimiter::Tab.split_line(line);
        let cell_count = line.find_iter("\t").count() + 1;
        if cell_count >= self.min_field_count && self.full_row_widths.contains(&cell_count) {
            // Quotation marks that enclose a needed tab belong to running text in several columns.
            let has_merged_cells = fields.iter().any(|field| field.contains(&b'\t'));
            return if has_merged_cells { Delimiter::Tab.split_unquoted_line(line) } else { fields };
        }
        if !self.full_row_widths.contains(&fields.len()) {
            fields.retain(|field| !field.is_empty());
        }
        if fields.len() < self.min_field_count { Delimiter::Space.split_line(line) } else { fields }
    }
}

impl<'a> DelimitedFile<'a> {
    /// A row of data has at least `min_field_count` fields.
    pub fn parse(name: &'a str, text: &'a [u8], min_field_count: usize, params: &LayoutParams) -> Self {
        let (comment_lines, data_lines): (Vec<_>, Vec<_>) = enumerate_lines(text, 1)
            .filter(|line| !is_empty_row(line.text))
            .partition(|line| is_comment(line.text));
        let splitter = LineSplitter::from_sample(&data_lines, min_field_count, params.delimiter);
        let delimiter = splitter.delimiter;
        let mut file = Self {
            name,
            delimiter,
            titles: None,
            rows: data_lines
                .into_par_iter()
                .with_min_len(1024)
                .map(|line| splitter.split_row(line))
                .collect(),
            comments: comment_lines
                .into_iter()
                .map(|line| Row { line, fields: delimiter.split_line(line.text) })
                .collect(),
            notes: Vec::new(),
        };
        if let Some(line) = enumerate_lines(text, 1).find(|line| !line.text.is_utf8()) {
            file.notes.push(format!(
                "{name}:{}: not UTF-8; words are matched byte for byte, so save it as UTF-8 if the vectors are",
                line.number
            ));
        }
        file.note_commented_rows();
        file.skip_bare_row_numbers();
        file
    }

    fn note_commented_rows(&mut self) {
        let width = self.find_common_width();
        let first_line_number = self.rows.first().map_or(0, |row| row.line.number);
        let resembles_row = |comment: &mut Row<'_>| {
            let is_heading = comment.line.text.starts_with(b"# ")
                && (comment.line.number < first_line_number || self.delimiter == Delimiter::Space);
            comment.fields.len() == width && !is_heading
        };
        let mut commented_rows = OccurrenceCounter::default();
        self.comments
            .extract_if(.., resembles_row)
            .for_each(|row| commented_rows.record_occurrence(|| row.describe_row()));
        self.notes.extend(
            commented_rows.format_note(self.name, "row(s) that start with # were skipped as comments"),
        );
    }

    /// Data frames leave rows that hold only their number.
    fn skip_bare_row_numbers(&mut self) {
        if self.find_common_width() > 2 && self.is_numeric_column(0) {
            let is_bare_number =
                |row: &Row<'_>| matches!(&row.fields[..], [field] if is_unsigned_integer(field));
            self.skip_rows(is_bare_number, "row(s) that hold only their number were skipped");
        }
    }

    fn skip_rows(&mut self, is_skipped: impl Fn(&Row<'_>) -> bool, description: &str) {
        let mut skipped_rows = OccurrenceCounter::default();
        self.rows
            .extract_if(.., |row| is_skipped(row))
            .for_each(|row| skipped_rows.record_occurrence(|| row.describe_row()));
        self.notes.extend(skipped_rows.format_note(self.name, description));
    }

    /// Skips the few lines of free text, such as a caption, that precede a row that satisfies `is_title_row`.
    pub fn skip_preamble(&mut self, is_title_row: impl Fn(&Row<'_>) -> bool) {
        let Some(index) = self.rows.iter().take(MAX_PREAMBLE_LINES + 1).position(is_title_row) else {
            return;
        };
        let titles = &self.rows[index];
        let is_narrower =
            |row: &Row<'_>| self.delimiter.split_line(row.line.text).len() < titles.fields.len();
        if self.rows[..index].iter().all(is_narrower) {
            let title_line_number = titles.line.number;
            self.skip_rows(
                |row| row.line.number < title_line_number,
                "line(s) above the titles were skipped",
            );
        }
    }

    /// Moves the first row to `titles`.
    pub fn take_titles(&mut self) {
        if self.rows.is_empty() {
            return;
        }
        let mut titles = self.rows.remove(0);
        self.skip_rows(|row| row.fields == titles.fields, "repetition(s) of the titles were skipped");
        // R writes no title for its column of row numbers.
        if self.rows.iter().all(|row| row.fields.len() == titles.fields.len() + 1)
            && self.is_numeric_column(0)
        {
            titles.fields.insert(0, BString::default());
        }
        self.titles = Some(titles);
    }

    /// Says how the first row was read, and how to override that.
    pub fn note_first_row(&mut self) {
        let (row, interpretation) = match (&self.titles, self.rows.first()) {
            (Some(titles), _) => (titles, "column titles; if it is data, set `header` to no"),
            (None, Some(row)) => (row, "data; if it holds column titles, set `header` to yes"),
            (None, None) => return,
        };
        let Line { number, text } = row.line;
        self.notes.push(format!(
            "{}:{number}: the first row, {}, was read as {interpretation}",
            self.name,
            quote_bytes(text)
        ));
    }

    /// Says which columns were read, and how to override that.
    pub fn note_columns(&mut self, columns: &[usize], roles: &str) {
        let numbers: Vec<String> = columns.iter().map(|column| (column + 1).to_string()).collect();
        self.notes.push(format!(
            "{}: columns {} were read as {roles}; set `columns` to select others",
            self.name,
            numbers.join(",")
        ));
    }

    /// Notes the rows of a tab-separated file that have no tab, and so were split on spaces.
    pub fn note_rows_without_tabs(&mut self) {
        let mut untabbed_rows = OccurrenceCounter::default();
        for row in &self.rows {
            if self.delimiter == Delimiter::Tab && !row.line.text.trim_ascii().contains(&b'\t') {
                untabbed_rows.record_occurrence(|| row.describe_row());
            }
        }
        self.notes.extend(untabbed_rows.format_note(self.name, "row(s) with no tab were split on spaces"));
    }

    /// The most frequent number of fields in a row.
    pub fn find_common_width(&self) -> usize {
        let mut row_counts = BTreeMap::<usize, usize>::new();
        for row in &self.rows {
            *row_counts.entry(row.fields.len()).or_default() += 1;
        }
        row_counts.into_iter().max_by_key(|(_, row_count)| *row_count).map_or(0, |(width, _)| width)
    }

    pub fn iterate_column(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().map(move |row| row.get_field(column))
    }

    /// Whether at least half of the rows have a number in `column`.
    pub fn is_numeric_column(&self, column: usize) -> bool {
        2 * self.iterate_column(column).filter_map(parse_number).count() >= self.rows.len()
    }

    /// The indices of the columns that `LayoutParams::columns` names.
    pub fn resolve_columns(&self, columns: &[String]) -> Result<Vec<usize>> {
        let titles = self.titles.as_ref().map_or(&[][..], |titles| &titles.fields);
        let width = self.find_common_width().max(titles.len());
        let resolve_column = |column: &String| {
            let index = match column.parse::<usize>() {
                Ok(number) => number.checked_sub(1).filter(|index| *index < width),
                Err(_) => {
                    titles.iter().position(|title| title.eq_ignore_ascii_case(column.trim().as_bytes()))
                }
            };
            index.ok_or_else(|| {
                let reason = format!(
                    "{} has no column {column:?}; it has {width} column(s), with the titles {titles:?}",
                    self.name
                );
                ParameterError::new("columns", reason).into()
            })
        };
        columns.iter().map(resolve_column).collect()
    }
}
