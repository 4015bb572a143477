//! The product of a sparse and a dense matrix, which sprs computes only on one thread.

use analogon_numeric::{HugePageBuffer, simd};
use analogon_runtime::Progress;
use anyhow::Result;
use rayon::prelude::*;

pub type SparseMatrix<'a> = sprs::CsMatViewI<'a, f32, u32, u64>;

/// Columns per panel. A row's sums stay in registers, and a panel's frequent rows in cache.
const PANEL_WIDTH: usize = 64;
/// Rows of frequent words are far longer than the others, so tasks are kept small.
const ROWS_PER_TASK: usize = 16;

/// A dense matrix, split into panels of [`PANEL_WIDTH`] columns.
pub struct PackedPanels {
    values: HugePageBuffer<[f32; PANEL_WIDTH]>,
    row_count: usize,
    column_count: usize,
}

fn get_panel_columns(panel_index: usize, column_count: usize) -> std::ops::Range<usize> {
    panel_index * PANEL_WIDTH..column_count.min((panel_index + 1) * PANEL_WIDTH)
}

impl PackedPanels {
    /// From row-major values.
    pub fn new(dense: &[f32], column_count: usize) -> Result<Self> {
        let row_count = dense.len() / column_count;
        let panel_count = column_count.div_ceil(PANEL_WIDTH);
        let mut values = HugePageBuffer::<[f32; PANEL_WIDTH]>::zeroed(row_count * panel_count)?;
        values.par_chunks_mut(row_count).enumerate().for_each(|(panel_index, panel)| {
            for (panel_row, row) in panel.iter_mut().zip(dense.chunks(column_count)) {
                let source = &row[get_panel_columns(panel_index, column_count)];
                panel_row[..source.len()].copy_from_slice(source);
            }
        });
        Ok(Self { values, row_count, column_count })
    }

    fn panel_count(&self) -> usize {
        self.column_count.div_ceil(PANEL_WIDTH)
    }

    fn multiply_panel(
        &self,
        panel_index: usize,
        sparse: SparseMatrix<'_>,
        first_row: usize,
        product: &mut [f32],
    ) {
        let panel = &self.values[panel_index * self.row_count..][..self.row_count];
        for (row_index, product_row) in (first_row..).zip(product.chunks_mut(self.column_count)) {
            let row = sparse.outer_view(row_index).expect("the row exists");
            let sums = simd::dispatch(
                #[inline(always)]
                || {
                    let mut sums = [0.0f32; PANEL_WIDTH];
                    for (column, value) in row.indices().iter().zip(row.data()) {
                        let panel_row = &panel[*column as usize];
                        for lane in 0..PANEL_WIDTH {
                            sums[lane] = value.mul_add(panel_row[lane], sums[lane]);
                        }
                    }
                    sums
                },
            );
            let target = &mut product_row[get_panel_columns(panel_index, self.column_count)];
            target.copy_from_slice(&sums[..target.len()]);
        }
    }

    /// Fills row-major `product` for the rows of `sparse` from `first_row` on, on one thread.
    pub fn multiply_rows(&self, sparse: SparseMatrix<'_>, first_row: usize, product: &mut [f32]) {
        for panel_index in 0..self.panel_count() {
            self.multiply_panel(panel_index, sparse, first_row, product);
        }
    }
}

/// `sparse · dense`. `dense` and the result are row-major, with `column_count` columns.
pub fn multiply_sparse_dense(
    sparse: SparseMatrix<'_>,
    dense: &[f32],
    column_count: usize,
    progress: &Progress,
) -> Result<HugePageBuffer<f32>> {
    assert_eq!(sparse.cols() * column_count, dense.len());
    let panels = PackedPanels::new(dense, column_count)?;
    let mut product = HugePageBuffer::zeroed(sparse.rows() * column_count)?;
    for panel_index in 0..panels.panel_count() {
        let tasks = product.par_chunks_mut(ROWS_PER_TASK * column_count).enumerate().with_max_len(4);
        tasks.try_for_each(|(task_index, product_rows)| {
            panels.multiply_panel(panel_index, sparse, task_index * ROWS_PER_TASK, product_rows);
            progress.check_cancelled()
        })?;
    }
    Ok(product)
}
