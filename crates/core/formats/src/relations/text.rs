//! Relations in a delimited text file: Google's questions, BATS's pairs, and tables of either.

use super::{
    builder::RelationsBuilder,
    sections::{SectionNames, find_comment_sections, note_irregular_sections, take_colon_sections},
    titles::{AUXILIARY_TITLES, FirstRowKind, RELATION_TITLES, classify_first_row, find_word_titles},
};
use crate::{
    delimited::{DelimitedFile, Delimiter, LayoutParams, Row, is_title, is_unsigned_integer, parse_number},
    input::text::quote_bytes,
};
use analogon_model::Relation;
use analogon_stage::ParameterError;
use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use std::collections::BTreeSet;

/// The columns to read, in a file that has others too or has them in another order.
struct RelationColumns {
    relation_name: Option<usize>,
    /// 2 or 4.
    words: Vec<usize>,
}

/// SemEval-2012's `"car:engine"`, after an optional rating.
fn parse_quoted_pair(line: &[u8]) -> Option<Vec<BString>> {
    let (rating, quoted) = line.trim_ascii().strip_suffix(b"\"")?.split_once_str("\"")?;
    let words = Delimiter::Colon.split_unquoted_line(quoted);
    let has_valid_prefix = rating.is_empty() || parse_number(rating.trim_ascii()).is_some();
    (has_valid_prefix && words.len() == 2 && !quoted.contains(&b'"')).then_some(words)
}

fn split_quoted_pairs(file: &mut DelimitedFile<'_>) {
    let pairs: Option<Vec<_>> = file.rows.iter().map(|row| parse_quoted_pair(row.line.text)).collect();
    let Some(pairs) = pairs else { return };
    if let Some(row) = file.rows.iter().find(|row| !row.line.text.trim_ascii().starts_with(b"\"")) {
        file.notes.push(format!(
            "{}: the rating before each quoted pair was ignored, as in {}",
            file.name,
            row.describe_row()
        ));
    }
    file.delimiter = Delimiter::Colon;
    for (row, words) in file.rows.iter_mut().zip(pairs) {
        row.fields = words;
    }
}

/// Moves the first row to the titles if it holds any. `is_single_file` enables the note for any spreadsheet.
fn separate_titles(
    file: &mut DelimitedFile<'_>,
    sections: &SectionNames,
    params: &LayoutParams,
    is_single_file: bool,
) {
    if params.header == Some(false) {
        return;
    }
    file.skip_preamble(|row| find_word_titles(row).is_some());
    let Some((first_row, other_rows)) = file.rows.split_first() else { return };
    let is_within_section = sections.range(..first_row.line.number).next().is_some();
    let kind = match classify_first_row(first_row, other_rows) {
        _ if params.resolve_header() == Some(true) => FirstRowKind::Titles,
        FirstRowKind::Titles if is_within_section => FirstRowKind::ProbablyData,
        _ if is_within_section => return,
        kind => kind,
    };
    if matches!(kind, FirstRowKind::Titles | FirstRowKind::ProbablyTitles) {
        file.take_titles();
    }
    let is_spreadsheet =
        matches!(file.delimiter, Delimiter::Comma | Delimiter::Semicolon) || file.name.ends_with(".tsv");
    match kind {
        FirstRowKind::ProbablyTitles | FirstRowKind::ProbablyData => file.note_first_row(),
        FirstRowKind::Data if is_spreadsheet && is_single_file => file.note_first_row(),
        _ => {}
    }
}

fn find_titled_columns(titles: &Row<'_>) -> Option<RelationColumns> {
    let relation_name = titles.find_title(RELATION_TITLES);
    let is_word_column = |column: &usize| {
        Some(*column) != relation_name && !is_title(titles.get_field(*column), AUXILIARY_TITLES)
    };
    let other_columns: Vec<usize> = (0..titles.fields.len()).filter(is_word_column).collect();
    let words = match find_word_titles(titles) {
        Some(words) if words.len() == 4 || other_columns.len() != 4 => words,
        _ if [2, 4].contains(&other_columns.len()) => other_columns,
        _ => return None,
    };
    Some(RelationColumns { relation_name, words })
}

/// In 3 or 5 untitled columns, the first names the relation if it repeats, or else may number the rows.
fn detect_untitled_columns(file: &DelimitedFile<'_>) -> Option<RelationColumns> {
    let width = file.find_common_width();
    if ![3, 5].contains(&width) {
        return None;
    }
    let count_distinct = |column| file.iterate_column(column).collect::<BTreeSet<_>>().len();
    let label_count = count_distinct(0);
    let words: Vec<usize> = (1..width).collect();
    if 2 * label_count <= file.rows.len() && words.iter().all(|column| count_distinct(*column) > label_count)
    {
        return Some(RelationColumns { relation_name: Some(0), words });
    }
    file.iterate_column(0).all(is_unsigned_integer).then_some(RelationColumns { relation_name: None, words })
}

/// `None` if each row is a pair or a question as it stands.
fn select_columns(file: &mut DelimitedFile<'_>, params: &LayoutParams) -> Result<Option<RelationColumns>> {
    let mut words = file.resolve_columns(&params.columns)?;
    match words.len() {
        0 => {}
        2 | 4 => return Ok(Some(RelationColumns { relation_name: None, words })),
        3 | 5 => return Ok(Some(RelationColumns { relation_name: Some(words.remove(0)), words })),
        _ => bail!(ParameterError::new(
            "columns",
            "expected 2 or 4 columns of words, after an optional column that names the relation"
        )),
    }
    let titled_columns = file.titles.as_ref().and_then(find_titled_columns);
    let Some(columns) = titled_columns.or_else(|| detect_untitled_columns(file)) else { return Ok(None) };
    if file.titles.as_ref().is_some_and(|titles| columns.words.iter().copied().eq(0..titles.fields.len())) {
        return Ok(None);
    }
    let roles = match (columns.relation_name, columns.words.len()) {
        (None, 2) => "a pair",
        (None, _) => "an analogy",
        (Some(_), 2) => "the relation's name and a pair",
        (Some(_), _) => "the relation's name and an analogy",
    };
    file.note_columns(&[columns.relation_name.as_slice(), &columns.words].concat(), roles);
    Ok(Some(columns))
}

/// Refuses a column of scores. Whole numbers are words, as in the pair "3 three".
fn check_word_columns(file: &DelimitedFile<'_>, columns: Option<&RelationColumns>) -> Result<()> {
    let all_columns = || (0..file.find_common_width().min(4)).collect();
    for column in columns.map_or_else(all_columns, |columns| columns.words.clone()) {
        let is_fraction = |row: &&Row<'_>| row.get_field(column).find_byteset(b".,").is_some();
        let has_only_numbers = file.iterate_column(column).all(|field| parse_number(field).is_some());
        if has_only_numbers && let Some(row) = file.rows.iter().find(is_fraction) {
            bail!(
                "{}:{}: column {} holds numbers such as {}, not words; set `columns` to select the words",
                file.name,
                row.line.number,
                column + 1,
                quote_bytes(row.get_field(column))
            );
        }
    }
    Ok(())
}

/// Reads rows into relations.
struct RowReader<'a> {
    columns: Option<RelationColumns>,
    /// The most fields that a row may have when `columns` is set.
    max_width: usize,
    sections: &'a SectionNames,
    default_name: &'a str,
    has_questions: bool,
    builder: RelationsBuilder,
}

impl RowReader<'_> {
    fn read_row(&mut self, row: &Row<'_>) -> Result<()> {
        let section_name =
            self.sections.range(..row.line.number).next_back().map_or(self.default_name, |(_, name)| name);
        let Some(columns) = &self.columns else {
            // Among questions, a mixture of tabs and spaces is just white space.
            if self.has_questions && row.fields.len() != 4 && !self.builder.has_pairs(section_name) {
                let words = Delimiter::Space.split_line(row.line.text);
                if words.len() == 4 {
                    return self.builder.add_entry(section_name, &words);
                }
            }
            return self.builder.add_entry(section_name, &row.fields);
        };
        ensure!(
            row.fields.len() <= self.max_width,
            "expected {} columns, found {}",
            self.max_width,
            row.fields.len()
        );
        let words: Vec<BString> = columns.words.iter().map(|column| row.get_field(*column).into()).collect();
        let name =
            columns.relation_name.map_or(section_name.into(), |column| row.get_field(column).to_str_lossy());
        ensure!(!name.is_empty(), "the relation's name is empty in {}", quote_bytes(row.line.text));
        self.builder.add_entry(&name, &words)
    }
}

/// One file of relations.
pub struct RelationsText<'a> {
    /// The file's name in messages.
    pub name: &'a str,
    /// The name of the relation of rows that precede every section.
    pub default_relation_name: &'a str,
    /// Whether it is read alone, and not as one of a directory's files.
    pub is_single_file: bool,
    pub text: &'a [u8],
}

/// Parses delimited text, and appends to `notes` what was skipped or reinterpreted.
pub fn parse_delimited_relations(
    source: &RelationsText<'_>,
    params: &LayoutParams,
    notes: &mut Vec<String>,
) -> Result<Vec<Relation>> {
    let mut file = DelimitedFile::parse(source.name, source.text, 2, params);
    let mut sections = take_colon_sections(&mut file)?;
    if params.columns.is_empty() && params.delimiter.is_none() {
        split_quoted_pairs(&mut file);
    }
    separate_titles(&mut file, &sections, params, source.is_single_file);
    let columns = select_columns(&mut file, params)?;
    if params.columns.is_empty() {
        check_word_columns(&file, columns.as_ref())?;
    }
    if sections.is_empty() && columns.as_ref().is_none_or(|columns| columns.relation_name.is_none()) {
        sections = find_comment_sections(&mut file);
    }
    note_irregular_sections(&mut file, &sections);
    file.note_rows_without_tabs();

    let title_count = file.titles.as_ref().map(|titles| titles.fields.len());
    let untitled_max_width = if params.columns.is_empty() { file.find_common_width() } else { usize::MAX };
    let mut reader = RowReader {
        columns,
        max_width: title_count.unwrap_or(untitled_max_width),
        sections: &sections,
        default_name: source.default_relation_name,
        has_questions: file.rows.iter().any(|row| row.fields.len() == 4),
        builder: RelationsBuilder::new(true),
    };
    for row in &file.rows {
        reader.read_row(row).with_context(|| format!("{}:{}", source.name, row.line.number))?;
    }
    notes.append(&mut file.notes);
    reader.builder.finish(source.name, notes)
}
