//! The `import vectors` stage.

use analogon_formats::vectors::{VectorFiles, VectorParams, import_vectors};
use analogon_model::kinds;
use analogon_stage::{Stage, StageContext};
use analogon_store::Store;
use anyhow::Result;

pub struct ImportVectors;

impl Stage for ImportVectors {
    const NAME: &'static str = "import vectors";
    const FUNCTION_NAME: &'static str = "import_vectors";
    const DESCRIPTION: &'static str =
        "word2vec, fastText, GloVe, .npy or safetensors vectors, or a sparse matrix";
    const EXAMPLES: &'static [&'static str] =
        &["import vectors words.bin --context contexts.bin --save both"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = VectorParams;
    type Inputs = VectorFiles;
    type Output = kinds::Vectors;

    fn prepare_execution(inputs: &mut VectorFiles, params: &mut VectorParams, store: &Store) -> Result<()> {
        inputs.locate_files(store, params)
    }

    fn compute_output(
        inputs: &VectorFiles,
        params: &VectorParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        import_vectors(inputs, params, context)
    }
}
