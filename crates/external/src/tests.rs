use crate::{
    OutputKind, PlaceholderTarget,
    command_references::{Environment, find_references},
    find_placeholders,
    process::run_script,
    shell_script::create_script,
    shell_syntax::{escape_text, get_quoting_after},
};
use analogon_runtime::Progress;
use std::{fs, process::Command, thread, time::Duration};

#[test]
fn placeholders_distinguish_inputs_outputs_and_shell_text() {
    let command = "t {pmi.mtx} {in.vectors.npy} {vectors} {out.table.csv} ${corpus} '{print $1}' {}";
    let placeholders = find_placeholders(command).unwrap();
    let actual: Vec<_> =
        placeholders.iter().map(|placeholder| (placeholder.target, placeholder.extension)).collect();
    let expected = [
        (PlaceholderTarget::Input { role: "pmi", is_explicit: false }, Some("mtx")),
        (PlaceholderTarget::Input { role: "vectors", is_explicit: true }, Some("npy")),
        (PlaceholderTarget::Output(OutputKind::Vectors), None),
        (PlaceholderTarget::Output(OutputKind::Table), Some("csv")),
    ];
    assert_eq!(actual, expected);
    assert!(find_placeholders("t {out.tabel}").unwrap_err().reason.contains("{out.tabel} is not an output"));
}

#[test]
fn an_escaped_path_is_literal_under_any_quoting() {
    let path = r#"/a b/it's "$HOME" `x` \ é"#;
    for (prefix, suffix) in [
        ("printf %s ", ""),
        ("printf %s '", "'"),
        ("printf %s \"", "\""),
        ("printf %s \"$(printf %s ", ")\""),
        ("printf %s \"$(true)", "\""),
        (": \\' \"'\"; printf %s ", ""),
    ] {
        let script = format!("{prefix}{}{suffix}", escape_text(path, get_quoting_after(prefix)));
        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), path, "{script}");
    }
}

#[test]
fn a_pipeline_fails_on_anything_but_sigpipe() {
    for (command, expected_code) in [
        ("false | tail -1", 1),
        ("(exit 3) | tail -1; true", 3),
        ("(exit 3) | head -1; true", 3),
        ("(exit 3) | yes | head -1", 3),
        ("(false | cat; true)", 1),
        ("false | cat || true", 0),
        ("false; true", 0),
        ("false OUTPUT/vectors.txt; true", 1),
        ("yes | head -1", 0),
        ("yes | head -1 2>&1 && exit 7", 7),
        ("yes | head -n $(echo 1) | cat # comment", 0),
        ("x=$(yes | head -1) && test $x = y", 0),
        ("{ yes | /usr/bin/head -1; } && yes | grep -m1 y", 0),
        ("false && yes | head -1 && exit 7", 1),
        ("if echo a | grep -q b; then exit 7; fi", 0),
        ("sh -c 'kill -PIPE $$'", 141),
        // Without the drain, SIGPIPE would end the writer before its `exit`.
        ("(: OUTPUT/vectors.txt; seq 200000 && exit 5) | head -1", 5),
        ("(: OUTPUT/vectors.txt; seq 200000) | head -1", 0),
        (
            "test \"$(cat <<END\na | head\nEND\n)\" = 'a | head' && cat <<END | cmp - <(echo 'b | head')\nb | head\nEND",
            0,
        ),
    ] {
        let output = Command::new("bash").args(["-c", &create_script(command, "OUTPUT")]).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(expected_code),
            "{command}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn references_follow_directories_variables_globs_and_modules() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    fs::create_dir(root.join("sub")).unwrap();
    for file in ["sub/t.py", "a b.cfg", "train.log"] {
        fs::write(root.join(file), "").unwrap();
    }
    let environment =
        Environment::from([("DIR".to_owned(), "sub".to_owned()), ("LR".to_owned(), "1".to_owned())]);
    let list_files = |command: &str| -> Vec<String> {
        let paths =
            find_references(command, root, &environment).paths.into_iter().filter(|path| path.is_file());
        paths.map(|path| path.strip_prefix(root).unwrap().display().to_string()).collect()
    };
    for command in [
        "cd sub && python3 t.py",
        "python3 $DIR/t.py",
        "python3 \"${UNSET:-sub}\"/t.py",
        "D=sub; python3 ${D}/t.py",
        "cat s*/*.py",
        "python3 -m sub.t",
        "PYTHONPATH=sub python3 -m t",
        "sh -c 'cd sub; python3 t.py'",
        "train --script=sub/t.py 2>&1 | tee -a train.log",
        "train \"$(cat sub/t.py)\" >train.log",
    ] {
        assert_eq!(list_files(command), ["sub/t.py"], "{command}");
    }
    assert_eq!(list_files("train <a\\ b.cfg"), ["a b.cfg"]);
    let variables = find_references("train $((LR * 2)) $UNSET", root, &environment).variables;
    assert_eq!(Vec::from_iter(variables.keys()), ["LR"]);
}

#[test]
fn cancellation_kills_the_program_and_its_children() {
    let directory = tempfile::tempdir().unwrap();
    let lock_path = directory.path().join("lock");
    let lock = fs::File::create(&lock_path).unwrap();
    let script = format!("flock {lock_path:?} sleep 1000; true");
    let progress = Progress::default();
    thread::scope(|scope| {
        let runner = scope.spawn(|| run_script(&script, &progress).unwrap());
        while lock.try_lock().is_ok() {
            lock.unlock().unwrap();
            thread::sleep(Duration::from_millis(5));
        }
        // `flock` starts `sleep` just after it takes the lock.
        thread::sleep(Duration::from_millis(200));
        progress.cancellation_token().cancel();
        assert!(!runner.join().unwrap().success());
    });
    // `sleep` inherits the lock, so this returns only once it has been killed.
    lock.lock().unwrap();
}
