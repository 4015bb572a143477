//! The interval of an AUC over every two word pairs of a relation.
//!
//! The variance is the infinitesimal jackknife's, with word pairs as the units.

use crate::{
    descriptive::compute_mean,
    interval::{Estimate, Interval, OmissionReason, SampleSize, compute_t_critical_value},
};

/// A relation with fewer word pairs has no estimate of its variance.
const MIN_PAIR_COUNT: usize = 6;
/// The AUC of word pairs that have no effect.
const CHANCE_AUC: f64 = 0.5;
/// One word pair without the effect, among n, removes about this many nths of the AUC's excess over chance:
/// it takes part in 2/n of the comparisons, and they fall below chance. Chosen by simulation.
const OUTLIER_WEIGHT: f64 = 3.0;

/// One relation's AUC, and the first-order contribution of each word pair to its error.
#[derive(Debug, Clone)]
pub struct PairInfluences {
    pub auc: f64,
    /// One per word pair. They sum to 0.
    pub influences: Vec<f64>,
}

impl PairInfluences {
    fn estimate_variance(&self) -> f64 {
        let pair_count = self.influences.len() as f64;
        if self.influences.len() < MIN_PAIR_COUNT {
            // Hoeffding's bound for a U-statistic of order 2 with values from 0 to 1.
            return 0.25 * 2.0 / pair_count;
        }
        let sum_of_squares: f64 = self.influences.iter().map(|influence| influence * influence).sum();
        sum_of_squares * pair_count / (pair_count - 1.0)
    }
}

/// The unweighted mean of the AUCs of independent relations.
pub fn estimate_mean_auc<'a>(relations: impl IntoIterator<Item = &'a PairInfluences>) -> Estimate {
    let relations: Vec<&PairInfluences> = relations.into_iter().collect();
    let value = compute_mean(&relations.iter().map(|relation| relation.auc).collect::<Vec<_>>());
    let pair_count = relations.iter().map(|relation| relation.influences.len()).sum();
    let create_estimate =
        |interval| Estimate { value, interval, sample_size: SampleSize::WordPairs(pair_count) };
    if relations.iter().all(|relation| relation.influences.len() < MIN_PAIR_COUNT) {
        return create_estimate(Interval::Omitted(OmissionReason::TooFewWordPairs));
    }
    let mut variance_sum = 0.0;
    let mut satterthwaite_denominator = 0.0;
    for relation in &relations {
        let variance = relation.estimate_variance();
        variance_sum += variance;
        satterthwaite_denominator += variance * variance / (relation.influences.len() as f64 - 1.0);
    }
    let relation_count = relations.len() as f64;
    let variance = variance_sum / (relation_count * relation_count);
    let degrees_of_freedom = if variance > 0.0 {
        variance_sum * variance_sum / satterthwaite_denominator
    } else {
        pair_count as f64 - 1.0
    };
    let critical_value = compute_t_critical_value(degrees_of_freedom);
    let [low, high] = Interval::from_proportion_margin(value, critical_value * variance.sqrt()).to_bounds();

    // A sample can miss the rare word pairs that lack the effect, and then underestimates the variance.
    // The bound on the side of chance allows for one such pair.
    let outlier_influence = OUTLIER_WEIGHT * (value - CHANCE_AUC) / pair_count as f64;
    let outlier_margin = critical_value * (variance + outlier_influence * outlier_influence).sqrt();
    let outlier_bound = (value - outlier_margin.copysign(outlier_influence)).clamp(0.0, 1.0);
    create_estimate(Interval::from_bounds(low.min(outlier_bound), high.max(outlier_bound)))
}
