//! The `pmi svd` stage.

use crate::subspace_iteration::{SvdParams, compute_truncated_svd};
use analogon_model::{DenseMatrix, Matrix, Vectors, kinds, vectors};
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs};
use anyhow::Result;

#[derive(StageInputs)]
pub struct SvdInputs {
    /// A result of `pmi matrix`
    pub pmi: ArtifactId<kinds::PmiMatrix>,
}

pub struct PmiSvd;

impl Stage for PmiSvd {
    const NAME: &'static str = "pmi svd";
    const FUNCTION_NAME: &'static str = "compute_svd";
    const DESCRIPTION: &'static str = "Word and context vectors from a truncated SVD";
    const EXAMPLES: &'static [&'static str] = &["pmi svd ppmi --dim 300 --save svd"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = SvdParams;
    type Inputs = SvdInputs;
    type Output = kinds::VectorsWithContext;

    fn compute_output(inputs: &SvdInputs, params: &SvdParams, context: &mut StageContext<'_>) -> Result<()> {
        let artifact = inputs.pmi.open(context.store)?;
        let pmi = Vectors::open(&artifact)?;
        let svd = compute_truncated_svd(pmi.as_sparse()?, params, context.progress)?;
        let matrix = Matrix::Dense(DenseMatrix { values: &svd.word_vectors, dim: params.dim });
        let metadata = vectors::Metadata { singular_values: svd.singular_values, ..Default::default() };
        Vectors { words: pmi.words, matrix }.write(Some(&svd.context_vectors), metadata, &mut context.writer)
    }
}
