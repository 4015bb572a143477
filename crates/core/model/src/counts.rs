//! Pair and triple counts. Both are one group of packed rows per word, with contexts as columns.
//!
//! The row with key [`WORD_ROW_KEY`] holds N(w,c) for pairs, and the marginal N(w,c) for triples. Triples
//! also have, in the group of `y`, a row with key `x + 1` for each attested pair with `x <= y`.

use crate::{
    rows::{Row, Rows},
    words::Words,
};
use analogon_store::{Artifact, Digest, LazyArray};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub const PAIRS_KIND: &str = "pairs";
pub const TRIPLES_KIND: &str = "triples";
/// One shard of pairs or triples.
pub const SHARD_KIND: &str = "shard";
/// The key of a word's own row, which comes first in its group.
pub const WORD_ROW_KEY: u32 = 0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metadata {
    pub corpus: Digest,
    pub window: usize,
    pub words: usize,
    /// For triples, the number of words that can be in a pair.
    pub top: Option<usize>,
    /// Rows with any count: words for pairs, attested pairs for triples.
    pub rows: u64,
    pub cells: u64,
    pub total: u64,
    /// For a shard, its 1-based index and the shard count.
    pub shard: Option<(usize, usize)>,
}

pub struct Counts<'a> {
    pub metadata: Metadata,
    pub words: Words<'a>,
    /// N(c), for every word of the vocabulary.
    pub context_totals: &'a [u64],
    group_ends: &'a [u64],
    groups: LazyArray<'a, u8>,
}

impl<'a> Counts<'a> {
    pub fn open(artifact: &'a Artifact, kind: &str) -> Result<Self> {
        Ok(Self {
            metadata: artifact.read_metadata(kind)?,
            words: Words::open(artifact)?,
            context_totals: artifact.read_array("context_totals")?,
            group_ends: artifact.read_array("group_ends")?,
            groups: artifact.open_array("groups")?,
        })
    }

    /// The number of words that have a group.
    pub fn group_count(&self) -> u32 {
        self.group_ends.len() as u32
    }

    pub fn read_group(&self, word: u32) -> Result<Rows<'a>> {
        let end = *self
            .group_ends
            .get(word as usize)
            .with_context(|| format!("the counts have no row for word id {word}"))?;
        let start = word.checked_sub(1).map_or(0, |previous| self.group_ends[previous as usize]);
        Ok(Rows(self.groups.read_range(start as usize..end as usize)?))
    }

    fn find_row(&self, word: u32, key: u32) -> Result<Row<'a>> {
        Ok(self.read_group(word)?.find(|row| row.key >= key).filter(|row| row.key == key).unwrap_or_default())
    }

    /// N(word, ·). For triples, this is the marginal.
    pub fn read_word_row(&self, word: u32) -> Result<Row<'a>> {
        self.find_row(word, WORD_ROW_KEY)
    }

    /// N({x,y}, ·) for top words; empty if the pair is not attested.
    pub fn read_pair_row(&self, [first_word, second_word]: [u32; 2]) -> Result<Row<'a>> {
        self.find_row(first_word.max(second_word), first_word.min(second_word) + 1)
    }

    /// The attested pairs whose rarer word is `word`.
    pub fn read_pair_rows(&self, word: u32) -> Result<impl Iterator<Item = ([u32; 2], Row<'a>)> + use<'a>> {
        let pair_rows = self.read_group(word)?.filter(|row| row.key != WORD_ROW_KEY);
        Ok(pair_rows.map(move |row| ([row.key - 1, word], row)))
    }

    /// Frees the pages read so far.
    pub fn release_pages(&self) {
        self.groups.release_pages();
    }

    /// Refuses counts of another corpus or window.
    pub fn check_compatible(&self, other: &Counts<'_>) -> Result<()> {
        ensure!(
            self.metadata.corpus == other.metadata.corpus,
            "the counts are of different corpora, {:?} and {:?}",
            self.metadata.corpus,
            other.metadata.corpus
        );
        ensure!(
            self.metadata.window == other.metadata.window,
            "the counts have different windows, {} and {}",
            self.metadata.window,
            other.metadata.window
        );
        Ok(())
    }
}
