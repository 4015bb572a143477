//! Intervals over independent observations: repeats, seeds or rated word pairs.

use crate::{
    Comparison, Estimate, Interval, OmissionReason, SampleSize, ValueRange, compute_mean, compute_spearman,
    compute_standard_deviation, descriptive::subtract_paired, interval::compute_t_critical_value,
};

/// The mean of independent repeats, with Student's interval clipped to `range`.
///
/// Equal repeats do not show that the variance is 0. They get the rule-of-three interval if `range` is
/// finite, and no interval otherwise.
pub fn estimate_mean(repeats: &[f64], range: ValueRange) -> Estimate {
    let mean = compute_mean(repeats);
    let count = repeats.len() as f64;
    let standard_error = compute_standard_deviation(repeats) / count.sqrt();
    let differs_by_rounding_only = standard_error <= 1e-14 * mean.abs();
    let interval = if repeats.len() < 2 {
        Interval::Omitted(OmissionReason::TooFewRepeats)
    } else if !differs_by_rounding_only {
        Interval::from_standard_error(mean, standard_error, count - 1.0, range)
    } else {
        Interval::from_constant_sample(mean, count, range)
    };
    Estimate { value: mean, interval, sample_size: SampleSize::Repeats(repeats.len()) }
}

/// Compares two methods that ran on the same repeats. `range` is that of the values, not of their difference.
pub fn compare_repeats(subject: &[f64], baseline: &[f64], range: ValueRange) -> Comparison {
    Comparison { difference: estimate_mean(&subtract_paired(subject, baseline), range.to_difference_range()) }
}

/// Spearman's correlation over independent word pairs, with the interval of Bonett and Wright (2000).
pub fn estimate_spearman(first: &[f64], second: &[f64]) -> Estimate {
    const MIN_PAIR_COUNT: usize = 8;
    let correlation = compute_spearman(first, second);
    let interval = if first.len() < MIN_PAIR_COUNT {
        Interval::Omitted(OmissionReason::TooFewWordPairs)
    } else {
        let count = first.len() as f64;
        let variance = (1.0 + correlation * correlation / 2.0) / (count - 3.0);
        Interval::from_fisher_margin(correlation, compute_t_critical_value(count - 1.0) * variance.sqrt())
    };
    Estimate { value: correlation, interval, sample_size: SampleSize::WordPairs(first.len()) }
}
