//! Matrices whose words are in another file.

use super::support::*;
use analogon_model::Vectors;
use analogon_store::Digest;
use analogon_test_support::{TemporaryStore, parse_params};
use anyhow::Result;
use bytemuck::cast_slice;
use safetensors::{Dtype, tensor::TensorView};

/// One-dimensional vectors, each of which is its row's index.
fn create_index_rows(row_count: usize) -> Vec<u8> {
    (0..row_count).flat_map(|index| (index as f32).to_le_bytes()).collect()
}

fn create_safetensors(tensors: &[(&str, Dtype, &[usize], &[u8])]) -> Vec<u8> {
    let views = tensors
        .iter()
        .map(|(name, dtype, shape, data)| (*name, TensorView::new(*dtype, shape.to_vec(), data).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

fn create_embeddings(row_count: usize) -> Vec<u8> {
    create_safetensors(&[(
        "model.embed_tokens.weight",
        Dtype::F32,
        &[row_count, 1],
        &create_index_rows(row_count),
    )])
}

/// Each word and the first value of its vector, as in `a=0 b=1`.
#[track_caller]
fn format_rows(store: &TemporaryStore, digest: Result<Digest>) -> String {
    read_rows(store, digest)
        .iter()
        .map(|(word, row)| format!("{word}={}", row[0]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn npy_is_read_in_any_width_and_order() {
    let store = TemporaryStore::default();
    store.write_file("v.vocab", "king\r\n犬\r\na\u{a0}b\r\n");
    let import_npy = |dtype, is_column_major, data: Vec<u8>| {
        write_and_import_vectors(&store, "v.npy", create_npy(dtype, "3, 2", is_column_major, &data))
    };
    let values = [0.5, -1.0, 2.0, 0.25, 0.0, 3.0];
    let expected = [
        ("king".into(), vec![0.5, -1.0]),
        ("犬".into(), vec![2.0, 0.25]),
        ("a\u{a0}b".into(), vec![0.0, 3.0]),
    ];
    assert_eq!(read_rows(&store, import_npy(">f8", false, values.map(f64::to_be_bytes).concat())), expected);
    let columns = [0, 2, 4, 1, 3, 5].map(|index| half::f16::from_f64(values[index]).to_le_bytes()).concat();
    assert_eq!(read_rows(&store, import_npy("<f2", true, columns)), expected);
    assert_error(import_npy("<f4", false, vec![0; 20]), "v.npy: row 3");
    assert_error(import_npy("<i4", false, vec![0; 24]), "holds integers");
}

#[test]
fn word_lists_have_one_line_per_row() {
    let store = TemporaryStore::default();
    let import_with_list = |list: &str| {
        store.write_file("v.vocab", list);
        write_and_import_vectors(&store, "v.npy", create_npy("<f4", "3, 1", false, &create_index_rows(3)))
    };
    for (list, expected) in [
        ("a\n\nc\n", "a=0 c=2"),
        ("a\n\nb\n\nc\n\n", "a=0 b=1 c=2"),
        ("a 30\nb c 20\nd 10\n\n", "a=0 b c=1 d=2"),
        ("a 30\n 20\nd 10\n", "a=0 d=2"),
        ("a\t-1.5\nb\t-2\nc\t-3.25\n", "a=0 b=1 c=2"),
        ("1\ta\n2\tb\n3\tc\n", "a=0 b=1 c=2"),
        ("a 2\nb 0\nc 1\n", "b=0 c=1 a=2"),
        ("route 66\nb\n7\n", "route 66=0 b=1 7=2"),
        ("1\n2\n3\n", "1=0 2=1 3=2"),
    ] {
        assert_eq!(format_rows(&store, import_with_list(list)), expected, "{list:?}");
    }
    assert_error(import_with_list("a\nb\n"), "has 3 rows, but");
}

#[test]
fn files_that_cannot_be_the_word_list_are_ignored() {
    let store = TemporaryStore::default();
    store.write_file("v.txt", "x 0.5 1.5\ny 2.5 3.5\n");
    store.write_file("v.npy.vocab", "too\nmany\nwords\n");
    store.write_file("vocab.txt", "a\nb\n");
    let digest =
        write_and_import_vectors(&store, "v.npy", create_npy("<f4", "2, 1", false, &create_index_rows(2)));
    assert_eq!(format_rows(&store, digest), "a=0 b=1");
}

#[test]
fn tokenizers_give_the_same_spellings() {
    let values = [0.5f32, -1.0, 2.0];
    let encodings = [
        (Dtype::F32, values.map(f32::to_le_bytes).concat()),
        (Dtype::F16, values.map(|value| half::f16::from_f32(value).to_le_bytes()).concat()),
        (Dtype::BF16, values.map(|value| half::bf16::from_f32(value).to_le_bytes()).concat()),
    ];
    let vocabularies = [
        ("vocab.txt", "king\n##s\né\n"),
        ("vocab.json", r#"{"s": 1, "Ġking": 0, "ĠÃ©": 2}"#),
        ("vocab.json", r#"{"king</w>": 0, "s": 1, "é</w>": 2}"#),
        ("tokenizer.json", r#"{"model": {"vocab": [["▁king", 0], ["s", 0], ["▁é", 0]]}}"#),
        (
            "tokenizer.json",
            r#"{"decoder": {"type": "ByteLevel"}, "model": {"end_of_word_suffix": "_", "vocab": {"king_": 0, "s": 1, "Ã©_": 2}}}"#,
        ),
    ];
    for ((name, vocabulary), (dtype, data)) in vocabularies.into_iter().zip(encodings.iter().cycle()) {
        let store = TemporaryStore::default();
        store.write_file(name, vocabulary);
        let model = create_safetensors(&[
            ("wte.weight", *dtype, &[3, 1], data),
            ("h.0.weight", Dtype::F64, &[1, 1], &[0; 8]),
        ]);
        assert_eq!(
            format_rows(&store, write_and_import_vectors(&store, "model.safetensors", model)),
            "king=0.5 ##s=-1 é=2"
        );
    }
}

#[test]
fn a_model_may_have_padding_or_tokens_without_rows() {
    let store = TemporaryStore::default();
    store.write_file("vocab.json", r#"{"a": 0, "b": 1, "c": 2}"#);
    let import_model =
        |row_count| write_and_import_vectors(&store, "model.safetensors", create_embeddings(row_count));
    assert_eq!(format_rows(&store, import_model(8)), "a=0 b=1 c=2");
    assert_eq!(format_rows(&store, import_model(2)), "a=0 b=1");
    assert_error(import_model(500), "has 500 rows, but");
}

#[test]
fn the_shard_that_has_the_tensor_is_read() {
    let store = TemporaryStore::default();
    let create_matrix = |name| create_safetensors(&[(name, Dtype::F32, &[2, 1], cast_slice(&[7f32, 8.0]))]);
    store.write_file("model/vocab.txt", "a\nb\n");
    store.write_file("model/model.safetensors.index.json", "{}");
    store.write_file("model/2_Dense/model.safetensors", create_matrix("linear.weight"));
    store.write_file("model/model-00001-of-00002.safetensors", create_matrix("layers.0.weight"));
    store.write_file("model/model-00002-of-00002.safetensors", create_embeddings(2));
    let import_model =
        |params| import_vectors_from_path(&store, &store.directory().join("model"), &parse_params(params));
    assert_eq!(format_rows(&store, import_model("")), "a=0 b=1");
    assert_eq!(format_rows(&store, import_model("tensor=layers.0.weight")), "a=7 b=8");
    assert_error(import_model("tensor=lm_head.weight"), "tied");
    assert_error(import_model("tensor=other"), "model.embed_tokens.weight [2, 1]");
}

#[test]
fn a_token_mapping_selects_and_scales_rows() {
    let store = TemporaryStore::default();
    store.write_file("vocab.txt", "a\nb\nc\n");
    let import_with_mapping = |mapping: [i64; 3]| {
        let model = create_safetensors(&[
            ("embeddings", Dtype::F32, &[2, 1], cast_slice(&[10f32, 20.0])),
            ("mapping", Dtype::I64, &[3], cast_slice(&mapping)),
            ("weights", Dtype::F32, &[3], cast_slice(&[1f32, 0.5, 2.0])),
        ]);
        write_and_import_vectors(&store, "model.safetensors", model)
    };
    assert_eq!(format_rows(&store, import_with_mapping([1, 0, 1])), "a=20 b=5 c=40");
    assert_error(import_with_mapping([1, -1, 0]), "not a row index");
    assert_error(import_with_mapping([1, 2, 0]), "not a row index");
}

#[test]
fn glove_binary_gives_the_sum_of_word_and_context_without_bias() {
    let store = TemporaryStore::default();
    let parameters = [[0.5f64, 1.0, 9.0], [2.0, -1.0, 9.0], [0.25, 3.0, 9.0], [1.0, -2.0, 9.0]];
    let import_binary = || write_and_import_vectors(&store, "vectors.bin", cast_slice::<_, u8>(&parameters));
    assert_error(import_binary(), "GloVe's binary format, which needs its vocab.txt");
    store.write_file("vocab.txt", "a 20\nb 10\n");
    assert_eq!(
        read_rows(&store, import_binary()),
        [("a".into(), vec![0.75, 4.0]), ("b".into(), vec![3.0, -3.0])]
    );
}

fn create_npz(format: &str, indices: [(&str, &[i32]); 2], values: &[f64]) -> Vec<u8> {
    let create_vector =
        |dtype, length: usize, data: &[u8]| create_npy(dtype, &format!("{length},"), false, data);
    let [first, second] =
        indices.map(|(name, indices)| (name, create_vector("<i4", indices.len(), cast_slice(indices))));
    create_zip(&[
        ("format.npy", &create_npy("|S3", "", false, format.as_bytes())),
        ("shape.npy", &create_vector("<i8", 2, cast_slice(&[3i64, 3]))),
        ("data.npy", &create_vector("<f8", values.len(), cast_slice(values))),
        (first.0, &first.1),
        (second.0, &second.1),
    ])
}

#[test]
fn every_sparse_layout_gives_the_same_artifact() {
    let store = TemporaryStore::default();
    store.write_file("m.vocab", "a\nb\nc\n");
    let general =
        "%%MatrixMarket matrix coordinate real general\n% comment\n3 3 3\n3 1 -2\n1 1 0.5\n1 3 -2e0\n";
    let expected = write_and_import_vectors(&store, "m.mtx", general).unwrap();
    let artifact = store.open_artifact(expected).unwrap();
    let matrix = Vectors::open(&artifact).unwrap().as_sparse().unwrap();
    assert_eq!(
        matrix.iter().map(|(value, index)| (index, *value)).collect::<Vec<_>>(),
        [((0, 0), 0.5), ((0, 2), -2.0), ((2, 0), -2.0)]
    );

    let symmetric = "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 0.5\n3 1 -2\n";
    for variant in list_text_variants(general).into_iter().chain([compress_gzip(symmetric.as_bytes())]) {
        assert_eq!(write_and_import_vectors(&store, "m.mtx", variant).unwrap(), expected);
    }
    for npz in [
        create_npz("csr", [("indptr.npy", &[0, 2, 2, 3]), ("indices.npy", &[2, 0, 0])], &[-2.0, 0.5, -2.0]),
        create_npz(
            "coo",
            [("row.npy", &[0, 2, 0, 0]), ("col.npy", &[0, 0, 2, 0])],
            &[0.25, -2.0, -2.0, 0.25],
        ),
    ] {
        assert_eq!(write_and_import_vectors(&store, "m.npz", npz).unwrap(), expected);
    }
    let by_column = create_npz("csc", [("indptr.npy", &[0, 0, 0, 1]), ("indices.npy", &[0])], &[1.0]);
    let pattern = "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 3\n";
    assert_eq!(
        write_and_import_vectors(&store, "m.npz", by_column).unwrap(),
        write_and_import_vectors(&store, "m.mtx", pattern).unwrap()
    );
}

#[test]
fn malformed_sparse_matrices_are_refused() {
    let store = TemporaryStore::default();
    store.write_file("m.vocab", "a\nb\nc\n");
    let import_body = |body| {
        write_and_import_vectors(
            &store,
            "m.mtx",
            format!("%%MatrixMarket matrix coordinate real general\n{body}"),
        )
    };
    for (body, expected) in [
        ("3 4 1\n1 1 1\n", "m.mtx:2: the matrix is 3 × 4"),
        ("3 3 1\n1 4 1\n", "m.mtx:3: expected a row and a column from 1 to 3"),
        ("3 3 2\n1 1 1\n", "says 2 cells, but the file has 1"),
        ("3 3 1\n1 2 nan\n", "the cell of \"a\" and \"b\" is NaN"),
        ("2 2 1\n1 1 1\n", "has 2 rows, but"),
    ] {
        assert_error(import_body(body), expected);
    }
    let import_csr = |starts, columns| {
        write_and_import_vectors(
            &store,
            "m.npz",
            create_npz("csr", [("indptr.npy", starts), ("indices.npy", columns)], &[1.0]),
        )
    };
    assert_error(import_csr(&[0, 2, 1, 1], &[0]), "indptr.npy does not match");
    assert_error(import_csr(&[0, 1, 1, 1], &[3]), "the indices do not match");
    store.write_file("m.vocab", "a\nb\na\n");
    assert_error(import_body("3 3 1\n1 1 1\n"), "word 3 of its list, \"a\", is empty or repeated");
    assert_eq!(store.list_artifacts().unwrap(), []);
}
