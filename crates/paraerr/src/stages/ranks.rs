//! The `paraerr ranks` stage, the paper's Table 2: the rank of W* among all pairs, by distance from W.

use super::search::RankInputs;
use crate::{
    error_terms::Convention,
    params::StudyParams,
    rank_search::RankStatistics,
    rows::{
        AnalogyGroup, AnalogyKey, GroupKey, MeanAndMedian, create_table, list_groups, tabulate_analogies,
    },
    study::Study,
};
use analogon_model::Counts;
use analogon_stage::{Portability, Stage, StageContext, StageParams};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::Result;

pub const RELATIVE_MEDIAN_RANK_METRIC: &str = "median rank, as a share";

#[derive(Debug, Clone, StageParams)]
pub struct RankParams {
    /// Whose definition of the rank to follow
    #[param(default = Convention::Definition, no_variable)]
    pub convention: Convention,
    #[param(flatten)]
    pub study: StudyParams,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr ranks each")]
pub struct AnalogyRankRow {
    #[column(flatten)]
    pub key: AnalogyKey,
    pub distance: f64,
    pub rank: u64,
    /// The rank among the pairs that share a word with W*.
    pub restricted_rank: u64,
    #[column(name = "restricted_of")]
    pub sharing_pair_count: u64,
    #[column(name = "solved", optional)]
    pub is_solved: Option<bool>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr ranks")]
pub struct RanksRow {
    #[column(flatten)]
    pub key: GroupKey,
    #[column(flatten, prefix = "distance_")]
    pub distance: MeanAndMedian,
    #[column(flatten, prefix = "rank_")]
    pub rank: MeanAndMedian,
    #[column(flatten, prefix = "restricted_rank_")]
    pub restricted_rank: MeanAndMedian,
    #[column(flatten, prefix = "restricted_of_")]
    pub sharing_pair_count: MeanAndMedian,
    pub note: String,
}

pub struct ParaerrRanks;

impl Stage for ParaerrRanks {
    const NAME: &'static str = "paraerr ranks";
    const FUNCTION_NAME: &'static str = "rank_paraphrases";
    const DESCRIPTION: &'static str = "Table 2: the rank of the true paraphrase among all pairs";
    const EXAMPLES: &'static [&'static str] = &["paraerr ranks pairs triples BATS_3.0 --each --format tsv"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependentWithInput("vectors");

    type Params = RankParams;
    type Inputs = RankInputs;
    type Output = Table;

    fn prepare_execution(inputs: &mut RankInputs, params: &mut RankParams, store: &Store) -> Result<()> {
        inputs.execute_search(params.study.selection.to_selection(), store)
    }

    fn compute_output(
        inputs: &RankInputs,
        params: &RankParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let statistics = inputs.read_rank_statistics(context.store)?;
        let table = inputs.study.tabulate_study(context, params.study.selection.to_selection(), |study| {
            let scale = RankScale::new(study.triples, params.convention);
            let mut table = if params.study.each {
                tabulate_analogies(study, |key, index| AnalogyRankRow {
                    key,
                    distance: statistics[index].distance,
                    rank: scale.compute_rank(&statistics[index]),
                    restricted_rank: statistics[index].restricted_rank(),
                    sharing_pair_count: statistics[index].sharing_count,
                    is_solved: study.is_solved(index),
                })
            } else {
                summarize_ranks(study, &statistics, &scale)
            };
            table.add_note(scale.describe_scale());
            table.add_note(
                "The restricted rank counts from the nearest of the pairs that share a word with W*.",
            );
            Ok(table)
        })?;
        table.write(&mut context.writer)
    }
}

/// The candidates among which a convention ranks W*.
struct RankScale {
    convention: Convention,
    attested_count: u64,
    /// Those that are not attested pairs are zero vectors.
    candidate_count: u64,
}

impl RankScale {
    fn new(triples: &Counts<'_>, convention: Convention) -> Self {
        let attested_count = triples.metadata.rows;
        let candidate_count = match convention {
            Convention::Definition => attested_count,
            Convention::Authors => u64::from(triples.group_count()).pow(2),
        };
        Self { convention, attested_count, candidate_count }
    }

    fn compute_rank(&self, statistics: &RankStatistics) -> u64 {
        match self.convention {
            Convention::Definition => statistics.rank(),
            Convention::Authors => {
                let zero_vector_count = self.candidate_count - self.attested_count;
                statistics.farther_count + u64::from(statistics.is_zero_vector_farther) * zero_vector_count
            }
        }
    }

    fn describe_scale(&self) -> String {
        let Self { attested_count, candidate_count, .. } = self;
        match self.convention {
            Convention::Definition => {
                format!(
                    "Convention: definition. Ranks count from the nearest of {attested_count} attested pairs."
                )
            }
            Convention::Authors => format!(
                "Convention: authors. Ranks count from the farthest of {candidate_count} rows, \
                 {attested_count} of them attested."
            ),
        }
    }
}

fn summarize_ranks(study: &Study<'_>, statistics: &[RankStatistics], scale: &RankScale) -> Table {
    let summarize_group = |group: AnalogyGroup| RanksRow {
        distance: group.summarize_measure(|index| statistics[index].distance),
        rank: group.summarize_measure(|index| scale.compute_rank(&statistics[index]) as f64),
        restricted_rank: group.summarize_measure(|index| statistics[index].restricted_rank() as f64),
        sharing_pair_count: group.summarize_measure(|index| statistics[index].sharing_count as f64),
        note: group.create_note(),
        key: group.key,
    };
    let rows: Vec<RanksRow> = list_groups(study).into_iter().map(summarize_group).collect();
    let overall = &rows[rows.len() - 1];
    let mut table = create_table(study, &rows);
    table.add_metric(
        RELATIVE_MEDIAN_RANK_METRIC,
        overall.rank.median / scale.candidate_count as f64,
        0.0..=1.0,
    );
    table
}
