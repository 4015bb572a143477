//! The tests that need other programs, or root. `.ci/run` lists the packages.

mod grid_reports;

use crate::commands::EVERY_KIND;
use analogon_test_support::TestEnvironment;

/// A report on the small example, in which `king` has become a word that is special everywhere.
fn create_report_with_special_characters() -> TestEnvironment {
    let environment = TestEnvironment::with_small_example();
    for file in ["corpus.txt", "relations.txt", "questions.txt"] {
        environment.write_file(
            file,
            environment.read_file(file).replace("king", "<b>&\"").replace("gender", "<b>&\"_$%#{\\~^"),
        );
    }
    environment.run_make_paper("WORD='<b>&\"' RELATION='<b>,past'");
    environment
}

/// Opens the report in `directory` at desktop and phone width. A table and a figure must show `expected_text`.
#[track_caller]
pub fn assert_page_has_no_faults(environment: &TestEnvironment, directory: &str, expected_text: &str) {
    environment.run_successfully("cp \"$CHECKOUT/tests/browser.html\" .");
    let encoded_text: String = expected_text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    for width in [1280, 390] {
        let output = environment.run_successfully(&format!(
            "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
             --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' \
             $([ $(id -u) != 0 ] || echo --no-sandbox) --user-data-dir=\"$PWD/profile\" --allow-file-access-from-files \
             --enable-logging=stderr --dump-dom \"file://$PWD/browser.html?page={directory}/index.html&width={width}&word={encoded_text}\""
        ));
        assert!(output.stdout.contains("faults: []"), "{directory}: {}", output.stdout);
        assert!(!output.stderr.contains(":CONSOLE"), "{}", output.stderr);
    }
}

/// Runs pdflatex on each table and librsvg on each figure of a report, and returns the number of tables.
#[track_caller]
pub fn compile_tables_and_figures(environment: &TestEnvironment, directory: &str) -> usize {
    let mut file_names = environment.list_directory(&format!("{directory}/tables"));
    file_names.retain(|name| name.ends_with(".tex"));
    let inputs: String =
        file_names.iter().map(|name| format!("\\input{{{directory}/tables/{name}}}\\clearpage\n")).collect();
    environment.write_file(
        "all.tex",
        format!(
            "\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{inputs}\\end{{document}}"
        ),
    );
    environment.run_successfully("pdflatex -interaction nonstopmode -halt-on-error all.tex");
    environment.run_successfully(&format!(
        "for figure in {directory}/figures/*; do rsvg-convert \"$figure\" > figure.png; done"
    ));
    file_names.len()
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_loads_alone_and_words_stay_text() {
    assert_page_has_no_faults(&create_report_with_special_characters(), "reports/run", "<b>&\"");
}

#[test]
#[ignore = "needs LaTeX, librsvg and Graphviz"]
fn tables_figures_and_graphs_compile() {
    let environment = create_report_with_special_characters();
    assert!(compile_tables_and_figures(&environment, "reports/run") > 20);
    assert!(
        environment
            .run_successfully("analogon show run/linearity-word --format dot | dot -Tsvg")
            .stdout
            .contains("&lt;b&gt;&amp;")
    );
}

#[test]
#[ignore = "needs gensim, numpy and scipy"]
fn results_match_gensim_numpy_and_scipy() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(EVERY_KIND);
    environment.run_successfully("pytest -q -p no:cacheprovider \"$CHECKOUT/tests/test_peers.py\"");
}

#[test]
#[ignore = "needs root, to mount"]
fn a_full_disk_and_a_read_only_store_end_cleanly() {
    let environment = TestEnvironment::with_small_example();
    let pairs = environment.run_successfully("analogon count pairs corpus.txt").stdout;
    let mounted = |mount: &str, line: &str| format!("unshare --mount sh -ec 'mount {mount}; {line}'");
    let read_only = "--bind -o ro artifacts artifacts";
    assert_eq!(
        environment.run_successfully(&mounted(read_only, "analogon count pairs corpus.txt")).stdout,
        pairs
    );
    environment.expect_failure(
        &mounted(read_only, "analogon count triples corpus.txt"),
        "cannot write to the store",
    );

    environment.run_successfully("mkdir small");
    let (small, in_small) =
        ("-t tmpfs -o size=400k none small", "analogon --store small --shared-store artifacts");
    environment.expect_failure(&mounted(small, &format!("{in_small} count triples corpus.txt")), "of disk");
    environment.run_successfully("analogon export $(analogon sgns train corpus.txt --epochs 1) vectors.bin");
    let full = format!(
        "{in_small} import vectors vectors.bin || find small/objects small/actions small/runs -type f"
    );
    let output = environment.run_successfully(&mounted(small, &full));
    assert!(
        output.stdout.is_empty() && output.stderr.contains("No space left"),
        "{}{}",
        output.stdout,
        output.stderr
    );
}

#[test]
#[ignore = "needs root and Slurm"]
fn slurm_gives_the_same_hashes_after_a_cancelled_job() {
    let environment = TestEnvironment::default();
    environment.run_successfully("analogon init . && make RUN=run STORE=local");
    environment.write_file(
        "jobs.sh",
        "srun --job-name endless analogon sgns train data/example/corpus.txt --epochs 9999 --checkpoint-seconds 0.1 &
        timeout 60 sh -c 'until ls artifacts/checkpoints/*; do sleep 0.1; done'
        scancel --name endless
        if wait $!; then exit 1; fi
        make -j4 RUN=run RUNNER='srun --quiet' COUNT_SHARDS=2
        scontrol show job | grep -c JobState=COMPLETED > completed",
    );
    environment.run_successfully("sh \"$CHECKOUT/tests/slurm.sh\" sh -e jobs.sh; analogon verify");
    let mut hashes = environment.list_run_hashes("artifacts");
    assert_eq!(environment.read_file("completed").trim(), hashes.len().to_string());
    hashes.retain(|name, _| !name.contains('.'));
    assert_eq!(hashes, environment.list_run_hashes("local"));
}

#[test]
#[ignore = "needs root and Slurm"]
fn a_grid_through_slurm_gives_the_local_hashes() {
    let environment = TestEnvironment::with_small_example();
    let command = "make grid RUN=run CORPUS=corpus.txt BATS=relations.txt EPOCHS=2 GRID=DIM=8,16 SEEDS=2 TABLES=analogy";
    environment.write_file(
        "jobs.sh",
        format!(
            "{command} STORE=local
            {command} STORE=jobs -j4 RUNNER='srun --quiet --nodes 1 --ntasks 1'
            salloc --ntasks 3 {command} STORE=allocation RUNNER=srun"
        ),
    );
    environment.run_successfully("sh \"$CHECKOUT/tests/slurm.sh\" sh -e jobs.sh");
    assert_eq!(environment.list_run_hashes("jobs"), environment.list_run_hashes("local"));
    assert_eq!(environment.list_run_hashes("allocation"), environment.list_run_hashes("local"));
}

#[test]
#[ignore = "mounts a small file system"]
fn training_finishes_on_a_disk_with_space_for_the_result_alone() {
    let environment = TestEnvironment::with_small_example();
    let command = "analogon sgns train corpus.txt --dim 400 --epochs 3 --checkpoint-seconds 0";
    let expected_hash = environment.run_successfully(&format!("{command} --store clean")).stdout;
    let result_size =
        std::fs::metadata(environment.path.join("clean/objects").join(expected_hash.trim())).unwrap().len();
    // The disk holds the result or one checkpoint, but not two such files.
    let output = environment.run_successfully(&format!(
        "mkdir small; unshare --mount sh -ec 'mount -t tmpfs -o size={} tmpfs small; {command} --store small'",
        result_size * 3 / 2
    ));
    assert_eq!(output.stdout, expected_hash);
    assert!(output.stderr.contains("cannot save a checkpoint (No space left"), "{}", output.stderr);
}

#[test]
#[ignore = "needs numpy"]
fn a_second_write_through_one_memmap_is_imported() {
    let environment = TestEnvironment::default();
    environment.write_file(
        "edit.py",
        "import numpy, subprocess, time
matrix = numpy.lib.format.open_memmap('m.npy', 'w+', 'float32', (8, 50_000))
matrix[:] = 1
time.sleep(2.1)
for value in (2, 3):
    subprocess.run(['analogon', 'import', 'vectors', 'm.npy'], check=True)
    matrix[0, 0] = value
",
    );
    environment.write_file("m.npy.vocab", "a\nb\nc\nd\ne\nf\ng\nh\n");
    assert_eq!(environment.run_successfully("python3 edit.py").computed_stages().len(), 2);
}
