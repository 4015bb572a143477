//! Gram and covariance matrices of row-major data, in double precision.

use crate::dense::{TILE_ROW_COUNT, copy_as_f64, view_row_major};
use analogon_runtime::{Cancelled, Progress, query_available_memory};
use anyhow::{Result, ensure};
use faer::{
    Accum, Mat, Par,
    linalg::matmul::triangular::{
        self,
        BlockStructure::{Rectangular, TriangularLower},
    },
};
use rayon::prelude::*;

/// The number of elements that the partial sums of a Gram matrix may take together.
const PARTIAL_SUM_ELEMENT_BUDGET: usize = 1 << 23;
/// The number of matrices of a Gram matrix's size that exist while it is computed or decomposed.
const WORKING_MATRIX_COUNT: usize = 4;

/// The transpose of row-major `rows`, row-major.
pub fn transpose_rows(rows: &[f32], column_count: usize) -> Vec<f32> {
    let mut transposed = Vec::with_capacity(rows.len());
    for column in 0..column_count {
        transposed.extend(rows.iter().skip(column).step_by(column_count));
    }
    transposed
}

fn check_gram_fits_in_memory(dim: usize) -> Result<()> {
    // Querying the system costs more than a small product.
    if dim * dim <= PARTIAL_SUM_ELEMENT_BUDGET {
        return Ok(());
    }
    let required_mb = (WORKING_MATRIX_COUNT * dim * dim * size_of::<f64>()) as u64 >> 20;
    let available_mb = query_available_memory() >> 20;
    ensure!(
        required_mb <= available_mb,
        "a {dim} × {dim} Gram matrix needs {required_mb} MB of memory, and {available_mb} MB are available"
    );
    Ok(())
}

/// The lower triangle of XᵀX, on one thread.
fn compute_lower_gram(rows: &[f32], dim: usize, progress: &Progress) -> Result<Mat<f64>, Cancelled> {
    let mut sum = Mat::<f64>::zeros(dim, dim);
    let mut tile_f64 = Vec::new();
    for tile in rows.chunks(TILE_ROW_COUNT * dim) {
        progress.check_cancelled()?;
        copy_as_f64(&mut tile_f64, tile);
        let tile = view_row_major(&tile_f64, dim);
        triangular::matmul(
            sum.as_mut(),
            TriangularLower,
            Accum::Add,
            tile.transpose(),
            Rectangular,
            tile,
            Rectangular,
            1.0,
            Par::Seq,
        );
    }
    Ok(sum)
}

/// XᵀX for row-major X with `dim` columns.
pub fn compute_gram(rows: &[f32], dim: usize, progress: &Progress) -> Result<Mat<f64>> {
    check_gram_fits_in_memory(dim)?;
    // The number of partial sums depends on the shape alone, so that the thread count changes no bit.
    let partial_sum_count = (PARTIAL_SUM_ELEMENT_BUDGET / (dim * dim)).clamp(2, 32);
    let rows_per_sum = (rows.len() / dim).div_ceil(partial_sum_count).max(TILE_ROW_COUNT);
    let partial_sums =
        rows.par_chunks(rows_per_sum * dim).map(|chunk| compute_lower_gram(chunk, dim, progress));
    let mut lower_triangle = Mat::<f64>::zeros(dim, dim);
    for partial_sum in partial_sums.collect::<Result<Vec<_>, _>>()? {
        lower_triangle += &partial_sum;
    }
    Ok(Mat::from_fn(dim, dim, |row, column| lower_triangle[(row.max(column), row.min(column))]))
}

pub fn compute_mean_row(rows: &[f32], dim: usize) -> Vec<f64> {
    let mut sums = vec![0.0; dim];
    for row in rows.chunks(dim) {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += f64::from(*value);
        }
    }
    let row_count = (rows.len() / dim) as f64;
    sums.iter().map(|sum| sum / row_count).collect()
}

/// The population covariance of the `dim` columns.
pub fn compute_covariance(rows: &[f32], dim: usize, progress: &Progress) -> Result<Mat<f64>> {
    let gram = compute_gram(rows, dim, progress)?;
    let mean = compute_mean_row(rows, dim);
    let row_count = (rows.len() / dim) as f64;
    Ok(Mat::from_fn(dim, dim, |row, column| gram[(row, column)] / row_count - mean[row] * mean[column]))
}
