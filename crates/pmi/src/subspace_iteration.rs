//! Truncated SVD by randomised subspace iteration (Halko, Martinsson and Tropp 2011).

use analogon_linalg::{self as linalg, EigenDecomposition, Mat, SparseMatrix};
use analogon_numeric::{
    HugePageBuffer,
    random::{self, RngExt},
};
use analogon_runtime::{Progress, query_available_memory};
use analogon_stage::{ComputationError, FRACTION, StageParams};
use anyhow::{Result, bail, ensure};

/// At convergence, no singular value changes by more than this fraction in a pass.
const MAX_RELATIVE_CHANGE: f64 = 1e-3;
/// At convergence, no singular value's estimated distance from its limit is more than this fraction.
/// It leaves a margin for the estimate within the documented accuracy of 1%.
const MAX_RELATIVE_ERROR: f64 = 8e-3;
/// A singular value below this fraction of the largest counts as 0.
const RANK_CUTOFF: f64 = 1e-5;
/// A change below this fraction of the largest singular value is rounding error.
const ROUNDING_ERROR: f64 = 4.0 * f32::EPSILON as f64;
const MAX_PASS_COUNT: usize = 1000;
/// The pass count is not known in advance, so progress is reported in phases of this many.
const PASSES_PER_PHASE: usize = 60;
/// The basis, its image, and a packed copy and the result of the product in progress.
const WORKING_MATRIX_COUNT: usize = 4;

#[derive(Debug, Clone, StageParams)]
pub struct SvdParams {
    /// Singular values to keep
    #[param(default = 300, range = 1..=4096, variable = "DIM")]
    pub dim: usize,
    /// Word vectors are U·S^p and context vectors V·S^(1−p)
    #[param(default = 0.5, range = FRACTION, value_name = "P", variable = "POWER")]
    pub power: f64,
    /// Seed of the starting subspace
    #[param(default = 1, variable = "SEED")]
    pub seed: u64,
}

pub struct TruncatedSvd {
    /// In descending order.
    pub singular_values: Vec<f64>,
    /// U·S^p, row-major.
    pub word_vectors: HugePageBuffer<f32>,
    /// V·S^(1−p), row-major.
    pub context_vectors: HugePageBuffer<f32>,
}

/// The first `count` eigenvectors of a Gram matrix, each times its singular value to the `power`, with zeros
/// beyond the rank.
fn weight_eigenvectors(eigen: &EigenDecomposition, count: usize, power: f64) -> Mat<f32> {
    let min_eigenvalue = RANK_CUTOFF * RANK_CUTOFF * eigen.values[0];
    let compute_weight =
        |eigenvalue| if eigenvalue > min_eigenvalue { libm::pow(eigenvalue, power / 2.0) } else { 0.0 };
    linalg::convert_to_f32(eigen.scale_eigenvectors(count, compute_weight).as_ref())
}

/// Whether the singular values have converged, given those of the previous pass.
///
/// A small change is not sufficient, since a flat spectrum changes slowly however far it is from its limit.
/// The error of a value σ shrinks by about ρ = (`next_value` / σ)² per pass, where `next_value` estimates the
/// largest singular value outside the subspace. So the changes to come sum to ρ / (1 − ρ) times the last.
fn has_converged(values: &[f64], previous_values: &[f64], next_value: f64) -> bool {
    let zero_threshold = RANK_CUTOFF * values[0];
    values.iter().zip(previous_values).all(|(&value, previous_value)| {
        let change = (value - previous_value).abs();
        if change > MAX_RELATIVE_CHANGE * value + zero_threshold {
            return false;
        }
        if value <= zero_threshold || change <= ROUNDING_ERROR * values[0] {
            return true;
        }
        let rate = (next_value / value).powi(2);
        change * rate <= MAX_RELATIVE_ERROR * value * (1.0 - rate)
    })
}

fn check_memory(matrix: SparseMatrix<'_>, subspace_dim: usize) -> Result<()> {
    let element_count = WORKING_MATRIX_COUNT * matrix.rows().max(matrix.cols()) * subspace_dim;
    let required_mb = (element_count * size_of::<f32>()) as u64 >> 20;
    let available_mb = query_available_memory() >> 20;
    ensure!(
        required_mb <= available_mb,
        "the SVD needs {required_mb} MB of memory, and {available_mb} MB are available; lower `dim`"
    );
    Ok(())
}

/// The `params.dim` largest singular values of `matrix` and their vectors, or a [`ComputationError`] if they
/// do not converge.
pub fn compute_truncated_svd(
    matrix: SparseMatrix<'_>,
    params: &SvdParams,
    progress: &Progress,
) -> Result<TruncatedSvd> {
    iterate_subspace(matrix, params, MAX_PASS_COUNT, progress)
}

pub(crate) fn iterate_subspace(
    matrix: SparseMatrix<'_>,
    params: &SvdParams,
    max_pass_count: usize,
    progress: &Progress,
) -> Result<TruncatedSvd> {
    let dim = params.dim;
    let max_rank = matrix.rows().min(matrix.cols());
    ensure!(dim <= max_rank, "`dim` is {dim}, but there are only {max_rank} words");
    let subspace_dim = (dim + dim / 3 + 16).next_multiple_of(64).min(max_rank);
    check_memory(matrix, subspace_dim)?;

    let mut rng = random::create_stream(params.seed, &[]);
    let mut basis = HugePageBuffer::zeroed(matrix.cols() * subspace_dim)?;
    let (transposed, first_image) = rayon::join(
        || matrix.transpose_view().to_other_storage(),
        || {
            basis.fill_with(|| rng.random_range(-1.0..1.0));
            linalg::multiply_sparse_dense(matrix, &basis, subspace_dim, progress)
        },
    );
    let mut image = first_image?;
    let mut previous_values = vec![0.0; dim];
    for pass_index in 0..max_pass_count {
        if pass_index % PASSES_PER_PHASE == 0 {
            progress.start_phase("svd", PASSES_PER_PHASE);
        }
        // Passes alternate between the matrix and its transpose.
        let is_image_of_transpose = pass_index % 2 == 1;
        let eigen = EigenDecomposition::new(linalg::compute_gram(&image, subspace_dim, progress)?.as_ref())?;
        let singular_values: Vec<f64> =
            eigen.values[..dim].iter().map(|eigenvalue| eigenvalue.sqrt()).collect();
        let next_value = if subspace_dim == max_rank { 0.0 } else { eigen.values[subspace_dim - 1].sqrt() };
        let rotate_rows = |rows: &[f32], column_count, power| {
            linalg::map_rows(rows, weight_eigenvectors(&eigen, column_count, power).as_ref(), progress)
        };
        if is_image_of_transpose && has_converged(&singular_values, &previous_values, next_value) {
            // Aᵀ·basis = image = V S Eᵀ for the eigenvectors E, so U = basis·E and V = image·E / S.
            return Ok(TruncatedSvd {
                singular_values,
                word_vectors: rotate_rows(&basis, dim, params.power)?,
                context_vectors: rotate_rows(&image, dim, -params.power)?,
            });
        }
        previous_values = singular_values;
        basis = rotate_rows(&image, subspace_dim, -1.0)?;
        let next_matrix = if is_image_of_transpose { matrix } else { transposed.view() };
        image = linalg::multiply_sparse_dense(next_matrix, &basis, subspace_dim, progress)?;
        progress.advance_by(1);
    }
    bail!(ComputationError(format!(
        "the SVD did not converge in {max_pass_count} passes: the singular values around number {dim} are \
         nearly equal; change `dim`"
    )))
}
