//! The Makefile: what it runs, and what it does not run again.

use analogon_test_support::{
    FAST_SETTINGS, FAST_TRAINING, SMALL_DATA, SMALL_PARAPHRASE_DATA, TestEnvironment, find_row,
};
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

/// The first word of each stage that ran, once.
fn list_stage_groups(stages: Vec<&str>) -> Vec<&str> {
    let mut groups: Vec<&str> = stages.iter().map(|stage| stage.split(' ').next().unwrap()).collect();
    groups.dedup();
    groups
}

#[test]
#[ignore = "slow without optimisation"]
fn make_alone_runs_the_example_to_its_report() {
    let environment = TestEnvironment::default();
    let stdout = environment.run_successfully("analogon init . && make").stdout;
    assert!(stdout.contains("lower than the chance level"), "{stdout}");
    assert!(
        find_row(&environment.read_saved_table("example/analogy"), &[("relation", "all")])
            .get_number("accuracy")
            > 0.9
    );
    assert!(environment.read_file("reports/example/index.html").contains("is not Fournier and Dunbar"));
    assert_eq!(environment.list_directory("reports/example/figures").len(), 10);
    assert!(environment.run_successfully("make").computed_stages().is_empty());
}

#[test]
fn a_change_reruns_just_what_it_must() {
    let environment = TestEnvironment::with_small_example();
    environment.run_make_paper("");
    environment.run_successfully("touch corpus.txt relations.txt mk/graph.mk");
    assert!(environment.run_make_paper("").computed_stages().is_empty());
    assert_eq!(environment.run_make_paper("RIVALS=11").computed_stages(), ["paraerr controls"]);
    let ppmi = ["eval linearity", "eval linearity", "eval linearity", "pinv project", "pmi matrix"];
    assert_eq!(environment.run_make_paper("POSITIVE=yes").computed_stages(), ppmi);
    let seeded = environment.run_make_paper("SEED=2");
    assert_eq!(
        list_stage_groups(seeded.computed_stages()),
        ["eval", "paraerr", "pinv", "reltransform", "sgns"]
    );
    assert!(!seeded.computed_stages().contains(&"paraerr search"));
    let svd_command =
        format!("make paper {SMALL_DATA} {} EMBEDDING=svd", FAST_SETTINGS.replace("EPOCHS=2", ""));
    assert_eq!(
        list_stage_groups(environment.run_successfully(&svd_command).computed_stages()),
        ["eval", "paraerr", "pinv", "pmi", "reltransform"]
    );
    // The same tokens give the same bytes, so nothing after them runs.
    environment.run_successfully("echo >> corpus.txt");
    assert_eq!(environment.run_make_paper("").computed_stages(), ["count corpus"]);
    environment.run_successfully("sed '$d' relations.txt > fewer && mv fewer relations.txt");
    assert_eq!(
        list_stage_groups(environment.run_make_paper("").computed_stages()),
        ["eval", "import", "paraerr"]
    );
}

#[test]
fn threads_jobs_shards_and_memory_change_no_hash() {
    let environment = TestEnvironment::with_small_example();
    environment.run_make_paper("THREADS=1");
    environment.run_make_paper("THREADS=2 STORE=two -j4 MEMORY=1M");
    environment.run_make_paper("THREADS=5 STORE=five COUNT_SHARDS=3 RUNNER='env LC_ALL=C'");
    let mut sharded = environment.list_run_hashes("five");
    sharded.retain(|name, _| !name.contains('.'));
    assert_eq!(
        [environment.list_run_hashes("two"), sharded],
        [environment.list_run_hashes("artifacts"), environment.list_run_hashes("artifacts")]
    );
    assert!(environment.run_make_paper("STORE=mine SHARED_STORE=artifacts").computed_stages().is_empty());
}

#[test]
fn a_file_or_a_program_stands_in_for_training() {
    let environment = TestEnvironment::with_small_example();
    let run_paraphrase = |settings: &str| {
        environment.run_successfully(&format!(
            "make paraphrase RUN=run {SMALL_PARAPHRASE_DATA} RESAMPLES=20 RIVALS=10 {settings}"
        ))
    };
    run_paraphrase(FAST_TRAINING);
    let expected_rows = environment.read_saved_table("run/linearity");
    environment.run_successfully(
        "analogon export run/vectors \"it's \\$w.bin\"; analogon export run/vectors c.txt --context",
    );
    run_paraphrase("EMBEDDING=\"it's \\$w.bin\" CONTEXT=c.txt");
    assert_eq!(environment.read_saved_table("run/linearity"), expected_rows);
    assert!(run_paraphrase("EMBEDDING=c.txt").stderr.contains("no context matrix"));
    assert!(environment.query_table("ls run/linearity").is_empty());

    environment.write_file("train.sh", "test -s \"$1\" && cp it*.bin \"$2\" && cp c.txt \"$3\"");
    let program = "PROGRAM='sh train.sh {corpus} {vectors} {context}' PROGRAM_FILES=c.txt";
    assert_eq!(run_paraphrase(program).computed_stages(), ["external"]);
    assert!(run_paraphrase(program).computed_stages().is_empty());
    for edited_file in ["train.sh", "c.txt"] {
        environment.run_successfully(&format!("echo >> {edited_file}"));
        assert_eq!(run_paraphrase(program).computed_stages(), ["external"]);
    }
}

#[test]
fn a_stored_name_or_hash_stands_in_for_any_file() {
    let environment = TestEnvironment::with_small_example();
    environment.run_make_paper("");
    let expected_hashes = environment.list_run_hashes("artifacts");
    environment.run_successfully("analogon import relations relations.txt --save bats");
    let command = format!(
        "make grid RUN=run CORPUS=run/corpus BATS=bats EMBEDDING={}",
        &expected_hashes["run/vectors"][..12]
    );
    environment.expect_failure(&format!("{command} TABLES=coverage,x"), "no step");
    environment.expect_failure(&format!("{command} TABLES=linearity MIN_COUNT=2 BATS="), "reaches no stage");
    environment.expect_failure(
        "make grid TABLES=coverage CORPUS=bats BATS=bats",
        "CORPUS: expected an artifact of kind corpus",
    );
    let output = environment.run_successfully(&format!(
        "{command} TABLES='linearity analogy baseline' VECTORS=run/vectors QUESTIONS=questions.txt"
    ));
    assert!(output.computed_stages().is_empty(), "{}", output.stderr);
    let hashes = environment.list_run_hashes("artifacts");
    for name in ["run/linearity", "run/analogy", "run/baseline"] {
        assert_eq!(hashes[name], expected_hashes[name]);
    }
}

#[test]
fn programs_are_chained_and_take_an_experiment_s_own_variables() {
    let environment = TestEnvironment::with_small_example();
    environment.write_file(
        "experiments/chain.mk",
        "VARIABLES = LINES ROWS2
ROWS2 = 50
GRID = LINES=3000,4000
TABLES = size linearity
program.corpus = head -n {LINES} {corpus} > {out.corpus}
program.pmi = cp {pmi} {out.matrix} && cp {pmi}.vocab {out.matrix}.vocab
program.vectors = cp {in.vectors.txt} {vectors} && cp {in.context.txt} {context}
program.size = awk 'NR == 1 { print \"dim\\trows\"; print $$2 \"\\t\" $(ROWS2) }' {in.vectors.txt} > {out.table}
",
    );
    let command = format!("make chain RUN=run CORPUS=corpus.txt {FAST_TRAINING} ROWS2=7");
    environment.run_successfully(&command);
    let size_rows = environment.read_saved_table("run/LINES=3000/size");
    assert_eq!([size_rows[0].get_number("dim"), size_rows[0].get_number("rows")], [16.0, 7.0]);
    environment.run_successfully("analogon export run/LINES=3000/corpus short.txt");
    assert_eq!(environment.read_file("short.txt").lines().count(), 3000);
    // Programs that declare no files run again, and the stages after them do not.
    assert_eq!(list_stage_groups(environment.run_successfully(&command).computed_stages()), ["external"]);
}

#[test]
fn an_experiment_swaps_a_stage_in_one_line() {
    let environment = TestEnvironment::with_small_example();
    environment.write_file(
        "experiments/swap.mk",
        "GRID = EMBEDDING=svd,narrow\nTABLES = analogy\nstep.narrow = pmi svd {pmi} --dim=4\n",
    );
    environment.run_successfully(&format!("make swap RUN=run {SMALL_PARAPHRASE_DATA} DIM=8"));
    let expected_hash = environment.run_successfully("analogon pmi svd run/EMBEDDING=svd/pmi --dim 4").stdout;
    assert_eq!(
        environment.list_run_hashes("artifacts")["run/EMBEDDING=narrow/vectors"],
        expected_hash.trim()
    );
    for (line, expected_message) in [
        ("step.pmi = pmi matrix {pairs} --positiv", "step.pmi: pmi matrix has no flag --positiv"),
        ("step.pmi = pmi matrix {svd}", "depends on itself"),
        ("step.pmi = pmi matrix {pears}", "there is no step pears"),
    ] {
        environment.write_file("experiments/swap.mk", format!("TABLES = linearity\n{line}\n"));
        environment.expect_failure("make swap CORPUS=corpus.txt", expected_message);
    }
}

#[test]
fn each_experiment_ends_in_a_summary_and_a_plot() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(&format!(
        "make -j2 experiments {SMALL_PARAPHRASE_DATA} {FAST_TRAINING} RESAMPLES=20 RIVALS=10"
    ));
    assert_eq!(environment.list_directory("reports").len(), 6);
    for report in environment.list_directory("reports") {
        assert!(!environment.list_directory(&format!("reports/{report}/figures")).is_empty(), "{report}");
        let results = environment.read_file(&format!("reports/{report}/results.csv"));
        let mut reader = csv::Reader::from_reader(results.as_bytes());
        let value_index = reader.headers().unwrap().iter().position(|column| column == "value").unwrap();
        let values: Vec<String> =
            reader.records().map(|record| record.unwrap()[value_index].to_owned()).collect();
        assert!(values.len() >= 3 && values.iter().any(|value| *value != values[0]), "{report}: {results}");
    }
}

#[test]
fn check_takes_its_settings_from_the_lock_and_names_the_first_stage_that_differs() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(&format!(
        "make lock GOAL=paraphrase {SMALL_PARAPHRASE_DATA} {FAST_TRAINING} RESAMPLES=20 RIVALS=10"
    ));
    environment.run_successfully(&format!(
        "make lock GOAL=grid {SMALL_PARAPHRASE_DATA} GRID=WINDOW=2,3 TABLES=coverage"
    ));
    let output = environment.run_successfully("make check STORE=second");
    assert!(
        output.stdout.contains("grid.lock: ") && output.stdout.contains("paraphrase.lock: "),
        "{}",
        output.stdout
    );
    environment.expect_failure("make check SEED=2", "the first stage that differs is sgns train");
    environment.run_successfully("echo king queen >> corpus.txt");
    environment.expect_failure("make check GOAL=paraphrase", "the file corpus.txt changed");
}

#[test]
fn each_paper_fetches_only_what_it_needs_and_only_once() {
    let environment = TestEnvironment::with_small_example();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let directory = environment.path.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let body = std::fs::read(directory.join(&head[0].split(' ').nth(1).unwrap()[1..])).unwrap();
            let head =
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
        }
    });
    environment.run_successfully("analogon export $(analogon sgns train corpus.txt --dim 8) vectors.bin
        mkdir -p top/BATS_3.0; cp relations.txt top/BATS_3.0; echo no relation at all > top/notes.txt; tar czf bats top");
    let format_source = |name: &str, file: &str| {
        let bytes = std::fs::read(environment.path.join(file)).unwrap();
        format!(
            "{name}\t{}\t{}\thttp://{address}/{file}\n",
            bytes.len(),
            analogon_store::Digest::hash_bytes(&bytes)
        )
    };
    let relations = environment.run_successfully("analogon import relations relations.txt").stdout;
    let sources = [
        "file\tbytes\thash\turl\n".to_owned(),
        format_source("text8.zip", "corpus.txt"),
        format_source("word2vec-google-news-300.gz", "vectors.bin"),
        format_source("questions-words.txt", "questions.txt"),
        format_source("wordsim353.tsv", "similarity.tsv"),
        format_source("simlex999.txt", "similarity.tsv"),
        format!("BATS_3.0.tar.gz\t\trelations:{}\thttp://{address}/bats\n", relations.trim()),
    ];
    environment.write_file("mk/sources.tsv", sources.concat());
    let fetch_data = |goal: &str| {
        let subspace_settings = "REPEATS=2 SWEEP_HOLDOUT=4 SWEEP_PINS=10 WITNESSES=10";
        let settings = match goal {
            "paraphrase" => FAST_TRAINING.to_owned(),
            "subspace" => subspace_settings.to_owned(),
            _ => format!("{FAST_TRAINING} {subspace_settings}"),
        };
        let stderr =
            environment.run_successfully(&format!("no_proxy=127.0.0.1 make {goal} {settings}")).stderr;
        let mut file_names = environment.list_directory("data");
        file_names.retain(|name| !name.starts_with('.'));
        (stderr.starts_with("fetching "), file_names.join(" "))
    };
    assert_eq!(fetch_data("paraphrase"), (true, "BATS_3.0.tar.gz text8.zip".to_owned()));
    environment.run_successfully("rm -r data");
    assert_eq!(fetch_data("subspace"), (true, "questions-words.txt word2vec-google-news-300.gz".to_owned()));
    assert_eq!([fetch_data("paper").0, fetch_data("paper").0], [true, false]);
}
