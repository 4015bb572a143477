//! Word lookup, scores and intervals of the `eval` commands.

use analogon_test_support::{Row, TestEnvironment, assert_close, find_row};
use std::fmt::Write;

const DIM: usize = 10;

/// A value from −1 to 1 that is a hash of `index`.
fn generate_value(index: usize) -> f64 {
    let mut bits = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    for _ in 0..2 {
        bits = (bits ^ (bits >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    }
    (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

fn generate_vector(index: usize) -> [f64; DIM] {
    std::array::from_fn(|dimension| generate_value(index * DIM + dimension))
}

fn format_vector(word: &str, vector: [f64; DIM]) -> String {
    format!("{word} {}\n", vector.map(|value| format!("{value:e}")).join(" "))
}

/// Vectors of the pairs `a0 b0`, `a1 b1`, …, which differ by a common offset plus noise.
fn generate_pair_vectors(pair_count: usize, noise_scale: f64, scale: f64) -> String {
    let mut text = String::new();
    for pair in 0..pair_count {
        let first = generate_vector(2 * pair);
        let noise = generate_vector(2 * pair + 1);
        let second: [f64; DIM] = std::array::from_fn(|index| first[index] + 0.5 + noise_scale * noise[index]);
        text += &format_vector(&format!("a{pair}"), first.map(|value| value * scale));
        text += &format_vector(&format!("b{pair}"), second.map(|value| value * scale));
    }
    text
}

fn format_pairs(pairs: impl Iterator<Item = usize>) -> String {
    pairs.map(|pair| format!("a{pair}\tb{pair}\n")).collect()
}

/// With `vectors.txt` and `pairs.txt` for `pair_count` pairs.
fn create_environment(pair_count: usize, noise_scale: f64) -> TestEnvironment {
    let environment = TestEnvironment::default();
    environment.write_file("vectors.txt", generate_pair_vectors(pair_count, noise_scale, 1.0));
    environment.write_file("pairs.txt", format_pairs(0..pair_count));
    environment
}

fn query_total(environment: &TestEnvironment, arguments: &str) -> Row {
    find_row(&environment.query_table(arguments), &[("relation", "all")]).clone()
}

fn find_nearest_word(environment: &TestEnvironment, arguments: &str) -> String {
    environment.query_table(&format!("eval neighbours vectors.txt {arguments}"))[0]
        .get_text("word")
        .to_owned()
}

#[test]
fn typed_word_gets_its_own_row() {
    let environment = TestEnvironment::default();
    environment.write_file(
        "vectors.txt",
        "Polish 9 0 0 0\npolish 0 9 0 0\nbuße 0 0 9 0\nbusse 0 0 0 9\n\
         czech 9 1 1 1\nshine 1 9 1 1\nreue 1 1 9 1\nzüge 1 1 1 9\n",
    );
    for (word, expected) in [("polish", "shine"), ("Polish", "czech"), ("POLISH", "czech"), ("busse", "züge")]
    {
        assert_eq!(find_nearest_word(&environment, word), expected, "{word}");
    }
}

#[test]
fn equivalent_spellings_match() {
    let environment = TestEnvironment::default();
    environment.write_file("vectors.txt", "th\u{e9} 9 0\ntisane 9 1\nizmir 0 9\nbursa 1 9\n");
    assert_eq!(find_nearest_word(&environment, "the\u{301}"), "tisane");
    assert_eq!(find_nearest_word(&environment, "the\u{301} --keep-case"), "tisane");
    assert_eq!(find_nearest_word(&environment, "İzmir"), "bursa");
    environment.write_file("ratings.txt", "the\u{301}\ttisane\t9\nİzmir\ttisane\t1\n");
    assert_eq!(
        environment.query_table("eval similarity vectors.txt ratings.txt")[0].get_text("covered"),
        "2"
    );
}

#[test]
fn relation_of_case_variants_is_scored_or_explained() {
    let environment = TestEnvironment::default();
    environment.write_file("vectors.txt", generate_pair_vectors(8, 0.0, 1.0).replace('b', "A"));
    environment.write_file("pairs.txt", format_pairs(0..8).replace('b', "A"));
    let output = environment.run_successfully("analogon eval analogy vectors.txt pairs.txt 2>&1").stdout;
    assert!(output.contains("8 pairs the same row") && output.contains("--keep-case"), "{output}");
    assert!(
        query_total(&environment, "eval analogy vectors.txt pairs.txt --keep-case").get_number("accuracy")
            > 0.8
    );
    assert!(query_total(&environment, "eval offsets vectors.txt pairs.txt").get_number("ocs") > 0.5);
}

#[test]
fn unknown_word_error_shows_tagged_entries() {
    let environment = TestEnvironment::default();
    environment.write_file("vectors.txt", "/c/en/tea 1 0\n/c/en/coffee 0 1\n");
    environment.expect_failure("analogon eval neighbours vectors.txt coffee", "did you mean /c/en/coffee");
}

#[test]
fn accuracy_is_given_under_both_scores() {
    let total = query_total(&create_environment(12, 0.8), "eval analogy vectors.txt pairs.txt");
    let answerable = total.get_number("answerable");
    assert!(total.get_number("strict") < total.get_number("correct"));
    assert_close(
        total.get_number("accuracy"),
        total.get_number("correct") / answerable,
        1e-4,
        "conventional",
    );
    assert_close(
        total.get_number("strict_accuracy"),
        total.get_number("strict") / answerable,
        1e-4,
        "strict",
    );
}

#[test]
fn accuracy_interval_has_width_or_a_reason() {
    let total = query_total(&create_environment(8, 0.0), "eval analogy vectors.txt pairs.txt --keep-length");
    assert_eq!([total.get_number("accuracy"), total.get_number("high")], [1.0, 1.0]);
    assert!((0.0..0.9).contains(&total.get_number("low")));

    let environment = create_environment(3, 0.8);
    assert_eq!(query_total(&environment, "eval analogy vectors.txt pairs.txt").get_text("low"), "");
    let output = environment.run_successfully("analogon eval analogy vectors.txt pairs.txt 2>&1").stdout;
    assert!(output.contains("too few word pairs"), "{output}");
}

#[test]
fn pcs_interval_covers_chance_for_relations_of_noise() {
    const RELATION_COUNT: usize = 200;
    const PAIR_COUNT: usize = 10;
    let environment = TestEnvironment::default();
    let mut vectors = String::new();
    for pair in 0..RELATION_COUNT * PAIR_COUNT {
        vectors += &format_vector(&format!("a{pair}"), generate_vector(2 * pair));
        vectors += &format_vector(&format!("b{pair}"), generate_vector(2 * pair + 1));
    }
    environment.write_file("vectors.txt", vectors);
    for relation in 0..RELATION_COUNT {
        let pairs = relation * PAIR_COUNT..(relation + 1) * PAIR_COUNT;
        environment.write_file(&format!("relations/noise{relation}.txt"), format_pairs(pairs));
    }
    let rows = environment.query_table("eval offsets vectors.txt relations --shuffles 20");
    let covers_chance = |row: &&Row| (row.get_number("pcs_low")..=row.get_number("pcs_high")).contains(&0.5);
    let covering_count = rows[..RELATION_COUNT].iter().filter(covers_chance).count();
    assert!(covering_count >= 180, "{covering_count} of {RELATION_COUNT}");
}

#[test]
fn shuffle_never_returns_a_shared_answer() {
    // The true offsets are parallel and the crossed ones are not, so only a returned answer lowers PCS.
    let environment = TestEnvironment::default();
    environment
        .write_file("vectors.txt", "cat 1 -2\nlion 1 -3\nfeline 1 0\ndog -1 -2\nwolf -1 -3\ncanine -1 0\n");
    environment.write_file("pairs.txt", "cat\tfeline\nlion\tfeline\ndog\tcanine\nwolf\tcanine\n");
    assert_eq!(
        query_total(&environment, "eval offsets vectors.txt pairs.txt --keep-length").get_number("pcs"),
        1.0
    );
}

#[test]
fn lrcos_weights_first_words_four_times() {
    // Each pair has an axis of its own, the last axis separates the classes, and cos(b, b*) is 0.2. The
    // random words are zero vectors. The optimum of the regression, found with scipy, scores b* at 1.42
    // times b; it is 0.81 times if first words count once.
    let mut vectors = String::new();
    for pair in 0..6 {
        for (prefix, class_coordinate) in [("a", -0.4f64.sqrt()), ("b", 0.4f64.sqrt())] {
            let mut vector = [0.0; DIM];
            vector[pair] = 0.6f64.sqrt();
            vector[DIM - 1] = class_coordinate;
            vectors += &format_vector(&format!("{prefix}{pair}"), vector);
        }
    }
    vectors.extend((0..2000).map(|index| format_vector(&format!("zero{index}"), [0.0; DIM])));
    let environment = create_environment(6, 0.0);
    environment.write_file("vectors.txt", vectors);
    assert_eq!(
        query_total(&environment, "eval analogy vectors.txt pairs.txt --method lrcos").get_text("strict"),
        "6"
    );
}

#[test]
fn scale_of_the_vectors_changes_no_result() {
    let environment = create_environment(10, 0.8);
    let mut ratings = String::new();
    for pair in 0..10 {
        writeln!(ratings, "a{pair}\tb{}\t{pair}", pair * 3 % 10).unwrap();
    }
    environment.write_file("ratings.txt", ratings);
    environment.write_file("large.txt", generate_pair_vectors(10, 0.8, 1e20));
    environment.write_file("small.txt", generate_pair_vectors(10, 0.8, 1e-20));
    let mut cases = vec![
        ("similarity", "ratings.txt".to_owned(), "pearson"),
        ("neighbours", "b0-a0+a1 --count 1".to_owned(), "cosine"),
        ("offsets", "pairs.txt".to_owned(), "pcs"),
        ("offsets", "pairs.txt --keep-length".to_owned(), "ocs"),
    ];
    for method in
        ["3cosadd", "3cosadd --keep-length", "3cosmul", "pair-distance", "3cosavg --keep-length", "lrcos"]
    {
        cases.push(("analogy", format!("pairs.txt --method {method}"), "correct"));
    }
    for (command, arguments, column) in cases {
        let rows =
            environment.query_table(&format!("eval {command} vectors.txt large.txt small.txt {arguments}"));
        for scaled_row in &rows[1..3] {
            assert_close(
                scaled_row.get_number(column),
                rows[0].get_number(column),
                2e-4,
                &format!("{command} {arguments}"),
            );
        }
    }
}

#[test]
fn zero_offsets_are_reported_with_the_name_of_the_vectors() {
    let environment = TestEnvironment::default();
    environment.write_file("vectors.txt", "a0 1 2\nb0 1 2.0000002\na1 3 1\nb1 3 1\n");
    environment.write_file("pairs.txt", format_pairs(0..2));
    let script = "analogon eval offsets $(analogon import vectors vectors.txt --save collapsed) pairs.txt";
    let output = environment.expect_failure(script, "collapsed: no relation has two non-zero offsets");
    assert!(output.stderr.contains("both words have the same vector"), "{}", output.stderr);
}

#[test]
fn large_relation_fits_in_bounded_memory() {
    let environment = create_environment(600, 0.3);
    for method in ["3cosadd", "lrcos"] {
        // The limit is on the heap, in KiB.
        environment.run_successfully(&format!(
            "ulimit -d 110000; analogon --threads 2 eval analogy vectors.txt pairs.txt --method {method}"
        ));
    }
}

#[test]
fn comparison_uses_shared_questions_and_shared_candidates() {
    let environment = create_environment(24, 0.1);
    let clean_vectors = generate_pair_vectors(20, 0.1, 1.0);
    // Each decoy has the vector of an answer and precedes it, so it would win every tie.
    let decoys: String = clean_vectors
        .lines()
        .filter(|line| line.starts_with('b'))
        .map(|line| format!("decoy-{line}\n"))
        .collect();
    environment.write_file("with, decoys.txt", decoys + &clean_vectors);
    environment.write_file("noisy.txt", generate_pair_vectors(22, 2.0, 1.0));
    environment.write_file("shared.txt", clean_vectors);
    assert_eq!(
        query_total(&environment, "eval analogy 'with, decoys.txt' pairs.txt").get_number("accuracy"),
        0.0
    );

    let rows = environment.query_table("eval compare vectors.txt 'with, decoys.txt' noisy.txt pairs.txt");
    let [baseline, equal, noisy] = ["vectors.txt", "with, decoys.txt", "noisy.txt"]
        .map(|label| find_row(&rows, &[("vectors", label), ("relation", "all")]));
    assert!(rows.iter().all(|row| row.get_text("questions") == "380"));
    let expected = query_total(&environment, "eval analogy shared.txt pairs.txt");
    for column in ["accuracy", "strict_accuracy"] {
        assert_eq!(baseline.get_text(column), expected.get_text(column));
    }
    assert_eq!((equal.get_number("difference"), equal.get_text("verdict")), (0.0, "not shown to differ"));
    assert_close(
        noisy.get_number("difference"),
        noisy.get_number("accuracy") - baseline.get_number("accuracy"),
        2e-4,
        "difference",
    );
    assert!(noisy.get_text("verdict") == "lower" && noisy.get_number("high") < 0.0);

    environment.write_file("other.txt", "x 1 0\ny 0 1\n");
    environment.expect_failure(
        "analogon eval compare shared.txt other.txt pairs.txt",
        "other.txt: the vocabulary lacks",
    );
    environment.expect_failure("analogon eval compare shared.txt pairs.txt", "at least 2 sets");
}

#[test]
fn linearity_names_its_matrix_and_sparse_rows_can_be_compared() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "analogon count pairs corpus.txt --save pairs
         analogon pmi matrix pairs --save pmi
         analogon pmi matrix pairs --positive --shift 2 --smoothing 0.75 --save ppmi
         analogon pmi svd pmi --dim 8 --save svd
         analogon pinv invert svd --save inverse
         analogon pinv project inverse pmi --save from-pmi
         analogon pinv project inverse ppmi --save from-ppmi
         analogon export from-pmi projected.txt",
    );
    let query_matrix = |projected: &str| {
        environment.query_table(&format!("eval linearity svd {projected}"))[0].get_text("matrix").to_owned()
    };
    assert_eq!(query_matrix("from-pmi"), "PMI");
    assert_eq!(query_matrix("from-ppmi"), "PPMI shift=2 smoothing=0.75");
    assert!(query_matrix("projected.txt").starts_with("unknown matrix"));

    // Importing fewer rows of the dense set restricts the sparse set's candidates to them.
    environment.run_successfully(
        "analogon export svd svd.txt && analogon import vectors svd.txt --limit 150 --save head",
    );
    let compared = query_total(&environment, "eval compare ppmi head relations.txt");
    let alone = query_total(&environment, "eval analogy ppmi relations.txt --limit 150");
    assert_eq!(compared.get_text("accuracy"), alone.get_text("accuracy"));
}
