//! Counting word-context pairs, and the triples of a word pair and its context.
//!
//! The corpus is indexed by word, so that each word's group of rows is counted by one thread and written in
//! order. A corpus that exceeds the memory budget is counted in segments, which are spilled and merged.

mod counting;
mod counts_writer;
mod memory_budget;
mod merge;
mod padded_tokens;
mod pair_counter;
mod params;
mod position_index;
mod row_accumulator;
mod segment;
mod spill;
mod stages;
#[cfg(test)]
mod tests;
mod thread_buffers;
mod triple_counter;

pub use merge::{CountMerge, MergeInputs};
pub use params::{PairParams, Shard, TripleParams};
pub use stages::{CountInputs, CountPairs, CountTriples};
