//! L2 norms that neither overflow nor underflow.

use analogon_model::Matrix;
use analogon_numeric::simd;

/// Below this squared norm, single-precision squares may have lost digits to underflow.
const MIN_ACCURATE_SQUARED_NORM: f32 = 1e-30;

/// The L2 norm of the row of `word`.
pub fn compute_row_norm(matrix: Matrix<'_>, word: u32) -> f32 {
    match matrix {
        Matrix::Dense(dense) => compute_norm(dense.row(word)),
        Matrix::Sparse(sparse) => {
            compute_norm(sparse.outer_view(word as usize).expect("the row exists").data())
        }
    }
}

pub(crate) fn compute_norm(values: &[f32]) -> f32 {
    let squared_norm = simd::dispatch(
        #[inline(always)]
        || simd::dot_product(values, values),
    );
    if (MIN_ACCURATE_SQUARED_NORM..f32::INFINITY).contains(&squared_norm) {
        return squared_norm.sqrt();
    }
    values.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt() as f32
}
