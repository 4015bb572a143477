//! The counts of each segment as a sorted run in one temporary file, and the merge of the runs.
//!
//! A run is a sequence of records in ascending order of word. A record is a word and a length, both as
//! little-endian `u64`, followed by that word's non-empty packed group.

use crate::{counts_writer::CountsWriter, memory_budget::MemoryBudget, thread_buffers::BufferPool};
use analogon_runtime::{Progress, map_parallel_ordered};
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

const RECORD_HEADER_BYTES: u64 = 16;
const WRITE_ERROR: &str = "cannot spill counts to the store's disk";

pub struct SpillFile {
    file: BufWriter<File>,
    written_bytes: u64,
    run_ranges: Vec<Range<u64>>,
}

/// A record's word, and the range of its group in the file.
struct Record {
    word: u64,
    group_range: Range<u64>,
}

/// The first record in `byte_range`, unless that is empty.
fn read_record(file: &File, byte_range: Range<u64>) -> io::Result<Option<Record>> {
    if byte_range.is_empty() {
        return Ok(None);
    }
    let mut header = [[0; 8]; 2];
    file.read_exact_at(header.as_flattened_mut(), byte_range.start)?;
    let [word, group_bytes] = header.map(u64::from_le_bytes);
    let group_start = byte_range.start + RECORD_HEADER_BYTES;
    Ok(Some(Record { word, group_range: group_start..group_start + group_bytes }))
}

fn read_group(file: &File, byte_range: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut group = vec![0; (byte_range.end - byte_range.start) as usize];
    file.read_exact_at(&mut group, byte_range.start)?;
    Ok(group)
}

struct RunCursor {
    next_record: Option<Record>,
    run_end: u64,
}

/// The work of one merge task.
#[derive(Default)]
struct MergeBatch {
    /// For each of some consecutive words, the ranges of its groups in the file.
    group_ranges: Vec<Vec<Range<u64>>>,
    input_bytes: usize,
}

/// Advances `cursors` past the next of `words`, until their records take `batch_bytes`.
fn read_next_batch(
    file: &File,
    cursors: &mut [RunCursor],
    words: &mut Range<u64>,
    batch_bytes: usize,
) -> io::Result<Option<MergeBatch>> {
    if words.is_empty() {
        return Ok(None);
    }
    let mut batch = MergeBatch::default();
    for word in words {
        let mut group_ranges = Vec::new();
        for cursor in &mut *cursors {
            if let Some(Record { group_range, .. }) = cursor.next_record.take_if(|record| record.word == word)
            {
                cursor.next_record = read_record(file, group_range.end..cursor.run_end)?;
                batch.input_bytes += (RECORD_HEADER_BYTES + group_range.end - group_range.start) as usize;
                group_ranges.push(group_range);
            }
        }
        batch.group_ranges.push(group_ranges);
        if batch.input_bytes >= batch_bytes {
            break;
        }
    }
    Ok(Some(batch))
}

impl SpillFile {
    pub fn create(path: &Path) -> Result<Self> {
        let file = File::create_new(path).context(WRITE_ERROR)?;
        // An unlinked file's space is freed however the process ends.
        fs::remove_file(path)?;
        Ok(Self { file: BufWriter::with_capacity(1 << 18, file), written_bytes: 0, run_ranges: Vec::new() })
    }

    pub fn append_group(&mut self, word: u32, group: &[u8]) -> Result<()> {
        if !group.is_empty() {
            let header = [word.into(), group.len() as u64].map(u64::to_le_bytes);
            self.file.write_all(header.as_flattened()).context(WRITE_ERROR)?;
            self.file.write_all(group).context(WRITE_ERROR)?;
            self.written_bytes += RECORD_HEADER_BYTES + group.len() as u64;
        }
        Ok(())
    }

    pub fn end_run(&mut self) {
        let run_start = self.run_ranges.last().map_or(0, |run| run.end);
        self.run_ranges.push(run_start..self.written_bytes);
    }

    /// Appends the sum of each word's groups to `writer`.
    pub fn merge_runs(
        mut self,
        budget: &MemoryBudget,
        buffer_pool: &BufferPool,
        progress: &Progress,
        writer: &mut CountsWriter<'_>,
    ) -> Result<()> {
        self.file.flush().context(WRITE_ERROR)?;
        let file = self.file.get_ref();
        let mut cursors = Vec::new();
        for run_range in self.run_ranges {
            cursors.push(RunCursor { run_end: run_range.end, next_record: read_record(file, run_range)? });
        }
        progress.start_phase("merge", self.written_bytes as usize);
        let mut words = 0..writer.group_count() as u64;
        let batches = std::iter::from_fn(|| {
            read_next_batch(file, &mut cursors, &mut words, budget.batch_bytes).transpose()
        });
        let merge_batch = |batch: io::Result<MergeBatch>| {
            let batch = batch?;
            let accumulator = &mut buffer_pool.lock_for_current_thread().accumulator;
            let mut merged_groups = Vec::new();
            for ranges in &batch.group_ranges {
                let groups = ranges.iter().map(|range| read_group(file, range)).collect::<io::Result<_>>()?;
                merged_groups.push(accumulator.merge_groups(groups, progress)?);
            }
            anyhow::Ok((merged_groups, batch.input_bytes))
        };
        map_parallel_ordered(batches, merge_batch, |result| {
            let (merged_groups, input_bytes) = result?;
            progress.advance_by(input_bytes);
            merged_groups.iter().try_for_each(|group| writer.append_group(group))
        })
    }
}
