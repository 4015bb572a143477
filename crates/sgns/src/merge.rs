//! Adding the changes of the workers' copies to the contended rows.

use crate::{
    plan::RowBitSet,
    weights::{CacheLine, RowPointer, WeightMatrix},
    worker::Worker,
};
use analogon_numeric::{
    iterate_set_bits,
    simd::{self, Arch},
};
use pulp::{Simd, WithSimd};
use std::{ops::Range, sync::RwLockReadGuard};

/// The fraction of its distance to the optimum that one update moves a row, per unit of learning rate.
const CURVATURE: f32 = 0.4;

/// One of `task_count` tasks. Contended rows cluster at the frequent words, so the blocks of the bit set are
/// assigned round-robin.
pub struct MergeTask<'a> {
    pub task_index: usize,
    pub task_count: usize,
    /// In shard order.
    pub workers: &'a [RwLockReadGuard<'a, Worker>],
    pub weights: &'a WeightMatrix,
    pub contended_rows: &'a RowBitSet,
    pub learning_rate: f32,
}

struct RowMerge {
    /// The factor for the sum of the copies' changes.
    scale: f32,
    /// The indices of the shared row and then its copies, in a list of row pointers.
    pointer_range: Range<usize>,
}

impl MergeTask<'_> {
    /// # Safety
    /// The workers' copies have the row length of `weights`. During the call, other threads access `weights`
    /// only through tasks with the same `task_count` and another `task_index`.
    pub unsafe fn merge_rows(self, arch: Arch) {
        arch.dispatch(MergeKernel(self));
    }

    /// Appends a row and its copies to `pointers`.
    ///
    /// A plain sum of the changes overshoots on frequent rows, which each shard has already moved most of the
    /// way to the optimum, and a mean undertrains rare ones. Updates with a total step size of a cover about
    /// a / (1 + a) of the distance, so the sum is scaled to cover at most all of it: by 1 for most rows, and
    /// by no less than 1 / shards.
    #[inline(always)]
    fn prepare_row(&self, row: usize, pointers: &mut Vec<RowPointer>) -> RowMerge {
        let start = pointers.len();
        let mut covered_fraction: f32 = 0.0;
        pointers.push(self.weights.get_row(row));
        for worker in self.workers {
            if let Some(copy) = worker.find_copy(row) {
                let step_size = CURVATURE * self.learning_rate * copy.update_count as f32;
                covered_fraction += step_size / (1.0 + step_size);
                pointers.push(copy.row);
            }
        }
        RowMerge { scale: 1.0 / covered_fraction.max(1.0), pointer_range: start..pointers.len() }
    }
}

/// Private, so that it is dispatched only under the condition of [`MergeTask::merge_rows`].
struct MergeKernel<'a>(MergeTask<'a>);

impl WithSimd for MergeKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(task) = self;
        let mut pointers = Vec::with_capacity(1024);
        let mut merges = Vec::with_capacity(256);
        for block_index in (task.task_index..task.contended_rows.len()).step_by(task.task_count) {
            for row in iterate_set_bits(block_index, task.contended_rows[block_index]) {
                merges.push(task.prepare_row(row, &mut pointers));
            }
        }
        let vectors_per_row = task.weights.lines_per_row() * size_of::<CacheLine>() / size_of::<S::f32s>();
        for RowMerge { scale, pointer_range } in merges {
            let scale = simd.splat_f32s(scale);
            let shared_row = pointers[pointer_range.start];
            let copies = &pointers[pointer_range.start + 1..pointer_range.end];
            let prefetch_end = pointers.len().min(pointer_range.end + pointer_range.len());
            let prefetch_rows = &pointers[pointer_range.end..prefetch_end];
            for vector in 0..vectors_per_row {
                let get_pointer = |row: &RowPointer| row.0.cast::<S::f32s>().wrapping_add(vector);
                // SAFETY: `vector` is within each row. Only this task has the block of `shared_row`, and the
                // read guards keep the copies from being written.
                unsafe {
                    let old_value = get_pointer(&shared_row).read();
                    let mut total_change = simd.splat_f32s(0.0);
                    for copy in copies {
                        total_change =
                            simd.add_f32s(total_change, simd.sub_f32s(get_pointer(copy).read(), old_value));
                    }
                    get_pointer(&shared_row).write(simd.mul_add_f32s(scale, total_change, old_value));
                }
                for row in prefetch_rows {
                    simd::prefetch(get_pointer(row));
                }
            }
        }
    }
}
