//! The `count pairs` and `count triples` stages.

use crate::{
    counting::write_counts,
    params::{PairParams, TripleParams},
};
use analogon_model::kinds;
use analogon_stage::{ArtifactId, Stage, StageContext, StageInputs};
use anyhow::Result;

#[derive(StageInputs)]
pub struct CountInputs {
    /// A result of `count corpus`, or a text file
    pub corpus: ArtifactId<kinds::Corpus>,
}

pub struct CountPairs;

impl Stage for CountPairs {
    const NAME: &'static str = "count pairs";
    const FUNCTION_NAME: &'static str = "count_pairs";
    const DESCRIPTION: &'static str = "Count how often each two words are within a window of each other";
    const EXAMPLES: &'static [&'static str] = &["count pairs text8 --window 5 --save pairs"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = PairParams;
    type Inputs = CountInputs;
    type Output = kinds::Pairs;

    fn compute_output(
        inputs: &CountInputs,
        params: &PairParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        write_counts(inputs.corpus, params, None, context)
    }
}

pub struct CountTriples;

impl Stage for CountTriples {
    const NAME: &'static str = "count triples";
    const FUNCTION_NAME: &'static str = "count_triples";
    const DESCRIPTION: &'static str =
        "Count how often each two frequent words are in the window of each context";
    const EXAMPLES: &'static [&'static str] = &["count triples text8 --top 10000 --memory 2G --save triples"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = TripleParams;
    type Inputs = CountInputs;
    type Output = kinds::Triples;

    fn compute_output(
        inputs: &CountInputs,
        params: &TripleParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        write_counts(inputs.corpus, &params.pairs, Some(params.top), context)
    }
}
