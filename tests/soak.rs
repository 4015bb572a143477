//! The slow checks. Times are printed, never asserted.
//!
//! The first word of a test's name is its filter in `make soak ONLY=...`.

use crate::{faults, real::MAKE_PAPER_COMMAND};
use analogon_numeric::random::{self, SliceRandom};
use analogon_test_support::{TestEnvironment, find_row};
use std::{
    cmp::Reverse,
    collections::HashMap,
    fs::File,
    io::{BufWriter, Write},
};

#[test]
#[ignore = "slow"]
fn kills_are_recovered_from() {
    faults::check_recovery_from_kills(500);
}

#[test]
#[ignore = "slow"]
fn damage_is_recovered_from() {
    faults::check_recovery_from_damage(30);
}

struct Measurement {
    stdout: String,
    seconds: f64,
    peak_memory_bytes: f64,
}

fn measure_command(environment: &TestEnvironment, arguments: &str) -> Measurement {
    let script = format!("env time -o resource-usage -f '%e %M' analogon {arguments}");
    let stdout = environment.run_successfully(&script).stdout;
    let resource_usage = environment.read_file("resource-usage");
    let (seconds, peak_kibibytes) = resource_usage.trim().split_once(' ').unwrap();
    Measurement {
        stdout,
        seconds: seconds.parse().unwrap(),
        peak_memory_bytes: 1024.0 * peak_kibibytes.parse::<f64>().unwrap(),
    }
}

/// Writes ten versions of `text`. Each permutes words of similar frequency, so that it has new pairs, and
/// appends its index to the rare words, so that the vocabulary grows by Heaps' law.
fn write_tenfold_corpus(text: &str, file: File) {
    const FIXED_WORD_COUNT: usize = 100;
    const SHARED_WORD_COUNT: usize = 51_000;
    const WORDS_PER_FREQUENCY_BAND: usize = 20;
    let mut counts: HashMap<&str, usize> = HashMap::new();
    text.split_ascii_whitespace().for_each(|word| *counts.entry(word).or_default() += 1);
    let mut words: Vec<&str> = counts.keys().copied().collect();
    words.sort_by_key(|word| (Reverse(counts[word]), *word));
    let ranks: HashMap<&str, usize> = words.iter().copied().zip(0..).collect();
    let mut writer = BufWriter::new(file);
    for version in 0..10 {
        let mut rng = random::create_stream(1, &[version]);
        for frequency_band in words[FIXED_WORD_COUNT..SHARED_WORD_COUNT].chunks_mut(WORDS_PER_FREQUENCY_BAND)
        {
            frequency_band.shuffle(&mut rng);
        }
        for rank in text.split_ascii_whitespace().map(|word| ranks[word]) {
            if rank < SHARED_WORD_COUNT {
                write!(writer, "{} ", words[rank]).unwrap();
            } else {
                write!(writer, "{}{version} ", words[rank]).unwrap();
            }
        }
    }
    writer.flush().unwrap();
}

/// Counts the words, pairs and triples of `{corpus_name}.txt`, checks the peak memory of each stage, and
/// returns the total time in seconds.
fn measure_count_stages(environment: &TestEnvironment, corpus_name: &str) -> f64 {
    let mut total_seconds = 0.0;
    for (stage, arguments) in [
        ("corpus", format!("{corpus_name}.txt --chunk 10000 --save {corpus_name}")),
        ("pairs", format!("{corpus_name} --memory 2G")),
        ("triples", format!("{corpus_name} --memory 2G")),
    ] {
        let Measurement { stdout: hash, seconds, peak_memory_bytes } =
            measure_command(environment, &format!("count {stage} {arguments}"));
        let json = environment.run_successfully(&format!("analogon show --format json {hash}")).stdout;
        let description: serde_json::Value = serde_json::from_str(&json).unwrap();
        println!(
            "{corpus_name} {stage}: {seconds} s, {:.0} MB; {} words, {} bytes",
            peak_memory_bytes / 1e6,
            description["meta"]["words"],
            description["bytes"]
        );
        assert!(peak_memory_bytes < 2.5e9);
        total_seconds += seconds;
    }
    total_seconds
}

#[test]
#[ignore = "slow, and needs the real files"]
fn scale_up_keeps_counting_within_the_memory_budget() {
    let environment = TestEnvironment::with_real_data();
    environment.run_successfully("analogon export $(analogon count corpus real/wiki8.xz) once.txt");
    write_tenfold_corpus(
        &environment.read_file("once.txt"),
        File::create(environment.path.join("tenfold.txt")).unwrap(),
    );
    let original_seconds = measure_count_stages(&environment, "once");
    let tenfold_seconds = measure_count_stages(&environment, "tenfold");
    println!("ten times the corpus takes {:.1} times as long", tenfold_seconds / original_seconds);
    for stage in ["pairs", "triples"] {
        let [small_budget, large_budget] = ["256M", "16G"].map(|memory| {
            measure_command(
                &environment,
                &format!("--store {memory} count {stage} once.txt --memory {memory}"),
            )
        });
        println!(
            "{stage} under 256M: {} s, {:.0} MB",
            small_budget.seconds,
            small_budget.peak_memory_bytes / 1e6
        );
        assert_eq!(small_budget.stdout, large_budget.stdout);
    }
}

#[test]
#[ignore = "slow, and needs the real files"]
fn threads_do_not_change_any_hash() {
    let environment = TestEnvironment::with_real_data();
    let compute_hashes = |thread_count: usize| {
        environment.run_successfully(&format!(
            "{MAKE_PAPER_COMMAND} THREADS={thread_count} STORE=store EPOCHS=1 DIM=100 REPEATS=2"
        ));
        let hashes = environment.list_run_hashes("store");
        environment.run_successfully("rm -rf store");
        hashes
    };
    let expected_hashes = compute_hashes(1);
    for thread_count in [2, 5] {
        assert_eq!(compute_hashes(thread_count), expected_hashes, "{thread_count} threads");
    }
    println!("{} results have the same hashes on 1, 2 and 5 threads", expected_hashes.len());
}

/// Accuracy on the Google analogies, and Spearman's correlation on two similarity sets.
#[derive(Debug, Default)]
struct QualityScores {
    google: f64,
    wordsim: f64,
    simlex: f64,
}

fn compute_mean_scores(environment: &TestEnvironment, training_flags: &str) -> QualityScores {
    const SEED_COUNT: u32 = 3;
    let compute_spearman = |file: &str| {
        environment.query_table(&format!("eval similarity vectors real/{file}"))[0].get_number("spearman")
    };
    let mut means = QualityScores::default();
    for seed in 1..=SEED_COUNT {
        environment.run_successfully(&format!(
            "analogon sgns train corpus {training_flags} --seed {seed} --save vectors"
        ));
        let accuracies = environment.query_table("eval analogy vectors real/questions-words.txt");
        let accuracy = find_row(&accuracies, &[("relation", "all")]).get_number("accuracy");
        means.google += accuracy / f64::from(SEED_COUNT);
        means.wordsim += compute_spearman("wordsim353.tsv") / f64::from(SEED_COUNT);
        means.simlex += compute_spearman("simlex999.txt") / f64::from(SEED_COUNT);
    }
    means
}

#[test]
#[ignore = "slow, and needs the real files"]
fn quality_of_trained_vectors_matches_gensim() {
    const PARAPHRASE_PAPER_FLAGS: &str =
        "--dim 500 --negatives 1 --noise-exponent 1 --subsample 0 --negative-sharing none --epochs 15";
    let environment = TestEnvironment::with_real_data();
    environment.run_successfully("analogon count corpus real/wiki8.xz --chunk 10000 --save corpus");
    // The reference scores are those of gensim 4.4.
    for (flags, gensim_scores) in [
        ("", QualityScores { google: 0.268, wordsim: 0.644, simlex: 0.331 }),
        (PARAPHRASE_PAPER_FLAGS, QualityScores { google: 0.255, wordsim: 0.677, simlex: 0.335 }),
    ] {
        let scores = compute_mean_scores(&environment, flags);
        println!("sgns train {flags}: {scores:.3?}; gensim has {gensim_scores:?}");
        assert!(scores.google >= gensim_scores.google - 0.01);
        assert!(scores.wordsim >= gensim_scores.wordsim - 0.02);
        assert!(scores.simlex >= gensim_scores.simlex - 0.02);
    }
}
