//! What the store adopts, keeps and frees.

use analogon_test_support::TestEnvironment;

/// Makes every file of the store 15 days old.
const AGE_STORE: &str = "find artifacts -type f -exec touch -d '15 days ago' {} +";

fn list_stages(environment: &TestEnvironment) -> Vec<String> {
    let mut stages: Vec<String> =
        environment.query_table("ls").iter().map(|row| row.get_text("stage").to_owned()).collect();
    stages.sort();
    stages
}

#[test]
fn a_directory_with_other_content_is_not_a_store() {
    let environment = TestEnvironment::default();
    for store in ["project", "artifacts"] {
        environment.write_file(&format!("{store}/runs/exp1/model.pt"), "weights");
        environment.expect_failure(&format!("analogon --store {store} gc"), "there is no store at");
        assert_eq!(environment.list_directory(store), ["runs"]);
        assert_eq!(environment.read_file(&format!("{store}/runs/exp1/model.pt")), "weights");
    }
    environment.run_successfully(
        "mkdir checkout; cp \"$CHECKOUT/artifacts/README.md\" checkout; analogon --store checkout ls",
    );
}

#[test]
fn gc_leaves_foreign_files_inside_a_store() {
    let environment = TestEnvironment::default();
    environment.run_successfully("analogon ls");
    let hash = "ab".repeat(32);
    let mut paths = vec![
        "runs/exp1/model.pt".to_owned(),
        "runs/run-baseline2024/model.pt".to_owned(),
        "runs/notes".to_owned(),
    ];
    paths
        .extend(["objects", "actions", "files", "checkpoints", "locks"].map(|area| format!("{area}/{hash}")));
    for path in &paths {
        environment.write_file(&format!("artifacts/{path}"), "mine");
    }
    environment.write_file("artifacts/runs/run-a1B2c3D4e5F6/lease", "");
    let output = environment.run_successfully(
        "find artifacts -type f -exec touch -d '99 days ago' {} +; analogon gc --older-than 0 --checkpoints",
    );
    assert_eq!(output.stdout.lines().filter(|line| line.contains("dead run")).count(), 1);
    for path in &paths {
        assert_eq!(environment.read_file(&format!("artifacts/{path}")), "mine");
    }
}

#[test]
fn gc_frees_only_old_rebuildable_artifacts_unless_told() {
    let environment = TestEnvironment::with_small_example();
    environment.write_file("v.txt", "a 1 2\nb 3 4\n");
    environment.run_successfully(
        "analogon count pairs corpus.txt; analogon import vectors v.txt --save reused; rm v.txt
        analogon import relations relations.txt --save reused; analogon gc",
    );
    assert_eq!(
        list_stages(&environment),
        ["count corpus", "count pairs", "import relations", "import vectors"]
    );

    let output =
        environment.run_successfully(&format!("{AGE_STORE}; analogon ls; analogon verify; analogon gc"));
    assert!(output.stdout.contains("of count pairs, unused for 15 days"), "{}", output.stdout);
    assert!(output.stderr.contains("impossible to rebuild"), "{}", output.stderr);
    assert_eq!(list_stages(&environment), ["import relations", "import vectors"]);

    environment.run_successfully("analogon gc --older-than 3w");
    assert_eq!(list_stages(&environment).len(), 2);
    environment.run_successfully("analogon gc --older-than 14d");
    assert_eq!(list_stages(&environment), ["import relations"]);
    environment.expect_failure("analogon gc --older-than soon", "expected an age");
}

#[test]
fn reuse_or_the_loss_of_a_name_restarts_the_grace_period() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(&format!(
        "count() {{ analogon count pairs corpus.txt --window \"$@\"; }}
        count 1; count 2 --save removed; count 3 --save replaced; count 4 > unused; {AGE_STORE}
        count 1; analogon rm removed; count 5 --save replaced; count 6 --save replaced"
    ));
    let freed = environment.run_successfully("analogon gc").stdout;
    assert_eq!(freed.lines().count(), 2, "{freed}");
    assert!(freed.contains(&environment.read_file("unused")[..12]), "{freed}");
}

#[test]
fn a_local_name_keeps_an_import_that_the_shared_store_frees() {
    let environment = TestEnvironment::with_small_example();
    let hash = environment.run_successfully("analogon --store lab count pairs corpus.txt").stdout;
    let output =
        environment.run_successfully("analogon --shared-store lab count pairs corpus.txt --save pairs");
    assert!(output.computed_stages().is_empty());
    assert_eq!(environment.list_directory("artifacts/objects").len(), 1);
    let corpus = environment.list_directory("artifacts/objects").remove(0);
    let rebuilt = environment.run_successfully(&format!(
        "rm -rf lab corpus.txt; analogon gc --older-than 0 >&2; analogon count pairs {corpus}"
    ));
    assert_eq!(rebuilt.stdout, hash);
    assert!(environment.run_successfully("analogon show pairs").stdout.contains("file corpus.txt"));
}

#[test]
fn a_cache_hit_notices_a_damaged_body() {
    let environment = TestEnvironment::with_small_example();
    let command = "analogon sgns train corpus.txt --dim 100 --epochs 1";
    let hash = environment.run_successfully(command).stdout;
    let path = format!("artifacts/objects/{}", hash.trim());
    let output = environment.run_successfully(&format!(
        "chmod u+w {path}; printf xxxx | dd of={path} bs=1 seek=100000 conv=notrunc; {command}"
    ));
    assert_eq!(output.computed_stages(), ["sgns train"]);
    assert_eq!(output.stdout, hash);
}
