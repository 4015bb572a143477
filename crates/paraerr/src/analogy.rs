//! An analogy, its two word sets and their context counts.

use analogon_model::{Counts, rows::Row};
use anyhow::Result;
use std::collections::BTreeMap;

/// The ids of two words, in ascending order.
pub type WordSet = [u32; 2];

pub fn create_word_set(first_word: u32, second_word: u32) -> WordSet {
    [first_word.min(second_word), first_word.max(second_word)]
}

/// The words of `set`, of which there is one if both ids are equal.
pub fn list_distinct_words(set: &WordSet) -> &[u32] {
    if set[0] == set[1] { &set[..1] } else { set }
}

pub fn format_word_set(triples: &Counts<'_>, set: WordSet) -> String {
    format!("{{{}, {}}}", triples.words.get(set[0]), triples.words.get(set[1]))
}

/// One value for W = {a, b*} and one for its claimed paraphrase W* = {a*, b}.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PerSet<T> {
    pub original: T,
    pub paraphrase: T,
}

impl<T> PerSet<T> {
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> PerSet<U> {
        PerSet { original: convert(self.original), paraphrase: convert(self.paraphrase) }
    }

    pub fn to_array(self) -> [T; 2] {
        [self.original, self.paraphrase]
    }
}

impl PerSet<WordSet> {
    /// From the ids of a, a*, b and b*.
    pub fn from_words([a, a_star, b, b_star]: [u32; 4]) -> Self {
        Self { original: create_word_set(a, b_star), paraphrase: create_word_set(a_star, b) }
    }
}

/// The word sets of an analogy with their rows of triple counts, N(W, ·) and N(W*, ·).
#[derive(Debug, Clone, Copy)]
pub struct SetCounts<'a> {
    pub sets: PerSet<WordSet>,
    pub rows: PerSet<Row<'a>>,
}

impl<'a> SetCounts<'a> {
    /// The row of a set that is not attested is empty.
    pub fn read(triples: &Counts<'a>, sets: PerSet<WordSet>) -> Result<Self> {
        let original = triples.read_pair_row(sets.original)?;
        let paraphrase = triples.read_pair_row(sets.paraphrase)?;
        Ok(Self { sets, rows: PerSet { original, paraphrase } })
    }

    /// Both counts at each context in which either set occurs.
    pub fn join_by_context(&self) -> BTreeMap<u32, PerSet<u64>> {
        let mut counts: BTreeMap<u32, PerSet<u64>> = BTreeMap::new();
        self.rows.original.for_each(|context, count| counts.entry(context).or_default().original = count);
        self.rows.paraphrase.for_each(|context, count| counts.entry(context).or_default().paraphrase = count);
        counts
    }
}
