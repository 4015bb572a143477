//! Importing files in a temporary store, and building the files of the tests.

use crate::{
    relations::import_relations,
    vectors::{VectorFiles, VectorParams, import_vectors},
};
use analogon_model::{Pair, Relation, Relations, Vectors};
use analogon_stage::SourceFiles;
use analogon_store::{Action, BuildContext, Digest, Store};
use analogon_test_support::TemporaryStore;
use anyhow::Result;
use bstr::BString;
use std::{
    fmt::Debug,
    io::{Cursor, Write},
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

pub type WordRows = Vec<(BString, Vec<f32>)>;

/// Runs `build` under a new key, so that nothing is cached.
pub fn build_artifact(
    store: &Store,
    build: impl FnOnce(&mut BuildContext<'_>) -> Result<()>,
) -> Result<Digest> {
    static BUILD_COUNT: AtomicUsize = AtomicUsize::new(0);
    let stage_name = format!("test {}", BUILD_COUNT.fetch_add(1, Ordering::Relaxed));
    store.get_or_build(Action::new(&stage_name, ""), build)
}

pub fn collect_file(store: &Store, path: &Path) -> SourceFiles {
    SourceFiles::collect_files(store, &[path]).unwrap()
}

pub fn import_vectors_from_path(store: &Store, path: &Path, params: &VectorParams) -> Result<Digest> {
    let mut files = VectorFiles { file: collect_file(store, path), ..VectorFiles::default() };
    files.locate_files(store, params)?;
    build_artifact(store, |context| import_vectors(&files, params, context))
}

pub fn write_and_import_vectors(
    store: &TemporaryStore,
    name: &str,
    content: impl AsRef<[u8]>,
) -> Result<Digest> {
    import_vectors_from_path(store, &store.write_file(name, content), &VectorParams::default())
}

#[track_caller]
pub fn read_rows(store: &Store, digest: Result<Digest>) -> WordRows {
    let artifact = store.open_artifact(digest.unwrap()).unwrap();
    let vectors = Vectors::open(&artifact).unwrap();
    let matrix = vectors.as_dense().unwrap();
    (0..).zip(vectors.words.iter()).map(|(id, word)| (word.to_owned(), matrix.row(id).to_vec())).collect()
}

pub fn read_relations(store: &Store, path: &Path) -> Result<Vec<Relation>> {
    let digest = build_artifact(store, |context| {
        import_relations(&collect_file(store, path), &Default::default(), context)
    })?;
    Ok(Relations::open(&store.open_artifact(digest)?)?.0)
}

pub fn create_pair(word: &str, answers: &[&str]) -> Pair {
    Pair { word: word.into(), answers: answers.iter().map(|answer| (*answer).into()).collect() }
}

#[track_caller]
pub fn assert_error(result: Result<impl Debug>, expected: &str) {
    let message = format!("{:#}", result.expect_err(expected));
    assert!(message.contains(expected), "expected {expected:?} in {message:?}");
}

pub fn encode_utf16(text: &str, encode_unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(encode_unit).collect()
}

/// A text with the line endings, whitespace and encodings that editors and Windows give it.
pub fn list_text_variants(text: &str) -> Vec<Vec<u8>> {
    let line_ending_variants = ["\r\n", "\r", " \n", "\n\n"].map(|ending| text.replace('\n', ending));
    let other_variants = [
        format!("\u{feff}{text}"),
        format!("\n{text}"),
        text.trim_end_matches('\n').to_owned(),
        text.replace(' ', "\t"),
    ];
    let utf16_variants =
        [encode_utf16(&line_ending_variants[0], u16::to_le_bytes), encode_utf16(text, u16::to_be_bytes)];
    line_ending_variants
        .into_iter()
        .chain(other_variants)
        .map(String::into_bytes)
        .chain(utf16_variants)
        .collect()
}

pub fn compress_gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// `content` in gzip, bzip2, xz and zstd.
pub fn compress_in_each_format(content: &[u8]) -> [Vec<u8>; 4] {
    let mut bzip2_encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2_encoder.write_all(content).unwrap();
    [
        compress_gzip(content),
        bzip2_encoder.finish().unwrap(),
        liblzma::encode_all(content, 0).unwrap(),
        zstd::encode_all(content, 1).unwrap(),
    ]
}

pub fn create_zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `shape` is the inside of a Python tuple.
pub fn create_npy(dtype: &str, shape: &str, is_column_major: bool, data: &[u8]) -> Vec<u8> {
    let fortran_order = if is_column_major { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran_order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}
