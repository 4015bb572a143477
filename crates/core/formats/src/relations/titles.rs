//! Telling column titles from data in a file of relations, where both are words.

use crate::delimited::{Row, is_unsigned_integer, normalize_title};
use bstr::{BString, ByteSlice};

/// Titles of the word columns that are never data, in the order a, a*, b, b*.
const WORD_TITLE_SETS: &[&[&str]] = &[
    &["word1", "word2", "word3", "word4"],
    &["word1", "word2", "word3", "target"],
    &["w1", "w2", "w3", "w4"],
    &["a1", "a2", "b1", "b2"],
    &["a", "astar", "b", "bstar"],
    &["a", "aprime", "b", "bprime"],
    &["word1", "word2"],
    &["w1", "w2"],
    &["a", "astar"],
    &["a", "aprime"],
];

pub const RELATION_TITLES: &[&str] = &["relation", "type", "category", "section", "label", "group"];

/// Titles of columns that hold no part of an analogy.
pub const AUXILIARY_TITLES: &[&str] = &[
    "",
    "id",
    "index",
    "no",
    "number",
    "unnamed0",
    "pos",
    "score",
    "rating",
    "weight",
    "count",
    "frequency",
    "note",
    "notes",
    "comment",
    "comments",
];

/// Names of categories of words. A row of only these is far more likely titles than data.
const CATEGORY_NAMES: &[&str] = &[
    "word",
    "term",
    "source",
    "target",
    "answer",
    "expected",
    "lemma",
    "form",
    "base",
    "stem",
    "inflected",
    "derived",
    "singular",
    "plural",
    "infinitive",
    "participle",
    "gerund",
    "tense",
    "adjective",
    "adverb",
    "comparative",
    "superlative",
    "synonym",
    "antonym",
    "hypernym",
    "hyponym",
    "meronym",
    "holonym",
    "country",
    "capital",
    "currency",
    "language",
    "nationality",
    "relation",
    "category",
    "column",
    "col",
];

/// Words that are common both as titles and in pairs.
const AMBIGUOUS_NAMES: &[&str] = &[
    "male",
    "female",
    "masculine",
    "feminine",
    "input",
    "output",
    "question",
    "present",
    "past",
    "left",
    "right",
    "first",
    "second",
    "head",
    "tail",
    "subject",
    "object",
    "from",
    "to",
    "key",
    "value",
    "noun",
    "verb",
    "positive",
    "negative",
    "opposite",
    "city",
    "state",
    "name",
    "type",
];

/// How the first row of a file looks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FirstRowKind {
    Titles,
    ProbablyTitles,
    ProbablyData,
    Data,
}

/// The columns of the first set of word titles that `row` has in full.
pub fn find_word_titles(row: &Row<'_>) -> Option<Vec<usize>> {
    WORD_TITLE_SETS.iter().find_map(|titles| titles.iter().map(|title| row.find_title(&[title])).collect())
}

/// Whether a run of letters in `field` is one of `names`, as in `capital_city` or `Country 1`.
fn contains_name(field: &[u8], names: &[&str]) -> bool {
    field
        .to_str_lossy()
        .to_lowercase()
        .split(|character: char| !character.is_alphabetic())
        .any(|run| names.contains(&run))
}

/// Whether `first_row` has a property in each nonempty field that no field of `other_rows` has.
fn is_distinguished_by(
    first_row: &Row<'_>,
    other_rows: &[Row<'_>],
    has_property: impl Fn(&[u8]) -> bool,
) -> bool {
    // A first column with no title holds row numbers.
    let first_column = usize::from(first_row.get_field(0).is_empty());
    !other_rows.is_empty()
        && first_row.fields.iter().skip(first_column).all(|field| has_property(field))
        && !other_rows
            .iter()
            .flat_map(|row| row.fields.iter().skip(first_column))
            .any(|field| has_property(field))
}

pub fn classify_first_row(first_row: &Row<'_>, other_rows: &[Row<'_>]) -> FirstRowKind {
    if find_word_titles(first_row).is_some() {
        // In generated data, all words may look like "w1".
        let is_numbered = |field: &BString| matches!(field[..], [first, .., last] if first.is_ascii_alphabetic() && last.is_ascii_digit());
        let second_row = other_rows.iter().find(|row| row.fields != first_row.fields);
        let is_generated = second_row.is_some_and(|row| row.fields.iter().all(is_numbered));
        return if is_generated { FirstRowKind::ProbablyData } else { FirstRowKind::Titles };
    }
    let fields: Vec<_> = first_row.fields.iter().filter(|field| !field.is_empty()).collect();
    let category_count = fields.iter().filter(|field| contains_name(field, CATEGORY_NAMES)).count();
    let has_only_names = fields.iter().all(|field| {
        contains_name(field, CATEGORY_NAMES)
            || contains_name(field, AMBIGUOUS_NAMES)
            || AUXILIARY_TITLES.contains(&&*normalize_title(field))
    });
    let starts_with_source_and_target =
        fields.len() > 2 && fields[..2].iter().all(|field| contains_name(field, &["source", "target"]));
    let is_capitalized = is_distinguished_by(first_row, other_rows, |field| {
        field.chars().next().is_some_and(char::is_uppercase)
    });
    let is_letter_sequence = ["ab", "abcd", "xy"].contains(&&*normalize_title(&bstr::concat(&fields)))
        && is_distinguished_by(first_row, other_rows, |field| field.len() == 1);
    let is_number_sequence = fields.iter().enumerate().all(|(index, field)| **field == index.to_string())
        && is_distinguished_by(first_row, other_rows, is_unsigned_integer);

    let is_named =
        (has_only_names && (category_count > 0 || is_capitalized)) || starts_with_source_and_target;
    if !other_rows.is_empty() && (is_named || is_letter_sequence || is_number_sequence) {
        FirstRowKind::ProbablyTitles
    } else if has_only_names || category_count > 0 || is_capitalized {
        FirstRowKind::ProbablyData
    } else {
        FirstRowKind::Data
    }
}
