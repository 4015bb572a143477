//! The rules that hold for the rows of every dense format.

use crate::{input::text::quote_bytes, notes::OccurrenceCounter};
use analogon_model::{
    vectors::{MAX_DIM, are_all_finite},
    words::{MAX_WORD_BYTES, MAX_WORDS},
};
use anyhow::{Result, ensure};
use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

pub type WordSet = IndexSet<Box<[u8]>, RandomState>;

/// Validates rows, and passes on the first row of each word.
pub struct RowSink<'a> {
    pub words: WordSet,
    pub dim: usize,
    /// If set, the rows of other words are skipped.
    pub(crate) required_words: Option<&'a WordSet>,
    max_word_count: usize,
    repeated_words: OccurrenceCounter,
    invalid_utf8_words: OccurrenceCounter,
    write_row: &'a mut dyn FnMut(&[f32]) -> Result<()>,
}

impl<'a> RowSink<'a> {
    /// `write_row` receives the first row of each of the first `limit` distinct words.
    pub fn new(limit: Option<usize>, write_row: &'a mut dyn FnMut(&[f32]) -> Result<()>) -> Self {
        Self {
            words: WordSet::default(),
            dim: 0,
            required_words: None,
            max_word_count: limit.unwrap_or(usize::MAX),
            repeated_words: OccurrenceCounter::default(),
            invalid_utf8_words: OccurrenceCounter::default(),
            write_row,
        }
    }

    /// Checks the shape that a file declares. Nothing is allocated from it.
    pub(crate) fn set_shape(&mut self, location: &str, row_count: usize, dim: usize) -> Result<()> {
        ensure!((1..=MAX_DIM).contains(&dim), "{location}: {dim} dimensions; the limit is 1 to {MAX_DIM}");
        ensure!(
            row_count <= MAX_WORDS,
            "{location}: the header says {row_count} rows; the limit is {MAX_WORDS}"
        );
        self.dim = dim;
        Ok(())
    }

    /// Whether the rest of the file is not needed.
    pub(crate) fn is_full(&self) -> bool {
        self.words.len() >= self.required_words.map_or(self.max_word_count, IndexSet::len)
    }

    /// `format_location` names the row in messages.
    pub(crate) fn push_row(
        &mut self,
        word: &[u8],
        row: &[f32],
        format_location: impl Fn() -> String,
    ) -> Result<()> {
        ensure!(
            word.len() <= MAX_WORD_BYTES,
            "{}: the word {} is longer than {MAX_WORD_BYTES} bytes",
            format_location(),
            quote_bytes(word)
        );
        ensure!(
            self.words.len() < MAX_WORDS,
            "{}: more words than the limit of {MAX_WORDS}",
            format_location()
        );
        ensure!(
            are_all_finite(row),
            "{}: the vector of {} holds NaN or infinity",
            format_location(),
            quote_bytes(word)
        );
        if self.required_words.is_some_and(|words| !words.contains(word)) {
            return Ok(());
        }
        let describe_word = || format!("{} at {}", quote_bytes(word), format_location());
        if !self.words.insert(word.into()) {
            self.repeated_words.record_occurrence(describe_word);
            return Ok(());
        }
        if !word.is_utf8() {
            self.invalid_utf8_words.record_occurrence(describe_word);
        }
        (self.write_row)(row)
    }

    pub(crate) fn list_notes(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        let notes = [
            self.repeated_words.format_note(name, "repeated word(s), each of which keeps its first row"),
            self.invalid_utf8_words.format_note(name, "word(s) are not valid UTF-8, and are kept as bytes"),
        ];
        notes.into_iter().flatten()
    }
}
