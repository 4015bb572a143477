//! Answering analogies by 3CosAdd on the whole vocabulary, with or without a map.

use crate::dataset::{Analogy, Dataset};
use analogon_runtime::Progress;
use analogon_search::{AnalogyOutcome, LinearMap, NearestWords};
use anyhow::Result;
use std::collections::BTreeMap;

/// Analogies are searched in square blocks of this many source and target pairs, so that the questions of
/// one pass over the vocabulary share most of their words.
const PAIR_BLOCK_SIZE: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    /// Correct with no word excluded.
    Correct,
    /// The paper's term for correct only once the words of the question are excluded.
    Spare,
    Wrong,
}

impl Outcome {
    pub fn from_search_result(nearest: &NearestWords, answers: &[u32]) -> Self {
        match nearest.check_answers(answers) {
            AnalogyOutcome { is_strictly_correct: true, .. } => Self::Correct,
            AnalogyOutcome { is_correct: true, .. } => Self::Spare,
            _ => Self::Wrong,
        }
    }

    pub fn is_correct_under(self, score: Score) -> bool {
        self == Self::Correct || (self == Self::Spare && score == Score::Conventional)
    }

    pub fn count_in(self, outcomes: &[Self]) -> usize {
        outcomes.iter().filter(|outcome| **outcome == self).count()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Score {
    Strict,
    Conventional,
}

impl Score {
    pub const DEFINITIONS: &str = "The strict score excludes no word from the answers, and the conventional score excludes the question's.";

    pub fn compute_accuracy(self, outcomes: &[Outcome]) -> f64 {
        outcomes.iter().filter(|outcome| outcome.is_correct_under(self)).count() as f64
            / outcomes.len() as f64
    }
}

/// The outcome of each of `analogies`, in order.
pub(crate) fn score_analogies(
    dataset: &Dataset<'_>,
    map: Option<&LinearMap>,
    analogies: &[Analogy],
    progress: &Progress,
) -> Result<Vec<Outcome>> {
    let mut indices_by_block: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, analogy) in analogies.iter().enumerate() {
        let block = [analogy.source, analogy.target].map(|pair_index| pair_index as usize / PAIR_BLOCK_SIZE);
        indices_by_block.entry(block).or_default().push(index);
    }
    let mut outcomes = vec![Outcome::Wrong; analogies.len()];
    for indices in indices_by_block.values().flat_map(|indices| indices.chunks(PAIR_BLOCK_SIZE.pow(2))) {
        let batch: Vec<Analogy> = indices.iter().map(|index| analogies[*index]).collect();
        for (index, outcome) in indices.iter().zip(score_batch(dataset, map, &batch, progress)?) {
            outcomes[*index] = outcome;
        }
    }
    Ok(outcomes)
}

fn score_batch(
    dataset: &Dataset<'_>,
    map: Option<&LinearMap>,
    analogies: &[Analogy],
    progress: &Progress,
) -> Result<Vec<Outcome>> {
    let get_answers = |analogy: &Analogy| {
        &dataset.relations[analogy.relation_index].accepted_answers[analogy.target as usize]
    };
    let mut probes = dataset.create_probes();
    let build_query = |analogy: &Analogy| {
        let pairs = &dataset.relations[analogy.relation_index].pairs;
        let source = pairs[analogy.source as usize];
        let question_words = [source.word, source.answer, pairs[analogy.target as usize].word];
        let excluded = dataset.list_excluded_rows(&question_words, get_answers(analogy));
        probes.build_analogy_query(question_words, excluded)
    };
    let queries: Vec<_> = analogies.iter().map(build_query).collect();
    let hint_words: Vec<u32> = dataset.relations[analogies[0].relation_index].list_words().collect();
    let results = dataset.create_search_space(map).find_best(&probes, &queries, &hint_words, progress)?;
    Ok(results
        .iter()
        .zip(analogies)
        .map(|(nearest, analogy)| Outcome::from_search_result(nearest, get_answers(analogy)))
        .collect())
}

/// Outcomes without a map, computed once for analogies that several trials share.
pub(crate) struct UnmappedOutcomes {
    /// Indexed by relation, source pair and target pair. A row grows only as far as it is needed.
    outcomes: Vec<Vec<Vec<Option<Outcome>>>>,
}

impl UnmappedOutcomes {
    /// `analogies` may have duplicates.
    pub fn compute(
        dataset: &Dataset<'_>,
        analogies: impl IntoIterator<Item = Analogy>,
        progress: &Progress,
    ) -> Result<Self> {
        let outcomes = dataset.relations.iter().map(|relation| vec![Vec::new(); relation.pairs.len()]);
        let mut cache = Self { outcomes: outcomes.collect() };
        let mut distinct_analogies = Vec::new();
        for analogy in analogies {
            progress.check_cancelled()?;
            if cache.replace_outcome(analogy, Outcome::Wrong).is_none() {
                distinct_analogies.push(analogy);
            }
        }
        let outcomes = score_analogies(dataset, None, &distinct_analogies, progress)?;
        for (analogy, outcome) in distinct_analogies.into_iter().zip(outcomes) {
            cache.replace_outcome(analogy, outcome);
        }
        Ok(cache)
    }

    fn replace_outcome(&mut self, analogy: Analogy, outcome: Outcome) -> Option<Outcome> {
        let row = &mut self.outcomes[analogy.relation_index][analogy.source as usize];
        row.resize(row.len().max(analogy.target as usize + 1), None);
        row[analogy.target as usize].replace(outcome)
    }

    /// Each of `analogies` must have been passed to [`Self::compute`].
    pub fn get_outcomes(&self, analogies: &[Analogy]) -> Vec<Outcome> {
        let get_outcome = |analogy: &Analogy| {
            self.outcomes[analogy.relation_index][analogy.source as usize][analogy.target as usize]
                .expect("the analogy was scored")
        };
        analogies.iter().map(get_outcome).collect()
    }
}
