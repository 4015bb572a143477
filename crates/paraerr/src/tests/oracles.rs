//! Each computation against a naive one on dense vectors.

use super::fixture::*;
use crate::{
    CoverageRow,
    analogy::{PerSet, SetCounts, WordSet},
    error_terms::{Convention, ErrorTerms, Marginals, TermRules},
    matched_controls::compare_with_matched_controls,
    projection::measure_residuals,
    rank_search::{RankStatistics, compute_tie_tolerance, search_ranks},
    relation_pairs::PairSelection,
    study::Study,
    tabulate_coverage,
};
use analogon_model::{Counts, DenseMatrix, Matrix, Pinv, Vectors, rows::Row};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::{CancellationToken, Cancelled, Event, Progress};
use analogon_test_support::assert_close;
use std::sync::{Arc, OnceLock};

const BOTH_CONVENTIONS: [TermRules; 2] = [
    TermRules { convention: Convention::Definition, epsilon: 1e-15 },
    TermRules { convention: Convention::Authors, epsilon: 1e-7 },
];

#[track_caller]
fn assert_terms_close(actual: ErrorTerms, expected: ErrorTerms, tolerance: f64) {
    actual.zip_with(expected, |actual, expected| {
        assert_close(actual, expected, tolerance * (1.0 + expected.abs()), "error term");
        actual
    });
}

fn compute_norms(vectors: &[ErrorTerms]) -> ErrorTerms {
    let add_squares =
        |sums: ErrorTerms, terms: &ErrorTerms| sums.zip_with(*terms, |sum, value| sum + value * value);
    vectors.iter().fold(ErrorTerms::default(), add_squares).map(f64::sqrt)
}

fn compute_probabilities(row: Row<'_>, triples: &Counts<'_>) -> Vec<f64> {
    to_dense(row, triples.metadata.words).iter().map(|count| count / row.total as f64).collect()
}

fn list_attested_pairs<'a>(triples: &Counts<'a>) -> Vec<(WordSet, Row<'a>)> {
    (0..triples.group_count()).flat_map(|group| triples.read_pair_rows(group).unwrap()).collect()
}

fn compute_squared_distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| (left - right) * (left - right)).sum()
}

/// The terms at each context, from their definitions.
fn compute_dense_terms(triples: &Counts<'_>, counts: &SetCounts<'_>, rules: TermRules) -> Vec<ErrorTerms> {
    let context_count = triples.metadata.words;
    let is_authors = rules.convention == Convention::Authors;
    let log_ratio = |numerator: f64, denominator: f64| match (numerator > 0.0, denominator > 0.0) {
        (true, true) => (numerator / denominator).ln(),
        (has_numerator, has_denominator) => {
            rules.epsilon.ln() * (f64::from(has_denominator) - f64::from(has_numerator))
        }
    };
    let compute_sigma_and_tau = |set: WordSet, row: Row<'_>| {
        let joint = to_dense(row, context_count);
        let [first, second] = set.map(|word| to_dense(triples.read_word_row(word).unwrap(), context_count));
        let compute_sigma = |context: usize| {
            let weight = if is_authors { 1.0 } else { triples.context_totals[context] as f64 };
            log_ratio(joint[context] * weight, first[context] * second[context])
        };
        let tau = log_ratio(joint.iter().sum(), first.iter().sum::<f64>() * second.iter().sum::<f64>());
        ((0..context_count).map(compute_sigma).collect::<Vec<_>>(), tau)
    };
    let (sigmas, tau) = compute_sigma_and_tau(counts.sets.original, counts.rows.original);
    let (star_sigmas, tau_star) = compute_sigma_and_tau(counts.sets.paraphrase, counts.rows.paraphrase);
    let probabilities = counts.rows.map(|row| compute_probabilities(row, triples));
    let compute_terms = |context: usize| {
        let paraphrase = log_ratio(probabilities.paraphrase[context], probabilities.original[context]);
        let sigma = sigmas[context];
        let sigma_star = star_sigmas[context];
        let dependence = sigma - sigma_star - (tau - tau_star);
        let total = if is_authors { dependence - paraphrase } else { dependence + paraphrase };
        ErrorTerms { paraphrase, dependence, total, sigma, sigma_star, tau, tau_star }
    };
    (0..context_count).map(compute_terms).collect()
}

#[test]
fn the_total_error_equals_the_pmi_difference_where_all_counts_are_positive() {
    for seed in 0..8 {
        let window = 2 + seed as usize % 3;
        let fixture =
            Fixture::new(&CorpusSpec { seed, token_count: 3000, word_count: 6, top_word_count: 6, window });
        let triples = fixture.open_triples();
        let sampled_words = random::sample_indices(&mut random::create_stream(seed, &[1]), 6, 4);
        let words = std::array::from_fn(|index| sampled_words[index] as u32);
        let counts = SetCounts::read(&triples, PerSet::from_words(words)).unwrap();
        assert!(counts.rows.to_array().iter().all(|row| row.len() == 6));
        let marginals = Marginals::read(&triples, words, &Progress::default()).unwrap();
        let errors = marginals.compute_error_vectors(&counts, BOTH_CONVENTIONS[0]);
        for context in 0..6 {
            let [a, a_star, b, b_star] = words.map(|word| {
                let probability =
                    compute_probabilities(triples.read_word_row(word).unwrap(), &triples)[context];
                (probability * triples.metadata.total as f64 / triples.context_totals[context] as f64).ln()
            });
            assert_close(errors.get_terms(context as u32).total, a_star + b - a - b_star, 1e-9, "total");
        }
    }
}

#[test]
fn error_vectors_and_their_norms_match_the_definitions() {
    check_sparse_study(|study| {
        let marginals = Marginals::read(study.triples, study.iter_words(), &Progress::default()).unwrap();
        for rules in BOTH_CONVENTIONS {
            for analogy in &study.analogies {
                let counts = study.get_set_counts(analogy);
                let errors = marginals.compute_error_vectors(&counts, rules);
                let expected = compute_dense_terms(study.triples, &counts, rules);
                for (terms, context) in expected.iter().zip(0..) {
                    assert_terms_close(errors.get_terms(context), *terms, 1e-12);
                }
                assert_terms_close(errors.compute_norms(), compute_norms(&expected), 1e-11);
            }
        }
    });
}

#[test]
fn coverage_matches_a_lookup_of_every_set() {
    let fixture = Fixture::new(&SPARSE_CORPUS);
    let pair_counts = fixture.open_pairs();
    // The last pairs have a word outside the vocabulary.
    let pairs: Vec<[u32; 2]> = (0..30).map(|index| [index, 1 + 15 * index]).collect();
    let is_well_defined = |first: u32, second: u32| {
        let counts = to_dense(pair_counts.read_word_row(first).unwrap(), pair_counts.metadata.words);
        counts.get(second as usize).is_some_and(|count| *count > 0.0)
    };
    let mut defined_counts = Vec::new();
    for (index, &[a, a_star]) in pairs.iter().enumerate() {
        for &[b, b_star] in &pairs[index + 1..] {
            defined_counts
                .push(usize::from(is_well_defined(a, b_star)) + usize::from(is_well_defined(b, a_star)));
        }
    }
    let relations = create_relations(pairs.into_iter());
    let table =
        tabulate_coverage(&pair_counts, &relations, PairSelection::default(), &Progress::default()).unwrap();
    let row = &table.parse_rows::<CoverageRow>().unwrap()[0];
    assert_eq!(row.analogy_count, defined_counts.len());
    assert_eq!(row.well_defined_count, defined_counts.iter().sum::<usize>());
    assert_eq!(row.both_defined_count, defined_counts.iter().filter(|count| **count == 2).count());
    assert!(row.both_defined_count > 0);
}

fn list_set_counts<'a>(study: &Study<'a>) -> Vec<SetCounts<'a>> {
    study.analogies.iter().map(|analogy| study.get_set_counts(analogy)).collect()
}

#[test]
fn ranks_match_a_comparison_with_every_pair() {
    check_sparse_study(|study| {
        let compute_column = |row: Row<'_>| -> Vec<f64> {
            let probabilities = compute_probabilities(row, study.triples).into_iter();
            probabilities.map(|probability| if probability > 0.0 { probability.ln() } else { 0.0 }).collect()
        };
        let attested: Vec<_> = list_attested_pairs(study.triples)
            .into_iter()
            .map(|(set, row)| (set, compute_column(row)))
            .collect();
        let analogies = list_set_counts(study);
        let results = search_ranks(study.triples, &analogies, &Progress::default()).unwrap();
        for (counts, actual) in analogies.iter().zip(results) {
            let columns = counts.rows.map(compute_column);
            let target = compute_squared_distance(&columns.original, &columns.paraphrase);
            let tolerance = compute_tie_tolerance(target);
            assert_close(actual.distance, target.sqrt(), 1e-6, "distance");
            let mut expected = RankStatistics { distance: actual.distance, ..Default::default() };
            let zero_vector = vec![0.0; columns.original.len()];
            expected.is_zero_vector_farther =
                compute_squared_distance(&columns.original, &zero_vector) > target + tolerance;
            for (set, column) in attested.iter().filter(|(set, _)| *set != counts.sets.original) {
                let difference = compute_squared_distance(&columns.original, column) - target;
                let shares_word = set.iter().any(|word| counts.sets.paraphrase.contains(word));
                expected.closer_count += u64::from(difference < -tolerance);
                expected.farther_count += u64::from(difference > tolerance);
                expected.sharing_count += u64::from(shares_word);
                expected.sharing_closer_count += u64::from(shares_word && difference < -tolerance);
            }
            assert_eq!(actual, expected);
        }
    });
}

#[test]
fn hellinger_distances_and_percentiles_match_a_comparison_with_every_matched_pair() {
    check_sparse_study(|study| {
        let compute_roots = |row: Row<'_>| -> Vec<f64> {
            compute_probabilities(row, study.triples).into_iter().map(f64::sqrt).collect()
        };
        let attested = list_attested_pairs(study.triples);
        let results =
            compare_with_matched_controls(study, 2 * attested.len(), 1, &Progress::default()).unwrap();
        for (counts, actual) in list_set_counts(study).iter().zip(results) {
            let original_roots = compute_roots(counts.rows.original);
            let compute_squared_hellinger =
                |row| compute_squared_distance(&original_roots, &compute_roots(row)) / 2.0;
            let target = compute_squared_hellinger(counts.rows.paraphrase);
            let mut scores = Vec::new();
            let mut sharing_scores = Vec::new();
            for (set, row) in attested.iter().filter(|(set, _)| !counts.sets.to_array().contains(set)) {
                if (0.8..=1.25).contains(&(row.total as f64 / counts.rows.paraphrase.total as f64)) {
                    let difference = compute_squared_hellinger(*row) - target;
                    let score = if difference.abs() < 1e-12 { 0.5 } else { f64::from(difference < 0.0) };
                    scores.push(score);
                    if set.iter().any(|word| counts.sets.paraphrase.contains(word)) {
                        sharing_scores.push(score);
                    }
                }
            }
            assert_close(actual.hellinger, target.sqrt(), 1e-9, "hellinger");
            for (percentile, scores) in
                [(actual.percentile, scores), (actual.percentile_shared, sharing_scores)]
            {
                if scores.is_empty() {
                    assert!(percentile.is_nan());
                } else {
                    assert_close(percentile, analogon_statistics::compute_mean(&scores), 1e-12, "percentile");
                }
            }
        }
    });
}

#[test]
fn equation_3_matches_a_dense_projection() {
    // The dimension leaves a remainder after one SIMD panel.
    const DIM: usize = 67;
    // Both matrices have another order than the counts, and lack some of their words.
    let row_words: Vec<u32> = (0..SPARSE_CORPUS.word_count).rev().filter(|word| word % 20 != 7).collect();
    let vocabulary = create_vocabulary(row_words.iter().copied());
    let mut rng = random::create_stream(2, &[]);
    let mut sample_matrix =
        || -> Vec<f32> { (0..row_words.len() * DIM).map(|_| rng.random_range(-1.0..1.0)).collect() };
    let word_values = sample_matrix();
    let pinv_values = sample_matrix();
    let word_matrix = DenseMatrix { values: &word_values, dim: DIM };
    let vectors = Vectors { words: vocabulary.as_words(), matrix: Matrix::Dense(word_matrix) };
    let pinv =
        Pinv { words: vocabulary.as_words(), transposed: DenseMatrix { values: &pinv_values, dim: DIM } };

    check_sparse_study(|study| {
        for rules in BOTH_CONVENTIONS {
            let results = measure_residuals(study, vectors, &pinv, rules, &Progress::default()).unwrap();
            for (analogy, actual) in study.analogies.iter().zip(results).step_by(5) {
                let row_indices =
                    analogy.words.map(|word| row_words.iter().position(|row_word| *row_word == word));
                let [Some(a), Some(a_star), Some(b), Some(b_star)] =
                    row_indices.map(|index| index.map(|index| word_matrix.row(index as u32)))
                else {
                    assert!(actual.residual.is_nan() && actual.terms.total.is_nan());
                    continue;
                };
                let residual: Vec<f64> = (0..DIM)
                    .map(|index| f64::from(a_star[index] + b[index] - a[index] - b_star[index]))
                    .collect();
                let context_terms = compute_dense_terms(study.triples, &study.get_set_counts(analogy), rules);
                let mut projected = [ErrorTerms::default(); DIM];
                for (context, weights) in row_words.iter().zip(pinv_values.chunks(DIM)) {
                    for (sums, weight) in projected.iter_mut().zip(weights) {
                        *sums = sums.zip_with(context_terms[*context as usize], |sum, value| {
                            sum + f64::from(*weight) * value
                        });
                    }
                }
                let total = projected.map(|terms| terms.total);
                let norms = compute_norms(&projected);
                let residual_norm = compute_squared_distance(&residual, &[0.0; DIM]).sqrt();
                let dot_product: f64 = residual.iter().zip(total).map(|(left, right)| left * right).sum();
                assert_terms_close(actual.terms, norms, 1e-5);
                assert_close(actual.residual, residual_norm, 1e-5, "residual");
                assert_close(
                    actual.remainder,
                    compute_squared_distance(&residual, &total).sqrt(),
                    1e-5 * norms.total,
                    "remainder",
                );
                assert_close(actual.cosine, dot_product / (residual_norm * norms.total), 1e-5, "cosine");
            }
        }
    });
}

#[test]
fn the_rank_search_stops_when_it_is_cancelled_during_its_scan() {
    check_sparse_study(|study| {
        let token: Arc<OnceLock<CancellationToken>> = Arc::default();
        let listener_token = Arc::clone(&token);
        let progress = Progress::new(move |event| {
            if matches!(event, Event::Advance(_)) {
                listener_token.wait().cancel();
            }
        });
        token.set(progress.cancellation_token().clone()).unwrap();
        let error = search_ranks(study.triples, &list_set_counts(study), &progress).unwrap_err();
        assert!(error.is::<Cancelled>());
    });
}
