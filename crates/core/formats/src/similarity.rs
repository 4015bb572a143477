//! Word similarity sets: two words and a score in each row.

use crate::{
    delimited::{DelimitedFile, LayoutParams, MAX_FILE_MEBIBYTES, Row, is_title, parse_number},
    input::{read_single_text, text::quote_bytes},
};
use analogon_model::{Rating, Ratings};
use analogon_stage::{ParameterError, SourceFiles};
use analogon_store::BuildContext;
use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};

/// In order of preference.
const SCORE_TITLES: &[&str] = &[
    "simlex999",
    "humanmean",
    "score",
    "similarity",
    "sim",
    "rating",
    "mean",
    "gold",
    "simscore",
    "similarityscore",
    "goldstandard",
    "relatedness",
    "average",
    "avg",
];
const MISSING_VALUE_MARKERS: &[&str] = &["na", "null", "none", ""];
const PART_OF_SPEECH_TAGS: &[&str] =
    &["n", "v", "a", "j", "r", "noun", "verb", "adj", "adjective", "adv", "adverb"];
/// The tags that MEN appends to its lemmas.
const PART_OF_SPEECH_SUFFIXES: &[&str] = &["-n", "-v", "-j"];
/// The score is looked for in this many columns.
const MAX_SEARCHED_COLUMNS: usize = 64;
/// Covers a mean that was rounded to one decimal digit.
const MEAN_TOLERANCE: f64 = 0.051;

struct RatingColumns {
    words: [usize; 2],
    score: usize,
}

fn find_word_titles(row: &Row<'_>) -> Option<[usize; 2]> {
    Some([row.find_title(&["word1", "w1"])?, row.find_title(&["word2", "w2"])?])
}

/// The columns titled as words, or else the first two that hold neither row numbers nor parts of speech.
fn detect_word_columns(file: &DelimitedFile<'_>, first_row: &Row<'_>) -> [usize; 2] {
    if let Some(columns) = find_word_titles(first_row) {
        return columns;
    }
    let width = file.find_common_width();
    let has_row_numbers = width > 3 && file.is_numeric_column(0) && !file.is_numeric_column(2);
    let first_column = usize::from(has_row_numbers);
    let holds_tags = |column: &usize| {
        // The first row may hold titles.
        let mut fields = file.iterate_column(*column).skip(usize::from(file.rows.len() > 1));
        fields.all(|field| is_title(field, PART_OF_SPEECH_TAGS))
    };
    let text_columns =
        (first_column..width.min(MAX_SEARCHED_COLUMNS)).take_while(|column| !file.is_numeric_column(*column));
    match text_columns.filter(|column| !holds_tags(column)).take(2).collect::<Vec<_>>()[..] {
        [first, second] => [first, second],
        _ => [first_column, first_column + 1],
    }
}

/// Whether, in every row, `mean_column` is the mean of the other `columns`, as when single ratings follow it.
fn is_mean_of_columns(file: &DelimitedFile<'_>, mean_column: usize, columns: &[usize]) -> bool {
    let is_row_mean = |row: &Row<'_>| {
        let sum: f64 = columns.iter().filter_map(|column| parse_number(row.get_field(*column))).sum();
        let mean = parse_number(row.get_field(mean_column));
        mean.is_none_or(|mean| (mean - sum / columns.len() as f64).abs() <= MEAN_TOLERANCE)
    };
    columns.len() > 1 && file.rows.iter().all(is_row_mean)
}

fn find_score_title(file: &DelimitedFile<'_>, first_row: &Row<'_>) -> Option<usize> {
    let column = SCORE_TITLES.iter().find_map(|title| first_row.find_title(&[title]))?;
    file.iterate_column(column).find_map(parse_number).map(|_| column)
}

fn detect_columns(file: &DelimitedFile<'_>) -> Result<RatingColumns> {
    let first_row = file.titles.as_ref().unwrap_or(&file.rows[0]);
    let words = detect_word_columns(file, first_row);
    if let Some(score) = find_score_title(file, first_row) {
        return Ok(RatingColumns { words, score });
    }
    let width = file.find_common_width().max(first_row.fields.len()).min(MAX_SEARCHED_COLUMNS);
    let numeric_columns: Vec<usize> =
        (words[1] + 1..width).filter(|column| file.is_numeric_column(*column)).collect();
    let score = match &numeric_columns[..] {
        [] if width > 2 && words == [0, 1] && file.is_numeric_column(0) => {
            return Ok(RatingColumns { words: [1, 2], score: 0 });
        }
        [] => words[1] + 1,
        [score] => *score,
        [score, others @ ..] if is_mean_of_columns(file, *score, others) => *score,
        _ => bail!(
            "{}:{}: several columns hold numbers; set `columns` to the two words and the score, or title one column \"score\"",
            file.name,
            first_row.line.number
        ),
    };
    Ok(RatingColumns { words, score })
}

fn select_columns(file: &DelimitedFile<'_>, params: &LayoutParams) -> Result<RatingColumns> {
    ensure!(!file.rows.is_empty(), "{}: there are no word pairs", file.name);
    match file.resolve_columns(&params.columns)?[..] {
        [] => detect_columns(file),
        [first, second, score] => Ok(RatingColumns { words: [first, second], score }),
        _ => bail!(ParameterError::new("columns", "expected 3 columns: two words and a score")),
    }
}

/// Whether the first row's field in the score column is a title. A mistyped or missing score, or a
/// spreadsheet's error value, is not one, so that it is reported.
fn is_score_title(field: &[u8]) -> bool {
    let starts_like_value =
        field.chars().next().is_none_or(|first| first.is_numeric() || "+-.#".contains(first));
    let holds_number = field.split_str(" ").any(|word| parse_number(word).is_some());
    let has_letter = field.chars().any(|character| character.is_alphabetic() || character == '\u{fffd}');
    is_title(field, SCORE_TITLES)
        || (has_letter && !starts_like_value && !holds_number && !is_title(field, MISSING_VALUE_MARKERS))
}

/// Moves the first row to the titles if it holds any.
fn separate_titles(file: &mut DelimitedFile<'_>, params: &LayoutParams) -> Result<()> {
    if params.header != Some(false) {
        file.skip_preamble(|row| find_word_titles(row).is_some());
    }
    let has_word_titles = file.rows.first().is_some_and(|row| find_word_titles(row).is_some());
    match params.resolve_header() {
        Some(false) => {}
        Some(true) => file.take_titles(),
        None => {
            let score_column = select_columns(file, params)?.score;
            let score = file.rows[0].get_field(score_column);
            if has_word_titles && parse_number(score).is_none() {
                file.take_titles();
            } else if is_score_title(score) {
                file.take_titles();
                file.note_first_row();
            }
        }
    }
    Ok(())
}

/// `width` is the number of fields that a row is expected to have.
fn parse_rating(row: &Row<'_>, columns: &RatingColumns, width: usize) -> Result<Rating> {
    ensure!(
        columns.score + 1 != width || parse_number(row.get_field(width)).is_none(),
        "a number follows the score in {}; quote a score that has a decimal comma",
        quote_bytes(row.line.text)
    );
    let words = columns.words.map(|column| BString::from(row.get_field(column)));
    let score_field = row.get_field(columns.score);
    ensure!(
        !score_field.is_empty() && words.iter().all(|word| !word.is_empty()),
        "expected two words and a score, found {}",
        quote_bytes(row.line.text)
    );
    let score = parse_number(score_field)
        .filter(|score| score.is_finite())
        .with_context(|| format!("the score {} is not a finite number", quote_bytes(score_field)))?;
    Ok(Rating { words, score })
}

/// Removes the part-of-speech suffixes if every word has one, and returns whether it did.
fn strip_part_of_speech_suffixes(ratings: &mut [Rating]) -> bool {
    let find_lemma_length = |word: &BString| {
        let lemma = PART_OF_SPEECH_SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix.as_bytes()))?;
        (!lemma.is_empty()).then_some(lemma.len())
    };
    let lemma_lengths: Option<Vec<usize>> =
        ratings.iter().flat_map(|rating| &rating.words).map(find_lemma_length).collect();
    let Some(lemma_lengths) = lemma_lengths else { return false };
    for (word, length) in ratings.iter_mut().flat_map(|rating| &mut rating.words).zip(lemma_lengths) {
        word.truncate(length);
    }
    true
}

/// Parses the text of the file `name`, and appends to `notes` what was skipped or reinterpreted.
pub fn parse_similarity(
    name: &str,
    text: &[u8],
    params: &LayoutParams,
    notes: &mut Vec<String>,
) -> Result<Ratings> {
    let mut file = DelimitedFile::parse(name, text, 3, params);
    separate_titles(&mut file, params)?;
    let columns = select_columns(&file, params)?;
    let min_width = file.rows.iter().map(|row| row.fields.len()).min().unwrap_or(0);
    let width = file.titles.as_ref().map_or(min_width, |titles| titles.fields.len());
    let mut ratings = file
        .rows
        .iter()
        .map(|row| parse_rating(row, &columns, width).with_context(|| format!("{name}:{}", row.line.number)))
        .collect::<Result<Vec<_>>>()?;

    file.note_rows_without_tabs();
    if params.columns.is_empty() {
        if width > 3 && file.titles.as_ref().and_then(find_word_titles).is_none() {
            file.note_columns(&[columns.words[0], columns.words[1], columns.score], "two words and a score");
        }
        if strip_part_of_speech_suffixes(&mut ratings) {
            file.notes.push(format!(
                "{name}: the part-of-speech suffix (-n, -v or -j) was removed from every word; set `columns` to keep the fields as they are"
            ));
        }
    }
    notes.append(&mut file.notes);
    Ok(Ratings(ratings))
}

/// Reads the one file of `files`, and writes its ratings to `context.writer`.
pub fn import_similarity(
    files: &SourceFiles,
    params: &LayoutParams,
    context: &mut BuildContext<'_>,
) -> Result<()> {
    let file = read_single_text(files, context.store, "a similarity set", &[], MAX_FILE_MEBIBYTES)?;
    let mut notes = Vec::new();
    let ratings = parse_similarity(&file.name, &file.text, params, &mut notes)?;
    notes.into_iter().for_each(|note| context.add_note(note));
    ratings.write(&mut context.writer)
}
