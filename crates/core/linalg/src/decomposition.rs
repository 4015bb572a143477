//! Eigendecomposition, principal components and Cholesky factorisation.

use crate::{
    dense::multiply_f64,
    gram::{compute_covariance, compute_gram, compute_mean_row, transpose_rows},
};
use analogon_runtime::Progress;
use analogon_stage::ComputationError;
use anyhow::{Result, ensure};
use faer::{Mat, MatRef, Side, linalg::solvers::Solve};

/// A component whose variance is below this fraction of the largest is rounding noise.
const MIN_RELATIVE_VARIANCE: f64 = 1e-12;

/// The eigendecomposition of a positive semi-definite matrix.
pub struct EigenDecomposition {
    /// In descending order.
    pub values: Vec<f64>,
    /// One column per value. The entry of largest magnitude in each is positive.
    pub vectors: Mat<f64>,
}

/// Negates `vector` if its entry of largest magnitude is negative.
fn normalize_sign(vector: &mut [f64]) {
    let select_larger =
        |largest: f64, value: &f64| if value.abs() > largest.abs() { *value } else { largest };
    let sign = vector.iter().fold(0.0, select_larger).signum();
    vector.iter_mut().for_each(|value| *value *= sign);
}

impl EigenDecomposition {
    #[inline(never)]
    pub fn new(matrix: MatRef<'_, f64>) -> Result<Self> {
        ensure!(matrix.is_all_finite(), "the values are too large: their squares are not finite");
        let eigen = matrix
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| ComputationError("the eigendecomposition did not converge".to_owned()))?;
        let mut vectors = eigen.U().reverse_cols().to_owned();
        for column in 0..vectors.ncols() {
            normalize_sign(vectors.col_as_slice_mut(column));
        }
        let values = eigen.S().column_vector().iter().rev().map(|value| value.max(0.0)).collect();
        Ok(Self { values, vectors })
    }

    /// For a Gram matrix: how many singular values are above `cutoff` times the largest.
    pub fn count_above_cutoff(&self, cutoff: f64) -> usize {
        self.values.iter().filter(|value| **value > cutoff * cutoff * self.values[0]).count()
    }

    /// The first `count` vectors, each times `compute_factor` of its eigenvalue.
    pub fn scale_eigenvectors(&self, count: usize, compute_factor: impl Fn(f64) -> f64) -> Mat<f64> {
        let factors: Vec<f64> = self.values[..count].iter().map(|value| compute_factor(*value)).collect();
        Mat::from_fn(self.vectors.nrows(), count, |row, column| self.vectors[(row, column)] * factors[column])
    }
}

/// The leading principal components of a set of rows.
pub struct PrincipalComponents {
    /// The variance along each axis, in descending order.
    pub variances: Vec<f64>,
    /// The sum of the variances along all axes, including those that are not kept.
    pub total_variance: f64,
    /// One unit column per component, with the sign convention of [`EigenDecomposition`]. With fewer rows
    /// than dimensions, a component without variance has a zero column.
    pub axes: Mat<f64>,
}

impl PrincipalComponents {
    /// Decomposes a square matrix whose side is the smaller of the row count and `dim`.
    /// `component_count` is at most that side.
    pub fn new(rows: &[f32], dim: usize, component_count: usize, progress: &Progress) -> Result<Self> {
        let (eigen, axes) = if rows.len() / dim >= dim {
            let eigen = EigenDecomposition::new(compute_covariance(rows, dim, progress)?.as_ref())?;
            let axes = eigen.scale_eigenvectors(component_count, |_| 1.0);
            (eigen, axes)
        } else {
            decompose_wide_rows(rows, dim, component_count, progress)?
        };
        let variances = eigen.values[..component_count].to_vec();
        Ok(Self { variances, total_variance: eigen.values.iter().sum(), axes })
    }
}

/// For centred X with n rows, XXᵀ/n has the non-zero eigenvalues of the covariance XᵀX/n, and its
/// eigenvector u for the eigenvalue λ gives the axis Xᵀu / √(nλ). Returns that decomposition and the axes.
fn decompose_wide_rows(
    rows: &[f32],
    dim: usize,
    component_count: usize,
    progress: &Progress,
) -> Result<(EigenDecomposition, Mat<f64>)> {
    let row_count = rows.len() / dim;
    let columns = transpose_rows(rows, dim);
    let gram = compute_gram(&columns, row_count, progress)?;
    // Centring the rows of X centres the rows and the columns of XXᵀ.
    let gram_means: Vec<f64> = (0..row_count)
        .map(|column| gram.col_as_slice(column).iter().sum::<f64>() / row_count as f64)
        .collect();
    let overall_mean = gram_means.iter().sum::<f64>() / row_count as f64;
    let centred_gram = Mat::from_fn(row_count, row_count, |row, column| {
        (gram[(row, column)] - gram_means[row] - gram_means[column] + overall_mean) / row_count as f64
    });
    let eigen = EigenDecomposition::new(centred_gram.as_ref())?;
    let min_variance = MIN_RELATIVE_VARIANCE * eigen.values[0];
    let coefficients = eigen.scale_eigenvectors(component_count, |variance| {
        if variance > min_variance { 1.0 / (row_count as f64 * variance).sqrt() } else { 0.0 }
    });
    let mean = compute_mean_row(rows, dim);
    let mut axes = Mat::from_fn(dim, component_count, |coordinate, component| {
        let column = &columns[coordinate * row_count..][..row_count];
        let terms = column.iter().zip(coefficients.col_as_slice(component));
        terms.map(|(value, coefficient)| (f64::from(*value) - mean[coordinate]) * coefficient).sum()
    });
    for component in 0..component_count {
        normalize_sign(axes.col_as_slice_mut(component));
    }
    Ok((eigen, axes))
}

fn add_to_diagonal(matrix: &mut Mat<f64>, addend: f64) {
    for index in 0..matrix.nrows() {
        matrix[(index, index)] += addend;
    }
}

/// Solves `(matrix + shift · I) X = right_side` for a symmetric `matrix`, if the sum is positive definite.
#[inline(never)]
pub fn solve_shifted(mut matrix: Mat<f64>, shift: f64, right_side: MatRef<'_, f64>) -> Result<Mat<f64>> {
    add_to_diagonal(&mut matrix, shift);
    let cholesky = matrix
        .llt(Side::Lower)
        .map_err(|_| ComputationError("the system is singular; raise the penalty".to_owned()))?;
    Ok(cholesky.solve(right_side))
}

/// A square L with L Lᵀ = X Xᵀ, to rounding, even if the rows of X are dependent.
#[inline(never)]
pub fn factorize_gram(rows: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let mut gram = multiply_f64(rows, rows.transpose());
    let jitter = 1e-12 * gram.norm_max() + f64::MIN_POSITIVE;
    add_to_diagonal(&mut gram, jitter);
    let cholesky = gram
        .llt(Side::Lower)
        .map_err(|_| ComputationError("the vectors' squares are not finite".to_owned()))?;
    Ok(cholesky.L().to_owned())
}
