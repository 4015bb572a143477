use super::support::*;
use crate::corpus::{CorpusBuilder, import_corpus};
use analogon_model::{Corpus, corpus::DOCUMENT_END};
use analogon_store::Digest;
use analogon_test_support::{TemporaryStore, parse_params};
use anyhow::Result;

fn import_text(store: &TemporaryStore, text: impl AsRef<[u8]>, params: &str) -> Result<Digest> {
    let files = collect_file(store, &store.write_file("c.txt", text));
    build_artifact(store, |context| import_corpus(&files, &parse_params(params), context))
}

fn build_from_documents(store: &TemporaryStore, documents: &[&[&str]], params: &str) -> Result<Digest> {
    build_artifact(store, |context| {
        let mut builder = CorpusBuilder::new(store, &parse_params(params))?;
        builder.add_documents(0, documents.iter().copied())?;
        builder.write("documents", context)
    })
}

#[test]
fn words_are_ranked_by_count_and_documents_are_chunked() {
    let store = TemporaryStore::default();
    let artifact = store
        .open_artifact(import_text(&store, "c b a\n\nb a b\nd", "min_count=2 chunk=2").unwrap())
        .unwrap();
    let corpus = Corpus::open(&artifact).unwrap();
    assert!(corpus.all_words.iter().eq(["b", "a", "c", "d"]));
    assert_eq!(corpus.counts, [3, 2]);
    let documents: Vec<&[u32]> =
        corpus.tokens.read_all().unwrap().split(|token| *token == DOCUMENT_END).collect();
    assert_eq!(documents, [&[2, 0][..], &[1], &[0, 1], &[0], &[3], &[]]);
}

#[test]
fn every_variant_of_a_text_gives_the_same_artifact() {
    let store = TemporaryStore::default();
    let text = "a\u{a0}b 犬\nc\u{85}d a\n";
    let expected = import_text(&store, text, "min_count=1").unwrap();
    for variant in list_text_variants(text) {
        assert_eq!(import_text(&store, variant, "min_count=1").unwrap(), expected);
    }
    assert_eq!(import_text(&store, text.to_uppercase(), "min_count=1 lowercase=yes").unwrap(), expected);
    assert_ne!(import_text(&store, text.replace('\u{a0}', " "), "min_count=1").unwrap(), expected);
}

#[test]
fn tokenized_documents_give_the_same_artifact_as_their_text() {
    let store = TemporaryStore::default();
    let params = "min_count=2 chunk=2 lowercase=yes";
    let documents: &[&[&str]] = &[&["The", "antidisestablishmentarian", "the"], &[], &["É", "é"]];
    let expected = import_text(&store, "The antidisestablishmentarian the\nÉ é", params).unwrap();
    assert_eq!(build_from_documents(&store, documents, params).unwrap(), expected);
    for token in ["", "new york", "a\0"] {
        assert_error(build_from_documents(&store, &[&["a"], &[token]], ""), "document 1: invalid token");
    }
}

#[test]
fn invalid_corpora_are_refused() {
    let store = TemporaryStore::default();
    assert_error(import_text(&store, " \n", ""), "empty");
    assert_error(import_text(&store, "a b", ""), "`min_count`");
    assert_error(import_text(&store, "a\nb\0", ""), "c.txt:2: a NUL");
    assert_error(import_text(&store, vec![b'x'; 3 << 20], ""), "c.txt:1: a token is longer");
    let long_record = format!("{{\"text\": \"{}\"}}\n", "é ".repeat(5000));
    assert_error(import_text(&store, compress_gzip(long_record.as_bytes()), ""), "JSON Lines");
    assert_error(import_text(&store, encode_utf16("[\"a\", \"b\"]\r\n", u16::to_le_bytes), ""), "JSON Lines");
    assert_error(import_text(&store, "\n<!DOCTYPE html>\n<html>", ""), "an HTML page");
    assert_error(import_text(&store, "%PDF-1.7\n", ""), "a PDF document");
}

#[test]
fn text_that_starts_with_a_bracket_is_a_corpus() {
    let store = TemporaryStore::default();
    for text in ["[1] a \"note\"\n", "{ a } b\n", "[\"so\"] she said\n", "[12]\na\n", "<html is a tag\n"] {
        import_text(&store, text, "min_count=1").expect(text);
    }
}

#[test]
fn words_of_any_length_keep_their_bytes_and_order_across_blocks() {
    let store = TemporaryStore::default();
    let words: Vec<String> =
        (1..40).flat_map(|length| ["a", "é"].map(|ending| "x".repeat(length) + ending)).collect();
    let repeat_count = 3000;
    let digest = import_text(&store, (words.join(" ") + " ").repeat(repeat_count), "chunk=50").unwrap();
    let artifact = store.open_artifact(digest).unwrap();
    let corpus = Corpus::open(&artifact).unwrap();
    assert!(corpus.all_words.iter().is_sorted());
    let tokens = corpus.tokens.read_all().unwrap().iter().filter(|token| **token != DOCUMENT_END);
    let expected = words.iter().cycle().take(words.len() * repeat_count);
    assert!(tokens.map(|id| corpus.all_words.get(*id)).eq(expected));
    assert_eq!(corpus.metadata.documents as usize, (words.len() * repeat_count).div_ceil(50));
}
