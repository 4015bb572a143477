//! The `count corpus` stage: text files to a vocabulary and a stream of word ids.

use analogon_formats::corpus::{CorpusParams, import_corpus};
use analogon_model::kinds;
use analogon_stage::{SourceFiles, Stage, StageContext, StageInputs};
use anyhow::Result;

#[derive(StageInputs)]
pub struct CorpusInputs {
    /// Text files, directories or archives, read in order; - is standard input
    #[input(many)]
    pub files: SourceFiles,
}

pub struct CountCorpus;

impl Stage for CountCorpus {
    const NAME: &'static str = "count corpus";
    const FUNCTION_NAME: &'static str = "count_corpus";
    const DESCRIPTION: &'static str = "Split text into words, and find the vocabulary; a line is a document";
    const EXAMPLES: &'static [&'static str] = &["count corpus text8.zip --chunk 10000 --save text8"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const ALIASES: &'static [&'static str] = &["import corpus"];

    type Params = CorpusParams;
    type Inputs = CorpusInputs;
    type Output = kinds::Corpus;

    fn compute_output(
        inputs: &CorpusInputs,
        params: &CorpusParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        import_corpus(&inputs.files, params, context)
    }
}
