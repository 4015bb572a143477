//! What `export` writes is imported as the same artifact.

use super::support::*;
use crate::{export::export_artifact, relations::import_relations, similarity::import_similarity};
use analogon_model::{
    DenseMatrix, Matrix, Rating, Ratings, Relation, Relations, Vectors, WordList, vectors::write_sparse,
};
use analogon_store::{Digest, OutputFiles};
use analogon_test_support::TemporaryStore;
use anyhow::Result;
use proptest::{
    collection::{btree_map, btree_set, vec},
    num::f32::{NORMAL, SUBNORMAL, ZERO},
    prelude::*,
    test_runner::RngSeed,
};
use std::path::PathBuf;

const VECTOR_WORD_PATTERN: &str = "[!-~é犬\u{a0}\u{85}]{1,6}";
const TEST_SET_WORD_PATTERN: &str = "[a-zé犬\u{a0}\u{85}'._-]{1,6}";

fn export_to_file(store: &TemporaryStore, digest: Digest, file_name: &str) -> Result<PathBuf> {
    let path = store.directory().join(file_name);
    let mut outputs = OutputFiles::recorded_in_store(store);
    export_artifact(&store.open_artifact(digest)?, &path, &Default::default(), &mut outputs)?;
    outputs.commit()?;
    Ok(path)
}

fn store_dense_vectors(store: &TemporaryStore, words: &WordList, values: &[f32], dim: usize) -> Digest {
    let vectors = Vectors { words: words.as_words(), matrix: Matrix::Dense(DenseMatrix { values, dim }) };
    build_artifact(store, |context| vectors.write(None, Default::default(), &mut context.writer)).unwrap()
}

#[test]
fn a_word_that_a_format_cannot_hold_is_refused_before_writing() {
    let store = TemporaryStore::default();
    let digest = store_dense_vectors(&store, &["a", "new york"].into_iter().collect(), &[1.0, 2.0], 1);
    assert_error(export_to_file(&store, digest, "v.bin"), "\"new york\"");
    assert!(!store.directory().join("v.bin").exists());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn dense_vectors_round_trip(
        words in btree_set(VECTOR_WORD_PATTERN, 1..20),
        dim in 1..20usize,
        values in vec(NORMAL | SUBNORMAL | ZERO, 400),
    ) {
        let store = TemporaryStore::default();
        let digest = store_dense_vectors(&store, &words.iter().collect(), &values[..words.len() * dim], dim);
        for file_name in ["v.bin", "v.txt", "v.vec", "v.npy", "v.safetensors"] {
            let path = export_to_file(&store, digest, file_name).unwrap();
            let imported = import_vectors_from_path(&store, &path, &Default::default()).unwrap();
            prop_assert_eq!(imported, digest, "{}", file_name);
        }
    }

    #[test]
    fn sparse_matrices_round_trip(cells in btree_map((0..5usize, 0..5usize), NORMAL | ZERO, 1..20)) {
        let store = TemporaryStore::default();
        let mut triplets = sprs::TriMatI::<f32, u32>::new((5, 5));
        for ((row, column), value) in cells {
            triplets.add_triplet(row, column, value);
        }
        let matrix = triplets.to_csr::<u64>();
        let words: WordList = ["a", "b", "c", "d", "e"].into_iter().collect();
        let get_row = |id: u32| matrix.outer_view(id as usize).unwrap();
        let digest = build_artifact(&store, |context| {
            write_sparse(
                words.as_words(),
                matrix.indptr().raw_storage(),
                |id, columns| columns.extend(get_row(id).indices()),
                |id, values| values.extend(get_row(id).data()),
                &mut context.writer,
            )
        })
        .unwrap();
        let paths = ["m.mtx", "m.npz"].map(|file_name| export_to_file(&store, digest, file_name).unwrap());
        let independently_read = sprs::io::read_matrix_market::<f32, u32, _>(&paths[0]).unwrap();
        prop_assert_eq!(&independently_read.to_csr::<u64>(), &matrix);
        for path in paths {
            prop_assert_eq!(import_vectors_from_path(&store, &path, &Default::default()).unwrap(), digest);
        }
    }

    #[test]
    fn ratings_round_trip(rows in vec((TEST_SET_WORD_PATTERN, TEST_SET_WORD_PATTERN, -9.0..9.0), 1..8)) {
        let store = TemporaryStore::default();
        let create_rating = |(first, second, score): (String, String, f64)| {
            Rating { words: [first.into(), second.into()], score }
        };
        let ratings = Ratings(rows.into_iter().map(create_rating).collect());
        let digest = build_artifact(&store, |context| ratings.write(&mut context.writer)).unwrap();
        let files = collect_file(&store, &export_to_file(&store, digest, "r.tsv").unwrap());
        let imported = build_artifact(&store, |context| import_similarity(&files, &Default::default(), context));
        prop_assert_eq!(imported.unwrap(), digest);
    }

    #[test]
    fn relations_round_trip(
        answers_by_word in btree_map(TEST_SET_WORD_PATTERN, btree_set(TEST_SET_WORD_PATTERN, 1..3), 1..8),
    ) {
        let store = TemporaryStore::default();
        let pairs = answers_by_word
            .iter()
            .map(|(word, answers)| create_pair(word, &answers.iter().map(String::as_str).collect::<Vec<_>>()))
            .collect();
        let relations = Relations(vec![Relation { name: "r [x]".into(), pairs, ..Relation::default() }]);
        let digest = build_artifact(&store, |context| relations.write(&mut context.writer)).unwrap();
        let files = collect_file(&store, &export_to_file(&store, digest, "r.txt").unwrap());
        let imported = build_artifact(&store, |context| import_relations(&files, &Default::default(), context));
        prop_assert_eq!(imported.unwrap(), digest);
    }
}
