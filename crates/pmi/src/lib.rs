//! Pointwise mutual information, as explicit rows and as truncated SVD vectors.

mod matrix;
mod subspace_iteration;
mod svd;
#[cfg(test)]
mod tests;

pub use matrix::{PmiInputs, PmiMatrix, PmiParams, write_pmi};
pub use subspace_iteration::{SvdParams, TruncatedSvd, compute_truncated_svd};
pub use svd::{PmiSvd, SvdInputs};
