//! Counts, PMI, training, the SVD and the pseudo-inverse.

use analogon_test_support::{TestEnvironment, assert_close};
use std::{fmt::Write, thread::available_parallelism};

/// The hashes that version 0.1.0 gives on the small example. Published lock files depend on them.
const PINNED_HASHES: &str = "\
6814b1d65963a565a874eb8931174bfbda7dc3adccb0cfc26dc0b7b0a913a621 count pairs corpus.txt --save pairs
af3920c46a7485cedae6eda4211df543560afb156d55ebba764b591404082543 count pairs corpus.txt --window 2
c4f73b108ddead7d28cbecaf153f07cd64ac2c23a8551076b9cc22887e1e8dfa count triples corpus.txt --top 300
bcc0b988c9d34fc27d86bb4d94cd566f0b44b5cee4bf1ace47cd83382f77e634 count triples corpus.txt --window 9 --top 50 --memory 1M
333c7631e17cad0b5cb550220d2136ef4f54e42ee38659f2adcbc17f86bd0489 pmi matrix pairs
21670803cea873dc26e83779870dfc63798374b6ee02d310490bfd9c50f693fe pmi matrix pairs --positive --shift 2 --smoothing 0.75
9d4d0a823d6f13810ccd971523a615c5d18a5866ce7a22f3874fcad2da97ff4b sgns train corpus.txt --dim 20 --epochs 2
2c882af73b6dcf1f54136fd3d43a427a11313d5aa0aa24941074a76101d65c1d sgns train corpus.txt --dim 40 --epochs 1 --negatives 1 --negative-sharing none --subsample 0 --noise-exponent 1
673c74d765d3f4743cf15982f960a9bf714b174a9753f180b049d14b9fac6c91 sgns train corpus.txt --dim 7 --epochs 1 --window 12 --negatives 9 --shards 3 --seed 5";

#[test]
fn counts_pmi_and_trained_vectors_keep_their_hashes() {
    let environment = TestEnvironment::with_small_example();
    for line in PINNED_HASHES.lines() {
        let (expected_hash, command) = line.split_once(' ').unwrap();
        let output = environment.run_successfully(&format!("analogon {command}"));
        assert_eq!(output.stdout.trim(), expected_hash, "{command}");
    }
}

/// Every value of a file in word2vec's text format.
fn parse_vector_values(text: &str) -> Vec<f64> {
    let fields = text.lines().skip(1).flat_map(|line| line.split_whitespace().skip(1));
    fields.map(|field| field.parse().unwrap()).collect()
}

#[test]
fn the_svd_converges_on_a_flat_spectrum() {
    // Each word has one context, so the singular values are the PMI values ln(total / count).
    let environment = TestEnvironment::default();
    let mut corpus = "rare partner\n".repeat(8);
    for index in 0..500 {
        corpus += &format!("left{index} right{index}\n").repeat(10);
    }
    environment.write_file("corpus.txt", corpus);
    environment.run_successfully(
        "analogon count pairs corpus.txt --save pairs
        analogon pmi matrix pairs --save pmi
        analogon pmi svd pmi --dim 1 --power 1 --save svd
        analogon export svd svd.vec",
    );
    let values = parse_vector_values(&environment.read_file("svd.vec"));
    let singular_value = values.iter().map(|value| value * value).sum::<f64>().sqrt();
    let expected = (2.0 * 5008.0 / 8.0f64).ln();
    assert_close(singular_value / expected, 1.0, 0.01, "largest singular value");
}

#[test]
fn a_context_matrix_of_the_largest_dimension_is_inverted() {
    // Row i has the value 2^i in every third column from i on, so the rows are orthogonal.
    const DIM: usize = 65_536;
    let environment = TestEnvironment::default();
    let mut vectors = format!("3 {DIM}\n");
    for (row, word) in ["a", "b", "c"].into_iter().enumerate() {
        vectors += word;
        for column in 0..DIM {
            write!(vectors, " {}", if column % 3 == row { 1 << row } else { 0 }).unwrap();
        }
        vectors += "\n";
    }
    environment.write_file("wide.vec", vectors);
    environment.write_file("corpus.txt", "a b\nc c\n".repeat(5));
    environment.run_successfully(
        "analogon import vectors wide.vec --context wide.vec --save wide
        analogon pinv invert wide --save inverse
        analogon count pairs corpus.txt --save pairs
        analogon pmi matrix pairs --save pmi
        analogon pinv project inverse pmi --top 1 --save projected
        analogon export projected projected.vec",
    );
    // The most frequent word, c, has the PMI ln 2 with itself alone, so its vector is ln 2 · c / |c|².
    let values = parse_vector_values(&environment.read_file("projected.vec"));
    assert_eq!(values.len(), DIM);
    for (column, value) in values.iter().enumerate() {
        let expected = if column % 3 == 2 { 2f64.ln() / 4.0 / (DIM / 3) as f64 } else { 0.0 };
        assert_close(*value, expected, 1e-10, "projected value");
    }
}

#[test]
fn threads_beyond_the_core_count_are_not_started() {
    let environment = TestEnvironment::default();
    environment.write_file("corpus.txt", (0..20_000).map(|index| format!("w{index} ")).collect::<String>());
    environment.run_successfully("analogon count corpus corpus.txt --min-count 1 --save corpus");
    // The error for too little memory states the size of the pool.
    environment.expect_failure(
        "analogon count pairs corpus --memory 1M --threads 4096",
        &format!("on {} threads need --memory", available_parallelism().unwrap()),
    );
}
