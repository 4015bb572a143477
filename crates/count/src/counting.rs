//! One count from start to end: in memory if the corpus fits, and otherwise through a spill file.

use crate::{
    counts_writer::CountsWriter, memory_budget::MemoryBudget, params::PairParams, segment::Segment,
    spill::SpillFile, thread_buffers::BufferPool,
};
use analogon_model::{Corpus, counts::Metadata, kinds};
use analogon_runtime::query_available_memory;
use analogon_stage::{ArtifactId, StageContext};
use anyhow::Result;

/// The disk space that a spilled count takes, as a multiple of its output.
const SPILL_SPACE_FACTOR: u64 = 3;

/// The approximate size of the output. Fitted to Wikipedia text, where repetition makes it grow sublinearly
/// beyond 17 million tokens.
fn estimate_output_bytes(metadata: &Metadata, token_count: u64) -> u64 {
    let window = metadata.window as f64;
    let vocab_size = metadata.words as f64;
    let (bytes_per_token, max_row_count) = match metadata.top {
        None => (window, vocab_size),
        Some(top) => (window * (2.0 * window - 1.0), (top as f64 + 1.0).powi(2) / 2.0),
    };
    let repetition_factor = (17e6 / token_count as f64).powf(0.2).min(1.0);
    let dense_bytes = 4.0 * max_row_count * vocab_size;
    let shard_count = metadata.shard.map_or(1, |(_, shard_count)| shard_count as u64);
    (token_count as f64 * bytes_per_token * repetition_factor).min(dense_bytes) as u64 / shard_count
}

/// Counts triples of the `top` most frequent words, or pairs if `top` is `None`.
pub fn write_counts(
    corpus: ArtifactId<kinds::Corpus>,
    params: &PairParams,
    top: Option<usize>,
    context: &mut StageContext<'_>,
) -> Result<()> {
    let artifact = corpus.open(context.store)?;
    let corpus = Corpus::open(&artifact)?;
    let vocab_size = corpus.metadata.words;
    let token_count = corpus.tokens.len();
    let metadata = Metadata {
        corpus: corpus.digest,
        window: params.window,
        words: vocab_size,
        top: top.map(|top| top.min(vocab_size)),
        rows: 0,
        cells: 0,
        total: 0,
        shard: params.shard.map(|shard| (shard.number, shard.count)),
    };
    let memory_bytes = params.memory.map_or_else(|| query_available_memory() / 2, |size| size.as_u64());
    let budget = MemoryBudget::new(memory_bytes, &metadata, token_count)?;
    let needs_spill = budget.segment_token_count < token_count;
    let space_factor = if needs_spill { SPILL_SPACE_FACTOR } else { 1 };
    context.require_disk_space(space_factor * estimate_output_bytes(&metadata, corpus.metadata.tokens))?;

    let progress = context.progress;
    progress.start_phase("count", token_count);
    let buffer_pool = BufferPool::new(vocab_size);
    let mut writer = CountsWriter::new(metadata.clone(), &mut context.writer)?;
    if needs_spill {
        let mut spill = SpillFile::create(&context.store.create_temporary_path()?)?;
        for start in (0..token_count).step_by(budget.segment_token_count) {
            let end = token_count.min(start + budget.segment_token_count);
            let segment = Segment::read_from_corpus(&corpus, start..end, &metadata, progress)?;
            segment.count_groups(&budget, &buffer_pool, |word, group| spill.append_group(word, group))?;
            spill.end_run();
        }
        spill.merge_runs(&budget, &buffer_pool, progress, &mut writer)?;
    } else {
        let segment = Segment::read_from_corpus(&corpus, 0..token_count, &metadata, progress)?;
        segment.count_groups(&budget, &buffer_pool, |_, group| writer.append_group(group))?;
    }
    writer.finish(corpus.vocab())
}
