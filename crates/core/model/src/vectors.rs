//! Word vectors: dense, with or without a context matrix, or sparse rows over the same words.

use crate::words::Words;
use analogon_runtime::{map_parallel_ordered, split_into_batches};
use analogon_store::{Artifact, Writer};
use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub const KIND: &str = "vectors";
pub const MAX_DIM: usize = 65_536;

pub type SparseMatrix<'a> = sprs::CsMatViewI<'a, f32, u32, u64>;

/// A row-major matrix.
#[derive(Debug, Clone, Copy)]
pub struct DenseMatrix<'a> {
    pub values: &'a [f32],
    pub dim: usize,
}

impl<'a> DenseMatrix<'a> {
    pub fn row_count(&self) -> usize {
        self.values.len() / self.dim
    }

    pub fn row(&self, id: u32) -> &'a [f32] {
        &self.values[id as usize * self.dim..][..self.dim]
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    Dense(DenseMatrix<'a>),
    Sparse(SparseMatrix<'a>),
}

impl<'a> Matrix<'a> {
    /// Reads only the given `rows` of stored vectors.
    pub fn read(artifact: &'a Artifact, dim: usize, rows: Range<usize>) -> Result<Self> {
        if !artifact.has_array("row_starts") {
            let values = artifact.open_array("vectors")?.read_range(rows.start * dim..rows.end * dim)?;
            return Ok(Self::Dense(DenseMatrix { values, dim }));
        }
        let row_starts = artifact.open_array::<u64>("row_starts")?.read_range(rows.start..rows.end + 1)?;
        let cell_range = row_starts[0] as usize..row_starts[rows.len()] as usize;
        let columns = artifact.open_array("columns")?.read_range(cell_range.clone())?;
        let values = artifact.open_array("values")?.read_range(cell_range)?;
        let sparse = SparseMatrix::try_new((rows.len(), dim), row_starts, columns, values);
        Ok(Self::Sparse(sparse.map_err(|(.., error)| anyhow!("malformed sparse rows: {error}"))?))
    }

    pub fn row_count(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.row_count(),
            Self::Sparse(sparse) => sparse.rows(),
        }
    }

    pub fn dim(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.dim,
            Self::Sparse(sparse) => sparse.cols(),
        }
    }

    /// Adds `weight` times a row to `sum`.
    pub fn add_row(&self, id: u32, weight: f32, sum: &mut [f32]) {
        match self {
            Self::Dense(dense) => {
                sum.iter_mut().zip(dense.row(id)).for_each(|(sum, value)| *sum += weight * value)
            }
            Self::Sparse(sparse) => {
                let row = sparse.outer_view(id as usize).expect("the row exists");
                row.iter().for_each(|(column, value)| sum[column] += weight * value);
            }
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Metadata {
    pub words: usize,
    pub dim: usize,
    pub context: bool,
    /// The number of stored cells, if the rows are sparse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<usize>,
    /// The mean loss per pair in each epoch, if the vectors were trained.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loss: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub singular_values: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Vectors<'a> {
    pub words: Words<'a>,
    pub matrix: Matrix<'a>,
}

impl<'a> Vectors<'a> {
    pub fn open(artifact: &'a Artifact) -> Result<Self> {
        Self::open_prefix(artifact, usize::MAX)
    }

    /// The first `limit` words. Only their rows are read.
    pub fn open_prefix(artifact: &'a Artifact, limit: usize) -> Result<Self> {
        let Metadata { dim, .. } = artifact.read_metadata(KIND)?;
        let words = Words::open(artifact)?.take_prefix(limit);
        Ok(Self { words, matrix: Matrix::read(artifact, dim, 0..words.len())? })
    }

    /// The context matrix, as vectors of the same words.
    pub fn open_context(artifact: &'a Artifact) -> Result<Self> {
        let Metadata { dim, context, .. } = artifact.read_metadata(KIND)?;
        ensure!(
            context,
            "the vectors {:?} have no context matrix; train them, or import them with `context`",
            artifact.digest()
        );
        let matrix = Matrix::Dense(DenseMatrix { values: artifact.read_array("context")?, dim });
        Ok(Self { words: Words::open(artifact)?, matrix })
    }

    pub fn as_dense(&self) -> Result<DenseMatrix<'a>> {
        match self.matrix {
            Matrix::Dense(dense) => Ok(dense),
            Matrix::Sparse(_) => {
                bail!("this needs dense vectors, not sparse rows; `pmi svd` makes dense ones")
            }
        }
    }

    pub fn as_sparse(&self) -> Result<SparseMatrix<'a>> {
        match self.matrix {
            Matrix::Sparse(sparse) => Ok(sparse),
            Matrix::Dense(_) => bail!("this needs a PMI matrix, not dense vectors; `pmi matrix` makes one"),
        }
    }

    /// Writes dense vectors, with their shape added to `metadata`. Non-finite values are refused.
    pub fn write(&self, context: Option<&[f32]>, metadata: Metadata, writer: &mut Writer) -> Result<()> {
        let DenseMatrix { values, dim } = self.as_dense()?;
        writer.write_array("vectors", require_finite(values)?)?;
        if let Some(context) = context {
            writer.write_array("context", require_finite(context)?)?;
        }
        self.words.write(writer)?;
        writer.set_metadata(
            KIND,
            &Metadata { words: self.words.len(), dim, context: context.is_some(), ..metadata },
        )
    }
}

/// Writes a square sparse matrix over `words`, in batches of rows.
///
/// `row_starts` holds the offset of each row's first cell, then the cell count. `append_columns` and
/// `append_values` append one row's cells, by ascending column.
pub fn write_sparse(
    words: Words<'_>,
    row_starts: &[u64],
    append_columns: impl Fn(u32, &mut Vec<u32>) + Sync,
    append_values: impl Fn(u32, &mut Vec<f32>) + Sync,
    writer: &mut Writer,
) -> Result<()> {
    const CELLS_PER_BATCH: usize = 1 << 17;
    let count_cells =
        |rows: Range<u32>| (row_starts[rows.end as usize] - row_starts[rows.start as usize]) as usize;
    let list_batches =
        || split_into_batches(words.len() as u32, CELLS_PER_BATCH, |row| count_cells(row..row + 1));
    fn collect_cells<T>(
        rows: Range<u32>,
        cell_count: usize,
        append_row: impl Fn(u32, &mut Vec<T>),
    ) -> Vec<T> {
        let mut cells = Vec::with_capacity(cell_count);
        rows.for_each(|row| append_row(row, &mut cells));
        assert_eq!(cells.len(), cell_count);
        cells
    }
    writer.write_array("row_starts", row_starts)?;
    writer.begin_array::<u32>("columns")?;
    map_parallel_ordered(
        list_batches(),
        |rows| collect_cells(rows.clone(), count_cells(rows), &append_columns),
        |columns| writer.extend_array(&columns),
    )?;
    writer.begin_array::<f32>("values")?;
    map_parallel_ordered(
        list_batches(),
        |rows| collect_cells(rows.clone(), count_cells(rows), &append_values),
        |values| writer.extend_array(require_finite(&values)?),
    )?;
    words.write(writer)?;
    let cells = Some(count_cells(0..words.len() as u32));
    writer
        .set_metadata(KIND, &Metadata { words: words.len(), dim: words.len(), cells, ..Metadata::default() })
}

/// Whether no value is NaN or infinite.
pub fn are_all_finite(values: &[f32]) -> bool {
    // Not short-circuiting lets the loop vectorise.
    values.iter().fold(true, |all_finite, value| all_finite & value.is_finite())
}

/// The values, or an error if one is NaN or infinite.
pub fn require_finite(values: &[f32]) -> Result<&[f32]> {
    ensure!(values.par_chunks(1 << 20).all(are_all_finite), "the result is not finite, so it was not stored");
    Ok(values)
}
