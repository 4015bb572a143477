//! Files as they are published: no row or file is misread, dropped or merged without a message.

use analogon_test_support::TestEnvironment;

/// A safetensors file of one-dimensional vectors, each of which is its row's index.
fn create_safetensors(row_count: usize) -> Vec<u8> {
    let header = format!(
        r#"{{"wte.weight":{{"dtype":"F32","shape":[{row_count},1],"data_offsets":[0,{}]}}}}"#,
        4 * row_count
    );
    let values = (0..row_count).flat_map(|index| (index as f32).to_le_bytes());
    (header.len() as u64).to_le_bytes().into_iter().chain(header.bytes()).chain(values).collect()
}

struct Import {
    /// The artifact as `export` writes it to a `.txt` file.
    text: String,
    stderr: String,
}

#[track_caller]
fn import_and_export(environment: &TestEnvironment, arguments: &str) -> Import {
    let output = environment.run_successfully(&format!(
        "hash=$(analogon import {arguments}); analogon export $hash exported.txt; cat exported.txt; rm exported.txt"
    ));
    Import { text: output.stdout, stderr: output.stderr }
}

#[track_caller]
fn assert_contains(text: &str, expected_parts: &[&str]) {
    assert!(expected_parts.iter().all(|part| text.contains(part)), "expected {expected_parts:?} in:\n{text}");
}

#[test]
fn a_blank_line_of_a_word_list_is_a_row() {
    let environment = TestEnvironment::default();
    let words: Vec<String> =
        (0..60).map(|index| if index == 1 { String::new() } else { format!("w{index}") }).collect();
    environment.write_file("model/vocab.txt", words.join("\n"));
    environment.write_file("model/model.safetensors", create_safetensors(60));
    let import = import_and_export(&environment, "vectors model");
    assert_contains(&import.text, &["\nw0 0.0\nw2 2.0\n", "\nw59 59.0\n"]);
    assert_contains(&import.stderr, &["the words are from model/vocab.txt", "1 blank line(s)"]);
}

#[test]
fn a_count_is_not_part_of_its_word() {
    let environment = TestEnvironment::default();
    environment.write_file("vocab.txt", "oak 120\nelm 45\n");
    environment.write_file("trees.safetensors", create_safetensors(2));
    assert_eq!(import_and_export(&environment, "vectors trees.safetensors").text, "2 1\noak 0.0\nelm 1.0\n");
}

#[test]
fn word_lists_that_disagree_are_refused() {
    let environment = TestEnvironment::default();
    environment.write_file("trees.safetensors", create_safetensors(2));
    environment.write_file("trees.safetensors.vocab", "oak\nelm\n");
    environment.run_successfully("analogon import vectors trees.safetensors");
    environment.write_file("trees.vocab", "elm\noak\n");
    let output = environment.expect_failure(
        "analogon import vectors trees.safetensors",
        "trees.safetensors.vocab and trees.vocab disagree",
    );
    assert_contains(&output.stderr, &["--words"]);
    let import = import_and_export(&environment, "vectors trees.safetensors --words trees.vocab");
    assert_eq!(import.text, "2 1\nelm 0.0\noak 1.0\n");
}

#[test]
fn an_end_of_word_suffix_marks_whole_words() {
    let environment = TestEnvironment::default();
    environment.write_file(
        "tokenizer.json",
        r#"{"model": {"end_of_word_suffix": "</w>", "vocab": {"oak": 0, "oak</w>": 1}}}"#,
    );
    environment.write_file("model.safetensors", create_safetensors(2));
    assert_eq!(
        import_and_export(&environment, "vectors model.safetensors").text,
        "2 1\n##oak 0.0\noak 1.0\n"
    );
}

#[test]
fn column_titles_are_not_data() {
    let environment = TestEnvironment::default();
    for titles in ["Country,Capital", "singular,plural"] {
        environment.write_file("r.csv", format!("{titles}\nPeru,Lima\nMali,Bamako\n"));
        let import = import_and_export(&environment, "relations r.csv");
        assert_eq!(import.text, ": r\nPeru\tLima\nMali\tBamako\n");
        assert_contains(&import.stderr, &[titles, "was read as column titles", "--header"]);
    }
    environment.write_file("q.txt", "a1 a2 b1 b2\nPeru Lima Mali Bamako\n");
    assert_eq!(import_and_export(&environment, "relations q.txt").text, ": q\nPeru\tLima\tMali\tBamako\n");
}

#[test]
fn every_command_that_takes_a_test_set_offers_the_layout_options() {
    let environment = TestEnvironment::default();
    environment.write_file("v.txt", "Land 1 0\nStadt 0 1\nPeru 1 1\nLima 1 2\nMali 2 1\nBamako 2 3\n");
    environment.write_file("r.csv", "Land,Stadt\nPeru,Lima\nMali,Bamako\n");
    let output = environment.run_successfully("analogon eval analogy v.txt r.csv");
    assert_contains(&output.stderr, &["\"Land,Stadt\", was read as data", "--header"]);
    let count_questions = |options| {
        environment.query_table(&format!("eval analogy v.txt r.csv {options}"))[0]
            .get_text("asked")
            .to_owned()
    };
    assert_eq!(
        ["", "--header yes", "--columns Stadt,Land --delimiter ,"].map(count_questions),
        ["6", "2", "2"]
    );
}

#[test]
fn a_first_score_with_a_typographic_minus_is_data() {
    let environment = TestEnvironment::default();
    environment.write_file("s.txt", "hot cold \u{2212}0.25\nhot warm 0.75\n");
    assert_eq!(
        import_and_export(&environment, "similarity s.txt").text,
        "hot\tcold\t-0.25\nhot\twarm\t0.75\n"
    );
}

#[test]
fn sections_named_by_comments_stay_apart() {
    let environment = TestEnvironment::default();
    environment.write_file("r.txt", "# plurals\nox\toxen\n# young\ncow\tcalf\n");
    assert_eq!(
        import_and_export(&environment, "relations r.txt").text,
        ": plurals\nox\toxen\n: young\ncow\tcalf\n"
    );
}

#[test]
fn a_rating_is_not_a_word() {
    let environment = TestEnvironment::default();
    environment.write_file("r.txt", "62.0 \"car:wheel\"\n-8.5 \"tree:bark\"\n");
    assert_eq!(import_and_export(&environment, "relations r.txt").text, ": r\ncar\twheel\ntree\tbark\n");
    environment.write_file("scores.txt", "car 62.0\ntree -8.5\n");
    environment
        .expect_failure("analogon import relations scores.txt", "scores.txt:1: column 2 holds numbers");
}

#[test]
fn each_file_of_a_relations_directory_is_read_or_named() {
    let environment = TestEnvironment::default();
    environment.write_file("set/verb.past", "go went\n");
    environment.write_file("set/verb.agent", "bake baker\n");
    environment.write_file("set/licensor.txt", "lessor lessee\n");
    environment.write_file("set/LICENSE.txt", "Public domain\n");
    environment.write_file("set/about.info", "Three small relations\n");
    let import = import_and_export(&environment, "relations set");
    assert_eq!(import.text, ": licensor\nlessor\tlessee\n: verb.agent\nbake\tbaker\n: verb.past\ngo\twent\n");
    assert_contains(&import.stderr, &["skipped 2 file(s)", "LICENSE.txt", "about.info"]);
}

#[test]
fn a_file_of_another_type_is_refused_by_that_type() {
    let environment = TestEnvironment::default();
    environment.write_file("records.txt", "{\"text\": \"one two\"}\n".repeat(9));
    environment.write_file(
        "pointer.txt",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 42\n", 1),
    );
    environment.write_file("word/document.xml", "<w:document> one two </w:document>");
    environment.run_successfully("python3 -m zipfile -c letter.docx word");
    environment.expect_failure("analogon count corpus --min-count 1 records.txt", "JSON Lines");
    environment.expect_failure("analogon count corpus --min-count 1 letter.docx", "a Word document");
    for kind in ["corpus --min-count 1", "relations", "similarity", "vectors", "table"] {
        environment.expect_failure(&format!("analogon import {kind} pointer.txt"), "a Git LFS pointer");
    }
}

#[test]
fn an_archive_gives_the_same_corpus_as_its_directory() {
    let environment = TestEnvironment::default();
    environment.write_file("texts/a", "one two\n");
    environment.write_file("texts/c", "three\n");
    environment.run_successfully(
        "ln texts/a texts/b
        tar -czf texts.tgz texts/c texts/b texts/a
        head -c 512 /dev/zero >> texts.tgz
        test $(analogon count corpus --min-count 1 texts.tgz) = $(analogon count corpus --min-count 1 texts)",
    );
}

#[test]
fn invalid_utf8_and_truncation_are_reported() {
    let environment = TestEnvironment::default();
    environment.write_file("c.txt", b"tea\ncaf\xe9 tea caf\xe9\n");
    let output = environment.run_successfully("analogon count corpus --min-count 1 c.txt");
    assert_contains(&output.stderr, &["2 token(s) are not valid UTF-8", "c.txt:2"]);
    environment.write_file("v.txt", b"3 1\ntea 0.5\ncaf\xc3 1.5\n");
    environment.expect_failure("analogon import vectors v.txt", "--limit");
    let output = environment.run_successfully("analogon import vectors v.txt --limit 2");
    assert_contains(&output.stderr, &["1 word(s) are not valid UTF-8", "v.txt:3"]);
}

#[test]
fn an_exported_pmi_matrix_is_the_same_input_as_the_stored_one() {
    let environment = TestEnvironment::default();
    environment.write_file("c.txt", "a b c a d b e c a\n".repeat(5));
    environment.run_successfully(
        "pmi=$(analogon pmi matrix $(analogon count pairs c.txt --window 2))
        for file in pmi.npz pmi.mtx; do
            analogon export $pmi $file
            test $(analogon import vectors $file) = $pmi
            test $(analogon pmi svd $file --dim 2) = $(analogon pmi svd $pmi --dim 2)
        done",
    );
}

#[test]
fn an_exported_table_is_imported_with_the_same_cells() {
    let environment = TestEnvironment::default();
    let expected = "word\tscore\tcount\n=1+1\t0.1\t3\nnull\t\t4\n";
    environment.write_file("original.tsv", expected);
    environment.run_successfully("analogon import table original.tsv --save original");
    for file in ["table.csv", "table.json"] {
        environment.run_successfully(&format!("analogon export original {file}"));
        assert_eq!(
            environment.run_successfully(&format!("analogon import table {file} --format tsv")).stdout,
            expected
        );
    }
}
