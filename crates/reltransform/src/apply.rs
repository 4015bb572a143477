//! The `reltransform apply` stage: every vector mapped by a fitted transform.

use crate::preprocessing::preprocess_rows;
use analogon_linalg as linalg;
use analogon_model::{DenseMatrix, Matrix, Transform, Vectors, kinds};
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs, StageParams};
use anyhow::{Result, ensure};

#[derive(Debug, Clone, StageParams)]
pub struct ApplyParams {
    /// The relation whose map is applied, if the transform has several
    #[param(no_variable)]
    pub relation: Option<String>,
}

#[derive(StageInputs)]
pub struct ApplyInputs {
    /// Dense word vectors
    pub vectors: ArtifactId<kinds::Vectors>,
    /// A result of `reltransform fit`
    pub transform: ArtifactId<kinds::Transform>,
}

pub struct ApplyTransform;

impl Stage for ApplyTransform {
    const NAME: &'static str = "reltransform apply";
    const FUNCTION_NAME: &'static str = "apply_transform";
    const DESCRIPTION: &'static str = "Map every vector by a fitted transform";
    const EXAMPLES: &'static [&'static str] = &["reltransform apply vectors.bin family --save mapped"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = ApplyParams;
    type Inputs = ApplyInputs;
    type Output = kinds::Vectors;

    fn compute_output(
        inputs: &ApplyInputs,
        params: &ApplyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let vectors_artifact = inputs.vectors.open(context.store)?;
        let transform_artifact = inputs.transform.open(context.store)?;
        let vectors = Vectors::open(&vectors_artifact)?;
        let transform = Transform::open(&transform_artifact)?;
        let matrix = vectors.as_dense()?;
        let map = transform.find_map(params.relation.as_deref())?;
        ensure!(
            matrix.dim == map.dim,
            "the vectors have {} dimensions and the transform {}",
            matrix.dim,
            map.dim
        );

        let rows = preprocess_rows(matrix, transform.mean, transform.metadata.preparation, context.progress)?;
        let values = linalg::map_rows(&rows, linalg::view_row_major(map.values, map.dim), context.progress)?;
        let mapped =
            Vectors { matrix: Matrix::Dense(DenseMatrix { values: &values, dim: map.dim }), ..vectors };
        mapped.write(None, Default::default(), &mut context.writer)
    }
}
