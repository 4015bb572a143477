//! The command line.

use analogon_test_support::{TestEnvironment, find_row};

/// A script that saves one named artifact of each kind.
pub const EVERY_KIND: &str = "
    analogon count corpus corpus.txt --save corpus
    analogon count pairs corpus --save pairs
    analogon count pairs corpus --shard 1/1 --save shard
    analogon count triples corpus --save triples
    analogon pmi matrix pairs --save pmi
    analogon sgns train corpus --dim 16 --epochs 1 --save vectors
    analogon pinv invert vectors --save pinv
    analogon import relations relations.txt --save relations
    analogon import similarity similarity.tsv --save similarity
    analogon reltransform fit vectors relations --relation past --save transform
    analogon eval analogy vectors relations --save table";

#[test]
fn tables_start_with_their_documented_columns() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(EVERY_KIND);
    environment.run_successfully("analogon pinv project pinv pmi --save projected");
    for (command, columns) in [
        (
            "paraerr norms pairs triples relations --each",
            "relation a a_star b b_star paraphrase dependence total",
        ),
        ("paraerr ranks pairs triples relations --each", "relation a a_star b b_star distance rank"),
        ("reltransform baseline vectors relations", "relation pairs analogies correct spares"),
        ("reltransform fit vectors relations", "relation group analogies before after"),
        ("eval analogy vectors relations", "relation asked answerable correct strict accuracy"),
        ("eval similarity vectors similarity", "pairs covered spearman pearson"),
        ("eval linearity vectors projected", "words mean variance"),
    ] {
        let stdout = environment.run_successfully(&format!("analogon {command} --format csv")).stdout;
        assert!(stdout.starts_with(&columns.replace(' ', ",")), "{command}: {stdout}");
    }
}

#[test]
fn an_input_is_a_hash_a_prefix_a_name_a_file_or_a_pipe() {
    let environment = TestEnvironment::with_small_example();
    let corpus_hash = environment.run_successfully("analogon count corpus corpus.txt --save words").stdout;
    assert_eq!(corpus_hash.len(), 65);
    assert_eq!(
        environment.run_successfully("gzip < corpus.txt | analogon count corpus -").stdout,
        corpus_hash
    );
    assert_eq!(
        environment
            .run_successfully("mkdir parts; split -l 700 corpus.txt parts/; analogon count corpus parts")
            .stdout,
        corpus_hash
    );
    let first_run = environment.run_successfully("analogon count pairs words");
    assert_eq!(first_run.computed_stages(), ["count pairs"]);
    for input in [corpus_hash.trim(), &corpus_hash[..8], "corpus.txt"] {
        let second_run = environment.run_successfully(&format!("analogon count pairs {input} --window 5"));
        assert!(second_run.stdout == first_run.stdout && second_run.computed_stages().is_empty(), "{input}");
    }
}

#[test]
fn bad_input_gives_one_error_and_stores_nothing() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(EVERY_KIND);
    environment.run_successfully(
        "analogon count triples corpus --window 2 --save narrow; analogon pmi svd pmi --dim 4 --save svd",
    );
    environment.write_file("empty.txt", "");
    environment.write_file("short.txt", "2 2\nking 1 2\nqueen 1\n");
    environment.write_file("three.txt", ": family\nman king woman queen\nman king woman\n");
    let stored_objects = environment.list_directory("artifacts/objects");
    for (command, message) in [
        ("count corpus missing.txt", "missing.txt"),
        ("count corpus empty.txt", "empty.txt: the corpus is empty"),
        ("eval analogy short.txt relations", "short.txt:3: expected a word and 2 numbers"),
        ("eval analogy vectors three.txt", "three.txt:3: expected 4 words, found 3"),
        ("pmi matrix corpus", "expected an artifact of kind pairs"),
        ("pmi svd vectors", "needs a PMI matrix"),
        ("pinv invert pmi", "no context matrix"),
        ("paraerr norms pairs narrow relations", "different windows"),
        ("sgns train corpus --dim 16 --rate 1e6", "diverged"),
        ("reltransform fit vectors relations --solver descent --rate 100", "largest rate"),
        ("reltransform apply svd transform", "4 dimensions"),
        ("eval neighbours vectors 'kimg - man'", "did you mean king"),
        ("external 'false {vectors}'", "the program failed"),
    ] {
        let output = environment.expect_failure(&format!("analogon {command}"), message);
        assert_eq!(output.stderr.matches("error:").count(), 1, "{command}");
        assert_eq!(output.stdout, "", "{command}");
        assert_eq!(environment.list_directory("artifacts/objects"), stored_objects, "{command}");
    }
}

#[test]
fn sparse_exported_and_mapped_vectors_can_be_evaluated() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(EVERY_KIND);
    environment.run_successfully(
        "analogon pmi matrix pairs --positive --save ppmi
        analogon pmi svd ppmi --dim 100 --save svd
        analogon reltransform apply vectors transform --save mapped
        analogon export svd svd.npy",
    );
    let table = environment.query_table("eval analogy ppmi svd svd.npy mapped relations");
    let get_accuracy =
        |vectors| find_row(&table, &[("vectors", vectors), ("relation", "all")]).get_number("accuracy");
    assert!(get_accuracy("ppmi") > 0.1 && get_accuracy("svd") == get_accuracy("svd.npy"));
    let held_out_correct_count =
        find_row(&environment.read_saved_table("transform"), &[("group", "held-held")]).get_number("after");
    environment
        .run_successfully("{ echo ': held'; grep -A 20 ': past' relations.txt | tail -n 8; } > held.txt");
    assert_eq!(
        environment.query_table("reltransform baseline mapped held.txt")[0].get_number("correct"),
        held_out_correct_count
    );
}

#[test]
fn why_and_show_trace_a_result_to_its_causes() {
    let environment = TestEnvironment::with_small_example();
    for window in [5, 2] {
        environment.run_successfully(&format!(
            "analogon pmi matrix $(analogon count pairs corpus.txt --window {window}) --save pmi"
        ));
    }
    let explanation = environment.run_successfully("analogon why pmi").stdout;
    assert!(
        explanation.contains("count pairs: window was 5 and is 2\npmi matrix: its input pairs changed"),
        "{explanation}"
    );
    let description: serde_json::Value =
        serde_json::from_str(&environment.run_successfully("analogon show pmi --format json").stdout)
            .unwrap();
    let stages: Vec<_> =
        description["ancestry"].as_array().unwrap().iter().map(|record| &record["action"]["stage"]).collect();
    assert_eq!(stages, ["count corpus", "count pairs", "pmi matrix"]);
    assert_eq!(description["bytes"], environment.query_table("ls pmi")[0].get_number("bytes") as u64);
}

#[test]
fn gc_keeps_ancestors_of_names_after_the_source_file_is_deleted() {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "analogon count pairs corpus.txt --save pairs; analogon count triples corpus.txt; rm corpus.txt",
    );
    assert!(
        environment.run_successfully("analogon gc --older-than 0 --dry-run").stdout.contains("would free")
    );
    assert_eq!(environment.list_directory("artifacts/objects").len(), 3);
    environment.run_successfully("analogon gc --older-than 0");
    assert_eq!(
        environment.query_table("ls").iter().map(|row| row.get_text("kind")).collect::<Vec<_>>(),
        ["pairs", "corpus"]
    );
    environment.run_successfully("analogon rm pairs; analogon gc --older-than 0");
    assert!(environment.list_directory("artifacts/objects").is_empty());
}

#[test]
fn every_artifact_of_a_format_1_store_opens() {
    let environment = TestEnvironment::default();
    environment.run_successfully("cp -R \"$CHECKOUT/tests/store-format-1\" artifacts");
    assert_eq!(environment.run_successfully("analogon verify").stdout, "11 artifacts are sound\n");
    assert_eq!(environment.query_table("ls").len(), 11);
    assert_eq!(
        environment.run_successfully("analogon count merge shard").stdout,
        environment.run_successfully("analogon ls pairs --format hash").stdout
    );
    assert_eq!(
        environment.query_table("paraerr explain triples man king woman queen")[0].get_text("value"),
        "12"
    );
    let recomputed_rows = environment.query_table("eval analogy vectors relations");
    let stored_rows = environment.read_saved_table("table");
    assert_eq!([recomputed_rows.len(), stored_rows.len()], [2, 2]);
    for (recomputed, stored) in recomputed_rows.iter().zip(&stored_rows) {
        for column in ["relation", "asked", "answerable", "correct", "strict", "accuracy"] {
            assert_eq!(recomputed.get_text(column), stored.get_text(column), "{column}");
        }
    }
    environment.run_successfully(
        "analogon export corpus corpus.txt; analogon show vectors
        analogon eval similarity $(analogon pinv project pinv pmi) similarity
        analogon reltransform apply vectors transform",
    );
    assert!(environment.read_file("corpus.txt").starts_with("man queen crown court\n"));
}
