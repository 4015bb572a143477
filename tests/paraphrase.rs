//! The paraphrase study: word lookup, intervals, limits and stored tables.

use analogon_test_support::{TestEnvironment, assert_close, find_row};
use std::fmt::Write;

const STUDY: &str = "pairs triples relations.txt";

/// `[first, second]` words whose spelling `format_word` derives from a lower-case one.
fn create_pairs(pair_count: usize, format_word: fn(String) -> String) -> Vec<[String; 2]> {
    (0..pair_count).map(|index| [format!("land{index}"), format!("town{index}")].map(format_word)).collect()
}

fn keep_lower_case(word: String) -> String {
    word
}

fn capitalise_word(word: String) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn write_relations(environment: &TestEnvironment, pairs: &[[String; 2]]) {
    let lines: String = pairs.iter().map(|[first, second]| format!("{first}\t{second}\n")).collect();
    environment.write_file("relations.txt", lines);
}

/// Saves `pairs` and `triples` for a corpus of pseudo-random lines over the words of `word_pairs`.
fn count_random_corpus(word_pairs: &[[String; 2]], line_count: usize) -> TestEnvironment {
    let words = word_pairs.as_flattened();
    let mut state = 1u64;
    let mut corpus = String::new();
    for token_index in 0..6 * line_count {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        corpus += &words[(state >> 33) as usize % words.len()];
        corpus.push(if token_index % 6 == 5 { '\n' } else { ' ' });
    }
    let environment = TestEnvironment::default();
    environment.write_file("corpus.txt", corpus);
    write_relations(&environment, word_pairs);
    environment.run_successfully(
        "analogon count corpus corpus.txt --min-count 1 --save corpus
         analogon count pairs corpus --save pairs && analogon count triples corpus --save triples",
    );
    environment
}

/// Writes `vectors.txt`. The first `parallel_pair_count` pairs share an offset, so the analogies among them
/// are solved. Every other word is orthogonal to all the rest.
fn write_vectors(
    environment: &TestEnvironment,
    pairs: &[[String; 2]],
    parallel_pair_count: usize,
    dim: usize,
) {
    let mut text = format!("{} {dim}\n", 2 * pairs.len());
    for (index, word) in pairs.as_flattened().iter().enumerate() {
        let has_offset = index % 2 == 1 && index / 2 < parallel_pair_count;
        let nonzero_dimensions = if has_offset { [index - 1, dim - 1] } else { [index; 2] };
        let values: String = (0..dim)
            .map(|dimension| if nonzero_dimensions.contains(&dimension) { " 1" } else { " 0" })
            .collect();
        writeln!(text, "{word}{values}").unwrap();
    }
    environment.write_file("vectors.txt", text);
}

#[test]
fn a_cased_corpus_gives_the_results_of_an_uncased_one() {
    let [uncased, cased] = [keep_lower_case, capitalise_word]
        .map(|format_word| count_random_corpus(&create_pairs(8, format_word), 300));
    for command in ["coverage pairs relations.txt".to_owned(), format!("norms {STUDY}")] {
        let command = format!("paraerr {command}");
        assert_eq!(cased.query_table(&command), uncased.query_table(&command));
    }
    assert!(
        cased.run_successfully("analogon paraerr coverage pairs relations.txt").stdout.contains("Case kept")
    );

    // Lower-case relations and typed words also find the capitalised words.
    write_relations(&cased, &create_pairs(8, keep_lower_case));
    let output = cased.run_successfully("analogon paraerr coverage pairs relations.txt");
    assert!(output.stdout.contains("Exact match first"), "{}", output.stdout);
    let explain = "paraerr explain triples land0 town0 land1 town1";
    assert_eq!(cased.query_table(explain)[0].get_text("section"), "count");
    assert_eq!(cased.query_table(&format!("{explain} --keep-case"))[0].get_text("section"), "undefined");
}

#[test]
fn keep_case_applies_to_solved_and_the_default_to_the_residual() {
    let environment = count_random_corpus(&create_pairs(8, keep_lower_case), 300);
    write_vectors(&environment, &create_pairs(8, capitalise_word), 4, 17);
    environment.run_successfully("analogon import vectors vectors.txt --context vectors.txt --save cased");
    let norms = environment.query_table(&format!("paraerr norms {STUDY} --vectors cased"));
    assert_eq!(find_row(&norms, &[("subset", "solved")]).get_number("analogies"), 6.0);
    environment.expect_failure(
        &format!("analogon paraerr norms {STUDY} --vectors cased --keep-case"),
        "the case differs",
    );

    // The relations are capitalised, the corpus is in lower case, and one vector is in upper case.
    write_relations(&environment, &create_pairs(8, capitalise_word));
    let mut pairs = create_pairs(8, keep_lower_case);
    pairs[7][1] = "TOWN7".to_owned();
    write_vectors(&environment, &pairs, 4, 17);
    environment.run_successfully("analogon import vectors vectors.txt --context vectors.txt --save mixed");
    let residuals = environment.query_table(&format!("paraerr residual {STUDY} --vectors mixed --each"));
    assert_eq!(find_row(&residuals, &[("b_star", "town7")]).get_number("residual"), 3f64.sqrt());
}

#[test]
fn an_empty_coverage_names_its_cause() {
    let environment = count_random_corpus(&create_pairs(8, keep_lower_case), 300);
    write_relations(&environment, &create_pairs(8, capitalise_word));
    environment
        .expect_failure("analogon paraerr coverage pairs relations.txt --keep-case", "the case differs");

    environment
        .write_file("separate.txt", "land0\ntown0\nland1\ntown1\n".repeat(5) + &"river lake\n".repeat(5));
    let output = environment.run_successfully(
        "analogon count pairs separate.txt --save separate; analogon paraerr coverage separate relations.txt",
    );
    assert!(output.stdout.contains("The coverage is 0: no set's two words occur"), "{}", output.stdout);
}

#[test]
fn an_auc_from_three_solved_analogies_has_no_interval() {
    let pairs = create_pairs(14, keep_lower_case);
    let environment = count_random_corpus(&pairs, 600);
    write_vectors(&environment, &pairs, 3, 29);
    let controls =
        environment.query_table(&format!("paraerr controls {STUDY} --vectors vectors.txt --save controls"));
    let auc = find_row(&controls, &[("statistic", "auc"), ("measure", "percentile")]);
    assert_eq!([auc.get_text("low"), auc.get_text("high")], ["", ""]);
    assert!(auc.get_text("note").contains("too few solved"));
    let mean = find_row(&controls, &[("statistic", "mean"), ("measure", "percentile")]);
    assert!(
        mean.get_number("low") < mean.get_number("value")
            && mean.get_number("value") < mean.get_number("high")
    );

    let findings = environment.run_successfully("analogon report controls --out report").stdout;
    let findings = findings.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        findings.contains("no interval: too few solved") && findings.contains("conventional score"),
        "{findings}"
    );
}

#[test]
fn the_example_has_paraphrases_until_its_pairs_are_shuffled() {
    let environment = TestEnvironment::default();
    environment.run_successfully(
        "analogon example . --lines 20000
         analogon count pairs corpus.txt --save pairs && analogon count triples corpus.txt --save triples",
    );
    let [true_pairs, shuffled] = ["", "--shuffle"].map(|flag| {
        let controls =
            environment.query_table(&format!("paraerr controls {STUDY} --rivals 30 --resamples 100 {flag}"));
        find_row(&controls, &[("statistic", "mean"), ("measure", "percentile")]).clone()
    });
    assert!(true_pairs.get_number("high") < shuffled.get_number("low"), "{true_pairs:?} and {shuffled:?}");
}

#[test]
fn error_vectors_have_the_norms_of_table_1_and_can_be_exported() {
    let environment = count_random_corpus(&create_pairs(8, keep_lower_case), 100);
    environment.run_successfully("analogon paraerr errors triples land0 town0 land1 town1 --save errors");
    let errors = environment.read_saved_table("errors");
    assert_eq!(errors.len(), 16);
    let norms = environment.query_table(&format!("paraerr norms {STUDY} --each"));
    let norms = find_row(&norms, &[("a", "land0"), ("b", "land1")]);
    for term in ["paraphrase", "dependence", "total", "sigma", "sigma_star", "tau", "tau_star"] {
        let squared_norm: f64 = errors.iter().map(|row| row.get_number(term).powi(2)).sum();
        assert_close(squared_norm.sqrt(), norms.get_number(term), 1e-9, term);
    }
    environment.expect_failure(
        "analogon paraerr errors triples land0 town0 land1 zorp",
        "\"zorp\" is not in the corpus",
    );
}

#[test]
fn two_thousand_pairs_are_measured_in_one_relation() {
    let environment = count_random_corpus(&create_pairs(2000, keep_lower_case), 4000);
    let coverage = environment.query_table("paraerr coverage pairs relations.txt");
    assert_eq!(coverage[0].get_number("analogies"), 1_999_000.0);
    let norms = environment.query_table(&format!("paraerr norms {STUDY}"));
    assert_eq!(norms[0].get_number("analogies"), coverage[0].get_number("both_defined"));
    assert!(norms[0].get_number("analogies") > 0.0);
}

#[test]
fn the_largest_dimension_and_number_of_controls_work() {
    let pairs = create_pairs(4, keep_lower_case);
    let environment = count_random_corpus(&pairs, 100);
    write_vectors(&environment, &pairs, 4, 65_536);
    environment.run_successfully("analogon import vectors vectors.txt --context vectors.txt --save wide");
    let residuals = environment.query_table(&format!("paraerr residual {STUDY} --vectors wide"));
    assert_eq!(find_row(&residuals, &[("subset", "all")]).get_number("residual_mean"), 0.0);

    let query_controls =
        |count| environment.query_table(&format!("paraerr controls {STUDY} --each --rivals {count}"));
    assert_eq!(query_controls(1_000_000), query_controls(100));
}

#[test]
fn tables_of_store_format_1_give_a_report() {
    let environment = TestEnvironment::default();
    environment.run_successfully(
        "cp -r \"$CHECKOUT/tests/store-format-1-paraphrase\" artifacts
         analogon report coverage norms norms-authors ranks residual controls --out report",
    );
    let page = environment.read_file("report/index.html");
    for expected in
        ["Table 1: mean norms", "Table 2: rank", "no interval: none is recorded", "than the chance level"]
    {
        assert!(page.contains(expected), "the report lacks {expected:?}");
    }
    assert!(environment.read_file("report/tables/paraphrase-table-1.csv").contains("authors_total"));
}
