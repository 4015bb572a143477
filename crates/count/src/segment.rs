//! A range of the corpus that fits in memory, indexed by word.

use crate::{
    memory_budget::MemoryBudget,
    padded_tokens::{PaddedTokens, compute_padding},
    pair_counter::count_word_pairs,
    position_index::PositionIndex,
    thread_buffers::{BufferPool, ThreadBuffers},
    triple_counter::TripleCounter,
};
use analogon_model::{Corpus, corpus::DOCUMENT_END, counts::Metadata};
use analogon_numeric::{HugePageBuffer, simd};
use analogon_runtime::{Cancelled, Progress, map_parallel_ordered, split_into_batches};
use anyhow::Result;
use rayon::prelude::*;
use std::ops::Range;

/// Tokens that one task copies from the corpus.
const LOAD_CHUNK_TOKEN_COUNT: usize = 1 << 20;

pub struct Segment<'a> {
    metadata: &'a Metadata,
    progress: &'a Progress,
    padded_tokens: HugePageBuffer<u32>,
    /// The indexes of consecutive slices, one per thread.
    position_indexes: Vec<PositionIndex>,
    token_count: usize,
}

/// Copies `token_range` and `padding` tokens on each side, with `DOCUMENT_END` outside the corpus. Words
/// outside the vocabulary get its size as their id.
fn load_padded_tokens(
    corpus: &Corpus<'_>,
    token_range: Range<usize>,
    padding: usize,
    progress: &Progress,
) -> Result<HugePageBuffer<u32>> {
    let oov_token_id = corpus.metadata.words as u32;
    let source_range =
        token_range.start.saturating_sub(padding)..corpus.tokens.len().min(token_range.end + padding);
    let mut tokens = HugePageBuffer::zeroed(token_range.len() + 2 * padding)?;
    let (before_corpus, remainder) = tokens.split_at_mut(padding - (token_range.start - source_range.start));
    let (within_corpus, after_corpus) = remainder.split_at_mut(source_range.len());
    before_corpus.fill(DOCUMENT_END);
    after_corpus.fill(DOCUMENT_END);
    within_corpus.par_chunks_mut(LOAD_CHUNK_TOKEN_COUNT).enumerate().try_for_each(
        |(chunk_index, chunk)| {
            progress.check_cancelled()?;
            let start = source_range.start + chunk_index * LOAD_CHUNK_TOKEN_COUNT;
            let source = corpus.tokens.read_range(start..start + chunk.len())?;
            for (target, token) in chunk.iter_mut().zip(source) {
                *target = if *token == DOCUMENT_END { DOCUMENT_END } else { (*token).min(oov_token_id) };
            }
            corpus.tokens.release_pages();
            anyhow::Ok(())
        },
    )?;
    Ok(tokens)
}

impl<'a> Segment<'a> {
    /// The words in `token_range` are counted; their windows may extend beyond it.
    pub fn read_from_corpus(
        corpus: &Corpus<'_>,
        token_range: Range<usize>,
        metadata: &'a Metadata,
        progress: &'a Progress,
    ) -> Result<Self> {
        let token_count = token_range.len();
        let padding = compute_padding(metadata.window);
        let padded_tokens = load_padded_tokens(corpus, token_range, padding, progress)?;
        let group_count = metadata.top.unwrap_or(metadata.words);
        let slice_length = token_count.div_ceil(rayon::current_num_threads());
        let position_indexes = padded_tokens[padding..padding + token_count]
            .par_chunks(slice_length)
            .enumerate()
            .map(|(index, slice)| {
                PositionIndex::new(slice, padding + index * slice_length, group_count, progress)
            })
            .collect::<Result<_>>()?;
        Ok(Self { metadata, progress, padded_tokens, position_indexes, token_count })
    }

    /// The positions of `word` in each slice; none if it belongs to another shard.
    fn get_position_lists(&self, word: u32) -> impl Iterator<Item = &[u32]> {
        let is_in_shard =
            self.metadata.shard.is_none_or(|(number, count)| word as usize % count == number - 1);
        let indexes = if is_in_shard { &self.position_indexes[..] } else { &[] };
        indexes.iter().map(move |index| index.get_positions(word))
    }

    fn count_positions(&self, word: u32) -> usize {
        self.get_position_lists(word).map(<[u32]>::len).sum()
    }

    /// An upper bound, from the number of windows and from the number of cells that the group can have.
    fn estimate_group_bytes(&self, word: u32) -> usize {
        let Metadata { window, words: vocab_size, top, .. } = *self.metadata;
        let position_count = self.count_positions(word);
        let packed_bytes = match top {
            None => (position_count * 4 * window).min(4 * vocab_size),
            Some(_) => (position_count * 4 * window * window).min(4 * vocab_size * (word as usize + 2)),
        };
        size_of::<Vec<u8>>() + packed_bytes
    }

    fn count_group(
        &self,
        word: u32,
        budget: &MemoryBudget,
        buffer_pool: &BufferPool,
    ) -> Result<Vec<u8>, Cancelled> {
        let positions = self.get_position_lists(word).collect::<Vec<_>>().concat();
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let text = &PaddedTokens {
            tokens: &self.padded_tokens,
            window: self.metadata.window,
            oov_token_id: self.metadata.words as u32,
        };
        let ThreadBuffers { accumulator, pair_contexts, triples } =
            &mut *buffer_pool.lock_for_current_thread();
        simd::dispatch(
            #[inline(always)]
            || match self.metadata.top {
                None => count_word_pairs(text, &positions, accumulator, pair_contexts, self.progress),
                Some(top) => {
                    let counter =
                        TripleCounter { text, word, top: top as u32, accumulator, buffers: triples };
                    counter.count_group(&positions, budget.block_position_count, self.progress)
                }
            },
        )
    }

    /// Passes each word and its packed group to `write_group`, in order, while later words are counted.
    pub fn count_groups(
        &self,
        budget: &MemoryBudget,
        buffer_pool: &BufferPool,
        mut write_group: impl FnMut(u32, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let group_count = self.metadata.top.unwrap_or(self.metadata.words) as u32;
        let batches =
            split_into_batches(group_count, budget.batch_bytes, |word| self.estimate_group_bytes(word));
        let count_batch = |words: Range<u32>| {
            let groups = words.clone().map(|word| self.count_group(word, budget, buffer_pool));
            (words, groups.collect::<Result<Vec<_>, _>>())
        };
        let mut counted_token_count = 0;
        map_parallel_ordered(batches, count_batch, |(words, groups)| {
            let batch_token_count = words.clone().map(|word| self.count_positions(word)).sum();
            counted_token_count += batch_token_count;
            self.progress.advance_by(batch_token_count);
            words.zip(groups?).try_for_each(|(word, group)| write_group(word, &group))
        })?;
        self.progress.advance_by(self.token_count - counted_token_count);
        Ok(())
    }
}
