//! Restricts vectors to the words that other vectors also have.

use analogon_model::{DenseMatrix, Matrix, SparseMatrix, Vectors, WordList, WordLookup};

/// A copy of some rows of a set of vectors, in their original order.
pub struct VectorSubset {
    words: WordList,
    dim: usize,
    values: Vec<f32>,
    /// `None` for dense vectors.
    sparse_index: Option<SparseIndex>,
}

struct SparseIndex {
    row_starts: Vec<u64>,
    columns: Vec<u32>,
}

impl VectorSubset {
    /// The rows of `vectors` whose word every one of `lookups` finds; `None` if that is every row.
    pub fn select_shared(vectors: Vectors<'_>, lookups: &[WordLookup<'_>]) -> Option<Self> {
        let is_shared =
            |id: &u32| lookups.iter().all(|lookup| lookup.find_id(vectors.words.get(*id)).is_some());
        let ids: Vec<u32> = (0..vectors.words.len() as u32).filter(is_shared).collect();
        (ids.len() < vectors.words.len()).then(|| Self::copy_rows(vectors, &ids))
    }

    fn copy_rows(vectors: Vectors<'_>, ids: &[u32]) -> Self {
        let words = ids.iter().map(|id| vectors.words.get(*id)).collect();
        let dim = vectors.matrix.dim();
        match vectors.matrix {
            Matrix::Dense(dense) => {
                let values = ids.iter().map(|id| dense.row(*id)).collect::<Vec<_>>().concat();
                Self { words, dim, values, sparse_index: None }
            }
            Matrix::Sparse(sparse) => {
                let mut values = Vec::new();
                let mut index = SparseIndex { row_starts: vec![0], columns: Vec::new() };
                for id in ids {
                    let row = sparse.outer_view(*id as usize).expect("the row exists");
                    values.extend_from_slice(row.data());
                    index.columns.extend_from_slice(row.indices());
                    index.row_starts.push(values.len() as u64);
                }
                Self { words, dim, values, sparse_index: Some(index) }
            }
        }
    }

    pub fn as_vectors(&self) -> Vectors<'_> {
        let words = self.words.as_words();
        let matrix = match &self.sparse_index {
            None => Matrix::Dense(DenseMatrix { values: &self.values, dim: self.dim }),
            Some(index) => Matrix::Sparse(SparseMatrix::new(
                (words.len(), self.dim),
                &index.row_starts,
                &index.columns,
                &self.values,
            )),
        };
        Vectors { words, matrix }
    }
}
