//! The `eval offsets` stage: the offset concentration score (OCS) and the pairing consistency score (PCS)
//! of Fournier, Dupoux and Dunbar (2020).

use crate::{
    accuracy::ALL_RELATIONS,
    inputs::RelationInputs,
    notes::{MAX_LISTED_NAME_COUNT, describe_omitted_intervals},
    pair_ids::PairIds,
    pairing_consistency::compute_pcs,
    vocabulary_params::VocabularyParams,
};
use analogon_model::{Matrix, Relation, Relations, Vectors, WordLookup};
use analogon_numeric::random;
use analogon_runtime::Progress;
use analogon_search::{ProbeSet, SearchSpace, for_each_offset_cosine, is_zero_offset};
use analogon_stage::{Portability, Stage, StageContext, StageParams};
use analogon_statistics::{Estimate, PairInfluences, compute_mean, estimate_mean_auc};
use analogon_table::{Table, TableRow, abbreviate_list};
use anyhow::{Result, bail};
use rayon::prelude::*;
use std::collections::HashSet;

pub const OCS_METRIC: &str = "OCS";
pub const PCS_METRIC: &str = "PCS";

#[derive(Debug, Clone, StageParams)]
pub struct OffsetsParams {
    #[param(flatten)]
    pub vocabulary: VocabularyParams,
    /// Use the vectors at their own length, not at unit length
    pub keep_length: bool,
    /// The number of shuffled pairings that PCS is averaged over
    #[param(default = 50, range = 1..=100_000)]
    pub shuffles: usize,
    /// Seed of the shuffles
    #[param(default = 1, variable = "SAMPLE_SEED")]
    pub seed: u64,
}

#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval offsets")]
pub struct OffsetsRow {
    /// A relation, or `all` for the mean over relations.
    pub relation: String,
    pub pairs: usize,
    /// The pairs whose two words the vectors have.
    pub known: usize,
    pub ocs: f64,
    pub pcs: f64,
    pub pcs_low: f64,
    pub pcs_high: f64,
}

pub struct EvalOffsets;

impl Stage for EvalOffsets {
    const NAME: &'static str = "eval offsets";
    const FUNCTION_NAME: &'static str = "evaluate_offsets";
    const DESCRIPTION: &'static str = "How parallel each relation's offsets are: OCS and PCS";
    const EXAMPLES: &'static [&'static str] = &["eval offsets glove.txt BATS_3.0"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = OffsetsParams;
    type Inputs = RelationInputs;
    type Output = Table;

    fn compute_output(
        inputs: &RelationInputs,
        params: &OffsetsParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.vectors.open(context.store)?;
        let vectors = Vectors::open_prefix(&artifact, params.vocabulary.limit)?;
        let relations = Relations::open(&inputs.relations.open(context.store)?)?;
        evaluate_offsets(vectors, &relations, params, context.progress)?.write(&mut context.writer)
    }
}

struct RelationScores<'a> {
    relation: &'a Relation,
    known_pair_count: usize,
    /// The indices of the known pairs whose two words have the same vector.
    zero_offset_pairs: Vec<usize>,
    /// `None` with fewer than two distinct non-zero offsets.
    ocs: Option<f64>,
    pcs: Option<PairInfluences>,
}

fn score_relation<'a>(
    matrix: Matrix<'_>,
    lookup: &WordLookup<'_>,
    relation: &'a Relation,
    params: &OffsetsParams,
    seed: u64,
    progress: &Progress,
) -> RelationScores<'a> {
    let mut probes = ProbeSet::new(matrix, !params.keep_length);
    let mut known_pairs = Vec::new();
    for (pair_index, ids) in PairIds::look_up_relation(relation, lookup).iter().enumerate() {
        known_pairs
            .extend(ids.as_example().map(|words| (pair_index, words.map(|word| probes.add_word(word)))));
    }
    let mut scores = RelationScores {
        relation,
        known_pair_count: known_pairs.len(),
        zero_offset_pairs: Vec::new(),
        ocs: None,
        pcs: None,
    };
    if known_pairs.len() < 2 || progress.is_cancelled() {
        return scores;
    }
    let gram = SearchSpace::new(matrix).compute_gram(&probes);
    let mut pairs = Vec::new();
    let mut seen_pairs = HashSet::new();
    for (pair_index, pair) in known_pairs {
        if is_zero_offset(&gram, pair) {
            scores.zero_offset_pairs.push(pair_index);
        } else if seen_pairs.insert(pair) {
            pairs.push(pair);
        }
    }
    if pairs.len() >= 2 {
        let mut cosine_sum = 0.0;
        for_each_offset_cosine(&gram, &pairs, |_, _, cosine| cosine_sum += cosine);
        scores.ocs = Some(cosine_sum / (pairs.len() * (pairs.len() - 1) / 2) as f64);
        scores.pcs = compute_pcs(&gram, &pairs, params.shuffles, seed, progress);
    }
    scores
}

/// A table of [`OffsetsRow`]. `vectors` are cut to `limit` already.
pub fn evaluate_offsets(
    vectors: Vectors<'_>,
    relations: &Relations,
    params: &OffsetsParams,
    progress: &Progress,
) -> Result<Table> {
    let lookup = WordLookup::for_relations(vectors.words, relations, params.vocabulary.keep_case);
    let score_indexed_relation = |(relation_index, relation)| {
        let seed = random::derive_key(params.seed, &[relation_index]);
        score_relation(vectors.matrix, &lookup, relation, params, seed, progress)
    };
    let scores: Vec<RelationScores<'_>> =
        relations.0.par_iter().enumerate().map(score_indexed_relation).collect();
    progress.check_cancelled()?;

    let zero_offset_note = describe_zero_offsets(&scores);
    let merged_pair_note = lookup.diagnose_merged_pairs(relations);
    if scores.iter().all(|scores| scores.ocs.is_none()) {
        if let Some(note) = zero_offset_note {
            bail!(
                "no relation has two non-zero offsets. {}",
                [Some(note), merged_pair_note].into_iter().flatten().collect::<Vec<_>>().join(" ")
            );
        }
        let diagnosis = params.vocabulary.diagnose_missing_words(&lookup, relations.iter_question_words());
        bail!(
            "no relation has two known pairs: {}",
            diagnosis.as_deref().unwrap_or("each relation needs at least two distinct pairs")
        );
    }

    let mut rows = Vec::new();
    let mut intervals = Vec::new();
    let named_scores =
        scores.iter().map(|scores| (scores.relation.name.as_str(), std::slice::from_ref(scores)));
    for (name, pooled_scores) in named_scores.chain([(ALL_RELATIONS, &scores[..])]) {
        let pcs = estimate_mean_auc(pooled_scores.iter().filter_map(|scores| scores.pcs.as_ref()));
        rows.push(build_row(name, pooled_scores, pcs));
        intervals.push((name, pcs.interval));
    }
    let mut table = Table::from_rows(&rows);
    table.add_note(format!(
        "{} all is the mean over relations. pcs is averaged over {} shuffles; pcs_low and pcs_high bound a 95% \
         interval for other word pairs of the same relations.",
        params.vocabulary.describe_lookup(&lookup),
        params.shuffles
    ));
    table
        .notes
        .extend([zero_offset_note, merged_pair_note, describe_undefined_pcs(&scores)].into_iter().flatten());
    table.notes.extend(describe_omitted_intervals(intervals));
    let total = rows.last().expect("the last row pools all relations");
    table.add_metric(OCS_METRIC, total.ocs, -1.0..=1.0);
    table.add_metric_with_interval(PCS_METRIC, total.pcs, [total.pcs_low, total.pcs_high], 0.0..=1.0);
    Ok(table)
}

fn build_row(name: &str, scores: &[RelationScores<'_>], pcs: Estimate) -> OffsetsRow {
    let [pcs_low, pcs_high] = pcs.interval.to_bounds();
    OffsetsRow {
        relation: name.to_owned(),
        pairs: scores.iter().map(|scores| scores.relation.pairs.len()).sum(),
        known: scores.iter().map(|scores| scores.known_pair_count).sum(),
        ocs: compute_mean(&scores.iter().filter_map(|scores| scores.ocs).collect::<Vec<_>>()),
        pcs: pcs.value,
        pcs_low,
        pcs_high,
    }
}

fn describe_zero_offsets(scores: &[RelationScores<'_>]) -> Option<String> {
    let example =
        scores.iter().find_map(|scores| Some(&scores.relation.pairs[*scores.zero_offset_pairs.first()?]))?;
    let zero_offset_count: usize = scores.iter().map(|scores| scores.zero_offset_pairs.len()).sum();
    let known_pair_count: usize = scores.iter().map(|scores| scores.known_pair_count).sum();
    Some(format!(
        "In {zero_offset_count} of {known_pair_count} known pairs, such as {:?} and {:?}, both words have the same \
         vector to rounding, so the offset is zero and is left out.",
        example.word, example.answers[0]
    ))
}

fn describe_undefined_pcs(scores: &[RelationScores<'_>]) -> Option<String> {
    let lacks_only_pcs = |scores: &&RelationScores<'_>| scores.ocs.is_some() && scores.pcs.is_none();
    let names: Vec<&str> =
        scores.iter().filter(lacks_only_pcs).map(|scores| scores.relation.name.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "No pcs for {}: no shuffle gives two words another answer and a non-zero offset.",
            abbreviate_list(&names, MAX_LISTED_NAME_COUNT)
        )
    })
}
