//! The cosine of two rows, in double precision so that no scale of the vectors overflows.

use analogon_model::Matrix;
use sprs::vec::SparseIterTools;

/// One row of a matrix.
#[derive(Clone, Copy)]
pub struct RowRef<'a> {
    pub matrix: Matrix<'a>,
    pub index: u32,
}

/// The rows are both dense or both sparse. A zero row has a cosine of 0 with every row.
pub fn compute_cosine(first: RowRef<'_>, second: RowRef<'_>) -> f64 {
    let squared_norm_product = compute_dot_product(first, first) * compute_dot_product(second, second);
    if squared_norm_product == 0.0 {
        0.0
    } else {
        compute_dot_product(first, second) / squared_norm_product.sqrt()
    }
}

fn compute_dot_product(first: RowRef<'_>, second: RowRef<'_>) -> f64 {
    let multiply = |left: &f32, right: &f32| f64::from(*left) * f64::from(*right);
    match (first.matrix, second.matrix) {
        (Matrix::Dense(first_matrix), Matrix::Dense(second_matrix)) => {
            let value_pairs = first_matrix.row(first.index).iter().zip(second_matrix.row(second.index));
            value_pairs.map(|(left, right)| multiply(left, right)).sum()
        }
        (Matrix::Sparse(first_matrix), Matrix::Sparse(second_matrix)) => {
            let first_row = first_matrix.outer_view(first.index as usize).expect("the row exists");
            let second_row = second_matrix.outer_view(second.index as usize).expect("the row exists");
            first_row.iter().nnz_zip(second_row.iter()).map(|(_, left, right)| multiply(left, right)).sum()
        }
        _ => unreachable!("both rows belong to the same vectors"),
    }
}
