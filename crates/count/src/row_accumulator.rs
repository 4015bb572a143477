//! Accumulates the counts of one row, and packs them in column order.

use analogon_model::rows::{Row, RowPacker, Rows};
use analogon_runtime::{Cancelled, Progress};
use std::mem::take;

/// A dense row with a two-level bit set of its used columns, so that packing skips the zeros.
/// The last column, one past the vocabulary, is discarded.
pub struct RowAccumulator {
    counts: Vec<u64>,
    used_columns: Vec<u64>,
    /// One bit for each non-zero block of `used_columns`.
    used_blocks: Vec<u64>,
    cell_buffer: Vec<(u32, u64)>,
    packer: RowPacker,
}

impl RowAccumulator {
    pub fn new(vocab_size: usize) -> Self {
        Self {
            counts: vec![0; vocab_size + 1],
            used_columns: vec![0; vocab_size / 64 + 1],
            used_blocks: vec![0; vocab_size / (64 * 64) + 1],
            cell_buffer: Vec::new(),
            packer: RowPacker::default(),
        }
    }

    #[inline(always)]
    pub fn add_count(&mut self, column: u32, count: u64) {
        let column = column as usize;
        let block = column / 64;
        self.counts[column] += count;
        self.used_columns[block] |= 1 << (column % 64);
        self.used_blocks[block / 64] |= 1 << (block % 64);
    }

    /// Appends the row to `group`, and resets it to zero.
    #[inline(always)]
    pub fn flush_row(&mut self, key: u32, group: &mut Vec<u8>) {
        *self.counts.last_mut().expect("the discarded column exists") = 0;
        self.cell_buffer.clear();
        for (index, block_bits) in self.used_blocks.iter_mut().enumerate() {
            while *block_bits != 0 {
                let block = index * 64 + block_bits.trailing_zeros() as usize;
                *block_bits &= *block_bits - 1;
                let mut column_bits = take(&mut self.used_columns[block]);
                while column_bits != 0 {
                    let column = block * 64 + column_bits.trailing_zeros() as usize;
                    column_bits &= column_bits - 1;
                    self.cell_buffer.push((column as u32, take(&mut self.counts[column])));
                }
            }
        }
        self.packer.pack_row(key, self.cell_buffer.iter().copied().filter(|(_, count)| *count > 0), group);
    }

    /// Whether sorting `column_count` columns is faster than accumulating them in a table of this size.
    #[inline(always)]
    pub fn is_sorting_faster(&self, column_count: usize) -> bool {
        column_count <= (self.counts.len() / 2048).max(32)
    }

    /// Appends to `group` the row that counts the occurrences of each value in `columns`.
    #[inline(always)]
    pub fn pack_column_counts(&mut self, key: u32, columns: &mut [u32], group: &mut Vec<u8>) {
        if !self.is_sorting_faster(columns.len()) {
            columns.iter().for_each(|column| self.add_count(*column, 1));
            return self.flush_row(key, group);
        }
        columns.sort_unstable();
        let discarded_column = self.counts.len() as u32 - 1;
        let cells = columns.chunk_by(|left, right| left == right).map(|run| (run[0], run.len() as u64));
        self.packer.pack_row(key, cells.take_while(|(column, _)| *column != discarded_column), group);
    }

    /// The sum of several packed groups of one word.
    pub fn merge_groups(
        &mut self,
        mut groups: Vec<Vec<u8>>,
        progress: &Progress,
    ) -> Result<Vec<u8>, Cancelled> {
        if groups.len() <= 1 {
            return Ok(groups.pop().unwrap_or_default());
        }
        let mut rows: Vec<Row<'_>> = groups.iter().flat_map(|group| Rows(group)).collect();
        rows.sort_by_key(|row| row.key);
        let mut merged_group = Vec::new();
        for rows_of_key in rows.chunk_by(|left, right| left.key == right.key) {
            progress.check_cancelled()?;
            for row in rows_of_key {
                row.for_each(|column, count| self.add_count(column, count));
            }
            self.flush_row(rows_of_key[0].key, &mut merged_group);
        }
        Ok(merged_group)
    }
}
