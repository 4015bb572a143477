//! Linear algebra that gives the same bytes at any thread count: fixed tiles, one thread each.
//!
//! faer is generic and slow to compile, so its kernels are instantiated here and nowhere else.

mod decomposition;
mod dense;
mod gram;
mod sparse;
#[cfg(test)]
mod tests;

pub use decomposition::{EigenDecomposition, PrincipalComponents, factorize_gram, solve_shifted};
pub use dense::{
    convert_to_f32, convert_to_f64, map_rows, map_rows_in_f64, map_tile, multiply_f64, multiply_into,
    view_row_major,
};
pub use faer::{Mat, MatMut, MatRef};
pub use gram::{compute_covariance, compute_gram, compute_mean_row, transpose_rows};
pub use sparse::{PackedPanels, SparseMatrix, multiply_sparse_dense};
