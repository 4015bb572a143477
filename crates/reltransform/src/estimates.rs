//! Intervals and verdicts for analogies between held-out pairs, pooled over repeats.
//!
//! The sampled units are word pairs. Repeats reuse the same pairs, so an interval over repeats would shrink
//! to a point without becoming any more certain about the relation.

use crate::{
    dataset::Analogy,
    scoring::{Outcome, Score},
};
use analogon_statistics::{
    AnalogyPairs, AnalogySample, Comparison, Estimate, Interval, OmissionReason, SampleSize,
};
use analogon_table::TableRow;
use std::collections::BTreeSet;

pub(crate) const INTERVAL_NOTE: &str = "Each low and high bound a 95% interval over word pairs: for the same \
    kind of map on other held-out pairs of the same relations. With too few held-out pairs it is left out.";

/// The outcomes of a trained method also vary with its training pairs and its pins, which the held-out
/// pairs do not reveal. Without this factor, simulated coverage falls as low as 87%.
const TRAINING_VARIANCE_FACTOR: f64 = 1.4;

/// The held-out analogies of some trials, concatenated. An analogy recurs if several repeats hold it out.
pub(crate) struct HeldOutSample {
    /// For outcomes without a map.
    untrained_sample: AnalogySample,
    trained_sample: AnalogySample,
    /// The number of distinct word pairs.
    pub pair_count: usize,
}

impl HeldOutSample {
    pub fn new(analogies: &[Analogy]) -> Self {
        let analogy_pairs: Vec<AnalogyPairs> = analogies
            .iter()
            .map(|analogy| AnalogyPairs {
                relation: analogy.relation_index,
                pairs: [analogy.source, analogy.target],
            })
            .collect();
        let mut distinct_pairs = BTreeSet::new();
        distinct_pairs.extend(analogies.iter().map(|analogy| (analogy.relation_index, analogy.target)));
        Self {
            untrained_sample: AnalogySample::new(&analogy_pairs),
            trained_sample: AnalogySample::new(&analogy_pairs).with_variance_factor(TRAINING_VARIANCE_FACTOR),
            pair_count: distinct_pairs.len(),
        }
    }

    /// `is_trained` says whether the outcomes depend on training pairs.
    pub fn estimate_accuracy(&self, outcomes: &[Outcome], score: Score, is_trained: bool) -> Estimate {
        let sample = if is_trained { &self.trained_sample } else { &self.untrained_sample };
        sample.estimate_accuracy(&list_correctness(outcomes, score))
    }

    /// The accuracy of `subject` minus that of `reference`.
    pub fn compare_accuracies(&self, subject: &[Outcome], reference: &[Outcome], score: Score) -> Comparison {
        self.trained_sample
            .compare_accuracies(&list_correctness(subject, score), &list_correctness(reference, score))
    }
}

fn list_correctness(outcomes: &[Outcome], score: Score) -> Vec<bool> {
    outcomes.iter().map(|outcome| outcome.is_correct_under(score)).collect()
}

/// A paired difference in accuracy, its 95% interval and its verdict, as the columns of a table.
#[derive(Debug, Clone, Default, TableRow)]
pub struct ComparisonColumns {
    pub difference: Option<f64>,
    pub difference_low: Option<f64>,
    pub difference_high: Option<f64>,
    /// "higher", "lower" or "not shown to differ".
    pub verdict: Option<String>,
}

impl ComparisonColumns {
    pub(crate) fn from_comparison(comparison: Comparison) -> Self {
        let [difference_low, difference_high] = match comparison.difference.interval {
            Interval::Bounds { low, high } => [Some(low), Some(high)],
            Interval::Omitted(_) => [None; 2],
        };
        Self {
            difference: Some(comparison.difference.value),
            difference_low,
            difference_high,
            verdict: Some(comparison.verdict().to_string()),
        }
    }

    /// `None` if the row compares nothing.
    pub fn to_comparison(&self, pair_count: usize) -> Option<Comparison> {
        let interval = match self.difference_low.zip(self.difference_high) {
            Some((low, high)) => Interval::Bounds { low, high },
            None => Interval::Omitted(OmissionReason::TooFewWordPairs),
        };
        let sample_size = SampleSize::WordPairs(pair_count);
        Some(Comparison { difference: Estimate { value: self.difference?, interval, sample_size } })
    }
}

/// A change in accuracy and its 95% interval, as the columns of a table. An undefined value is NaN.
#[derive(Debug, Clone, Copy, TableRow)]
pub struct GainColumns {
    pub gain: f64,
    pub low: f64,
    pub high: f64,
}

impl GainColumns {
    pub(crate) fn without_interval(gain: f64) -> Self {
        Self { gain, low: f64::NAN, high: f64::NAN }
    }
}

/// Held-out analogies, with their outcomes before and after the map of their trial.
#[derive(Default)]
pub(crate) struct PairedOutcomes {
    pub analogies: Vec<Analogy>,
    pub before: Vec<Outcome>,
    pub after: Vec<Outcome>,
}

impl PairedOutcomes {
    pub fn from_parts<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.analogies.extend(&part.analogies);
            all.before.extend(&part.before);
            all.after.extend(&part.after);
        }
        all
    }

    /// `sample` is that of `self.analogies`.
    pub fn estimate_gain(&self, sample: &HeldOutSample, score: Score) -> GainColumns {
        let difference = sample.compare_accuracies(&self.after, &self.before, score).difference;
        let [low, high] = difference.interval.to_bounds();
        GainColumns { gain: difference.value, low, high }
    }
}
