use analogon_linalg::{self as linalg, Mat};

/// A linear map of row vectors, in the form that is cheapest to apply.
pub enum LinearMap {
    /// v ↦ v F
    Product(Mat<f32>),
    /// v ↦ v + (v L) R, where L has few columns.
    LowRankUpdate { left: Mat<f32>, right: Mat<f32> },
}

impl LinearMap {
    /// Maps row-major `rows` into `output`, on one thread, and returns the output dimension.
    pub(crate) fn map_rows(&self, rows: &[f32], output: &mut Vec<f32>) -> usize {
        match self {
            Self::Product(factor) => {
                multiply_rows(rows, factor, output);
                factor.ncols()
            }
            Self::LowRankUpdate { left, right } => {
                let mut coefficients = Vec::new();
                multiply_rows(rows, left, &mut coefficients);
                multiply_rows(&coefficients, right, output);
                output.iter_mut().zip(rows).for_each(|(mapped, original)| *mapped += original);
                right.ncols()
            }
        }
    }
}

fn multiply_rows(rows: &[f32], factor: &Mat<f32>, output: &mut Vec<f32>) {
    output.resize(rows.len() / factor.nrows() * factor.ncols(), 0.0);
    linalg::map_tile(rows, factor.as_ref(), output);
}
