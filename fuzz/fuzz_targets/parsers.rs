//! The first byte selects a parser, and the rest is its input. An error is expected; a panic is a bug.

#![no_main]

use analogon_formats::{
    corpus::import_corpus,
    relations::{RelationsText, parse_delimited_relations, parse_json_relations},
    similarity::parse_similarity,
    table::parse_table,
    vectors::{RowSink, VectorFiles, import_vectors, read_word2vec},
};
use analogon_stage::SourceFiles;
use analogon_store::Action;
use analogon_test_support::{TemporaryStore, parse_params};

const TWO_WORDS: &[u8] = br#"{"a": 0, "b": 1}"#;

/// Imports from files, so that type detection, decompression and archives are covered too.
fn import_matrix(matrix: &[u8], word_list: &[u8]) {
    let store = TemporaryStore::default();
    store.write_file("matrix.vocab", word_list);
    let files = VectorFiles::from_paths(&store, &store.write_file("matrix.npy", matrix), None).unwrap();
    _ = store.get_or_build(Action::new("fuzz", ""), |context| {
        import_vectors(&files, &Default::default(), context)
    });
}

fn import_word_list(word_list: &[u8]) {
    let header = br#"{"v":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}}"#;
    import_matrix(&[&header.len().to_le_bytes()[..], header, &[0; 4]].concat(), word_list);
}

fn import_text_corpus(text: &[u8]) {
    let store = TemporaryStore::default();
    let files = SourceFiles::collect_files(&store, &[store.write_file("corpus", text)]).unwrap();
    let params = parse_params("min_count=1 chunk=3 lowercase=yes");
    _ = store.get_or_build(Action::new("fuzz", ""), |context| import_corpus(&files, &params, context));
}

/// Whatever the input, each accepted word has one row of finite values.
fn check_word2vec(input: &[u8]) {
    let mut values = Vec::new();
    let mut collect_row = |row: &[f32]| {
        values.extend_from_slice(row);
        Ok(())
    };
    let mut sink = RowSink::new(None, &mut collect_row);
    _ = read_word2vec("file", input, &mut sink);
    let expected_length = sink.words.len() * sink.dim;
    assert_eq!(values.len(), expected_length);
    assert!(values.iter().all(|value| value.is_finite()));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((selector, input)) = input.split_first() else { return };
    let relations =
        RelationsText { name: "file", default_relation_name: "file", is_single_file: true, text: input };
    let notes = &mut Vec::new();
    match selector {
        b'r' => _ = parse_delimited_relations(&relations, &Default::default(), notes),
        b'j' => _ = parse_json_relations(&relations, notes),
        b's' => _ = parse_similarity("file", input, &Default::default(), notes),
        b'T' => _ = parse_table("file", input, notes),
        b'c' => import_text_corpus(input),
        b'm' => import_matrix(input, TWO_WORDS),
        b't' => import_word_list(input),
        _ => check_word2vec(input),
    }
});
