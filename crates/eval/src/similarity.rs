//! The `eval similarity` stage: the correlation of cosines with ratings of similarity.

use crate::{
    cosine::{RowRef, compute_cosine},
    notes::describe_omitted_intervals,
    vocabulary_params::VocabularyParams,
};
use analogon_model::{CaseRule, Matrix, Rating, Ratings, Words, kinds, vectors};
use analogon_stage::{ArtifactId, Stage, StageContext, StageInputs};
use analogon_statistics::{compute_pearson, compute_spearman, estimate_spearman};
use analogon_table::{Table, TableRow};
use anyhow::{Result, bail};
use bstr::ByteSlice;
use rayon::prelude::*;

pub const SPEARMAN_METRIC: &str = "Spearman";

#[derive(StageInputs)]
pub struct SimilarityInputs {
    /// Word vectors; several sets are shown side by side
    #[input(side_by_side, forward_param = "limit")]
    pub vectors: ArtifactId<kinds::Vectors>,
    /// Two words and a score on each line
    pub ratings: ArtifactId<kinds::Ratings>,
}

#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval similarity")]
pub struct SimilarityRow {
    pub pairs: usize,
    /// The pairs whose two words the vectors have.
    pub covered: usize,
    pub spearman: f64,
    pub pearson: f64,
    /// The bounds of the 95% interval of `spearman`.
    pub low: f64,
    pub high: f64,
    /// Spearman's correlation over all pairs, with a cosine of 0 for those that are not covered.
    #[column(optional)]
    pub spearman_all: f64,
}

pub struct EvalSimilarity;

impl Stage for EvalSimilarity {
    const NAME: &'static str = "eval similarity";
    const FUNCTION_NAME: &'static str = "evaluate_similarity";
    const DESCRIPTION: &'static str = "Correlation of cosines with ratings of similarity";
    const EXAMPLES: &'static [&'static str] = &["eval similarity glove.txt wordsim353.tsv"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = VocabularyParams;
    type Inputs = SimilarityInputs;
    type Output = Table;

    fn compute_output(
        inputs: &SimilarityInputs,
        params: &VocabularyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.vectors.open(context.store)?;
        let vectors::Metadata { dim, .. } = artifact.read_metadata(vectors::KIND)?;
        let words = Words::open(&artifact)?.take_prefix(params.limit);
        let read_row = |id| Matrix::read(&artifact, dim, id..id + 1);
        let ratings = Ratings::open(&inputs.ratings.open(context.store)?)?;
        evaluate_similarity(words, read_row, &ratings, params)?.write(&mut context.writer)
    }
}

/// A table of one [`SimilarityRow`]. `read_row` returns a word's vector as a matrix of one row, so that
/// only the rated words' vectors are read.
pub fn evaluate_similarity<'a>(
    words: Words<'_>,
    read_row: impl Fn(usize) -> Result<Matrix<'a>> + Sync,
    ratings: &Ratings,
    params: &VocabularyParams,
) -> Result<Table> {
    let lookup = params.create_lookup(words, CaseRule::Fold);
    let read_vector = |id: u32| read_row(id as usize).map(|matrix| RowRef { matrix, index: 0 });
    let compute_pair_cosine = |rating: &Rating| -> Result<Option<f64>> {
        let [Some(first_id), Some(second_id)] = rating.words.each_ref().map(|word| lookup.find_id(word))
        else {
            return Ok(None);
        };
        Ok(Some(compute_cosine(read_vector(first_id)?, read_vector(second_id)?)))
    };
    let cosines = ratings.0.par_iter().map(compute_pair_cosine).collect::<Result<Vec<_>>>()?;
    let scores: Vec<f64> = ratings.0.iter().map(|rating| rating.score).collect();
    let (covered_scores, covered_cosines): (Vec<f64>, Vec<f64>) =
        scores.iter().zip(&cosines).filter_map(|(score, cosine)| Some((*score, (*cosine)?))).unzip();
    if covered_scores.is_empty() {
        let rated_words = ratings.0.iter().flat_map(|rating| &rating.words).map(|word| word.as_bstr());
        let diagnosis = params.diagnose_missing_words(&lookup, rated_words);
        bail!(
            "none of the {} pairs is covered: {}",
            scores.len(),
            diagnosis.as_deref().unwrap_or("there are no ratings")
        );
    }

    let spearman = estimate_spearman(&covered_scores, &covered_cosines);
    let [low, high] = spearman.interval.to_bounds();
    let zero_filled_cosines: Vec<f64> = cosines.iter().map(|cosine| cosine.unwrap_or(0.0)).collect();
    let row = SimilarityRow {
        pairs: scores.len(),
        covered: covered_scores.len(),
        spearman: spearman.value,
        pearson: compute_pearson(&covered_scores, &covered_cosines),
        low,
        high,
        spearman_all: compute_spearman(&scores, &zero_filled_cosines),
    };
    let mut table = Table::from_rows([&row]);
    table.add_note(format!(
        "{} low and high bound a 95% interval for spearman.",
        params.describe_lookup(&lookup)
    ));
    if let Some(first_index) = cosines.iter().position(Option::is_none) {
        let [first_word, second_word] = &ratings.0[first_index].words;
        table.add_note(format!(
            "spearman and pearson leave out {} of {} pairs that have an unknown word, first {first_word:?} and \
             {second_word:?}; spearman_all gives them a cosine of 0.",
            row.pairs - row.covered,
            row.pairs
        ));
    }
    if spearman.value.is_nan() {
        table.add_note(
            "The correlations are undefined: the covered pairs all have the same rating or the same cosine.",
        );
    } else {
        table.notes.extend(describe_omitted_intervals([("spearman", spearman.interval)]));
    }
    table.add_metric_with_interval(SPEARMAN_METRIC, spearman.value, [low, high], -1.0..=1.0);
    Ok(table)
}
