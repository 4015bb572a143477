//! Counting the triples of one word.
//!
//! A pair belongs to its rarer word; the other is the *partner*. The contexts of one occurrence of a pair
//! are the consecutive tokens whose windows hold both its words.

use crate::{
    padded_tokens::{COPY_LENGTH, PREFETCH_DISTANCE, PaddedTokens},
    row_accumulator::RowAccumulator,
};
use analogon_model::counts::WORD_ROW_KEY;
use analogon_numeric::simd::prefetch;
use analogon_runtime::{Cancelled, Progress};

/// Counting sort takes time for every possible partner, so with this many per occurrence, or more, a
/// comparison sort is used. Otherwise the total time would be quadratic in `top`.
const MAX_PARTNERS_PER_OCCURRENCE: usize = 32;

/// The contexts of one occurrence of a pair.
#[derive(Debug, Clone, Copy, Default)]
struct ContextSpan {
    start: u32,
    length: u8,
    /// The offsets of the pair's own two tokens, which are not contexts; `length` if outside the span.
    pair_offsets: [u8; 2],
}

#[derive(Debug, Clone, Copy, Default)]
struct PairOccurrence {
    partner: u32,
    span: ContextSpan,
}

/// One partner, and the end of its spans in [`TripleBuffers::sorted_spans`].
struct PartnerRun {
    partner: u32,
    spans_end: u32,
}

/// Scratch space. `occurrences`, `sorted_spans` and `contexts` only grow, so their tails are stale.
#[derive(Default)]
pub struct TripleBuffers {
    occurrences: Vec<PairOccurrence>,
    sorted_spans: Vec<ContextSpan>,
    partner_runs: Vec<PartnerRun>,
    partner_cursors: Vec<u32>,
    contexts: Vec<u32>,
    /// For each token around a position, the number of earlier tokens there that form a pair with it.
    pair_prefix_counts: Vec<u32>,
}

impl TripleBuffers {
    /// Fills `sorted_spans` and `partner_runs` from the first `occurrence_count` occurrences.
    #[inline(always)]
    fn sort_by_partner(&mut self, occurrence_count: usize, partner_count: usize) {
        let occurrences = &mut self.occurrences[..occurrence_count];
        self.partner_runs.clear();
        self.sorted_spans.resize(occurrence_count.max(self.sorted_spans.len()), ContextSpan::default());
        let mut spans_end = 0;
        if occurrence_count * MAX_PARTNERS_PER_OCCURRENCE <= partner_count {
            occurrences.sort_unstable_by_key(|occurrence| occurrence.partner);
            for (span, occurrence) in self.sorted_spans.iter_mut().zip(&*occurrences) {
                *span = occurrence.span;
            }
            for run in occurrences.chunk_by(|left, right| left.partner == right.partner) {
                spans_end += run.len() as u32;
                self.partner_runs.push(PartnerRun { partner: run[0].partner, spans_end });
            }
            return;
        }
        self.partner_cursors.clear();
        self.partner_cursors.resize(partner_count, 0);
        let cursors = &mut self.partner_cursors[..];
        for occurrence in &*occurrences {
            cursors[occurrence.partner as usize] += 1;
        }
        for (partner, cursor) in (0..).zip(&mut *cursors) {
            let span_count = std::mem::replace(cursor, spans_end);
            if span_count > 0 {
                spans_end += span_count;
                self.partner_runs.push(PartnerRun { partner, spans_end });
            }
        }
        let sorted_spans = &mut self.sorted_spans[..];
        for occurrence in &*occurrences {
            let cursor = &mut cursors[occurrence.partner as usize];
            sorted_spans[*cursor as usize] = occurrence.span;
            *cursor += 1;
        }
    }
}

pub struct TripleCounter<'a> {
    pub text: &'a PaddedTokens<'a>,
    pub word: u32,
    /// Only words below this id form pairs.
    pub top: u32,
    pub accumulator: &'a mut RowAccumulator,
    pub buffers: &'a mut TripleBuffers,
}

impl TripleCounter<'_> {
    /// The packed group of the word at `positions`: its marginal, and a row for each partner.
    #[inline(always)]
    pub fn count_group(
        mut self,
        positions: &[u32],
        block_position_count: usize,
        progress: &Progress,
    ) -> Result<Vec<u8>, Cancelled> {
        let mut partial_groups: Vec<Vec<u8>> = Vec::new();
        let mut unmerged_bytes = 0;
        for block in positions.chunks(block_position_count) {
            progress.check_cancelled()?;
            let mut group = Vec::new();
            let occurrence_count = self.collect_occurrences(block);
            self.accumulator.flush_row(WORD_ROW_KEY, &mut group);
            self.buffers.sort_by_partner(occurrence_count, self.word as usize + 1);
            self.pack_partner_rows(occurrence_count, &mut group);
            unmerged_bytes += group.len();
            partial_groups.push(group);
            // Merging when the new groups outgrow the merged one bounds both the memory and the repeated work.
            if unmerged_bytes > 4 * partial_groups[0].len().max(block_position_count * 32) {
                partial_groups = vec![self.accumulator.merge_groups(partial_groups, progress)?];
                unmerged_bytes = 0;
            }
        }
        self.accumulator.merge_groups(partial_groups, progress)
    }

    /// Lists the occurrences of the pairs that belong to the word, and returns their number. Also accumulates
    /// the marginal, which covers all its pairs.
    #[inline(always)]
    fn collect_occurrences(&mut self, positions: &[u32]) -> usize {
        let Self { text, word, top, .. } = *self;
        let accumulator = &mut *self.accumulator;
        let TripleBuffers { occurrences, pair_prefix_counts, .. } = &mut *self.buffers;
        let window = text.window;
        let max_occurrence_count = positions.len() * 4 * window + 1;
        occurrences.resize(max_occurrence_count.max(occurrences.len()), PairOccurrence::default());
        pair_prefix_counts.resize(4 * window + 2, 0);
        let mut occurrence_count = 0;
        for (index, position) in positions.iter().enumerate() {
            text.prefetch_window(positions, index, 2 * window);
            let (first_position, last_position) = text.find_window_bounds(*position as usize, 2 * window);
            let neighbours = &text.tokens[first_position..=last_position];
            let word_offset = *position as usize - first_position;
            let last_offset = neighbours.len() - 1;
            let prefix_counts = &mut pair_prefix_counts[..=neighbours.len()];
            let mut pair_count = 0;
            // Branch-free: every occurrence is written, and the count advances only past one that is kept.
            for (offset, token) in neighbours.iter().enumerate() {
                // A pair of the word with itself belongs to its earlier position.
                let is_pair = (*token < top) & ((*token != word) | (offset > word_offset));
                pair_count += u32::from(is_pair);
                prefix_counts[offset + 1] = pair_count;
                let start = word_offset.max(offset).saturating_sub(window);
                let length = (word_offset.min(offset) + window).min(last_offset) + 1 - start;
                let pair_offsets =
                    [word_offset, offset].map(|offset| offset.wrapping_sub(start).min(length) as u8);
                let span = ContextSpan {
                    start: (first_position + start) as u32,
                    length: length as u8,
                    pair_offsets,
                };
                occurrences[occurrence_count] = PairOccurrence { partner: *token, span };
                occurrence_count += usize::from(is_pair & (*token <= word));
            }
            let left_contexts = word_offset.saturating_sub(window)..word_offset;
            let right_contexts = word_offset + 1..(word_offset + window).min(last_offset) + 1;
            for context in left_contexts.chain(right_contexts) {
                let window_pair_count = prefix_counts[(context + window).min(last_offset) + 1]
                    - prefix_counts[context.saturating_sub(window)];
                let own_pair_count = prefix_counts[context + 1] - prefix_counts[context];
                accumulator.add_count(neighbours[context], u64::from(window_pair_count - own_pair_count));
            }
        }
        occurrence_count
    }

    /// Appends the row of each partner to `group`.
    #[inline(always)]
    fn pack_partner_rows(&mut self, occurrence_count: usize, group: &mut Vec<u8>) {
        let PaddedTokens { tokens, window, oov_token_id } = *self.text;
        let TripleBuffers { sorted_spans, partner_runs, contexts, .. } = &mut *self.buffers;
        let mut prefetch_spans =
            sorted_spans[occurrence_count.min(PREFETCH_DISTANCE)..occurrence_count].iter();
        let mut spans_start = 0;
        for &PartnerRun { partner, spans_end } in &*partner_runs {
            let spans = &sorted_spans[spans_start..spans_end as usize];
            spans_start = spans_end as usize;
            contexts.resize(contexts.len().max((spans.len() + 1) * 2 * window + COPY_LENGTH), 0);
            let mut context_count = 0;
            for span in spans {
                if let Some(later_span) = prefetch_spans.next() {
                    let start = tokens.as_ptr().wrapping_add(later_span.start as usize);
                    prefetch(start);
                    prefetch(start.wrapping_add(COPY_LENGTH - 1));
                }
                for offset in (0..2 * window).step_by(COPY_LENGTH) {
                    let source = &tokens[span.start as usize + offset..][..COPY_LENGTH];
                    contexts[context_count + offset..][..COPY_LENGTH].copy_from_slice(source);
                }
                for offset in span.pair_offsets {
                    contexts[context_count + offset as usize] = oov_token_id;
                }
                context_count += span.length as usize;
            }
            self.accumulator.pack_column_counts(partner + 1, &mut contexts[..context_count], group);
        }
    }
}
