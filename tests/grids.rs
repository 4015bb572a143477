//! Grids and seeds: shared work, failures, dry runs, and the sharing of cores.

use analogon_test_support::{CommandOutput, FAST_TRAINING, SMALL_PARAPHRASE_DATA, TestEnvironment};
use std::{num::NonZero, thread};

fn count_computations(output: &CommandOutput, stage_name: &str) -> usize {
    output.computed_stages().into_iter().filter(|name| *name == stage_name).count()
}

fn format_grid_command(settings: &str) -> String {
    format!("make grid RUN=run {SMALL_PARAPHRASE_DATA} {settings}")
}

#[test]
fn shared_work_runs_once_and_a_new_value_runs_only_its_cells() {
    let environment = TestEnvironment::with_small_example();
    let format_command = |dims: &str| {
        format_grid_command(&format!(
            "GRID='WINDOW=2,5 DIM={dims}' SEEDS=3 TABLES='linearity analogy' EPOCHS=1"
        ))
    };
    let first_output = environment.run_successfully(&format!("{} -j4", format_command("4,8")));
    assert_eq!(count_computations(&first_output, "sgns train"), 12);
    assert_eq!(count_computations(&first_output, "count pairs"), 2);
    assert_eq!(first_output.stderr.lines().filter(|line| line.starts_with("count corpus: ")).count(), 1);
    assert!(first_output.stderr.lines().all(|line| !line.starts_with("epoch ")), "{}", first_output.stderr);
    let first_hashes = environment.list_run_hashes("artifacts");
    assert_eq!(
        first_hashes["run/WINDOW=2,DIM=4,SEED=1/pairs"],
        first_hashes["run/WINDOW=2,DIM=8,SEED=3/pairs"]
    );
    assert_ne!(
        first_hashes["run/WINDOW=2,DIM=4,SEED=1/vectors"],
        first_hashes["run/WINDOW=2,DIM=4,SEED=2/vectors"]
    );

    for dry_run_option in ["DRY_RUN=yes", "-n"] {
        let dry_run = environment.run_successfully(&format!("{} {dry_run_option}", format_command("4,8,6")));
        assert_eq!(dry_run.stdout.matches("sgns train: cached").count(), 12);
        assert_eq!(dry_run.stdout.matches("sgns train: would run").count(), 6);
        assert_eq!(environment.list_run_hashes("artifacts"), first_hashes);
    }
    let second_output = environment.run_successfully(&format_command("4,8,6"));
    assert_eq!(count_computations(&second_output, "sgns train"), 6);
    assert_eq!(count_computations(&second_output, "count pairs"), 0);

    // With nothing to compute, no job starts, and the names of the dropped cells go.
    environment.run_successfully(&format!("{} RUNNER=false", format_command("4,8")));
    assert_eq!(environment.list_run_hashes("artifacts"), first_hashes);
}

#[test]
fn seeds_reach_every_seeded_stage_and_copies_are_not_replicates() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(&format_grid_command(&format!("{FAST_TRAINING} TABLES=analogy")));
    environment.run_successfully("analogon export run/vectors a.bin");
    environment.run_successfully(
        "make grid RUN=run SEEDS=2 TABLES=fit VECTORS=a.bin QUESTIONS=questions.txt PINS=10",
    );
    let hashes = environment.list_run_hashes("artifacts");
    assert_ne!(hashes["run/SEED=1/fit"], hashes["run/SEED=2/fit"]);

    environment.run_successfully(&format!("make grid RUN=run CORPUS=corpus.txt {FAST_TRAINING} TABLES=wordsim WORDSIM=similarity.tsv GRID=EMBEDDING=sgns,a.bin SEEDS=2"));
    let names: Vec<String> = environment
        .list_run_hashes("artifacts")
        .into_keys()
        .filter(|name| name.ends_with("/wordsim"))
        .collect();
    assert_eq!(
        names,
        [
            "run/EMBEDDING=a.bin,SEED=1/wordsim",
            "run/EMBEDDING=sgns,SEED=1/wordsim",
            "run/EMBEDDING=sgns,SEED=2/wordsim"
        ]
    );
}

#[test]
fn values_may_hold_spaces_and_commas() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully("head -n 3000 corpus.txt > 'short, $1.txt'");
    environment.run_successfully(
        r#"make grid RUN=run BATS=relations.txt TABLES=coverage GRID='CORPUS=corpus.txt,"short, $1.txt"'"#,
    );
    let hashes = environment.list_run_hashes("artifacts");
    let expected_hash = environment.run_successfully("analogon count corpus short*.txt --chunk 10000").stdout;
    assert_eq!(hashes[r#"run/CORPUS="short, $1.txt"/corpus"#], expected_hash.trim());
}

#[test]
fn a_failed_cell_is_listed_and_loses_no_other_cell() {
    let environment = TestEnvironment::with_small_example();
    // One cell is refused when it is planned, and one fails when it runs.
    let command = format_grid_command("TABLES=coverage GRID=MIN_COUNT=99999999,2,x,3");
    let output = environment.expect_failure(&command, "2 of 4 cells failed");
    for expected_line in ["  run/MIN_COUNT=99999999: corpus", "  run/MIN_COUNT=x: MIN_COUNT: expected"] {
        assert!(output.stderr.contains(expected_line), "{}", output.stderr);
    }
    let results = environment.read_file("reports/run/results.csv");
    assert!(results.contains("\n2,") && results.contains("\n3,"), "{results}");
    environment.run_successfully("analogon gc --older-than 0s");
    assert!(environment.expect_failure(&command, "2 of 4 cells failed").computed_stages().is_empty());
}

#[test]
fn a_failed_rerun_leaves_the_previous_run_whole() {
    let environment = TestEnvironment::with_small_example();
    environment.run_make_paper("");
    let first_hashes = environment.list_run_hashes("artifacts");
    environment.write_file("broken.txt", "one two three four five\nsix\n");
    let rerun = format!(
        "make paper RUN=run {SMALL_PARAPHRASE_DATA} {FAST_TRAINING} SEED=2 VECTORS=trained QUESTIONS=broken.txt"
    );
    let failed_output = environment.expect_failure(&rerun, "broken.txt");
    assert_eq!(count_computations(&failed_output, "sgns train"), 1);
    assert_eq!(environment.list_run_hashes("artifacts"), first_hashes);

    environment.run_successfully("analogon gc --older-than 0s; analogon report run --out again");
    assert_eq!(count_computations(&environment.run_make_paper("SEED=2"), "sgns train"), 0);
    assert!(environment.query_table("ls unfinished/").is_empty());
}

#[test]
fn a_rerun_keeps_the_names_that_the_user_saved() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully("analogon count corpus corpus.txt --save run/mine");
    environment.run_successfully(&format_grid_command("TABLES=coverage"));
    assert!(environment.list_run_hashes("artifacts").contains_key("run/mine"));
}

#[test]
fn concurrent_jobs_use_no_more_threads_than_there_are_cores() {
    let environment = TestEnvironment::with_small_example();
    // Logs the thread count of each stage when it starts, and its negative when it ends.
    environment.write_file(
        "tool.sh",
        "#!/bin/sh\ncount=$(printf '%s\\n' \"$@\" | sed -n 's/^--threads=//p')\n[ -z \"$count\" ] && exec analogon \"$@\"\n\
         echo $count >> threads.log; analogon \"$@\"; echo -$count >> threads.log\n",
    );
    let command =
        format_grid_command(&format!("-j {FAST_TRAINING} TABLES=analogy SEEDS=6 ANALOGON=./tool.sh"));
    environment.run_successfully(&format!("chmod +x tool.sh; {command}"));
    let log = environment.read_file("threads.log");
    let mut running_thread_count = 0;
    for line in log.lines() {
        running_thread_count += line.parse::<isize>().unwrap();
        assert!(
            running_thread_count as usize <= thread::available_parallelism().map_or(1, NonZero::get),
            "{log}"
        );
    }
    assert_eq!(log.lines().count(), 2 * 13);
}

#[test]
fn a_runner_that_starts_several_tasks_runs_each_stage_once() {
    let environment = TestEnvironment::with_small_example();
    environment.write_file("srun.sh", "for rank in 0 1 2; do SLURM_PROCID=$rank \"$@\" || exit; done");
    environment.write_file("experiments/mine.mk", "RUNS = WINDOW=2 WINDOW=3\nTABLES = coverage\n");
    let output =
        environment.run_successfully(&format!("make mine {SMALL_PARAPHRASE_DATA} RUNNER='sh srun.sh'"));
    assert_eq!(output.stderr.matches("count pairs: ").count(), 2, "{}", output.stderr);
}

#[test]
fn a_metric_that_the_seed_does_not_move_has_no_interval_and_no_verdict() {
    let environment = TestEnvironment::with_small_example();
    let command = format_grid_command("GRID=WINDOW=2,5 SEEDS=3 TABLES='norms linearity' DIM=4 EPOCHS=1");
    let findings = environment.run_successfully(&command).stdout;
    assert!(
        findings.contains("linearity (PMI): WINDOW=5 is") && !findings.contains("error: WINDOW=5 is"),
        "{findings}"
    );
    let mut summary = csv::Reader::from_path(environment.path.join("reports/run/summary.csv")).unwrap();
    for row in summary.deserialize::<std::collections::BTreeMap<String, String>>().map(Result::unwrap) {
        match row["step"].as_str() {
            "norms" => assert_eq!([&row["low"], &row["high"]], ["", ""], "{row:?}"),
            _ => assert!(
                row["low"].parse::<f64>().unwrap() >= -1.0 && row["high"].parse::<f64>().unwrap() <= 1.0
            ),
        }
    }
}

#[test]
fn an_unseeded_step_may_accompany_a_seeded_one() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "analogon sgns train corpus.txt --dim 8 --epochs 1 --save stored
        make grid RUN=run TABLES='fit baseline' SEEDS=2 RELATION=past VECTORS=stored QUESTIONS=questions.txt",
    );
    assert!(environment.list_run_hashes("artifacts").contains_key("run/SEED=2/fit"));
}
