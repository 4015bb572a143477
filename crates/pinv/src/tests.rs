use crate::*;
use analogon_linalg::{Mat, convert_to_f64, multiply_f64, view_row_major};
use analogon_model::DenseMatrix;
use analogon_numeric::random::{self, RngExt, SeededRng};
use analogon_runtime::Progress;
use analogon_stage::ComputationError;
use anyhow::Result;

fn multiply_matrices(left: &Mat<f64>, right: &Mat<f64>) -> Mat<f64> {
    multiply_f64(left.as_ref(), right.as_ref())
}

/// Row-major values of a well-conditioned matrix of the given rank.
fn sample_matrix(rng: &mut SeededRng, row_count: usize, dim: usize, rank: usize, scale: f64) -> Vec<f32> {
    let mut sample_entry = |row, column| rng.random_range(-1.0..1.0) + 3.0 * f64::from(row == column);
    let left_factor = Mat::from_fn(row_count, rank, &mut sample_entry);
    let product = multiply_matrices(&left_factor, &Mat::from_fn(rank, dim, sample_entry));
    (0..row_count * dim).map(|index| (scale * product[(index / dim, index % dim)]) as f32).collect()
}

fn invert_values(values: &[f32], dim: usize) -> Result<PseudoInverse> {
    compute_pseudo_inverse(DenseMatrix { values, dim }, &InvertParams::default(), &Progress::default())
}

#[test]
fn the_four_penrose_conditions_hold_at_any_shape_rank_and_scale() {
    for seed in 0..60 {
        let mut rng = random::create_stream(seed, &[]);
        let row_count = rng.random_range(1..if seed % 2 == 0 { 13usize } else { 300 });
        let dim = rng.random_range(1..20usize);
        let rank = rng.random_range(1..=row_count.min(dim));
        let scale = [1.0, 1e20, 1e-20][seed as usize % 3];
        let values = sample_matrix(&mut rng, row_count, dim, rank, scale);

        let result = invert_values(&values, dim).unwrap();
        assert_eq!(result.rank, rank, "seed {seed}");
        let matrix = convert_to_f64(view_row_major(&values, dim));
        let inverse = convert_to_f64(view_row_major(&result.transposed, dim).transpose());
        let column_projector = multiply_matrices(&matrix, &inverse);
        let row_projector = multiply_matrices(&inverse, &matrix);
        let conditions = [
            (multiply_matrices(&column_projector, &matrix), &matrix),
            (multiply_matrices(&row_projector, &inverse), &inverse),
            (column_projector.transpose().to_owned(), &column_projector),
            (row_projector.transpose().to_owned(), &row_projector),
        ];
        for (number, (actual, expected)) in (1..).zip(conditions) {
            assert!(
                (actual - expected).norm_l2() <= 1e-4 * expected.norm_l2(),
                "seed {seed}, condition {number}"
            );
        }
    }
}

#[test]
fn an_inverse_outside_single_precision_is_an_error() {
    for value in [1e-42, 3e38] {
        let error = invert_values(&[value; 100], 10).err().unwrap();
        assert!(error.is::<ComputationError>(), "{error}");
    }
}
