//! Intervals over analogies that share word pairs.

use crate::{
    AnalogyPairs, Comparison, Estimate, Interval, OmissionReason, SampleSize, ValueRange, compute_mean,
    compute_quantile,
    descriptive::{is_constant, subtract_paired},
    dyadic_variance::DyadicDesign,
    interval::compute_t_critical_value,
    ranks::{Linearization, linearize_auc, linearize_spearman},
};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::CancellationToken;
use rayon::prelude::*;

pub const DEFAULT_RESAMPLE_COUNT: usize = 1000;
/// Limits the bootstrap's critical value, as a multiple of Student's. Where a few word pairs hold all the
/// variation, resamples that miss them have an unbounded t.
const MAX_CRITICAL_VALUE_RATIO: f64 = 3.0;
/// The effective number of word pairs below which a mean has no interval.
const MIN_PAIRS_FOR_MEAN: f64 = 5.5;
/// The same for a rank correlation.
const MIN_PAIRS_FOR_RANKS: f64 = 9.5;
/// The same for each class of an AUC.
const MIN_PAIRS_PER_CLASS: f64 = 11.5;
const MIN_CLASS_SIZE: usize = 10;
/// The effective number of word pairs in a cluster of many analogies that all share one word pair.
const PAIRS_PER_CLUSTER: f64 = 4.0;

/// The analogies of one relation or of several. Each method takes one value per analogy, in order.
///
/// An interval is for other word pairs of the same relations. Its cost is linear in the analogies.
pub struct AnalogySample {
    design: DyadicDesign,
    analogy_count: usize,
    effective_pair_count: f64,
    variance_factor: f64,
    resample_count: usize,
    seed: u64,
    cancellation: CancellationToken,
}

impl AnalogySample {
    pub fn new(analogies: &[AnalogyPairs]) -> Self {
        let design = DyadicDesign::new(analogies);
        let effective_pair_count = design.count_effective_pairs(|_| true);
        Self {
            design,
            analogy_count: analogies.len(),
            effective_pair_count,
            variance_factor: 1.0,
            resample_count: DEFAULT_RESAMPLE_COUNT,
            seed: 0,
            cancellation: CancellationToken::default(),
        }
    }

    /// Configures the bootstrap of means, AUCs and correlations. Accuracies need none.
    pub fn with_bootstrap(self, resample_count: usize, seed: u64) -> Self {
        Self { resample_count, seed, ..self }
    }

    /// Multiplies each estimated variance, to allow for a source of variation other than the word pairs.
    pub fn with_variance_factor(self, variance_factor: f64) -> Self {
        Self { variance_factor, ..self }
    }

    /// Once `cancellation` is triggered the bootstrap stops early, and its intervals must be discarded.
    pub fn with_cancellation(self, cancellation: &CancellationToken) -> Self {
        Self { cancellation: cancellation.clone(), ..self }
    }

    /// The fraction that is correct, pooled over the relations.
    pub fn estimate_accuracy(&self, is_correct: &[bool]) -> Estimate {
        let accuracy = linearize_mean(&convert_to_indicators(is_correct));
        let Some(margin) = self.compute_t_margin(&accuracy) else {
            return self.omit_interval(accuracy.value, OmissionReason::TooFewWordPairs);
        };
        let minority_outcome = accuracy.value < 0.5;
        let unit_count = self.count_units_for_rare_event(|index| is_correct[index] == minority_outcome);
        let interval = Interval::from_proportion_margin(accuracy.value, margin);
        let interval = interval.widen_for_unsampled_units(accuracy.value, unit_count, ValueRange::PROPORTION);
        self.create_estimate(accuracy.value, interval)
    }

    /// Compares two methods' accuracies on the same analogies.
    pub fn compare_accuracies(&self, subject: &[bool], baseline: &[bool]) -> Comparison {
        let differences = subtract_paired(&convert_to_indicators(subject), &convert_to_indicators(baseline));
        let mean = linearize_mean(&differences);
        let Some(margin) = self.compute_t_margin(&mean) else {
            return Comparison {
                difference: self.omit_interval(mean.value, OmissionReason::TooFewWordPairs),
            };
        };
        let range = ValueRange::SIGNED_UNIT;
        let majority_difference = mean.value.round();
        let unit_count = self.count_units_for_rare_event(|index| differences[index] != majority_difference);
        let interval = Interval::from_margin(mean.value, margin, range);
        let interval = interval.widen_for_unsampled_units(mean.value, unit_count, range);
        Comparison { difference: self.create_estimate(mean.value, interval) }
    }

    /// The mean of a continuous measure, pooled over the relations.
    pub fn estimate_mean(&self, values: &[f64], range: ValueRange) -> Estimate {
        let mean = linearize_mean(values);
        if mean.value.is_finite() && is_constant(values) {
            if self.effective_pair_count < MIN_PAIRS_FOR_MEAN {
                return self.omit_interval(mean.value, OmissionReason::TooFewWordPairs);
            }
            let interval = Interval::from_constant_sample(mean.value, self.effective_pair_count, range);
            return self.create_estimate(mean.value, interval);
        }
        // Like a rate near 0 or 1, a measure that is mostly at a bound depends on rare word pairs.
        let is_interior = |index: usize| values[index] > range.min && values[index] < range.max;
        let interior_count = (0..values.len()).filter(|index| is_interior(*index)).count();
        let is_mostly_at_bounds = range == ValueRange::PROPORTION && 2 * interior_count < values.len();
        self.estimate_with_bootstrap(&mean, MIN_PAIRS_FOR_MEAN, |margin| {
            if !is_mostly_at_bounds {
                return Interval::from_margin(mean.value, margin, range);
            }
            let unit_count = self.count_units_for_rare_event(|index| values[index] != mean.value.round());
            Interval::from_proportion_margin(mean.value, margin)
                .widen_for_unsampled_units(mean.value, unit_count, range)
        })
    }

    /// Compares two continuous measures. `range` is that of the values, not of their difference.
    pub fn compare_means(&self, subject: &[f64], baseline: &[f64], range: ValueRange) -> Comparison {
        Comparison {
            difference: self.estimate_mean(&subtract_paired(subject, baseline), range.to_difference_range()),
        }
    }

    /// The probability that a positive analogy's value exceeds a negative one's, ties counting half.
    pub fn estimate_auc(&self, values: &[f64], is_positive: &[bool]) -> Estimate {
        let auc = linearize_auc(values, is_positive);
        let positive_count = is_positive.iter().filter(|label| **label).count();
        let class_size = positive_count.min(is_positive.len() - positive_count);
        let count_class_pairs =
            |class| self.design.count_effective_pairs(|index| is_positive[index] == class);
        let class_pair_count = count_class_pairs(true).min(count_class_pairs(false));
        if class_size < MIN_CLASS_SIZE || class_pair_count < MIN_PAIRS_PER_CLASS {
            return self.omit_interval(auc.value, OmissionReason::TooFewInClass);
        }
        // Centring each class on its own mean hides the effect of one word pair.
        let variance_correction = class_pair_count / (class_pair_count - PAIRS_PER_CLUSTER);
        self.estimate_with_bootstrap(&auc, MIN_PAIRS_FOR_RANKS, |margin| {
            let interval = Interval::from_proportion_margin(auc.value, margin * variance_correction.sqrt());
            interval.widen_for_unsampled_units(auc.value, 2.0 * class_pair_count, ValueRange::PROPORTION)
        })
    }

    /// Spearman's rank correlation of two measures.
    pub fn estimate_spearman(&self, first: &[f64], second: &[f64]) -> Estimate {
        let correlation = linearize_spearman(first, second);
        let fisher_derivative = 1.0 / (1.0 - correlation.value * correlation.value);
        self.estimate_with_bootstrap(&correlation, MIN_PAIRS_FOR_RANKS, |margin| {
            Interval::from_fisher_margin(correlation.value, margin * fisher_derivative)
        })
    }

    /// The sample size for the rule of three. With no event it is the number of word pairs. It grows as
    /// events spread over more word pairs, since the estimated variance then accounts for them.
    fn count_units_for_rare_event(&self, is_event: impl Fn(usize) -> bool) -> f64 {
        let event_cluster_count = self.design.count_effective_pairs(is_event) / PAIRS_PER_CLUSTER;
        self.effective_pair_count * event_cluster_count.max(1.0).sqrt()
    }

    fn create_estimate(&self, value: f64, interval: Interval) -> Estimate {
        Estimate { value, interval, sample_size: SampleSize::Analogies(self.analogy_count) }
    }

    fn omit_interval(&self, value: f64, reason: OmissionReason) -> Estimate {
        self.create_estimate(value, Interval::Omitted(reason))
    }

    /// The margin of error by Student's t, or `None` with too few word pairs to estimate a variance.
    fn compute_t_margin(&self, statistic: &Linearization) -> Option<f64> {
        assert_eq!(statistic.influences.len(), self.analogy_count, "expected one value per analogy");
        if self.effective_pair_count < MIN_PAIRS_FOR_MEAN {
            return None;
        }
        let estimate = self.design.estimate_variance(&statistic.influences)?;
        Some(
            compute_t_critical_value(estimate.degrees_of_freedom)
                * (self.variance_factor * estimate.variance).sqrt(),
        )
    }

    /// The critical value is the larger of Student's and the bootstrap's, which allows for skewed values.
    fn estimate_with_bootstrap(
        &self,
        statistic: &Linearization,
        min_pair_count: f64,
        convert_margin: impl FnOnce(f64) -> Interval,
    ) -> Estimate {
        assert_eq!(statistic.influences.len(), self.analogy_count, "expected one value per analogy");
        if !statistic.value.is_finite() {
            return self.omit_interval(statistic.value, OmissionReason::UndefinedValue);
        }
        match self.design.estimate_variance(&statistic.influences) {
            Some(estimate) if self.effective_pair_count >= min_pair_count => {
                let t_critical_value = compute_t_critical_value(estimate.degrees_of_freedom);
                let critical_value = t_critical_value
                    .max(self.bootstrap_critical_value(&estimate.pair_influences))
                    .min(MAX_CRITICAL_VALUE_RATIO * t_critical_value);
                self.create_estimate(
                    statistic.value,
                    convert_margin(critical_value * (self.variance_factor * estimate.variance).sqrt()),
                )
            }
            _ => self.omit_interval(statistic.value, OmissionReason::TooFewWordPairs),
        }
    }

    /// The 95th percentile of |t| over resamples of the word pairs: the symmetric bootstrap-t.
    fn bootstrap_critical_value(&self, pair_influences: &[f64]) -> f64 {
        let pair_count = pair_influences.len() as f64;
        let compute_resampled_t = |resample_index| {
            let mut rng = random::create_stream(self.seed, &[resample_index]);
            let mut sum = 0.0;
            let mut sum_of_squares = 0.0;
            for _ in pair_influences {
                let influence = pair_influences[rng.random_range(0..pair_influences.len())];
                sum += influence;
                sum_of_squares += influence * influence;
            }
            let variance = (sum_of_squares - sum * sum / pair_count) * pair_count / (pair_count - 1.0);
            sum.abs() / variance.max(f64::MIN_POSITIVE).sqrt()
        };
        let resample_indices =
            (0..self.resample_count).into_par_iter().filter(|_| !self.cancellation.is_cancelled());
        let t_statistics: Vec<f64> = resample_indices.map(compute_resampled_t).collect();
        compute_quantile(&t_statistics, 0.95)
    }
}

fn convert_to_indicators(flags: &[bool]) -> Vec<f64> {
    flags.iter().copied().map(f64::from).collect()
}

fn linearize_mean(values: &[f64]) -> Linearization {
    let mean = compute_mean(values);
    let influences = values.iter().map(|value| (value - mean) / values.len() as f64).collect();
    Linearization { value: mean, influences }
}
