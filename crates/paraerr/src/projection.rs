//! Equation 3: w(a*) + w(b) − w(a) − w(b*) ≈ C†·total, with each error term projected by C†.

use crate::{
    analogy::PerSet,
    error_terms::{Convention, ErrorTerms, ErrorVectors, Marginals, SparseVector, TermRules},
    study::Study,
};
use analogon_linalg as linalg;
use analogon_model::{DenseMatrix, Pinv, Vectors, Words};
use analogon_runtime::Progress;
use analogon_table::TableRow;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::borrow::Cow;

const MAX_BATCH_SIZE: usize = 1024;
/// Limits the batch size times the dimension.
const MAX_BATCH_VALUE_COUNT: usize = 1 << 22;
/// Rho, sigma(W) and sigma(W*). Each tau is a multiple of the vector of ones.
const SPARSE_TERM_COUNT: usize = 3;

/// All NaN for an analogy with a word that the vectors lack.
#[derive(Debug, Clone, Copy, TableRow)]
pub struct ResidualMeasures {
    /// The norm of w(a*) + w(b) − w(a) − w(b*).
    pub residual: f64,
    /// The norm of each term after projection.
    #[column(flatten)]
    pub terms: ErrorTerms,
    /// The norm of the residual minus the projected total.
    pub remainder: f64,
    /// Of the residual and the projected total.
    pub cosine: f64,
}

impl ResidualMeasures {
    fn create_undefined() -> Self {
        let terms = ErrorTerms::default().map(|_| f64::NAN);
        Self { residual: f64::NAN, terms, remainder: f64::NAN, cosine: f64::NAN }
    }
}

/// C†, restricted to the contexts that both it and the counts have.
struct ContextProjection<'a> {
    /// The transpose, with rows in the order of the counts' vocabulary.
    transposed: Cow<'a, [f32]>,
    dim: usize,
    /// For each context of the counts, its row in `transposed`.
    row_indices: Vec<Option<u32>>,
    /// C† times the vector of ones.
    projected_ones: Vec<f64>,
}

impl<'a> ContextProjection<'a> {
    fn new(pinv: &Pinv<'a>, contexts: Words<'_>) -> Result<Self> {
        let dim = pinv.transposed.dim;
        let mut row_indices = contexts.map_ids_into(pinv.words);
        let shared_ids: Vec<u32> = row_indices.iter().flatten().copied().collect();
        ensure!(!shared_ids.is_empty(), "the context matrix and the counts have no word in common");
        for (row_index, compact_index) in row_indices.iter_mut().flatten().zip(0..) {
            *row_index = compact_index;
        }
        let transposed: Cow<'a, [f32]> = if shared_ids.iter().copied().eq(0..pinv.words.len() as u32) {
            pinv.transposed.values.into()
        } else {
            shared_ids.iter().flat_map(|id| pinv.transposed.row(*id)).copied().collect()
        };
        let mean_row = linalg::compute_mean_row(&transposed, dim);
        let projected_ones = mean_row.iter().map(|mean| mean * shared_ids.len() as f64).collect();
        Ok(Self { transposed, dim, row_indices, projected_ones })
    }

    /// [`SPARSE_TERM_COUNT`] rows for each of `errors`, with one column for each row of `transposed`.
    fn stack_sparse_terms(&self, errors: &[ErrorVectors]) -> sprs::CsMatI<f32, u32, u64> {
        let list_terms = |errors: &ErrorVectors| {
            let sigmas = errors.to_sparse_sigmas();
            [errors.to_sparse_rho(), sigmas.original, sigmas.paraphrase]
        };
        let terms: Vec<SparseVector> = errors.par_iter().flat_map_iter(list_terms).collect();
        let cell_count = terms.iter().map(Vec::len).sum();
        let mut row_starts = vec![0];
        let mut columns = Vec::with_capacity(cell_count);
        let mut values = Vec::with_capacity(cell_count);
        for term in terms {
            for (context, value) in term {
                if let Some(column) = self.row_indices[context as usize] {
                    columns.push(column);
                    values.push(value as f32);
                }
            }
            row_starts.push(columns.len() as u64);
        }
        let shape = (SPARSE_TERM_COUNT * errors.len(), self.transposed.len() / self.dim);
        sprs::CsMatI::new(shape, row_starts, columns, values)
    }

    /// The projected terms of one analogy in each dimension, from its rows of the sparse product.
    fn iter_projected_terms(
        &self,
        product_rows: &[f32],
        tau: PerSet<f64>,
        convention: Convention,
    ) -> impl Iterator<Item = ErrorTerms> {
        self.projected_ones.iter().enumerate().map(move |(dimension, projected_one)| {
            let [rho, original, paraphrase] =
                [0, 1, 2].map(|row| f64::from(product_rows[row * self.dim + dimension]));
            ErrorTerms::new(
                rho,
                PerSet { original, paraphrase },
                tau.map(|tau| tau * projected_one),
                convention,
            )
        })
    }
}

fn compare_with_residual(
    projected_terms: impl Iterator<Item = ErrorTerms>,
    matrix: DenseMatrix<'_>,
    words: [u32; 4],
) -> ResidualMeasures {
    let word_vectors = words.map(|word| matrix.row(word));
    let mut term_squares = ErrorTerms::default();
    let mut residual_squares = 0.0;
    let mut remainder_squares = 0.0;
    let mut dot_product = 0.0;
    for (dimension, terms) in projected_terms.enumerate() {
        let [a, a_star, b, b_star] = word_vectors.map(|vector| f64::from(vector[dimension]));
        let residual = a_star + b - a - b_star;
        let remainder = residual - terms.total;
        term_squares.add_squares(terms, 1);
        residual_squares += residual * residual;
        remainder_squares += remainder * remainder;
        dot_product += residual * terms.total;
    }
    let residual = f64::sqrt(residual_squares);
    let terms = term_squares.map(f64::sqrt);
    ResidualMeasures {
        residual,
        terms,
        remainder: f64::sqrt(remainder_squares),
        cosine: dot_product / (residual * terms.total),
    }
}

/// Compares each analogy's projected error terms with its residual. `pinv` is that of the context matrix
/// of `vectors`.
pub fn measure_residuals(
    study: &Study<'_>,
    vectors: Vectors<'_>,
    pinv: &Pinv<'_>,
    rules: TermRules,
    progress: &Progress,
) -> Result<Vec<ResidualMeasures>> {
    let matrix = vectors.as_dense()?;
    let dim = pinv.transposed.dim;
    ensure!(matrix.dim == dim, "the vectors have {} dimensions and the pseudo-inverse {dim}", matrix.dim);
    let projection = ContextProjection::new(pinv, study.triples.words)?;
    let marginals = Marginals::read(study.triples, study.iter_words(), progress)?;
    let word_ids = study.look_up_analogies(&study.create_lookup(vectors))?;

    let batch_size = (MAX_BATCH_VALUE_COUNT / dim).clamp(1, MAX_BATCH_SIZE);
    let mut measures = Vec::with_capacity(word_ids.len());
    progress.start_phase("project", word_ids.len());
    for (analogies, batch_word_ids) in study.analogies.chunks(batch_size).zip(word_ids.chunks(batch_size)) {
        let errors: Vec<ErrorVectors> = analogies
            .par_iter()
            .map(|analogy| marginals.compute_error_vectors(&study.get_set_counts(analogy), rules))
            .collect();
        let sparse_terms = projection.stack_sparse_terms(&errors);
        let product =
            linalg::multiply_sparse_dense(sparse_terms.view(), &projection.transposed, dim, progress)?;
        let measure_analogy = |(index, product_rows): (usize, &[f32])| {
            let Some(words) = batch_word_ids[index] else { return ResidualMeasures::create_undefined() };
            let terms = projection.iter_projected_terms(product_rows, errors[index].tau, rules.convention);
            compare_with_residual(terms, matrix, words)
        };
        measures.par_extend(product.par_chunks(SPARSE_TERM_COUNT * dim).enumerate().map(measure_analogy));
        progress.advance_by(analogies.len());
    }
    Ok(measures)
}
