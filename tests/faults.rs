//! Fault injection: signals, concurrent processes, damaged artifacts and failed writes.

use crate::commands::EVERY_KIND;
use analogon_numeric::random::{self, RngExt};
use analogon_test_support::{CommandOutput, FAST_SETTINGS, SMALL_DATA, TestEnvironment};
use std::{
    fs,
    os::unix::process::CommandExt,
    process::{Child, Stdio},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

/// Starts a script in a process group of its own.
fn spawn_script(environment: &TestEnvironment, script: &str) -> Child {
    let mut command = environment.create_command(script);
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_for_output(child: Child) -> CommandOutput {
    child.wait_with_output().unwrap().into()
}

fn signal_and_wait(environment: &TestEnvironment, child: Child, signal_name: &str) -> CommandOutput {
    environment.run_script(&format!("kill -s {signal_name} -- -{}", child.id()));
    wait_for_output(child)
}

/// Kills make at random moments. Each time that it finishes, the store is checked and deleted.
pub fn check_recovery_from_kills(required_kill_count: usize) {
    let environment = TestEnvironment::with_small_example();
    let start_time = Instant::now();
    environment.run_make_paper("STORE=clean");
    let run_duration = start_time.elapsed();
    let expected_hashes = environment.list_run_hashes("clean");
    let script = format!("exec make paper RUN=run {SMALL_DATA} {FAST_SETTINGS} CHECKPOINT_SECONDS=0.02");
    let mut rng = random::create_stream(1, &[]);
    let mut kill_count = 0;
    let mut finished_run_count = 0;
    while kill_count < required_kill_count || environment.path.join("artifacts").exists() {
        let child = spawn_script(&environment, &script);
        let output = if kill_count < required_kill_count {
            thread::sleep(run_duration.mul_f64(rng.random_range(0.0..0.7)));
            signal_and_wait(&environment, child, "KILL")
        } else {
            wait_for_output(child)
        };
        if output.exit_code.is_none() {
            kill_count += 1;
            continue;
        }
        assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
        assert_eq!(environment.list_run_hashes("artifacts"), expected_hashes);
        environment.run_successfully("analogon verify; analogon gc");
        assert!(environment.list_directory("artifacts/runs").is_empty());
        environment.run_successfully("rm -rf artifacts");
        finished_run_count += 1;
    }
    println!("{kill_count} kills; {finished_run_count} runs finished with the hashes of a clean one");
}

#[test]
fn a_killed_make_ends_in_the_same_hashes() {
    check_recovery_from_kills(10);
}

#[test]
fn interrupted_training_resumes_to_the_same_hash() {
    let environment = TestEnvironment::with_small_example();
    let command = "analogon sgns train corpus.txt --dim 50 --epochs 40";
    let expected_hash = environment.run_successfully(&format!("{command} --store clean")).stdout;
    environment.run_successfully("analogon count corpus corpus.txt");
    let child = spawn_script(
        &environment,
        &format!("exec env --default-signal=INT {command} --checkpoint-seconds 0"),
    );
    while environment.list_directory("artifacts/checkpoints").is_empty() {
        thread::sleep(Duration::from_millis(2));
    }
    assert_eq!(signal_and_wait(&environment, child, "INT").exit_code, Some(130));
    assert_eq!(environment.list_directory("artifacts/objects").len(), 1);
    let resumed = environment.run_successfully(command);
    assert!(resumed.stdout == expected_hash && resumed.stderr.contains("resuming"), "{}", resumed.stderr);
    assert!(environment.list_directory("artifacts/checkpoints").is_empty());
}

#[test]
fn a_signal_that_is_ignored_at_start_stays_ignored() {
    let environment = TestEnvironment::default();
    for signal in ["HUP", "INT", "TERM"] {
        // The program signals its parent, which is Analogon, and then itself.
        let command =
            format!("analogon external 'kill -s {signal} $PPID $$; sleep 0.3; echo a 1 > {{vectors}}'");
        environment.run_successfully(&format!("env --ignore-signal={signal} {command}"));
        let command = format!("analogon external 'kill -s {signal} $PPID; sleep 1 # {{vectors}}'");
        assert_eq!(environment.run_script(&format!("env --default-signal {command}")).exit_code, Some(130));
    }
}

#[test]
fn training_continues_when_its_checkpoint_cannot_be_saved() {
    let environment = TestEnvironment::with_small_example();
    let command = "analogon sgns train corpus.txt --dim 16 --epochs 3 --checkpoint-seconds 0";
    let expected_hash = environment.run_successfully(&format!("{command} --store clean")).stdout;
    // The corpus arrives through a pipe, so the directory is deleted after the store is opened.
    let output = environment.run_successfully(&format!(
        "{{ cat corpus.txt; until rmdir artifacts/checkpoints 2> /dev/null; do sleep 0.1; done; }} | {}",
        command.replace("corpus.txt", "-")
    ));
    assert_eq!(output.stdout, expected_hash);
    assert_eq!(output.stderr.matches("cannot save a checkpoint").count(), 1, "{}", output.stderr);
}

#[test]
fn sixteen_processes_beside_gc_compute_each_key_once() {
    const SEED_COUNT: usize = 4;
    let environment = TestEnvironment::with_small_example();
    let is_finished = AtomicBool::new(false);
    let spawn_training = |index: usize| {
        let seed = index % SEED_COUNT;
        spawn_script(
            &environment,
            &format!("analogon sgns train corpus.txt --dim 16 --seed {seed} --save v{index}"),
        )
    };
    let outputs: Vec<CommandOutput> = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_finished.load(Relaxed) {
                environment.run_successfully("analogon gc --older-than 0");
            }
        });
        let children: Vec<Child> = (0..16).map(spawn_training).collect();
        let outputs = children.into_iter().map(wait_for_output).collect();
        is_finished.store(true, Relaxed);
        outputs
    });
    for (index, output) in outputs.iter().enumerate() {
        assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
        assert_eq!(output.stdout, outputs[index % SEED_COUNT].stdout);
    }
    let count_misses =
        |stage| outputs.iter().filter(|output| output.computed_stages().contains(&stage)).count();
    assert_eq!([count_misses("count corpus"), count_misses("sgns train")], [1, SEED_COUNT]);
    assert_eq!(environment.run_successfully("analogon verify").stdout, "5 artifacts are sound\n");
}

/// Truncates each kind of artifact, or flips a bit of it, `trial_count` times.
pub fn check_recovery_from_damage(trial_count: usize) {
    let environment = TestEnvironment::with_small_example();
    let mut rng = random::create_stream(1, &[]);
    environment.run_successfully(&format!("{EVERY_KIND}\ncp -R artifacts clean"));
    for (name, arguments) in [
        ("corpus", "count pairs corpus --window 2"),
        ("pairs", "pmi matrix pairs --positive"),
        ("shard", "count merge shard"),
        ("triples", "paraerr explain triples man king woman queen"),
        ("pmi", "pinv project pinv pmi"),
        ("vectors", "eval offsets vectors relations"),
        ("pinv", "pinv project pinv pmi"),
        ("relations", "paraerr coverage pairs relations"),
        ("similarity", "eval similarity vectors similarity"),
        ("transform", "reltransform apply vectors transform"),
        ("table", "eval analogy vectors relations"),
    ] {
        let command = format!("analogon {arguments}");
        let expected_stdout = environment.run_successfully(&command).stdout;
        let hash = environment.run_successfully(&format!("analogon ls {name} --format hash")).stdout;
        let path = environment.path.join("artifacts/objects").join(hash.trim());
        for trial_index in 0..trial_count {
            environment.run_successfully("rm -rf artifacts; cp -R clean artifacts");
            let mut content = fs::read(&path).unwrap();
            let offset = rng.random_range(0..content.len());
            if trial_index % 3 == 0 {
                content.truncate(offset);
            } else {
                content[offset] ^= 1 << rng.random_range(0..8);
            }
            fs::remove_file(&path).and_then(|()| fs::write(&path, content)).unwrap();
            let output = environment.run_script(&command);
            let is_refused = output.exit_code == Some(1) && output.stderr.contains("damaged");
            assert!(is_refused || output.stdout == expected_stdout, "{name} at {offset}: {}", output.stderr);
            // Damage that the command did not read is found by the next cache hit.
            assert!(environment.run_successfully(EVERY_KIND).computed_stages().len() <= 1);
            let output = environment.run_successfully(&format!("analogon verify >&2; {command}"));
            assert_eq!(output.stdout, expected_stdout);
        }
    }
}

#[test]
fn damage_gives_an_error_or_a_rebuild() {
    check_recovery_from_damage(2);
}

#[test]
fn verify_names_what_is_damaged_and_make_rebuilds_it() {
    let environment = TestEnvironment::with_small_example();
    environment.run_make_paper("");
    let hashes = environment.list_run_hashes("artifacts");
    environment.run_successfully(&format!(
        "cd artifacts/objects; rm -f {}; chmod u+w {1}; printf x | dd of={1} bs=1 seek=99 conv=notrunc",
        hashes["run/pairs"], hashes["run/pmi"]
    ));
    let errors = environment.expect_failure("analogon verify", "2 fault(s)").stdout;
    assert!(errors.contains("(named run/pairs)") && errors.contains("(named run/pmi)"), "{errors}");
    assert_eq!(environment.run_make_paper("").computed_stages(), ["count pairs", "pmi matrix"]);
    environment.run_successfully("analogon verify");
}

#[test]
fn a_failed_write_a_closed_pipe_and_a_changing_input_end_cleanly() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(EVERY_KIND);
    let stored_hashes = environment.list_directory("artifacts/objects");
    environment.expect_failure("ulimit -f 20; analogon count triples corpus --window 3", "cannot write");
    environment.expect_failure(
        "analogon external --file similarity.tsv 'echo a 1 > {vectors}; echo >> similarity.tsv'",
        "changed while it was being read",
    );
    assert_eq!(environment.list_directory("artifacts/objects"), stored_hashes);
    assert!(environment.list_directory("artifacts/runs").is_empty());
    let output = environment.run_successfully(
        "{ analogon -q eval analogy vectors questions.txt --each; echo $? > status; } | head -n 1",
    );
    assert_eq!(output.stderr, "");
    assert_eq!(environment.read_file("status"), "0\n");
}
