//! The lines that name the relation of the rows below them: `: name`, or else `# name`.

use crate::{
    delimited::{DelimitedFile, Row},
    notes::OccurrenceCounter,
};
use anyhow::{Result, ensure};
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

/// A longer comment is prose, and not a name.
const MAX_COMMENT_NAME_WORDS: usize = 4;

/// Section names by line number.
pub type SectionNames = BTreeMap<usize, String>;

/// A pair of emoticons also starts with a colon.
fn is_section_row(row: &Row<'_>) -> bool {
    let text = row.line.text;
    text.trim_ascii_start().trim_start_with(|character| character == '"').starts_with(b":")
        && (text.starts_with(b": ") || row.fields.len() == 1 || row.get_field(0) == b":")
}

fn read_name(row: &Row<'_>, marker: char) -> String {
    let text = bstr::join(" ", &row.fields);
    text.trim_start_with(|character| character == marker).trim_ascii().to_str_lossy().into_owned()
}

/// Removes the `: name` rows from `file`.
pub fn take_colon_sections(file: &mut DelimitedFile<'_>) -> Result<SectionNames> {
    let mut sections = SectionNames::new();
    for row in file.rows.extract_if(.., |row| is_section_row(row)) {
        let name = read_name(&row, ':');
        ensure!(!name.is_empty(), "{}:{}: the section has no name", file.name, row.line.number);
        sections.insert(row.line.number, name);
    }
    Ok(sections)
}

/// Comments name sections if they divide the rows into several blocks, each with a name above it.
pub fn find_comment_sections(file: &mut DelimitedFile<'_>) -> SectionNames {
    // The last comment of a run replaces the others.
    let mut comments_by_next_row = BTreeMap::new();
    for comment in &file.comments {
        let row_index = file.rows.partition_point(|row| row.line.number < comment.line.number);
        if row_index < file.rows.len() && read_name(comment, '#').contains(char::is_alphanumeric) {
            comments_by_next_row.insert(row_index, comment);
        }
    }
    let Some((_, first_inner_comment)) = comments_by_next_row.range(1..).next() else {
        return SectionNames::new();
    };
    let sections: SectionNames =
        comments_by_next_row.values().map(|comment| (comment.line.number, read_name(comment, '#'))).collect();
    let is_name = |name: &String| {
        name.split_whitespace().count() <= MAX_COMMENT_NAME_WORDS && !name.ends_with(['.', '?', '!'])
    };
    let are_sections = comments_by_next_row.contains_key(&0) && sections.values().all(is_name);
    let interpretation = if are_sections {
        format!("the names of {} relations", sections.len())
    } else {
        "comments; start a relation with \": name\"".to_owned()
    };
    let note = format!(
        "{}: lines that start with #, such as {}, were read as {interpretation}",
        file.name,
        first_inner_comment.describe_row()
    );
    file.notes.push(note);
    if are_sections { sections } else { SectionNames::new() }
}

/// Notes the sections that repeat a name, and those that have no row.
pub fn note_irregular_sections(file: &mut DelimitedFile<'_>, sections: &SectionNames) {
    let mut names = BTreeSet::new();
    let mut repeated_sections = OccurrenceCounter::default();
    let mut empty_sections = OccurrenceCounter::default();
    let filled_sections: BTreeSet<usize> =
        file.rows.iter().filter_map(|row| Some(*sections.range(..row.line.number).next_back()?.0)).collect();
    for (line_number, name) in sections {
        let describe_section = || format!("line {line_number}, {name:?}");
        if !filled_sections.contains(line_number) {
            empty_sections.record_occurrence(describe_section);
        } else if !names.insert(name) {
            repeated_sections.record_occurrence(describe_section);
        }
    }
    file.notes.extend(
        repeated_sections
            .format_note(file.name, "section(s) were merged with an earlier one of the same name"),
    );
    file.notes.extend(empty_sections.format_note(file.name, "section(s) with no rows were skipped"));
}
