//! The stages that look up single words: similarity and neighbours.

use super::fixture::{Fixture, compute_cosine};
use crate::*;
use analogon_model::{DenseMatrix, Matrix, Rating, Ratings, WordList};
use analogon_runtime::Progress;
use analogon_test_support::{assert_close, parse_params};

#[test]
fn similarity_averages_tied_ranks_and_scores_unknown_pairs_separately() {
    let words: WordList = ["o", "a", "b", "c", "d"].into_iter().collect();
    let values = [2.0, 0.0, 0.0, 1.0, 3.0, 4.0, 4.0, 3.0, 5.0, 0.0];
    let read_row = |word: usize| Ok(Matrix::Dense(DenseMatrix { values: &values[2 * word..][..2], dim: 2 }));
    let ratings = [("a", 1.0), ("B", 2.0), ("c", 2.0), ("d", 3.0), ("x", 9.0)]
        .map(|(word, score)| Rating { words: ["o".into(), word.into()], score });
    let table =
        evaluate_similarity(words.as_words(), read_row, &Ratings(ratings.to_vec()), &parse_params(""))
            .unwrap();
    let row = table.parse_rows::<SimilarityRow>().unwrap().remove(0);
    assert_eq!([row.pairs, row.covered], [5, 4]);
    assert_close(row.spearman, 4.5 / (5.0f64 * 4.5).sqrt(), 1e-9, "spearman");
    assert_close(row.pearson, 1.0 / (2.0f64 * 0.56).sqrt(), 1e-9, "pearson");
    assert_close(row.spearman_all, 1.5 / 9.5, 1e-9, "spearman_all");
    assert!(row.low.is_nan() && table.notes.iter().any(|note| note.contains("too few word pairs")));
}

#[test]
fn neighbours_evaluate_expressions_and_suggest_spellings() {
    let fixture = Fixture::generate_standard();
    let find_rows = |expression: &str| {
        let params = NeighboursParams { expression: expression.to_owned(), ..NeighboursParams::default() };
        let table = find_neighbours(fixture.as_vectors(), &params, &Progress::default())?;
        anyhow::Ok(table.parse_rows::<NeighbourRow>()?)
    };
    let target = fixture.sum_unit_vectors(&[(1, 1.0), (0, -1.0), (2, 1.0)]);
    let cosines = (3..330).map(|word| compute_cosine(&fixture.sum_unit_vectors(&[(word, 1.0)]), &target));
    let rows = find_rows("w1 - w0 + w2").unwrap();
    assert_close(rows[0].cosine, cosines.fold(-1.0, f64::max), 1e-5, "highest cosine");
    assert_eq!(find_rows("W1-w0+w2").unwrap(), rows);
    assert!(find_rows("w1 + v329").unwrap_err().to_string().contains("did you mean w329"));
}
