//! Counting the contexts of one word.

use crate::{padded_tokens::PaddedTokens, row_accumulator::RowAccumulator};
use analogon_model::counts::WORD_ROW_KEY;
use analogon_runtime::{Cancelled, Progress};

/// Positions between checks for cancellation.
const CHUNK_POSITION_COUNT: usize = 1 << 16;

/// The packed group of the word at `positions`. `context_buffer` is scratch space.
#[inline(always)]
pub fn count_word_pairs(
    text: &PaddedTokens<'_>,
    positions: &[u32],
    accumulator: &mut RowAccumulator,
    context_buffer: &mut Vec<u32>,
    progress: &Progress,
) -> Result<Vec<u8>, Cancelled> {
    let should_sort = accumulator.is_sorting_faster(positions.len() * 2 * text.window);
    context_buffer.clear();
    for chunk in positions.chunks(CHUNK_POSITION_COUNT) {
        progress.check_cancelled()?;
        for (index, position) in chunk.iter().enumerate() {
            text.prefetch_window(chunk, index, text.window);
            let position = *position as usize;
            let (first, last) = text.find_window_bounds(position, text.window);
            for contexts in [&text.tokens[first..position], &text.tokens[position + 1..=last]] {
                if should_sort {
                    context_buffer.extend_from_slice(contexts);
                } else {
                    contexts.iter().for_each(|context| accumulator.add_count(*context, 1));
                }
            }
        }
    }
    let mut group = Vec::new();
    if should_sort {
        accumulator.pack_column_counts(WORD_ROW_KEY, context_buffer, &mut group);
    } else {
        accumulator.flush_row(WORD_ROW_KEY, &mut group);
    }
    Ok(group)
}
