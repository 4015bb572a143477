//! `init --upgrade`, on the layout that version 0.1 wrote.

use analogon_test_support::{SMALL_PARAPHRASE_DATA, TestEnvironment};

const USER_EXPERIMENT: &str = "QUESTION = Mine\nRUNS = WINDOW=2 WINDOW=3\nTABLES = coverage\n";

fn create_old_layout() -> TestEnvironment {
    let environment = TestEnvironment::default();
    environment
        .run_successfully("tar xzf \"$CHECKOUT/tests/layout-0.1.tar.gz\" && analogon example . --lines 5000");
    environment.write_file("experiments/mine.mk", USER_EXPERIMENT);
    environment
}

#[test]
fn an_old_layout_asks_for_the_upgrade_and_then_equals_a_new_one() {
    let environment = create_old_layout();
    let command = format!("make mine {SMALL_PARAPHRASE_DATA}");
    environment.expect_failure(&command, "analogon init --upgrade");
    environment.expect_failure("analogon init .", "analogon init --upgrade");
    environment.run_successfully(&format!("analogon init --upgrade && {command} && analogon init --upgrade"));
    assert_eq!(environment.read_file("experiments/mine.mk"), USER_EXPERIMENT);
    environment.run_successfully(
        "analogon init new && diff new/Makefile Makefile && diff -r new/mk mk && diff -r -x mine.mk new/experiments experiments",
    );
    environment.expect_failure("mkdir other && analogon init --upgrade other", "nothing to upgrade");
}

#[test]
fn an_upgrade_loses_no_edit() {
    let environment = create_old_layout();
    environment.write_file("mk/graph.mk.orig", "an earlier backup");
    environment.run_successfully("for file in mk/graph.mk mk/run.mk mk/sources.tsv experiments/window.mk; do echo '# edited' >> $file; done");
    let messages = environment.run_successfully("analogon init --upgrade").stdout;
    for path in ["mk/graph.mk.2.orig", "mk/run.mk", "mk/sources.tsv", "experiments/window.mk"] {
        assert!(
            environment.read_file(path).ends_with("# edited\n") && messages.contains(path),
            "{path}: {messages}"
        );
    }
    assert_eq!(environment.read_file("mk/graph.mk.orig"), "an earlier backup");
    environment.run_successfully(&format!("make mine {SMALL_PARAPHRASE_DATA}"));
}

#[test]
fn an_experiment_in_the_old_style_runs() {
    let environment = TestEnvironment::with_small_example();
    environment.write_file(
        "train.sh",
        "output=$1; shift; analogon export $(analogon sgns train corpus.txt --epochs 1 \"$@\") \"$output\"",
    );
    environment.write_file(
        "experiments/old.mk",
        "dims = 4 6\nRUNS = $(foreach dim,$(dims),EMBEDDING=program$(comma)DIM=$(dim))\nTABLES = analogy\n\
         PROGRAM = $(PYTHON) train.sh {vectors.bin} \\\n\t$(call flags,DIM:dim WINDOW:window SEED:seed)\n",
    );
    environment.run_successfully("make old BATS=relations.txt PYTHON=sh WINDOW=2 RUN=old");
    for dim in [4, 6] {
        let shown = environment
            .run_successfully(&format!("analogon show old/EMBEDDING=program,DIM={dim}/vectors"))
            .stdout;
        assert!(shown.contains(&format!("--dim='{dim}' --window='2'")), "{shown}");
    }
}
