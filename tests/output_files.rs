//! Commands replace only the files that they wrote.

use analogon_test_support::TestEnvironment;

const VECTORS: &str = "4 2\nsun 1 0\nsuns 1 1\nmoon 0 1\nmoons -1 2\n";

/// With the names `first` and `second` for vectors, and `run/first` and `run/second` for their scores.
fn create_environment() -> TestEnvironment {
    let environment = TestEnvironment::default();
    environment.write_file("first.txt", VECTORS);
    environment
        .write_file("second.txt", VECTORS.replace("-1 2\n", "3 -2\n").replace("4 2", "5 2") + "star 1 3\n");
    environment.write_file("questions.txt", ": plural\nsun suns moon moons\nmoon moons sun suns\n");
    environment.run_successfully(
        "for name in first second; do
            analogon import vectors $name.txt --save $name
            analogon eval analogy $name questions.txt --save run/$name
        done",
    );
    environment
}

#[test]
fn export_replaces_only_its_own_unedited_output() {
    let environment = create_environment();
    environment.write_file("corpus.txt", "my only copy\n");
    environment.expect_failure("analogon export first corpus.txt", "--force");
    assert_eq!(environment.read_file("corpus.txt"), "my only copy\n");
    environment
        .run_successfully("analogon export first corpus.txt --force; analogon export second corpus.txt");
    assert!(environment.read_file("corpus.txt").contains("star"));

    environment.run_successfully(": > out.txt; analogon export first out.txt; sed -i s/sun/SUN/ out.txt");
    environment.expect_failure("analogon export first out.txt", "was edited");
    assert!(environment.read_file("out.txt").contains("SUN"));

    // An export that equals a user's file does not make that file replaceable.
    environment.run_successfully("cp corpus.txt copy.txt; analogon export second copy.txt");
    environment.expect_failure("analogon export first copy.txt", "--force");
}

#[test]
fn a_refused_side_file_leaves_every_file_unchanged() {
    let environment = create_environment();
    environment.run_successfully("analogon export first m.npy; cp m.npy before; echo mine > m.npy.vocab");
    let entries = environment.list_directory(".");
    environment.expect_failure("analogon export second m.npy", "m.npy.vocab");
    environment.run_successfully("cmp m.npy before");
    assert_eq!(environment.read_file("m.npy.vocab"), "mine\n");
    assert_eq!(environment.list_directory("."), entries);
}

#[test]
fn links_are_followed_and_pipes_are_written_through() {
    let environment = create_environment();
    environment.run_successfully(
        "mkdir real; ln -s real/target.txt link.txt; analogon export first link.txt; chmod 600 link.txt
        analogon export second link.txt; test -L link.txt; test $(stat -c %a real/target.txt) = 600
        ln -s /dev/null null.lock; analogon lock run --out null.lock; test -L null.lock
        mkfifo pipe.txt; timeout 60 cat pipe.txt > received & analogon export second pipe.txt; wait
        test -p pipe.txt; cmp received real/target.txt
        ln -s /proc/self/fd/1 stdout.txt; echo earlier > log; analogon export second stdout.txt >> log",
    );
    assert!(environment.read_file("received").contains("star"));
    assert_eq!(environment.read_file("log"), format!("earlier\n{}", environment.read_file("received")));
}

#[test]
fn a_report_keeps_foreign_and_edited_files() {
    let environment = create_environment();
    environment.write_file("site/index.html", "<h1>My page</h1>");
    environment.write_file("site/thesis.tex", "chapter 1");
    environment.write_file("site/.files", "thesis.tex\n");
    for command in ["report", "compare"] {
        environment
            .expect_failure(&format!("analogon {command} a=run/first b=run/second --out site"), "--force");
    }
    assert_eq!(environment.read_file("site/index.html"), "<h1>My page</h1>");
    environment.run_successfully("analogon report run --out site --force; test -f site/thesis.tex");

    environment.run_successfully("mv site moved; echo edit >> moved/tables/second.csv");
    environment.expect_failure("analogon report run --out moved", "was edited");
    environment.run_successfully(
        "analogon --store other --shared-store artifacts report first=run/first --out moved",
    );
    assert_eq!(
        environment.list_directory("moved/tables").iter().filter(|name| name.contains("second")).count(),
        1
    );
    assert!(environment.read_file("moved/tables/second.csv").ends_with("edit\n"));
}

#[test]
fn a_report_of_version_0_1_is_recognised_by_content() {
    let environment = create_environment();
    let page = concat!(
        r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#,
        r#"<link rel="icon" href="data:,"><title>Report · Analogon</title></head><body><a href="tables/first.csv">CSV</a>"#,
        r#"<a href="tables/old.csv">CSV</a><a href="tables/edited.csv">CSV</a></body></html>"#
    );
    for name in ["first", "old", "edited"] {
        environment.write_file(&format!("site/tables/{name}.csv"), "old\n");
    }
    environment
        .write_file("site/.files", "tables/first.csv\ntables/old.csv\ntables/edited.csv\nindex.html\n");
    environment.write_file("site/index.html", page);
    environment.run_successfully(
        "touch -d '+1 hour' site/tables/edited.csv; analogon report first=run/first --out site
        test ! -e site/.files; test ! -e site/tables/old.csv; test -f site/tables/edited.csv",
    );
    assert!(environment.read_file("site/tables/first.csv").contains("accuracy"));
}

#[test]
fn lock_replaces_only_a_lock() {
    let environment = create_environment();
    environment.write_file("Cargo.lock", "version = 4\n");
    environment.expect_failure("analogon lock run --out Cargo.lock", "--force");
    environment.run_successfully(
        "analogon lock run --out run.lock; cp run.lock cloned.lock
        analogon lock run/first --out cloned.lock; analogon lock run/second --out run.lock; echo >> run.lock",
    );
    environment.expect_failure("analogon lock run --out run.lock", "was edited");
}

#[test]
fn make_keeps_a_corpus_that_is_not_the_example() {
    let environment = TestEnvironment::default();
    environment.run_successfully("analogon init .");
    environment.write_file("data/example/corpus.txt", "my own corpus\n");
    environment.expect_failure("make paraphrase DATASET=example", "corpus.txt exists");
    assert_eq!(environment.read_file("data/example/corpus.txt"), "my own corpus\n");

    // An example without a manifest, as version 0.1 wrote it.
    environment.run_successfully(
        "analogon example old --seed 7 --lines 90; rm old/.analogon-example; analogon example old --lines 50
        test $(wc -l < old/corpus.txt) = 50; echo added >> old/corpus.txt",
    );
    environment.expect_failure("analogon example old --lines 50", "was edited");
}
