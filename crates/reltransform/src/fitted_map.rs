//! A square matrix C that maps a row vector v to vC, kept in factored form where that is smaller.

use analogon_linalg::{self as linalg, Mat, multiply_f64};
use analogon_runtime::{Cancelled, Progress};
use analogon_search::LinearMap;
use anyhow::Result;

/// Rows of C that are multiplied out at a time.
const ROW_BLOCK_SIZE: usize = 256;

enum Factorization {
    /// C itself.
    Full(Mat<f64>),
    /// C = `left` · `right`
    Product { left: Mat<f64>, right: Mat<f64> },
    /// C = I + `left` · `right`
    IdentityUpdate { left: Mat<f64>, right: Mat<f64> },
}

pub struct FittedMap {
    /// Gives the same cosines as C. For a product it is an F with FFᵀ = CCᵀ, and as few columns as `left`.
    pub search_map: LinearMap,
    factorization: Factorization,
}

impl FittedMap {
    pub fn from_matrix(matrix: Mat<f64>) -> Self {
        Self {
            search_map: LinearMap::Product(linalg::convert_to_f32(matrix.as_ref())),
            factorization: Factorization::Full(matrix),
        }
    }

    /// `left` · `right`, where `right` has fewer rows than columns.
    pub fn from_product(left: Mat<f64>, right: Mat<f64>) -> Result<Self> {
        let factor = multiply_f64(left.as_ref(), linalg::factorize_gram(right.as_ref())?.as_ref());
        Ok(Self {
            search_map: LinearMap::Product(linalg::convert_to_f32(factor.as_ref())),
            factorization: Factorization::Product { left, right },
        })
    }

    /// I + `left` · `right`
    pub fn from_identity_update(left: Mat<f64>, right: Mat<f64>) -> Self {
        Self {
            search_map: LinearMap::LowRankUpdate {
                left: linalg::convert_to_f32(left.as_ref()),
                right: linalg::convert_to_f32(right.as_ref()),
            },
            factorization: Factorization::IdentityUpdate { left, right },
        }
    }

    /// I + α·uuᵀ, for the unit vector u along `direction`. A zero direction gives the identity.
    pub fn from_stretch(direction: &[f64], alpha: f64) -> Self {
        let squared_norm: f64 = direction.iter().map(|value| value * value).sum();
        let scale = if squared_norm > 0.0 { alpha / squared_norm } else { 0.0 };
        Self::from_identity_update(
            linalg::view_row_major(direction, 1) * scale,
            linalg::view_row_major(direction, direction.len()).to_owned(),
        )
    }

    /// Appends the entries of C to `output`, in row-major order.
    pub fn append_entries(&self, output: &mut Vec<f32>, progress: &Progress) -> Result<(), Cancelled> {
        let (Factorization::Full(left)
        | Factorization::Product { left, .. }
        | Factorization::IdentityUpdate { left, .. }) = &self.factorization;
        for first_row in (0..left.nrows()).step_by(ROW_BLOCK_SIZE) {
            progress.check_cancelled()?;
            let left_rows = left.subrows(first_row, ROW_BLOCK_SIZE.min(left.nrows() - first_row));
            let block = match &self.factorization {
                Factorization::Full(_) => left_rows.to_owned(),
                Factorization::Product { right, .. } => multiply_f64(left_rows, right.as_ref()),
                Factorization::IdentityUpdate { right, .. } => {
                    let mut block = multiply_f64(left_rows, right.as_ref());
                    (0..block.nrows()).for_each(|row| block[(row, first_row + row)] += 1.0);
                    block
                }
            };
            output.extend(block.row_iter().flat_map(|row| row.iter()).map(|value| *value as f32));
        }
        Ok(())
    }
}
