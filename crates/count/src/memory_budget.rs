//! How the memory limit is divided. None of these sizes changes the counts.

use analogon_model::counts::Metadata;
use analogon_runtime::max_items_in_flight;
use anyhow::{Result, ensure};
use bytesize::ByteSize;

/// The tables that are indexed by word take this much per word, once shared and once per thread.
const TABLE_BYTES_PER_WORD: usize = 32;
/// A token and its entry in the position index.
const BYTES_PER_TOKEN: usize = 8;
/// Positions in a segment are 32-bit.
const MAX_SEGMENT_TOKEN_COUNT: usize = 1 << 31;
const MAX_BATCH_BYTES: usize = 1 << 22;
const MAX_BLOCK_BYTES: usize = 1 << 24;

pub struct MemoryBudget {
    pub segment_token_count: usize,
    /// The size of the packed groups that one task produces.
    pub batch_bytes: usize,
    /// For triples, the number of one word's positions whose pairs are sorted together.
    pub block_position_count: usize,
}

impl MemoryBudget {
    pub fn new(memory_bytes: u64, metadata: &Metadata, token_count: usize) -> Result<Self> {
        let thread_count = rayon::current_num_threads();
        let table_bytes = metadata.words * TABLE_BYTES_PER_WORD * (1 + thread_count);
        let min_memory_bytes = 2 * table_bytes as u64;
        ensure!(
            memory_bytes >= min_memory_bytes,
            "{} words on {thread_count} threads need `memory` {} or more",
            metadata.words,
            ByteSize(min_memory_bytes).display().si_short()
        );
        // Of the rest, the segment gets 3/4, the blocks 1/8 and the batches 1/16.
        let free_bytes = memory_bytes as usize - table_bytes;
        // A frequent word's triples take about half a byte per token on each thread.
        let bytes_per_token = BYTES_PER_TOKEN + metadata.top.map_or(0, |_| thread_count / 2);
        let max_segment_token_count = (free_bytes / 4 * 3 / bytes_per_token).min(MAX_SEGMENT_TOKEN_COUNT);
        let segment_count = token_count.div_ceil(max_segment_token_count);
        let block_bytes = (free_bytes / 8 / thread_count).min(MAX_BLOCK_BYTES);
        let bytes_per_position = 80 * metadata.window + 8 * metadata.window * metadata.window;
        Ok(Self {
            segment_token_count: token_count.div_ceil(segment_count),
            batch_bytes: (free_bytes / 16 / max_items_in_flight()).min(token_count).min(MAX_BATCH_BYTES),
            block_position_count: (block_bytes / bytes_per_position).max(1),
        })
    }
}
