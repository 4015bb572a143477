//! A matrix whose rows several threads write at once through raw pointers.

use analogon_numeric::{HugePageBuffer, simd::LANES};
use anyhow::{Context, Result};

/// One cache line of a row. A row's last line is padded with zeros, which stay zero.
pub type CacheLine = [f32; LANES];

/// The address of a row's first line, aligned to the size of a line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowPointer(pub *mut CacheLine);

// SAFETY: a `RowPointer` is only an address; each dereference states why no other thread writes that row.
unsafe impl Send for RowPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for RowPointer {}

/// Rows of equal length. The model has a row of W for each word, followed by a row of C for each.
///
/// Every pointer and slice into the matrix is derived from `base`. Dereferencing `buffer` again would create
/// a reference that is not, and would invalidate `base` and every [`RowPointer`] under Rust's aliasing
/// rules, so only [`Self::into_buffer`] exposes it.
pub struct WeightMatrix {
    buffer: HugePageBuffer<CacheLine>,
    base: RowPointer,
    row_count: usize,
    lines_per_row: usize,
}

/// The distance between rows, in lines. An odd stride spreads the rows of a window over the cache sets.
fn compute_line_stride(lines_per_row: usize) -> usize {
    lines_per_row | 1
}

/// The distance between rows of `dim` values, in values.
pub fn compute_value_stride(dim: usize) -> usize {
    compute_line_stride(dim.div_ceil(LANES)) * LANES
}

impl WeightMatrix {
    pub fn zeroed(row_count: usize, lines_per_row: usize) -> Result<Self> {
        let mut buffer = HugePageBuffer::zeroed(row_count * compute_line_stride(lines_per_row))
            .context("not enough memory for the weights")?;
        // The buffer is a memory mapping that is held by a raw pointer, so moving it keeps `base` valid.
        let base = RowPointer(buffer.as_mut_ptr());
        Ok(Self { buffer, base, row_count, lines_per_row })
    }

    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline(always)]
    pub fn lines_per_row(&self) -> usize {
        self.lines_per_row
    }

    /// The pointer is valid as long as `self` is, but must not be dereferenced while a slice from
    /// [`Self::as_mut_slice`] is in use.
    #[inline(always)]
    pub fn get_row(&self, index: usize) -> RowPointer {
        assert!(index < self.row_count);
        RowPointer(self.base.0.wrapping_add(index * compute_line_stride(self.lines_per_row)))
    }

    /// All rows, including their padding.
    pub fn as_mut_slice(&mut self) -> &mut [f32] {
        let line_count = self.row_count * compute_line_stride(self.lines_per_row);
        // SAFETY: `base` points to the `line_count` initialised lines that `buffer` owns. Row pointers are
        // dereferenced only by tasks that borrow the matrix, which `&mut self` excludes. The slice is a
        // reborrow of `base`, so `base` and the row pointers are valid again when its lifetime ends.
        unsafe { std::slice::from_raw_parts_mut(self.base.0, line_count) }.as_flattened_mut()
    }

    /// No row pointer may be dereferenced afterwards.
    pub fn into_buffer(self) -> HugePageBuffer<CacheLine> {
        self.buffer
    }
}
