//! The `pinv project` stage.

use analogon_linalg::multiply_sparse_dense;
use analogon_model::{DenseMatrix, Matrix, Pinv, Vectors, Words, kinds, ranges};
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs, StageParams};
use anyhow::Result;

#[derive(Debug, Clone, StageParams)]
pub struct ProjectParams {
    /// How many of the most frequent words to project
    #[param(default = 10_000, range = ranges::WORD_COUNT, variable = "TOP")]
    pub top: usize,
}

#[derive(StageInputs)]
pub struct ProjectInputs {
    /// A result of `pinv invert`
    pub pinv: ArtifactId<kinds::Pinv>,
    /// A result of `pmi matrix`
    pub pmi: ArtifactId<kinds::PmiMatrix>,
}

pub struct PinvProject;

impl Stage for PinvProject {
    const NAME: &'static str = "pinv project";
    const FUNCTION_NAME: &'static str = "project_pmi";
    const DESCRIPTION: &'static str = "The vectors C†·PMI of the most frequent words";
    const EXAMPLES: &'static [&'static str] = &["pinv project inverse pmi --save projected"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = ProjectParams;
    type Inputs = ProjectInputs;
    type Output = kinds::Vectors;

    fn compute_output(
        inputs: &ProjectInputs,
        params: &ProjectParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let pinv_artifact = inputs.pinv.open(context.store)?;
        let pmi_artifact = inputs.pmi.open(context.store)?;
        let pinv = Pinv::open(&pinv_artifact)?;
        let top_words_pmi = Vectors::open_prefix(&pmi_artifact, params.top)?;
        let pmi_rows = top_words_pmi.as_sparse()?;
        let inverse_rows = pinv.align_rows(Words::open(&pmi_artifact)?)?;
        let dim = pinv.transposed.dim;
        let values = multiply_sparse_dense(pmi_rows, &inverse_rows, dim, context.progress)?;
        let matrix = Matrix::Dense(DenseMatrix { values: &values, dim });
        Vectors { words: top_words_pmi.words, matrix }.write(None, Default::default(), &mut context.writer)
    }
}
