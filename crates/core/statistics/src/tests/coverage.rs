//! Seeded simulations of how often each kind of 95% interval contains the true value.

use super::formulas::list_analogies;
use crate::*;
use analogon_numeric::random::{self, RngExt, SeededRng};
use distrs::Normal;
use std::{f64::consts::PI, fmt::Debug};

const TRIAL_COUNT: usize = 600;
const RESAMPLE_COUNT: usize = 100;

/// The scenarios of one test whose coverage is out of bounds.
#[derive(Default)]
struct CoverageCheck {
    failures: Vec<String>,
}

impl CoverageCheck {
    /// Coverage is over the trials that have an interval, which must be at least a tenth of them.
    fn simulate_scenario(
        &mut self,
        scenario: String,
        true_value: f64,
        max_coverage: f64,
        run_trial: impl Fn(&mut SeededRng) -> Estimate,
    ) {
        let is_covered: Vec<f64> = (0..TRIAL_COUNT)
            .filter_map(|trial| match run_trial(&mut random::create_stream(1, &[trial])).interval {
                Interval::Bounds { low, high } => Some(f64::from((low..=high).contains(&true_value))),
                Interval::Omitted(_) => None,
            })
            .collect();
        let coverage = compute_mean(&is_covered);
        let summary = format!("{scenario}: {coverage:.3} of {} intervals", is_covered.len());
        println!("{summary}");
        if !(0.9..=max_coverage).contains(&coverage) || is_covered.len() < TRIAL_COUNT / 10 {
            self.failures.push(summary);
        }
    }

    fn assert_passed(self) {
        assert!(self.failures.is_empty(), "coverage out of bounds: {:#?}", self.failures);
    }
}

fn sample_normal(rng: &mut SeededRng) -> f64 {
    compute_normal_quantile(rng.random_range(1e-12..1.0))
}

fn compute_normal_quantile(probability: f64) -> f64 {
    Normal::ppf(probability, 0.0, 1.0)
}

/// A standard normal score per analogy, of whose variance each of its two word pairs explains a fraction.
#[derive(Debug, Clone, Copy)]
struct PairEffects {
    source: f64,
    target: f64,
}

const NO_EFFECTS: PairEffects = PairEffects { source: 0.0, target: 0.0 };
const EFFECTS: [PairEffects; 4] = [
    NO_EFFECTS,
    PairEffects { source: 0.2, target: 0.2 },
    PairEffects { source: 0.05, target: 0.65 },
    PairEffects { source: 0.0, target: 1.0 },
];

struct Scenario {
    relation_count: usize,
    pair_count: u32,
    effects: PairEffects,
    analogies: Vec<AnalogyPairs>,
    sample: AnalogySample,
}

impl Scenario {
    /// Each of `EFFECTS` at each `(relation_count, pair_count)`.
    fn list_all(sizes: &[(usize, u32)]) -> Vec<Self> {
        let mut scenarios = Vec::new();
        for &(relation_count, pair_count) in sizes {
            for effects in EFFECTS {
                let analogies = list_analogies(relation_count, pair_count);
                let sample = AnalogySample::new(&analogies).with_bootstrap(RESAMPLE_COUNT, 0);
                scenarios.push(Self { relation_count, pair_count, effects, analogies, sample });
            }
        }
        scenarios
    }

    fn format_label(&self, parameters: impl Debug) -> String {
        format!("{} x {} pairs, {:?}, {parameters:?}", self.relation_count, self.pair_count, self.effects)
    }

    /// 99% where word pairs have effects. An outcome that is expected in at most 3 word pairs is exempt:
    /// its interval must allow for word pairs that the sample missed, and is then conservative.
    fn get_max_coverage(&self, rate: f64) -> f64 {
        let rare_pair_count = rate.min(1.0 - rate) * self.relation_count as f64 * f64::from(self.pair_count);
        if self.effects.target > 0.0 && rare_pair_count > 3.0 { 0.99 } else { 1.0 }
    }

    fn sample_scores(&self, rng: &mut SeededRng) -> Vec<f64> {
        let pair_count = self.pair_count as usize;
        let pair_scores: Vec<f64> =
            (0..self.relation_count * pair_count).map(|_| sample_normal(rng)).collect();
        let PairEffects { source, target } = self.effects;
        let sample_score = |analogy: &AnalogyPairs| {
            let [source_score, target_score] =
                analogy.pairs.map(|pair| pair_scores[analogy.relation * pair_count + pair as usize]);
            let noise = (1.0 - source - target).sqrt() * sample_normal(rng);
            source.sqrt() * source_score + target.sqrt() * target_score + noise
        };
        self.analogies.iter().map(sample_score).collect()
    }

    /// Standard normal scores with the given correlation to `scores`.
    fn sample_correlated_scores(&self, scores: &[f64], correlation: f64, rng: &mut SeededRng) -> Vec<f64> {
        let noise_scale = (1.0 - correlation * correlation).sqrt();
        let noise = self.sample_scores(rng);
        scores.iter().zip(noise).map(|(score, noise)| correlation * score + noise_scale * noise).collect()
    }
}

/// Flags that are each true with probability `rate`.
fn threshold_scores(scores: &[f64], rate: f64) -> Vec<bool> {
    let threshold = compute_normal_quantile(rate);
    scores.iter().map(|score| *score < threshold).collect()
}

/// Spearman's correlation of a bivariate normal distribution.
fn convert_pearson_to_spearman(correlation: f64) -> f64 {
    6.0 / PI * (correlation / 2.0).asin()
}

#[test]
fn accuracy_intervals_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 6), (1, 10), (1, 30), (6, 8), (20, 2)]) {
        for rate in [0.02, 0.2, 0.5, 0.9] {
            check.simulate_scenario(
                scenario.format_label(rate),
                rate,
                scenario.get_max_coverage(rate),
                |rng| {
                    scenario.sample.estimate_accuracy(&threshold_scores(&scenario.sample_scores(rng), rate))
                },
            );
        }
    }
    check.assert_passed();
}

#[test]
fn intervals_of_accuracy_differences_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 6), (1, 10), (1, 30), (6, 8)]) {
        for (rate, baseline_rate) in [(0.5, 0.5), (0.7, 0.4), (0.98, 0.9)] {
            check.simulate_scenario(
                scenario.format_label(rate),
                rate - baseline_rate,
                scenario.get_max_coverage(rate),
                |rng| {
                    let scores = scenario.sample_scores(rng);
                    let baseline = threshold_scores(
                        &scenario.sample_correlated_scores(&scores, 0.5, rng),
                        baseline_rate,
                    );
                    scenario.sample.compare_accuracies(&threshold_scores(&scores, rate), &baseline).difference
                },
            );
        }
    }
    check.assert_passed();
}

#[test]
fn intervals_of_means_over_analogies_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 6), (1, 10), (1, 30), (6, 8)]) {
        for log_deviation in [0.1f64, 0.8] {
            let true_mean = (log_deviation * log_deviation / 2.0).exp();
            check.simulate_scenario(
                scenario.format_label(log_deviation),
                true_mean,
                scenario.get_max_coverage(0.5),
                |rng| {
                    let scores = scenario.sample_scores(rng);
                    let values: Vec<f64> = scores.iter().map(|score| (log_deviation * score).exp()).collect();
                    scenario.sample.estimate_mean(&values, ValueRange::NON_NEGATIVE)
                },
            );
        }
        check.simulate_scenario(scenario.format_label(0.0), 0.0, scenario.get_max_coverage(0.5), |rng| {
            let scores = scenario.sample_scores(rng);
            let baseline = scenario.sample_correlated_scores(&scores, 0.8, rng);
            scenario.sample.compare_means(&scores, &baseline, ValueRange::UNBOUNDED).difference
        });
    }
    check.assert_passed();
}

#[test]
fn intervals_of_means_that_are_mostly_zero_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 10), (1, 20), (6, 8)]) {
        for rate in [0.002, 0.05, 0.3] {
            check.simulate_scenario(scenario.format_label(rate), rate / 2.0, 1.0, |rng| {
                let is_nonzero = threshold_scores(&scenario.sample_scores(rng), rate);
                let values: Vec<f64> =
                    is_nonzero.iter().map(|flag| f64::from(*flag) * rng.random::<f64>()).collect();
                scenario.sample.estimate_mean(&values, ValueRange::PROPORTION)
            });
        }
    }
    check.assert_passed();
}

#[test]
fn auc_intervals_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 20), (1, 36), (6, 8)]) {
        for (positive_rate, auc) in [(0.5, 0.5), (0.5, 0.95), (0.15, 0.5), (0.15, 0.8)] {
            let shift = 2f64.sqrt() * compute_normal_quantile(auc);
            check.simulate_scenario(
                scenario.format_label((positive_rate, auc)),
                auc,
                scenario.get_max_coverage(f64::min(positive_rate, 1.0 - auc)),
                |rng| {
                    let is_positive = threshold_scores(&scenario.sample_scores(rng), positive_rate);
                    let mut values = scenario.sample_scores(rng);
                    for (value, is_positive) in values.iter_mut().zip(&is_positive) {
                        *value += shift * f64::from(*is_positive);
                    }
                    scenario.sample.estimate_auc(&values, &is_positive)
                },
            );
        }
    }
    check.assert_passed();
}

#[test]
fn intervals_of_rank_correlations_over_analogies_cover() {
    let mut check = CoverageCheck::default();
    for scenario in Scenario::list_all(&[(1, 10), (1, 25), (6, 8)]) {
        for correlation in [0.0, 0.6, 0.99] {
            let true_value = convert_pearson_to_spearman(correlation);
            check.simulate_scenario(
                scenario.format_label(correlation),
                true_value,
                scenario.get_max_coverage(0.5),
                |rng| {
                    let scores = scenario.sample_scores(rng);
                    scenario.sample.estimate_spearman(
                        &scores,
                        &scenario.sample_correlated_scores(&scores, correlation, rng),
                    )
                },
            );
        }
    }
    check.assert_passed();
}

#[test]
fn intervals_over_repeats_cover() {
    const QUESTION_COUNT: usize = 20;
    let sample_accuracies = |rng: &mut SeededRng, rate: f64, repeat_count: usize| -> Vec<f64> {
        let mut sample_accuracy = || (0..QUESTION_COUNT).filter(|_| rng.random_bool(rate)).count();
        (0..repeat_count).map(|_| sample_accuracy() as f64 / QUESTION_COUNT as f64).collect()
    };
    let mut check = CoverageCheck::default();
    for repeat_count in [2, 3, 5, 10, 30] {
        for rate in [0.005, 0.02, 0.1, 0.5, 0.95] {
            check.simulate_scenario(format!("mean of {repeat_count} at {rate}"), rate, 1.0, |rng| {
                estimate_mean(&sample_accuracies(rng, rate, repeat_count), ValueRange::PROPORTION)
            });
            check.simulate_scenario(
                format!("difference of {repeat_count} at {rate}"),
                rate - 0.1,
                1.0,
                |rng| {
                    let subject = sample_accuracies(rng, rate, repeat_count);
                    let baseline = sample_accuracies(rng, 0.1, repeat_count);
                    compare_repeats(&subject, &baseline, ValueRange::PROPORTION).difference
                },
            );
        }
    }
    check.assert_passed();
}

#[test]
fn intervals_of_rank_correlations_over_independent_pairs_cover() {
    let mut check = CoverageCheck::default();
    for pair_count in [8, 12, 30, 200] {
        for correlation in [0.0f64, 0.6, 0.95] {
            let true_value = convert_pearson_to_spearman(correlation);
            check.simulate_scenario(
                format!("{pair_count} pairs at {correlation}"),
                true_value,
                0.99,
                |rng| {
                    let ratings: Vec<f64> = (0..pair_count).map(|_| sample_normal(rng)).collect();
                    let noise_scale = (1.0 - correlation * correlation).sqrt();
                    let add_noise = |rating: &f64| correlation * rating + noise_scale * sample_normal(rng);
                    estimate_spearman(&ratings, &ratings.iter().map(add_noise).collect::<Vec<_>>())
                },
            );
        }
    }
    check.assert_passed();
}
