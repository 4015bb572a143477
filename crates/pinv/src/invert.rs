//! The `pinv invert` stage.

use analogon_linalg::{self as linalg, EigenDecomposition};
use analogon_model::{DenseMatrix, Pinv, Vectors, kinds};
use analogon_runtime::Progress;
use analogon_stage::{
    ArtifactId, ComputationError, NumberRange, Portability, Stage, StageContext, StageInputs, StageParams,
};
use anyhow::{Result, bail, ensure};
use std::ops::Bound::{Excluded, Included};

/// Singular values below 1e-7 of the largest are lost in the rounding of single-precision vectors.
const CUTOFF_RANGE: NumberRange = NumberRange { start: Included(1e-7), end: Excluded(1.0) };

#[derive(Debug, Clone, StageParams)]
pub struct InvertParams {
    /// Singular values below this fraction of the largest count as 0 (at least 1e-7)
    #[param(default = 1e-6, range = CUTOFF_RANGE, variable = "CUTOFF")]
    pub cutoff: f64,
}

pub struct PseudoInverse {
    /// The transpose of C†, row-major, which has the shape of C.
    pub transposed: Vec<f32>,
    /// The number of singular values of C above the cutoff.
    pub rank: usize,
}

/// Decomposes a square matrix whose side is the smaller of the two dimensions of `matrix`.
pub fn compute_pseudo_inverse(
    matrix: DenseMatrix<'_>,
    params: &InvertParams,
    progress: &Progress,
) -> Result<PseudoInverse> {
    let row_count = matrix.values.len() / matrix.dim;
    if row_count >= matrix.dim {
        return invert_tall_matrix(matrix, params.cutoff, progress);
    }
    // The pseudo-inverse of the transpose is the transpose of the pseudo-inverse.
    let columns = linalg::transpose_rows(matrix.values, matrix.dim);
    let inverse =
        invert_tall_matrix(DenseMatrix { values: &columns, dim: row_count }, params.cutoff, progress)?;
    Ok(PseudoInverse { transposed: linalg::transpose_rows(&inverse.transposed, row_count), ..inverse })
}

/// C† = (CᵀC)†Cᵀ. All arithmetic is in double precision.
fn invert_tall_matrix(matrix: DenseMatrix<'_>, cutoff: f64, progress: &Progress) -> Result<PseudoInverse> {
    let eigen = EigenDecomposition::new(linalg::compute_gram(matrix.values, matrix.dim, progress)?.as_ref())?;
    let rank = eigen.count_above_cutoff(cutoff);
    ensure!(rank > 0, "the context matrix is all zeros");
    let factor = eigen.scale_eigenvectors(rank, |eigenvalue| 1.0 / eigenvalue.sqrt());
    let gram_inverse = linalg::multiply_f64(factor.as_ref(), factor.transpose());
    let transposed = linalg::map_rows_in_f64(matrix.values, gram_inverse.as_ref(), progress)?;
    // If the largest entry is normal, rounding the others to subnormal numbers loses no relative precision.
    if !transposed.iter().fold(0.0, |largest, value| value.abs().max(largest)).is_normal() {
        bail!(ComputationError(format!(
            "the context matrix has singular values from {:.1e} to {:.1e}, so its pseudo-inverse is outside \
             the range of single precision; rescale the vectors",
            eigen.values[rank - 1].sqrt(),
            eigen.values[0].sqrt()
        )));
    }
    Ok(PseudoInverse { transposed, rank })
}

#[derive(StageInputs)]
pub struct InvertInputs {
    /// Vectors that have a context matrix
    pub vectors: ArtifactId<kinds::VectorsWithContext>,
}

pub struct PinvInvert;

impl Stage for PinvInvert {
    const NAME: &'static str = "pinv invert";
    const FUNCTION_NAME: &'static str = "invert_contexts";
    const DESCRIPTION: &'static str = "The pseudo-inverse C† of the context matrix";
    const EXAMPLES: &'static [&'static str] = &["pinv invert sgns --save inverse"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = InvertParams;
    type Inputs = InvertInputs;
    type Output = kinds::Pinv;

    fn compute_output(
        inputs: &InvertInputs,
        params: &InvertParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.vectors.open(context.store)?;
        let context_vectors = Vectors::open_context(&artifact)?;
        let matrix = context_vectors.as_dense()?;
        context.require_disk_space(size_of_val(matrix.values) as u64)?;
        let inverse = compute_pseudo_inverse(matrix, params, context.progress)?;
        let transposed = DenseMatrix { values: &inverse.transposed, dim: matrix.dim };
        Pinv { words: context_vectors.words, transposed }.write(inverse.rank, &mut context.writer)
    }
}
