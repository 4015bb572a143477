//! Each formula against a naive oracle or a published value.

use crate::{dyadic_variance::DyadicDesign, ranks::linearize_spearman, *};
use analogon_numeric::random::{self, RngExt};

fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

fn sample_integers(seed: u64, count: usize, limit: u32) -> Vec<f64> {
    let mut rng = random::create_stream(seed, &[]);
    (0..count).map(|_| f64::from(rng.random_range(0..limit))).collect()
}

/// One analogy for each ordered couple of different pairs.
pub fn list_analogies(relation_count: usize, pair_count: u32) -> Vec<AnalogyPairs> {
    let mut analogies = Vec::new();
    for relation in 0..relation_count {
        for source in 0..pair_count {
            let targets = (0..pair_count).filter(|target| *target != source);
            analogies.extend(targets.map(|target| AnalogyPairs { relation, pairs: [source, target] }));
        }
    }
    analogies
}

#[test]
fn spearman_averages_tied_ranks() {
    let expected = compute_pearson(&[1.0, 2.5, 2.5, 4.0], &[1.0, 3.0, 2.0, 4.0]);
    assert_close(compute_spearman(&[1.0, 5.0, 5.0, 90.0], &[0.1, 0.7, 0.2, 0.8]), expected, 1e-12);
    assert!(compute_spearman(&[0.1, 0.1, 0.1], &[1.0, 2.0, 3.0]).is_nan());
}

#[test]
fn auc_equals_the_fraction_of_concordant_couples() {
    let values = sample_integers(1, 40, 4);
    let is_positive: Vec<bool> = sample_integers(2, 40, 2).iter().map(|label| *label == 1.0).collect();
    let mut scores = Vec::new();
    for positive in (0..40).filter(|index| is_positive[*index]) {
        for negative in (0..40).filter(|index| !is_positive[*index]) {
            let difference = values[positive] - values[negative];
            scores.push(if difference == 0.0 { 0.5 } else { f64::from(difference > 0.0) });
        }
    }
    assert_close(compute_auc(&values, &is_positive), compute_mean(&scores), 1e-12);
}

#[test]
fn spearman_influences_match_deleting_an_observation() {
    let first = sample_integers(3, 400, 6);
    let second: Vec<f64> =
        sample_integers(4, 400, 5).iter().zip(&first).map(|(noise, x)| noise + x).collect();
    let linearization = linearize_spearman(&first, &second);
    for index in 0..20 {
        let delete_observation = |values: &[f64]| [&values[..index], &values[index + 1..]].concat();
        let without = compute_spearman(&delete_observation(&first), &delete_observation(&second));
        assert_close(linearization.influences[index], linearization.value - without, 5e-5);
    }
}

#[test]
fn dyadic_variance_equals_the_unbiased_variance_of_a_u_statistic() {
    let analogies = list_analogies(1, 7);
    let noise = sample_integers(5, analogies.len(), 3);
    let values: Vec<f64> =
        analogies.iter().zip(noise).map(|(analogy, noise)| f64::from(analogy.pairs[1]) + noise).collect();
    let mut disjoint_products = Vec::new();
    for (left, left_value) in analogies.iter().zip(&values) {
        for (right, right_value) in analogies.iter().zip(&values) {
            if left.pairs.iter().all(|pair| !right.pairs.contains(pair)) {
                disjoint_products.push(left_value * right_value);
            }
        }
    }
    let mean = compute_mean(&values);
    let influences: Vec<f64> = values.iter().map(|value| (value - mean) / values.len() as f64).collect();
    let estimate = DyadicDesign::new(&analogies).estimate_variance(&influences).unwrap();
    assert_close(estimate.variance, mean * mean - compute_mean(&disjoint_products), 1e-12);
}

#[test]
fn the_mean_of_repeats_uses_students_t_within_the_range() {
    let values: Vec<f64> = (0..10).map(f64::from).collect();
    let [_, high] = estimate_mean(&values, ValueRange::UNBOUNDED).interval.to_bounds();
    assert_close(high, 4.5 + 2.262_157 * 3.027_650 / 10f64.sqrt(), 1e-4);
    assert_eq!(estimate_mean(&[0.7, 0.85], ValueRange::PROPORTION).interval.to_bounds(), [0.0, 1.0]);
    let single_repeat = estimate_mean(&[1.0], ValueRange::PROPORTION);
    assert_eq!(single_repeat.interval, Interval::Omitted(OmissionReason::TooFewRepeats));
}

#[test]
fn equal_repeats_do_not_give_an_interval_of_zero_width() {
    let [low, high] = estimate_mean(&[1.0; 10], ValueRange::PROPORTION).interval.to_bounds();
    assert_close(low, 0.741, 1e-3);
    assert_eq!(high, 1.0);
    let unbounded = estimate_mean(&[0.1; 10], ValueRange::UNBOUNDED);
    assert_eq!(unbounded.interval, Interval::Omitted(OmissionReason::NoVariation));
}

#[test]
fn an_accuracy_of_zero_or_one_has_an_interval_of_positive_width() {
    for pair_count in [6, 10, 50] {
        let analogies = list_analogies(1, pair_count);
        let sample = AnalogySample::new(&analogies);
        let [low, high] = sample.estimate_accuracy(&vec![false; analogies.len()]).interval.to_bounds();
        assert!(low == 0.0 && high > 0.05 && high < 0.8, "{pair_count} pairs: {low} to {high}");
        let [low, high] = sample.estimate_accuracy(&vec![true; analogies.len()]).interval.to_bounds();
        assert!(low > 0.2 && low < 0.95 && high == 1.0, "{pair_count} pairs: {low} to {high}");
    }
}

#[test]
fn an_accuracy_over_five_word_pairs_has_no_interval() {
    let accuracy = AnalogySample::new(&list_analogies(1, 5)).estimate_accuracy(&[true; 20]);
    assert_eq!(accuracy.interval, Interval::Omitted(OmissionReason::TooFewWordPairs));
    assert!(AnalogySample::new(&[]).estimate_accuracy(&[]).value.is_nan());
}

#[test]
fn an_auc_from_two_positives_has_no_interval() {
    let analogies = list_analogies(1, 20);
    let values: Vec<f64> = (0..analogies.len()).map(|index| index as f64).collect();
    let is_positive: Vec<bool> = values.iter().map(|value| *value < 2.0).collect();
    let auc = AnalogySample::new(&analogies).estimate_auc(&values, &is_positive);
    assert_eq!(auc.value, 0.0);
    assert_eq!(auc.interval, Interval::Omitted(OmissionReason::TooFewInClass));
}

#[test]
fn verdicts_state_the_difference_its_interval_and_the_sample_size() {
    let describe = |subject: &[f64], baseline: &[f64]| {
        compare_repeats(subject, baseline, ValueRange::PROPORTION).describe_against("ridge")
    };
    assert_eq!(
        describe(&[0.5, 0.7, 0.9], &[0.21, 0.4, 0.59]),
        "higher than ridge (difference +0.30; 95% interval 0.28 to 0.32; 3 repeats)"
    );
    assert_eq!(
        describe(&[0.21, 0.4, 0.59], &[0.5, 0.7, 0.9]),
        "lower than ridge (difference −0.30; 95% interval −0.32 to −0.28; 3 repeats)"
    );
    assert_eq!(
        describe(&[0.25], &[0.5]),
        "not shown to differ from ridge (difference −0.25; no interval: fewer than 2 repeats; 1 repeat)"
    );
}
