//! Outside programs as stages.

use analogon_test_support::TestEnvironment;

/// Writes two vectors, of which one has the value `$VALUE`, to its first argument.
const TRAINER: &str = "#!/bin/sh\nprintf 'sun %s 0\\nmoon 0 1\\n' \"${VALUE:-1}\" > \"$1\"\n";

fn create_environment() -> TestEnvironment {
    let environment = TestEnvironment::default();
    environment.write_file("sub/train.sh", TRAINER);
    environment.write_file("requirements.txt", "numpy\n");
    environment.run_successfully("chmod +x sub/train.sh");
    environment
}

fn is_computed(environment: &TestEnvironment, script: &str) -> bool {
    environment.run_successfully(script).computed_stages() == ["external"]
}

#[test]
fn a_program_without_declared_files_runs_every_time() {
    let environment = create_environment();
    environment.write_file("main.sh", ". sub/train.sh");
    let script = "analogon external 'sh main.sh {vectors}' --save v; analogon eval neighbours v sun";
    assert_eq!(environment.run_successfully(script).computed_stages().len(), 2);
    assert_eq!(environment.run_successfully(script).computed_stages(), ["external"]);
    environment.write_file("sub/train.sh", TRAINER.replace("0 1", "1 1"));
    assert_eq!(environment.run_successfully(script).computed_stages().len(), 2);
}

#[test]
fn the_key_covers_what_the_command_names() {
    let environment = create_environment();
    for command in [
        "train.sh {vectors}",
        "cd sub && sh train.sh {vectors}",
        "sh $DIR/train.sh {vectors}",
        "sh sub/*.sh {vectors}",
    ] {
        let script =
            format!("DIR=sub PATH=\"$PWD/sub:$PATH\" analogon external --file requirements.txt '{command}'");
        assert!(is_computed(&environment, &script), "{command}");
        let hit = environment.run_successfully(&script);
        assert!(
            hit.computed_stages().is_empty() && hit.stderr.contains("train.sh"),
            "{command}: {}",
            hit.stderr
        );
        assert!(is_computed(&environment, &format!("echo >> sub/train.sh; {script}")), "{command}");
    }

    let run_with_rate = |rate: &str| {
        let command = "analogon external --file sub 'VALUE=$RATE sh sub/train.sh {vectors}' --save v";
        environment.run_successfully(&format!("RATE={rate} {command}"))
    };
    let first = run_with_rate("0.123456");
    assert_ne!(run_with_rate("2").stdout, first.stdout);
    assert!(environment.run_successfully("analogon why v").stdout.contains("the variable RATE changed"));
    let hit = run_with_rate("0.123456");
    assert!(hit.computed_stages().is_empty() && hit.stderr.contains("variables RATE"), "{}", hit.stderr);
    assert!(!environment.run_successfully("analogon show v --format json").stdout.contains("0.123456"));
}

#[test]
fn a_file_that_the_program_writes_is_not_an_input() {
    let environment = create_environment();
    environment.write_file("logger.sh", "date +%N >> \"$1\"");
    environment.write_file("train.log", "an earlier run\n");
    for command in [
        "date +%N | tee train.log",
        "date +%N >> sub/progress.log",
        "sh logger.sh own.log",
        "sh logger.sh own.log another-setting",
    ] {
        let script = format!("analogon external --file sub 'sh sub/train.sh {{vectors}}; {command}'");
        assert!(is_computed(&environment, &script), "{command}");
        assert!(!is_computed(&environment, &script), "{command}");
    }

    // A file that the program creates if it is missing is an input again once the user edits it.
    let script = "analogon external --file sub 'test -e cache || cp requirements.txt cache; sh sub/train.sh {vectors}'";
    assert!(is_computed(&environment, script) && !is_computed(&environment, script));
    assert!(is_computed(&environment, &format!("echo edit >> cache; {script}")));
}

#[test]
fn a_script_that_is_edited_during_its_run_is_run_again() {
    let environment = create_environment();
    environment
        .write_file("editor.sh", "test -e edited || { touch edited; sed -i 's/0 1/1 1/' sub/train.sh; }");
    let script = "analogon external --file editor.sh 'sh sub/train.sh {vectors}; sh editor.sh'";
    let first = environment.run_successfully(script);
    assert!(first.stderr.contains("will not be reused"), "{}", first.stderr);
    assert_ne!(environment.run_successfully(script).stdout, first.stdout);
}

#[test]
fn a_failure_inside_a_pipeline_stores_nothing() {
    let environment = create_environment();
    environment.write_file("crash.sh", "echo 'sun 1 0' > \"$1\"; echo partial; exit 3");
    for suffix in ["| tail -1", "| head -1", "| tail -1; echo done", "; echo done"] {
        environment.expect_failure(
            &format!("analogon external 'sh crash.sh {{vectors}} {suffix}'"),
            "the program failed",
        );
    }
    assert!(environment.list_directory("artifacts/objects").is_empty());
    environment.run_successfully(
        "analogon external 'yes | head -1 && seq 999999 | sed s/$/x\\ 1/ | head -3 > {vectors}'",
    );
}

#[test]
fn programs_are_chained_through_every_kind_of_output() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "analogon count corpus corpus.txt --save corpus; analogon count pairs corpus --save pairs
        analogon pmi matrix pairs --save pmi; analogon sgns train corpus --dim 8 --epochs 1 --save sgns
        analogon import relations relations.txt --save relations",
    );
    let run_program = |input: &str, command: &str| {
        environment
            .run_successfully(&format!("analogon external --input {input} '{command}' --save result"))
            .stdout
    };
    let find_hash =
        |name: &str| environment.run_successfully(&format!("analogon ls {name} --format hash")).stdout;
    assert_eq!(run_program("corpus=corpus", "cp {corpus} {out.corpus}"), find_hash("corpus"));
    for extension in ["npz", "mtx"] {
        let input = format!("{{pmi.{extension}}}");
        let output = format!("{{out.matrix.{extension}}}");
        run_program("pmi=pmi", &format!("cp {input} {output}; cp {input}.vocab {output}.vocab"));
        environment
            .run_successfully("analogon export result a.mtx; analogon export pmi b.mtx; cmp a.mtx b.mtx");
    }
    run_program("vectors=sgns", "cp {in.context} {out.vectors.bin}; cp {in.vectors} {out.context.bin}");
    environment.run_successfully(
        "analogon export result a.bin; analogon export sgns b.bin --context; cmp a.bin b.bin",
    );

    run_program("relations=relations", "{ echo relation_count; grep -c ^: {relations}; } > {out.table}");
    run_program("table=result", "sed s/relation_count/total/ {table.csv} > {out.table.csv}");
    assert_eq!(environment.read_saved_table("result")[0].get_text("total"), "4");

    environment
        .expect_failure("analogon external --input vectors=sgns 'cp {vectors} {out.table}'", "{in.vectors}");
    environment.expect_failure("analogon external 'cp {in.corpus} {out.corpus}'", "no input has that role");
    environment.expect_failure("analogon external 'true {out.table}'", "wrote nothing to {out.table}");
}
