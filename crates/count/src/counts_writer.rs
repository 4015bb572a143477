//! Writes groups to an artifact, and accumulates its totals.

use analogon_model::{
    Words,
    counts::{self, Metadata, WORD_ROW_KEY},
    rows::Rows,
};
use analogon_store::Writer;
use anyhow::{Result, ensure};

pub struct CountsWriter<'a> {
    writer: &'a mut Writer,
    metadata: Metadata,
    group_ends: Vec<u64>,
    /// For triples, twice the totals until [`Self::finish`].
    context_totals: Vec<u64>,
}

impl<'a> CountsWriter<'a> {
    /// The totals in `metadata` are zero.
    pub fn new(metadata: Metadata, writer: &'a mut Writer) -> Result<Self> {
        writer.begin_array::<u8>("groups")?;
        Ok(Self { writer, context_totals: vec![0; metadata.words], metadata, group_ends: Vec::new() })
    }

    /// The number of groups that must be appended.
    pub fn group_count(&self) -> usize {
        self.metadata.top.unwrap_or(self.metadata.words)
    }

    /// Appends the next word's group.
    pub fn append_group(&mut self, group: &[u8]) -> Result<()> {
        let word = self.group_ends.len();
        let is_triples = self.metadata.top.is_some();
        for row in Rows(group) {
            let is_marginal = is_triples && row.key == WORD_ROW_KEY;
            if !is_triples {
                // Windows are symmetric, so a word's total as a context equals its row's total.
                self.context_totals[word] = row.total;
            } else if is_marginal || row.key as usize == word + 1 {
                // The marginals hold each pair twice, but the pair of a word with itself once.
                row.for_each(|context, count| self.context_totals[context as usize] += count);
            }
            if !is_marginal {
                self.metadata.rows += 1;
                self.metadata.cells += row.len() as u64;
                self.metadata.total += row.total;
            }
        }
        self.group_ends.push(self.group_ends.last().unwrap_or(&0) + group.len() as u64);
        self.writer.extend_array(group)
    }

    pub fn finish(mut self, vocab: Words<'_>) -> Result<()> {
        let mut kind = counts::PAIRS_KIND;
        if self.metadata.top.is_some() {
            kind = counts::TRIPLES_KIND;
            self.context_totals.iter_mut().for_each(|total| *total /= 2);
        }
        if self.metadata.shard.is_some() {
            kind = counts::SHARD_KIND;
            self.context_totals.clear();
        } else {
            ensure!(
                self.metadata.total > 0,
                "the corpus has no {kind}: its lines hold too few words of the vocabulary"
            );
        }
        self.writer.write_array("group_ends", &self.group_ends)?;
        self.writer.write_array("context_totals", &self.context_totals)?;
        vocab.write(self.writer)?;
        self.writer.set_metadata(kind, &self.metadata)
    }
}
