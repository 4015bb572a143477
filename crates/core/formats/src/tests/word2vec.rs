use super::support::*;
use crate::vectors::{VectorFiles, import_vectors};
use analogon_model::Vectors;
use analogon_test_support::{TemporaryStore, parse_params};
use bstr::ByteSlice;

const CLEAN_TEXT: &str = "3 2\nking 0.5 -1\n犬 2 0.25\na\u{a0}b\u{85} 0 3\n";

fn list_clean_rows() -> WordRows {
    let rows = [("king", [0.5, -1.0]), ("犬", [2.0, 0.25]), ("a\u{a0}b\u{85}", [0.0, 3.0])];
    rows.map(|(word, row)| (word.into(), row.to_vec())).to_vec()
}

fn encode_binary(header: &str, rows: &WordRows, terminator: &[u8]) -> Vec<u8> {
    let records =
        rows.iter().flat_map(|(word, row)| [word, &b" "[..], bytemuck::cast_slice(row), terminator].concat());
    header.bytes().chain(records).collect()
}

fn list_compressed_variants(content: &[u8]) -> Vec<Vec<u8>> {
    let archive = create_zip(&[("README", b"about"), ("v.txt", content)]);
    compress_in_each_format(content).into_iter().chain([archive]).collect()
}

#[test]
fn every_variant_of_a_file_gives_the_same_artifact() {
    let store = TemporaryStore::default();
    let expected = write_and_import_vectors(&store, "v.txt", CLEAN_TEXT).unwrap();
    assert_eq!(read_rows(&store, Ok(expected)), list_clean_rows());
    let binaries = [&b"\n"[..], b""].map(|terminator| encode_binary("3 2\n", &list_clean_rows(), terminator));
    let with_repeated_word = CLEAN_TEXT.replace("3 2", "4 2").replace("犬", "king 9 9\n犬").into_bytes();
    let beside_model =
        create_zip(&[("v.bin", b"\xba\x16\x4f\x2f\x0c\0\0\0"), ("v.vec", CLEAN_TEXT.as_bytes())]);
    let variants = [
        list_text_variants(CLEAN_TEXT),
        list_text_variants(CLEAN_TEXT.strip_prefix("3 2\n").unwrap()),
        list_compressed_variants(CLEAN_TEXT.as_bytes()),
        list_compressed_variants(&binaries[0]),
        binaries.to_vec(),
        vec![with_repeated_word, beside_model],
    ];
    for variant in variants.concat() {
        assert_eq!(
            write_and_import_vectors(&store, "v", &variant).unwrap(),
            expected,
            "{:?}",
            variant.as_bstr()
        );
    }
}

#[test]
fn words_keep_their_spaces_and_invalid_bytes() {
    let store = TemporaryStore::default();
    let partial_character = &"犬".as_bytes()[..2];
    let text = [b"a 0.5 0.5\n. . . 1.5 2.5\nroute 66 3.5 4.5\n", partial_character, b" 5.5 6.5\n7 0.5 1.5\n"]
        .concat();
    let rows = read_rows(&store, write_and_import_vectors(&store, "glove.txt", text));
    assert!(rows.iter().map(|(word, _)| word).eq([
        &b"a"[..],
        b". . .",
        b"route 66",
        partial_character,
        b"7"
    ]));
    assert_eq!(rows[2].1, [3.5, 4.5]);
    let rows = vec![(partial_character.into(), vec![1.0, 2.0])];
    assert_eq!(
        read_rows(&store, write_and_import_vectors(&store, "v.bin", encode_binary("1 2\n", &rows, b"\n"))),
        rows
    );
}

#[test]
fn a_data_frame_header_is_skipped() {
    let store = TemporaryStore::default();
    let digest = write_and_import_vectors(&store, "v", "word\t0\t1\t2\na\t1\t2\t0.5\n");
    assert_eq!(read_rows(&store, digest), [("a".into(), vec![1.0, 2.0, 0.5])]);
}

#[test]
fn nothing_after_the_limit_is_parsed() {
    let store = TemporaryStore::default();
    for content in
        [format!("{CLEAN_TEXT}malformed").into_bytes(), encode_binary("9 2\n", &list_clean_rows(), b"")]
    {
        let digest =
            import_vectors_from_path(&store, &store.write_file("v", content), &parse_params("limit=2"));
        assert_eq!(read_rows(&store, digest), list_clean_rows()[..2]);
    }
}

#[test]
fn line_numbers_continue_across_blocks() {
    let store = TemporaryStore::default();
    let text: String = (0..3000).map(|index| format!("{index:02000} 0.5 1.5\r\n")).collect();
    assert_error(
        write_and_import_vectors(&store, "v", text + "last 0.5 x\r\n"),
        "v:3001: \"x\" is not a number",
    );
}

#[test]
fn errors_name_the_location_and_cause_and_store_nothing() {
    let store = TemporaryStore::default();
    let check_error =
        |content: &[u8], expected| assert_error(write_and_import_vectors(&store, "v", content), expected);
    for (text, expected) in [
        ("", "v: the file is empty"),
        ("2 2\na 1 2\nb 1\n", "v:3: expected a word and 2 numbers, found 1"),
        ("a 1 2\nb 1 2\nc 1 2 3.5\n", "v:3: expected a word and 2 numbers, found 3"),
        ("a 1 2\nb 1 2\nc 1 x\n", "v:3: \"x\" is not a number"),
        ("0.1 0.2 0.3\n0.3 0.4 0.5\n", "v:1: the rows have no words"),
        ("2 2\na 1 2\nb 1 NaN\n", "v:3: the vector of \"b\" holds NaN"),
        ("2 2\na 1e99 2\nb 1 1\n", "v:2: the vector of \"a\" holds NaN or infinity"),
        ("3 2\na 1 2\n", "v:2: the header says 3 rows, but the file ends after 1"),
        ("1 2\na 1 2\nb 1 2\n", "v:3: there are more rows"),
        ("99999999 60000\na 1 2\n", "v:2: expected a word and 60000 numbers"),
        ("99999999999999999999 300\n", "the limit is"),
        ("1 70000\n", "the limit is 1 to 65536"),
    ] {
        check_error(text.as_bytes(), expected);
    }
    let encode_with_header = |header| encode_binary(header, &list_clean_rows(), b"\n");
    let binary = encode_with_header("3 2\n");
    check_error(&binary[..binary.len() - 3], "v: record 3: read failed");
    check_error(&encode_with_header("2 2\n"), "v: record 3: there are more rows");
    check_error(&encode_with_header("4 2\n"), "the header says 4 rows");
    check_error(b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model");
    check_error(b"\x80\x04\x95gensim", "save_word2vec_format");
    check_error(&create_zip(&[("model/data.pkl", b"")]), "pickle");
    check_error(
        &create_zip(&[("a.txt", CLEAN_TEXT.as_bytes()), ("b.txt", CLEAN_TEXT.as_bytes())]),
        "several files of vectors",
    );
    for compressed in list_compressed_variants(CLEAN_TEXT.as_bytes()) {
        check_error(&compressed[..compressed.len() - 6], "truncated or corrupt");
    }
    assert_eq!(store.list_artifacts().unwrap(), []);
}

#[test]
fn context_vectors_are_joined_by_word() {
    let store = TemporaryStore::default();
    let vectors_path = store.write_file("v.txt", "a 1.0\nb 2.0\n");
    let context_path = store.write_file("c.txt", "b 4.0\nx 9.0\na 3.0\n");
    let files = VectorFiles::from_paths(&store, &vectors_path, Some(&context_path)).unwrap();
    let digest =
        build_artifact(&store, |context| import_vectors(&files, &Default::default(), context)).unwrap();
    let artifact = store.open_artifact(digest).unwrap();
    assert_eq!(Vectors::open_context(&artifact).unwrap().as_dense().unwrap().values, [3.0, 4.0]);
}
