//! An inverted index of a slice of tokens, built by counting sort.

use analogon_numeric::HugePageBuffer;
use analogon_runtime::Progress;
use anyhow::Result;

/// Tokens between checks for cancellation.
const CHUNK_TOKEN_COUNT: usize = 1 << 20;

pub struct PositionIndex {
    /// Ordered by word, then by position.
    positions: HugePageBuffer<u32>,
    /// For each word, the start of its positions.
    offsets: Vec<u32>,
}

impl PositionIndex {
    /// Indexes the words below `word_count`. The first token has the position `first_position`.
    pub fn new(
        tokens: &[u32],
        first_position: usize,
        word_count: usize,
        progress: &Progress,
    ) -> Result<Self> {
        // All other tokens share one last bucket.
        let get_bucket = |token: &u32| (*token as usize).min(word_count);
        // Counts are shifted by two and cursors by one, so that the final cursors are the offsets.
        let mut offsets = vec![0; word_count + 3];
        for chunk in tokens.chunks(CHUNK_TOKEN_COUNT) {
            progress.check_cancelled()?;
            chunk.iter().for_each(|token| offsets[get_bucket(token) + 2] += 1);
        }
        for index in 2..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut positions = HugePageBuffer::zeroed(tokens.len())?;
        let sorted_positions = &mut positions[..];
        let chunk_starts = (first_position..).step_by(CHUNK_TOKEN_COUNT);
        for (chunk, chunk_start) in tokens.chunks(CHUNK_TOKEN_COUNT).zip(chunk_starts) {
            progress.check_cancelled()?;
            for (position, token) in (chunk_start as u32..).zip(chunk) {
                let cursor = &mut offsets[get_bucket(token) + 1];
                sorted_positions[*cursor as usize] = position;
                *cursor += 1;
            }
        }
        Ok(Self { positions, offsets })
    }

    pub fn get_positions(&self, word: u32) -> &[u32] {
        &self.positions[self.offsets[word as usize] as usize..self.offsets[word as usize + 1] as usize]
    }
}
