//! make's variables: none is ignored, errors name them, and their values stay text.

use analogon_test_support::{FAST_TRAINING, SMALL_PARAPHRASE_DATA, TestEnvironment};

/// With two files of vectors, `a.bin` and `b.bin`.
fn create_environment_with_vectors() -> TestEnvironment {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "analogon export $(analogon sgns train corpus.txt --dim 8 --epochs 1) a.bin
        analogon export $(analogon sgns train corpus.txt --dim 9 --epochs 1) b.bin",
    );
    environment
}

#[test]
fn a_varied_variable_that_reaches_no_stage_is_refused() {
    let environment = create_environment_with_vectors();
    environment.write_file("experiments/files.mk", "RUNS = VECTORS=a.bin VECTORS=b.bin\nTABLES = analogy\n");
    let output = environment.expect_failure(
        &format!("make files {SMALL_PARAPHRASE_DATA} {FAST_TRAINING}"),
        "VECTORS reaches no stage of files",
    );
    assert!(output.stderr.contains("did you mean EMBEDDING?"), "{}", output.stderr);
    assert!(output.computed_stages().is_empty());
    environment.expect_failure("make dimension EMBEDDING=a.bin BATS=relations.txt", "DIM reaches no stage");
    environment.expect_failure(
        &format!("make grid {SMALL_PARAPHRASE_DATA} TABLES=coverage GRID=THREADS=1,2"),
        "THREADS changes no result",
    );
}

#[test]
fn a_typed_variable_that_reaches_no_stage_is_refused() {
    let environment = create_environment_with_vectors();
    for (settings, expected_message) in [
        ("VECTORS=a.bin", "did you mean EMBEDDING?"),
        ("LIMIT=100", "did you mean EVAL_LIMIT?"),
        ("EMBEDDING=svd", "EPOCHS reaches no stage of paraphrase"),
        ("CONTEXT=b.bin", "CONTEXT goes with"),
        ("EMBEDDING=sgns PROGRAM='cp a.bin {vectors}'", "PROGRAM or EMBEDDING"),
    ] {
        environment.expect_failure(
            &format!("make paraphrase {SMALL_PARAPHRASE_DATA} {FAST_TRAINING} {settings}"),
            expected_message,
        );
    }
    // A value that equals the default still reaches its stage, and one goal of several is enough.
    environment.run_successfully(&format!(
        "make paraphrase {SMALL_PARAPHRASE_DATA} WINDOW=5 POSITIVE=no DRY_RUN=yes"
    ));
    environment
        .run_successfully(&format!("make epsilon dimension {SMALL_PARAPHRASE_DATA} EPOCHS=2 DRY_RUN=yes"));
}

#[test]
fn a_file_s_variable_without_effect_gives_a_warning() {
    let environment = create_environment_with_vectors();
    environment.write_file(
        "experiments/mine.mk",
        "VARIABLES = LARGEST\nLARGEST = 8\nGRID = DIM=4,$(LARGEST)\nTABLES = analogy\nVECTORS = a.bin\nEPOCHS = 1\n",
    );
    let output =
        environment.run_successfully(&format!("make mine {SMALL_PARAPHRASE_DATA} LARGEST=9 DRY_RUN=yes"));
    assert!(output.stdout.contains("(DIM=9)"), "{}", output.stdout);
    assert!(
        output.stderr.starts_with("warning: experiments/mine.mk: VECTORS reaches no stage"),
        "{}",
        output.stderr
    );
    assert_eq!(output.stderr.lines().count(), 1);
}

#[test]
fn seeds_that_would_repeat_one_result_are_refused() {
    let environment = create_environment_with_vectors();
    let program = "PROGRAM='test -s {corpus} && cp a.bin {vectors} && cp a.bin {context}'";
    environment
        .expect_failure(&format!("make seeds {SMALL_PARAPHRASE_DATA} {program}"), "SEED reaches no stage");
    environment.expect_failure(
        "make grid TABLES=wordsim SEEDS=2 EMBEDDING=a.bin WORDSIM=similarity.tsv",
        "SEED reaches no stage",
    );
}

#[test]
fn a_variable_that_every_run_overrides_is_refused() {
    let environment = TestEnvironment::with_small_example();
    environment.expect_failure(
        &format!("make epsilon {SMALL_PARAPHRASE_DATA} EPSILON=0.5"),
        "EPSILON is overridden in every run",
    );
    environment.run_successfully(&format!("make tricks {SMALL_PARAPHRASE_DATA} NEGATIVES=2 DRY_RUN=yes"));
}

#[test]
fn an_unknown_variable_is_refused_wherever_it_is_set() {
    let environment = TestEnvironment::with_small_example();
    for (line, expected_message) in [
        ("SEEED = 2", "unknown variable SEEED; did you mean SEED?"),
        ("CUTOF = 0.1", "unknown variable CUTOF; did you mean CUTOFF?"),
        ("RUNS = WINDWO=2", "unknown variable WINDWO"),
        ("GRID = L2=1,2", "unknown variable L2"),
    ] {
        environment
            .write_file("experiments/mine.mk", format!("RUNS = WINDOW=2\nTABLES = coverage\n{line}\n"));
        environment.expect_failure(&format!("make mine {SMALL_PARAPHRASE_DATA}"), expected_message);
    }
    environment.expect_failure("make paraphrase dim=2", "unknown variable dim; did you mean DIM?");
    environment.expect_failure("make grid TABLES=analogies", "TABLES has analogies");
    environment.expect_failure("make help DIMM=2", "DIMM is not a variable");
    environment.expect_failure("make paraphrase GOAL=paper", "GOAL has no effect");
    environment.expect_failure("make grid", "grid needs TABLES");
}

#[test]
fn errors_name_the_variable_and_come_before_any_work() {
    let environment = TestEnvironment::with_small_example();
    for (setting, expected_message) in [
        ("EVAL_LIMIT=0", "EVAL_LIMIT: expected a whole number"),
        ("SECOND_PENALTY=-1", "SECOND_PENALTY: expected a number"),
        ("POSITIVE=maybe", "POSITIVE: expected yes or no"),
        ("BATS=nowhere", "BATS: nowhere: no such file"),
    ] {
        let output = environment.expect_failure(&format!("make {setting}"), expected_message);
        assert!(output.computed_stages().is_empty(), "{}", output.stderr);
    }
    let output = environment
        .expect_failure(&format!("make window {SMALL_PARAPHRASE_DATA} MIN_COUNT=99999999"), "MIN_COUNT");
    assert!(!output.stderr.contains("--min-count"), "{}", output.stderr);
}

#[test]
fn the_environment_changes_no_result() {
    let environment = create_environment_with_vectors();
    environment.write_file(
        "experiments/mine.mk",
        "VARIABLES = FILE2\nFILE2 ?= a.bin\nTABLES = analogy coverage\nPROGRAM = cp $(FILE2) {vectors}\nPROGRAM_FILES = a.bin b.bin\n",
    );
    let command = format!("make mine {SMALL_PARAPHRASE_DATA}");
    environment.run_successfully(&command);
    for prefix in ["WINDOW=2 FILE2=b.bin SEEDS=2 EMBEDDING=svd", "MAKEFLAGS=e WINDOW=2"] {
        assert!(environment.run_successfully(&format!("{prefix} {command}")).computed_stages().is_empty());
    }
    assert_eq!(
        environment.run_successfully(&format!("{command} FILE2=b.bin")).computed_stages(),
        ["eval analogy", "external"]
    );
}

#[test]
fn values_stay_text_and_name_their_runs() {
    let environment = TestEnvironment::with_small_example();
    let file_name = r#"it's "$(shell touch expanded)" $x; #, \.txt"#;
    environment.write_file(file_name, environment.read_file("relations.txt"));
    let command = "make grid TABLES=coverage CORPUS=corpus.txt";
    environment.run_successfully(&format!(
        "{command} BATS=relations.txt RUN=plain; {command} BATS=\"$(echo it*.txt)\" RUN='odd $name'"
    ));
    assert_eq!(
        environment.read_saved_table("'odd $name/coverage'"),
        environment.read_saved_table("plain/coverage")
    );
    assert!(!environment.path.join("expanded").exists());

    // The checksum is that of `printf %s '_BATS=relations.txt _CORPUS=corpus.txt' | cksum`.
    environment.write_file("experiments/mine.mk", "TABLES = coverage\n");
    environment
        .run_successfully(&format!("make mine {SMALL_PARAPHRASE_DATA} WINDOW=2 MIN_COUNT=3 THREADS=1"));
    assert_eq!(
        environment.list_directory("reports"),
        ["mine_MIN_COUNT-3_WINDOW-2_3689951450", "odd $name", "plain"]
    );
}

#[test]
fn help_lists_targets_experiments_and_every_parameter() {
    let environment = TestEnvironment::default();
    let help = environment.run_successfully("analogon init . && make help").stdout;
    for expected_text in ["paraphrase", "window", "GRID", "WINDOW=5", "EPOCHS=15", "EVAL_LIMIT", "SWEEP_PINS"]
    {
        assert!(help.contains(expected_text), "{expected_text}: {help}");
    }
}

/// Users' scripts and experiment files depend on these names.
#[test]
fn every_variable_of_version_0_1_still_exists() {
    let environment = TestEnvironment::default();
    let script = "tar xzOf \"$CHECKOUT/tests/layout-0.1.tar.gz\" mk/variables.mk | sed -n 's/^\\([A-Z_]*\\) =.*/\\1/p'";
    let old_names = environment.run_successfully(script).stdout;
    let help = environment.run_successfully("analogon init . && make help").stdout;
    let listed_names: Vec<&str> =
        help.lines().filter_map(|line| line.trim_start().split([' ', '=']).next()).collect();
    assert!(old_names.lines().count() > 80);
    assert_eq!(old_names.lines().filter(|name| !listed_names.contains(name)).collect::<Vec<_>>(), [""; 0]);
}
