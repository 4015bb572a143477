//! The internal `paraerr search` stage. One search serves both conventions and any vectors.

use super::inputs::{CountInputs, StudyInputs};
use crate::{
    rank_search::{RankStatistics, search_ranks},
    relation_pairs::PairSelection,
};
use analogon_stage::{ArtifactId, ArtifactKind, KindSpec, Stage, StageContext, StageInputs, execute_stage};
use analogon_store::Store;
use anyhow::{Context, Result};
use std::collections::BTreeMap;

const KIND: &str = "rank-search";

/// The kind of an artifact that holds the [`RankStatistics`] of each usable analogy.
pub enum RankSearchResult {}

impl ArtifactKind for RankSearchResult {
    const SPEC: KindSpec = KindSpec::computed(KIND, ParaerrSearch::NAME);
}

/// The inputs of a stage that uses the search.
#[derive(StageInputs)]
pub struct RankInputs {
    #[input(flatten)]
    pub study: StudyInputs,
    /// The result of the rank search
    #[input(internal)]
    pub search: Option<ArtifactId<RankSearchResult>>,
}

impl RankInputs {
    /// Sets `search`.
    pub(crate) fn execute_search(&mut self, selection: PairSelection, store: &Store) -> Result<()> {
        self.search = Some(execute_stage::<ParaerrSearch>(store, self.study.counts, selection)?);
        Ok(())
    }

    pub(crate) fn read_rank_statistics(&self, store: &Store) -> Result<Vec<RankStatistics>> {
        self.search.context("the rank search has not been executed")?.open(store)?.read_value(KIND)
    }
}

pub struct ParaerrSearch;

impl Stage for ParaerrSearch {
    const NAME: &'static str = "paraerr search";
    const FUNCTION_NAME: &'static str = "search_paraphrase_ranks";
    const DESCRIPTION: &'static str = "Count the attested pairs that are closer to W than W* is";
    const EXAMPLES: &'static [&'static str] = &[];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const IS_INTERNAL: bool = true;

    type Params = PairSelection;
    type Inputs = CountInputs;
    type Output = RankSearchResult;

    fn compute_output(
        inputs: &CountInputs,
        selection: &PairSelection,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let statistics = inputs.with_study(context, *selection, |study| {
            let set_counts: Vec<_> =
                study.analogies.iter().map(|analogy| study.get_set_counts(analogy)).collect();
            search_ranks(study.triples, &set_counts, context.progress)
        })?;
        context.writer.write_value(KIND, &statistics)?;
        context.writer.set_metadata(KIND, &BTreeMap::from([("analogies", statistics.len())]))
    }
}
