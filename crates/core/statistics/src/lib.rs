//! Descriptive statistics, 95% confidence intervals and verdicts.
//!
//! | Sample | Estimate | Paired comparison |
//! |---|---|---|
//! | Independent repeats or seeds | [`estimate_mean`] | [`compare_repeats`] |
//! | Analogies that share word pairs | the `estimate_` methods of [`AnalogySample`] | its `compare_` methods |
//! | Independent word pairs | [`estimate_spearman`] | |
//! | Every two word pairs of a relation | [`estimate_mean_auc`] | |
//!
//! An undefined statistic is NaN, which tables show as missing.

mod analogy_sample;
mod comparison;
mod descriptive;
mod dyadic_variance;
mod independent;
mod interval;
mod pair_influences;
mod ranks;
#[cfg(test)]
mod tests;

pub use analogy_sample::{AnalogySample, DEFAULT_RESAMPLE_COUNT};
pub use comparison::{Comparison, Verdict};
pub use descriptive::{
    compute_mean, compute_median, compute_pearson, compute_population_variance, compute_quantile,
    compute_standard_deviation,
};
pub use dyadic_variance::AnalogyPairs;
pub use independent::{compare_repeats, estimate_mean, estimate_spearman};
pub use interval::{Estimate, Interval, OmissionReason, SampleSize, ValueRange};
pub use pair_influences::{PairInfluences, estimate_mean_auc};
pub use ranks::{compute_auc, compute_spearman};
