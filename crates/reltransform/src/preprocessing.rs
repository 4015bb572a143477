//! Centring and scaling of the vectors before a map.

use analogon_model::{DenseMatrix, Matrix, transform::Preparation};
use analogon_runtime::{Cancelled, Progress};
use analogon_search::ProbeSet;
use rayon::prelude::*;
use std::borrow::Cow;

/// Subtracts `mean` from each row, then scales it to length 1, as far as `preparation` says.
pub fn preprocess_rows<'a>(
    matrix: DenseMatrix<'a>,
    mean: &[f32],
    preparation: Preparation,
    progress: &Progress,
) -> Result<Cow<'a, [f32]>, Cancelled> {
    let mut values = Cow::from(matrix.values);
    if !preparation.centre && !preparation.unit {
        return Ok(values);
    }
    values.to_mut().par_chunks_mut(matrix.dim).try_for_each(|row| {
        // A zero row stands for a word without a vector, and stays zero.
        if row.iter().any(|value| *value != 0.0) {
            row.iter_mut().zip(mean).for_each(|(value, mean)| *value -= mean);
        }
        let single_row = Matrix::Dense(DenseMatrix { values: row, dim: matrix.dim });
        let scale = ProbeSet::new(single_row, preparation.unit).compute_row_scale(0);
        row.iter_mut().for_each(|value| *value *= scale);
        progress.check_cancelled()
    })?;
    Ok(values)
}
