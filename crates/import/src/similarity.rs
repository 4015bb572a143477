//! The `import similarity` stage.

use analogon_formats::{delimited::LayoutParams, similarity::import_similarity};
use analogon_model::kinds;
use analogon_stage::{SourceFiles, Stage, StageContext, StageInputs};
use anyhow::Result;

#[derive(StageInputs)]
pub struct SimilarityInputs {
    /// A similarity set
    pub file: SourceFiles,
}

pub struct ImportSimilarity;

impl Stage for ImportSimilarity {
    const NAME: &'static str = "import similarity";
    const FUNCTION_NAME: &'static str = "import_similarity";
    const DESCRIPTION: &'static str = "Two words and a score on each line";
    const EXAMPLES: &'static [&'static str] = &["import similarity wordsim353.tsv --save wordsim"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = LayoutParams;
    type Inputs = SimilarityInputs;
    type Output = kinds::Ratings;

    fn compute_output(
        inputs: &SimilarityInputs,
        params: &LayoutParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        import_similarity(&inputs.file, params, context)
    }
}
