//! Seeded simulations of the coverage of each interval, from generated vectors to the printed bounds.
//!
//! The true value of a statistic is its mean over all simulated samples.

use super::fixture::Fixture;
use crate::*;
use analogon_model::{DenseMatrix, Matrix, Rating, Ratings};
use analogon_numeric::random::{self, RngExt, SeededRng};
use analogon_runtime::Progress;
use analogon_statistics::compute_mean;
use analogon_test_support::parse_params;
use rayon::prelude::*;
use std::ops::RangeInclusive;

const SAMPLE_COUNT: usize = 400;
const DIM: usize = 12;
const EXPECTED_COVERAGE: RangeInclusive<f64> = 0.90..=0.99;

struct SampleEstimate {
    value: f64,
    low: f64,
    high: f64,
}

fn simulate_samples(
    sample_count: usize,
    estimate_sample: impl Fn(&mut SeededRng) -> SampleEstimate + Sync,
) -> Vec<SampleEstimate> {
    (0..sample_count)
        .into_par_iter()
        .map(|index| estimate_sample(&mut random::create_stream(7, &[index])))
        .collect()
}

fn compute_coverage(estimates: &[SampleEstimate], true_value: f64) -> f64 {
    let covering_count =
        estimates.iter().filter(|estimate| (estimate.low..=estimate.high).contains(&true_value)).count();
    covering_count as f64 / estimates.len() as f64
}

#[track_caller]
fn check_coverage(
    label: &str,
    valid_values: RangeInclusive<f64>,
    estimate_sample: impl Fn(&mut SeededRng) -> SampleEstimate + Sync,
) {
    let estimates = simulate_samples(SAMPLE_COUNT, estimate_sample);
    assert!(
        estimates
            .iter()
            .all(|estimate| valid_values.contains(&estimate.low) && valid_values.contains(&estimate.high)),
        "{label}"
    );
    let true_value = compute_mean(&estimates.iter().map(|estimate| estimate.value).collect::<Vec<_>>());
    let coverage = compute_coverage(&estimates, true_value);
    println!("{label}: true value {true_value:.3}, coverage {coverage:.3}");
    assert!(EXPECTED_COVERAGE.contains(&coverage), "{label}: coverage {coverage} of {true_value}");
}

/// Each pair has an effect of its own: its noise scale is uniform from 0 to `max_noise_scale`.
fn generate_relation(rng: &mut SeededRng, pair_count: usize, offset: f32, max_noise_scale: f32) -> Fixture {
    let mut fixture = Fixture::generate_noise(rng, 2 * pair_count + 40, DIM, pair_count);
    (0..pair_count).for_each(|pair| fixture.link_pair(pair, offset, rng.random_range(0.0..max_noise_scale)));
    fixture
}

fn estimate_pcs(fixture: &Fixture) -> SampleEstimate {
    let table = evaluate_offsets(
        fixture.as_vectors(),
        &fixture.relations,
        &parse_params("shuffles=10"),
        &Progress::default(),
    );
    let row = table.unwrap().parse_rows::<OffsetsRow>().unwrap().pop().unwrap();
    SampleEstimate { value: row.pcs, low: row.pcs_low, high: row.pcs_high }
}

#[test]
fn accuracy_interval_has_nominal_coverage() {
    for (pair_count, method) in [(8, "3cosadd"), (20, "3cosadd"), (20, "3cosavg")] {
        let params = parse_params(&format!("method={method}"));
        check_coverage(&format!("{method}, {pair_count} pairs"), 0.0..=1.0, |rng| {
            let fixture = generate_relation(rng, pair_count, 0.4, 2.0);
            let table =
                evaluate_analogy(fixture.as_vectors(), &fixture.relations, &params, &Progress::default());
            let row = table.unwrap().parse_rows::<AccuracyRow>().unwrap().remove(0);
            SampleEstimate { value: row.accuracy, low: row.low, high: row.high }
        });
    }
}

#[test]
fn paired_difference_interval_has_nominal_coverage() {
    // Both sets have the same pair effects, and each has its own added noise.
    for (label, noise_scales) in [("equal sets", [0.4, 0.4]), ("unequal sets", [0.1, 0.6])] {
        check_coverage(label, -1.0..=1.0, |rng| {
            let shared_fixture = generate_relation(rng, 20, 0.4, 1.5);
            let fixtures = noise_scales.map(|noise_scale| {
                let mut fixture = shared_fixture.clone();
                fixture
                    .values
                    .iter_mut()
                    .for_each(|value| *value += rng.random_range(-noise_scale..noise_scale));
                fixture
            });
            let sets = fixtures
                .each_ref()
                .map(|fixture| LabeledVectors { label: "set", vectors: fixture.as_vectors() });
            let table = compare_vectors(
                &sets,
                &shared_fixture.relations,
                &CompareParams::default(),
                &Progress::default(),
            );
            let columns = table.unwrap().parse_rows::<CompareRow>().unwrap().pop().unwrap().conventional;
            SampleEstimate { value: columns.difference, low: columns.low, high: columns.high }
        });
    }
}

#[test]
fn pcs_interval_covers_chance_on_pure_noise() {
    for pair_count in [6, 20] {
        let estimates = simulate_samples(200, |rng| {
            estimate_pcs(&Fixture::generate_noise(rng, 2 * pair_count, DIM, pair_count))
        });
        let coverage = compute_coverage(&estimates, 0.5);
        println!("noise, {pair_count} pairs: coverage {coverage:.3}");
        assert!(coverage >= 0.9, "{pair_count} pairs: coverage {coverage}");
    }
}

#[test]
fn pcs_interval_has_nominal_coverage() {
    for (pair_count, offset, max_noise_scale) in [(8, 0.4, 2.0), (20, 0.4, 2.0), (20, 0.6, 0.8)] {
        check_coverage(&format!("PCS, {pair_count} pairs, offset {offset}"), 0.0..=1.0, |rng| {
            estimate_pcs(&generate_relation(rng, pair_count, offset, max_noise_scale))
        });
    }
    check_coverage("PCS with rare unrelated pairs", 0.0..=1.0, |rng| {
        let mut fixture = Fixture::generate_noise(rng, 30, DIM, 15);
        for pair in 0..15 {
            if rng.random_bool(0.9) {
                fixture.link_pair(pair, 0.8, 0.3);
            }
        }
        estimate_pcs(&fixture)
    });
    check_coverage("mean PCS of 3 relations", 0.0..=1.0, |rng| {
        let mut fixture = generate_relation(rng, 36, 0.4, 2.0);
        let relation = fixture.relations.0.remove(0);
        let build_relation =
            |pairs: &[_]| analogon_model::Relation { pairs: pairs.to_vec(), ..relation.clone() };
        fixture.relations.0 = relation.pairs.chunks(12).map(build_relation).collect();
        estimate_pcs(&fixture)
    });
}

#[test]
fn spearman_interval_has_nominal_coverage() {
    const PAIR_COUNT: usize = 30;
    check_coverage("Spearman", -1.0..=1.0, |rng| {
        let mut fixture = Fixture::generate_noise(rng, 2 * PAIR_COUNT, DIM, PAIR_COUNT);
        let mut ratings = Ratings::default();
        for index in 0..PAIR_COUNT {
            let noise_scale = rng.random_range(0.0..2.0);
            fixture.link_pair(index, 0.0, noise_scale);
            let pair = &fixture.relations.0[0].pairs[index];
            let score = rng.random_range(0.0..2.0) - f64::from(noise_scale);
            ratings.0.push(Rating { words: [pair.word.clone(), pair.answers[0].clone()], score });
        }
        let read_row = |word: usize| {
            Ok(Matrix::Dense(DenseMatrix { values: &fixture.values[word * DIM..][..DIM], dim: DIM }))
        };
        let table =
            evaluate_similarity(fixture.words.as_words(), read_row, &ratings, &VocabularyParams::default());
        let row = table.unwrap().parse_rows::<SimilarityRow>().unwrap().remove(0);
        SampleEstimate { value: row.spearman, low: row.low, high: row.high }
    });
}
