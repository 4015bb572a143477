//! The subspace study and its section of the report.

use analogon_test_support::{Row, TestEnvironment, assert_close, find_row};
use std::fmt::Write;

const INPUTS: &str = "vectors.bin relations.txt";
const PAIRS_PER_RELATION: usize = 15;

/// A reproducible value in ±1.
fn hash_to_value(row: usize, column: usize) -> f32 {
    let index = (row * 100_003 + column) as f64;
    (index.sin() * 43_758.545_3).fract() as f32
}

/// Writes `vectors.bin`, whose row `i` is the word `{vector_prefix}{i}`, and `relations.txt`, with two relations
/// over its first 60 rows. The offsets of a relation are a common direction plus noise.
fn create_environment(
    row_count: usize,
    dim: usize,
    vector_prefix: &str,
    relation_prefix: &str,
) -> TestEnvironment {
    let mut vectors = format!("{row_count} {dim}\n").into_bytes();
    for row in 0..row_count {
        vectors.extend(format!("{vector_prefix}{row} ").bytes());
        for column in 0..dim {
            let mut value = 0.3 * hash_to_value(row, column);
            if row < 4 * PAIRS_PER_RELATION && row % 2 == 1 {
                let is_offset_axis = column == row / (2 * PAIRS_PER_RELATION);
                value = 0.3 * hash_to_value(row - 1, column) + 0.5 * value + 0.35 * f32::from(is_offset_axis);
            }
            vectors.extend(value.to_le_bytes());
        }
        vectors.push(b'\n');
    }
    let mut relations = String::new();
    for pair in 0..2 * PAIRS_PER_RELATION {
        if pair % PAIRS_PER_RELATION == 0 {
            writeln!(relations, ": relation{}", pair / PAIRS_PER_RELATION).unwrap();
        }
        writeln!(relations, "{relation_prefix}{} {relation_prefix}{}", 2 * pair, 2 * pair + 1).unwrap();
    }
    let environment = TestEnvironment::default();
    environment.write_file("vectors.bin", vectors);
    environment.write_file("relations.txt", relations);
    environment
}

fn create_default_environment() -> TestEnvironment {
    create_environment(200, 32, "w", "w")
}

fn find_pooled_row<'a>(rows: &'a [Row], method: &str) -> &'a Row {
    find_row(rows, &[("relation", "all"), ("method", method)])
}

#[test]
fn intervals_stay_in_range() {
    let environment = create_default_environment();
    for (stage, min_value) in [("controls", 0.0), ("fit", -1.0), ("sweep --holdout 6,8", -1.0)] {
        let rows = environment.query_table(&format!("reltransform {stage} {INPUTS} --repeats 2 --pins 20"));
        let rows: Vec<&Row> = rows.iter().filter(|row| !row.get_text("low").is_empty()).collect();
        assert!(rows.len() >= 2, "{stage}");
        for row in rows {
            assert!(min_value <= row.get_number("low") && row.get_number("high") <= 1.0, "{stage}: {row:?}");
        }
    }
}

#[test]
fn repeating_one_split_does_not_narrow_an_interval() {
    let environment = create_default_environment();
    let [single_run, repeated_runs] = [1, 6].map(|repeat_count| {
        environment
            .query_table(&format!("reltransform controls {INPUTS} --split last --repeats {repeat_count}"))
    });
    let [single_run, repeated_runs] =
        [&single_run, &repeated_runs].map(|rows| find_pooled_row(rows, "stretch"));
    assert!(repeated_runs.get_number("high") - repeated_runs.get_number("low") > 0.1);
    for bound in ["low", "high"] {
        assert_close(repeated_runs.get_number(bound), single_run.get_number(bound), 1e-9, bound);
    }
}

#[test]
fn each_finding_gives_the_stored_verdict_of_both_scores() {
    let environment = create_default_environment();
    let rows = environment
        .query_table(&format!("reltransform controls {INPUTS} --repeats 5 --pins 20 --save controls"));
    let stdout = environment.run_successfully("analogon report controls --out report").stdout;
    assert!(!stdout.contains("as well as"), "{stdout}");
    let mut verdicts = Vec::new();
    for (method, subject) in
        [("ridge", "With the paper's map"), ("stretch", "stretched"), ("shuffled", "wrongly paired")]
    {
        let row = find_pooled_row(&rows, method);
        let finding = stdout.lines().find(|line| line.contains(subject)).expect(&stdout);
        for (score, accuracy_column) in [("strict", "accuracy"), ("conventional", "with_spares")] {
            let expected_verdict =
                match ["low", "high"].map(|bound| row.get_number(&format!("{score}_difference_{bound}"))) {
                    [low, _] if low > 0.0 => "higher",
                    [_, high] if high < 0.0 => "lower",
                    _ => "not shown to differ",
                };
            assert_eq!(row.get_text(&format!("{score}_verdict")), expected_verdict);
            let clause =
                format!("{score} accuracy is {:.2}, {expected_verdict}", row.get_number(accuracy_column));
            assert!(finding.contains(&clause), "{finding}");
            verdicts.push(expected_verdict);
        }
        assert!(finding.contains(&format!("{} word pairs", row.get_text("pairs"))), "{finding}");
    }
    assert!(verdicts.contains(&"higher") && verdicts.contains(&"not shown to differ"), "{verdicts:?}");
    let negation = if verdicts[0] == "higher" { "" } else { "not " };
    let replication_table = environment.read_file("report/tables/replication.csv");
    assert!(
        replication_table.contains(&format!(",{negation}reproduced: {} ", verdicts[0])),
        "{replication_table}"
    );
}

#[test]
fn every_summary_metric_names_its_score() {
    let environment = create_default_environment();
    for stage in ["baseline", "fit", "sweep", "controls"] {
        let script = format!(
            "analogon reltransform {stage} {INPUTS} --save result > /dev/null; analogon report result --out report"
        );
        let stdout = environment.run_successfully(&script).stdout;
        let metrics: Vec<&str> = stdout.lines().skip(1).filter(|line| line.starts_with("result")).collect();
        let count_metrics = |score: &str| metrics.iter().filter(|line| line.contains(score)).count();
        assert!(!metrics.is_empty(), "{stdout}");
        assert_eq!(
            [count_metrics("strict"), count_metrics("conventional")],
            [metrics.len() / 2; 2],
            "{stdout}"
        );
    }
}

#[test]
fn cased_and_uncased_vectors_give_the_same_scores() {
    let command = format!("reltransform baseline {INPUTS}");
    let expected = create_default_environment().query_table(&command);
    for (vector_prefix, relation_prefix, rule) in [
        ("W", "W", "Case kept"),
        ("w", "W", "Exact match first"),
        ("W", "w", "Exact match first"),
        ("É", "E\u{301}", "Case kept"),
    ] {
        let environment = create_environment(200, 32, vector_prefix, relation_prefix);
        assert_eq!(environment.query_table(&command), expected, "{vector_prefix} {relation_prefix}");
        assert!(environment.run_successfully(&format!("analogon {command}")).stdout.contains(rule));
    }
    let environment = create_environment(200, 32, "w", "W");
    assert_eq!(environment.query_table(&format!("{command} --lowercase")), expected);
    environment.expect_failure(&format!("analogon {command} --keep-case"), "drop --keep-case");
}

#[test]
fn make_finds_the_pairs_of_cased_and_uncased_vectors() {
    for (vector_prefix, vector_settings) in
        [("W", "VECTORS=trained EMBEDDING=vectors.bin"), ("w", "VECTORS=vectors.bin")]
    {
        let environment = create_environment(200, 32, vector_prefix, "W");
        environment.write_file("no-sources.tsv", "");
        environment.run_successfully(&format!(
            "analogon init . && make subspace RUN=run SOURCES=no-sources.tsv QUESTIONS=relations.txt {vector_settings} \
             REPEATS=1 SWEEP_HOLDOUT=4 SWEEP_PINS=10"
        ));
        assert_eq!(
            environment.read_saved_table("run/baseline")[0].get_number("pairs"),
            PAIRS_PER_RELATION as f64
        );
    }
}

#[test]
fn a_rosettes_word_list_matches_in_another_case() {
    let environment = create_default_environment();
    environment.write_file("list.txt", "W100\nW101\nw102\nW103\nunknown\n");
    let rows = environment.query_table(&format!("reltransform rosette {INPUTS} --words list.txt"));
    assert_eq!(find_row(&rows, &[("basis", "word list")]).get_text("words"), "4");
}

#[test]
fn no_label_is_a_missing_value_marker() {
    // The alphabetic markers of pandas.read_csv.
    const MARKERS: [&str; 9] = ["NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None"];
    let environment = create_default_environment();
    for stage in ["baseline", "fit", "sweep", "rosette", "controls"] {
        let csv = environment
            .run_successfully(&format!("analogon reltransform {stage} {INPUTS} --format csv"))
            .stdout;
        assert!(!csv.split([',', '\n']).any(|cell| MARKERS.contains(&cell)), "{csv}");
    }
    let [old_spelling, new_spelling] = ["null", "unrelated"]
        .map(|method| environment.query_table(&format!("reltransform fit {INPUTS} --method {method}")));
    assert_eq!(old_spelling, new_spelling);
}

#[test]
fn the_widest_vectors_are_scored_or_refused_with_the_limit() {
    let environment = create_environment(60, 65_536, "w", "w");
    // The limit, in KiB, makes an allocation of dim² values fail whatever the machine's memory.
    let analogon = "ulimit -v 3000000; analogon --threads 1 reltransform";
    environment.run_successfully(&format!("{analogon} rosette {INPUTS}"));
    environment.run_successfully(&format!("{analogon} sweep {INPUTS} --holdout 4 --pins 5"));
    environment.expect_failure(&format!("{analogon} fit {INPUTS}"), "limited to 4 GiB");
    environment
        .expect_failure(&format!("{analogon} sweep {INPUTS} --solver descent"), "limited to 4096 dimensions");
    environment.expect_failure(&format!("{analogon} controls {INPUTS} --pins 20000"), "limited to 1024 rows");
}

#[test]
fn memory_is_linear_in_the_pin_count() {
    let environment = create_default_environment();
    environment.run_successfully(&format!(
        "ulimit -v 1000000; analogon --threads 1 reltransform fit {INPUTS} --pins 20000"
    ));
}

#[test]
fn tables_of_store_format_1_give_a_report_without_their_intervals() {
    let environment = TestEnvironment::default();
    environment.run_successfully(
        "cp -R \"$CHECKOUT/tests/store-format-1\" first; analogon --store first report transform table --out first-report
         cp -R \"$CHECKOUT/tests/store-format-1-subspace\" artifacts; analogon report run --out report",
    );
    assert!(
        environment.read_file("first-report/tables/subspace-held-out.csv").contains("conventional_before")
    );
    assert_eq!(environment.list_directory("report/figures").len(), 7);
    let stored_rows = environment.read_saved_table("run/controls");
    let stored_row = find_pooled_row(&stored_rows, "null");
    let expected_line =
        format!("unrelated,{},,,{},,,", stored_row.get_text("accuracy"), stored_row.get_text("with_spares"));
    assert!(environment.read_file("report/tables/subspace-controls.csv").contains(&expected_line));
    assert!(environment.read_file("report/tables/replication.csv").contains(",not tested\n"));
}
