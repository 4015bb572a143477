//! Lock files, comparisons of runs, `runs` and `diff`.

use analogon_test_support::{TestEnvironment, find_row, parse_csv};

const STUDY_SETTINGS: &str = "CORPUS=corpus.txt BATS=relations.txt DIM=16 EPOCHS=2 TABLES='coverage analogy'";
const QUESTIONS: &str = ": first\na b c d\n: second\ne f g h\n";

/// Writes vectors that solve the analogy of only the first relation, or of only the second, and saves them
/// with their scores as the run `run_name`.
fn score_vectors(environment: &TestEnvironment, run_name: &str, solves_first: bool) {
    let [first_sign, second_sign] = if solves_first { ["", "-"] } else { ["-", ""] };
    environment.write_file("questions.txt", QUESTIONS);
    environment.write_file(
        "vectors.txt",
        format!(
            "a 1 0 0 0 0 0\nb 0 1 0 0 0 0\nc 0 0 1 0 0 0\nd 0 {first_sign}1 {first_sign}1 0 0 0\n\
             e 0 0 0 1 0 0\nf 0 0 0 0 1 0\ng 0 0 0 0 0 1\nh 0 0 0 0 {second_sign}1 {second_sign}1\n"
        ),
    );
    environment.run_successfully(&format!(
        "analogon import vectors vectors.txt --save {run_name}/vectors
        analogon eval analogy {run_name}/vectors questions.txt --save {run_name}/analogy"
    ));
}

/// Runs, in `store`, a program whose output differs between stores although its declared files do not.
fn run_outside_program(environment: &TestEnvironment, store: &str, solves_first: bool) {
    score_vectors(environment, "imported", solves_first);
    environment.write_file("copy.sh", "cp vectors.txt \"$1\"");
    environment.run_successfully(&format!(
        "export ANALOGON_STORE={store}
        analogon external 'sh copy.sh {{vectors.txt}}' --file copy.sh --save program-vectors
        analogon eval analogy program-vectors questions.txt --save program-scores"
    ));
}

#[test]
fn check_fails_when_two_relations_swap_their_accuracies() {
    let environment = TestEnvironment::default();
    run_outside_program(&environment, "first", true);
    run_outside_program(&environment, "second", false);
    environment.run_successfully(
        "analogon --store first lock program-scores --out scores.lock
        analogon --store first check scores.lock program-scores",
    );
    environment.expect_failure(
        "analogon --store second check scores.lock program-scores",
        "in row 1 (first) is 0, not 1",
    );
}

#[test]
fn check_fails_on_other_vectors_when_the_lock_has_no_table() {
    let environment = TestEnvironment::default();
    run_outside_program(&environment, "first", true);
    run_outside_program(&environment, "second", false);
    environment.run_successfully("analogon --store first lock program-vectors --out vectors.lock");
    environment
        .expect_failure("analogon --store second check vectors.lock program-vectors", "no table cells");
}

#[test]
fn check_fails_on_a_result_that_the_lock_lacks() {
    let environment = TestEnvironment::default();
    score_vectors(&environment, "one", true);
    environment.run_successfully("analogon lock one/analogy --out one.lock");
    environment.expect_failure("analogon check one.lock one/analogy extra=one/analogy", "this run has extra");
}

/// Saves the runs `all`, which solves every analogy, and `half`.
fn create_two_runs() -> TestEnvironment {
    let environment = TestEnvironment::default();
    score_vectors(&environment, "half", true);
    environment.run_successfully(
        "tr -d - < vectors.txt > solving.txt
        analogon import vectors solving.txt --save all/vectors
        analogon eval analogy all/vectors questions.txt --save all/analogy",
    );
    environment
}

#[test]
fn compare_and_report_give_one_row_per_run() {
    let environment = create_two_runs();
    for command in ["compare", "report"] {
        environment.run_successfully(&format!("analogon {command} half all --out {command}"));
        let rows = parse_csv(&environment.read_file(&format!("{command}/tables/comparison.csv")));
        assert_eq!(rows.len(), 2);
        assert_eq!(find_row(&rows, &[("run", "half")]).get_number("accuracy"), 0.5);
        assert_eq!(find_row(&rows, &[("run", "all")]).get_number("accuracy"), 1.0);
    }
}

#[test]
fn a_lock_of_two_runs_covers_both() {
    let environment = create_two_runs();
    environment.run_successfully("analogon lock half all --out both.lock; analogon check both.lock half all");
    score_vectors(&environment, "all", false);
    environment.expect_failure(
        "analogon check both.lock half all",
        "the first stage that differs is import vectors",
    );
}

#[test]
fn a_duplicate_label_is_refused() {
    let environment = create_two_runs();
    for command in ["compare", "report", "lock"] {
        let script = format!("analogon {command} same=half/analogy same=all/analogy --out output");
        environment.expect_failure(&script, "two results have the label \"same\"");
        assert!(!environment.path.join("output").exists());
    }
}

#[test]
fn runs_and_diff_show_settings_stages_and_metrics() {
    let environment = TestEnvironment::with_small_example();
    let command = format!("make paraphrase {STUDY_SETTINGS}");
    environment.run_successfully(&format!("{command} RUN=short; {command} RUN=long EPOCHS=5"));

    let runs = environment.query_table("runs");
    assert_eq!(runs.len(), 2);
    let long_run =
        find_row(&runs, &[("run", "long"), ("goal", "paraphrase"), ("cells", "1"), ("failed", "0")]);
    assert!(long_run.get_text("settings").contains("EPOCHS=5"));
    assert!(long_run.get_text("date").ends_with('Z') && long_run.get_number("bytes") > 10_000.0);

    let diff = environment.run_successfully("analogon diff short long").stdout;
    let lines: Vec<Vec<&str>> = diff.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(lines.contains(&vec!["EPOCHS", "2", "5"]), "{diff}");
    assert!(diff.contains("The first stage that differs is sgns train: epochs was 2 and is 5."), "{diff}");
    assert!(lines.iter().any(|words| words.starts_with(&["analogy", "accuracy"])), "{diff}");
    assert!(!diff.contains("coverage") && !diff.contains("DIM"), "{diff}");
    assert!(environment.run_successfully("analogon diff long long").stdout.contains("have the same bytes"));
    environment.expect_failure("analogon diff long absent", "absent: no such");
}

#[test]
fn make_check_takes_its_settings_from_the_lock() {
    let environment = TestEnvironment::with_small_example();
    let lock_command = format!("make lock GOAL=paraphrase {STUDY_SETTINGS}");
    environment.run_successfully(&lock_command);
    assert!(environment.run_successfully("make check STORE=second").stdout.contains("have the bytes"));
    // A store that did not write the lock recognises it by its layout.
    environment.run_successfully(&format!("{lock_command} STORE=second WINDOW=3"));
}
