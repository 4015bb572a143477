//! The scan of the vocabulary, tile by tile, for batches of queries.

use crate::{
    collector::{BestAnswerCollector, NearestWords, RankCollector, ScoreCollector},
    formula::Query,
    linear_map::LinearMap,
    norm::{compute_norm, compute_row_norm},
    probes::ProbeSet,
};
use analogon_linalg::{self as linalg, Mat, MatMut, PackedPanels};
use analogon_model::Matrix;
use analogon_numeric::simd;
use analogon_runtime::Progress;
use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The number of candidate words that are scored together.
const TILE_WORDS: usize = 256;
/// Bounds the memory of a batch's probes, which are dense even if the rows are sparse.
const MAX_BATCH_VALUES: usize = 1 << 24;
const MAX_BATCH_PROBES: usize = 1024;
const MIN_BATCH_PROBES: usize = 16;

/// The candidates: the rows of a matrix, optionally under a linear map.
#[derive(Clone, Copy)]
pub struct SearchSpace<'a> {
    pub matrix: Matrix<'a>,
    /// Applied to probes and candidates alike. Dense rows only.
    pub map: Option<&'a LinearMap>,
}

/// Row-major vectors.
pub(crate) struct DenseRows {
    pub values: Vec<f32>,
    pub dim: usize,
}

/// A batch's probes, in the layout that its matrix product reads.
enum PackedProbes {
    Dense(Vec<f32>),
    Sparse(PackedPanels),
}

/// Consecutive queries whose distinct probes fit one matrix product.
struct QueryBatch<'a> {
    queries: &'a [Query],
    /// The indices of the batch's distinct probes in the probe set.
    probe_indices: Vec<u32>,
    /// For each query, the indices of its probes in `probe_indices`.
    product_rows: Vec<[usize; 3]>,
}

impl<'a> QueryBatch<'a> {
    /// The longest prefix of `queries` that is certain to have at most `max_probe_count` distinct probes.
    fn take_prefix(queries: &'a [Query], max_probe_count: usize) -> Self {
        let mut product_row_by_probe = HashMap::default();
        let mut probe_indices = Vec::new();
        let mut product_rows = Vec::new();
        for query in queries {
            if probe_indices.len() + query.probes.len() > max_probe_count {
                break;
            }
            product_rows.push(query.probes.map(|probe| {
                *product_row_by_probe.entry(probe).or_insert_with(|| {
                    probe_indices.push(probe);
                    probe_indices.len() - 1
                })
            }));
        }
        Self { queries: &queries[..product_rows.len()], probe_indices, product_rows }
    }

    /// Scores the tile that starts at `first_word` for every query.
    fn score_tile<C: ScoreCollector>(&self, first_word: usize, products: &[f32], collectors: &mut [C]) {
        let products = products.as_chunks::<TILE_WORDS>().0;
        simd::dispatch(
            #[inline(always)]
            || {
                let mut scores = [0.0; TILE_WORDS];
                for ((query, rows), collector) in self.queries.iter().zip(&self.product_rows).zip(collectors)
                {
                    let query_products: [&[f32]; 3] =
                        [&products[rows[0]], &products[rows[1]], &products[rows[2]]];
                    if query.formula.fill_scores(query_products, &mut scores, collector.score_threshold()) {
                        collector.collect_scores(first_word as u32, &scores, &query.excluded);
                    }
                }
            },
        );
    }
}

#[derive(Default)]
struct TileBuffers {
    rows: Vec<f32>,
    /// For each probe, its dot products with the tile's unit vectors.
    products: Vec<f32>,
}

impl<'a> SearchSpace<'a> {
    pub fn new(matrix: Matrix<'a>) -> Self {
        Self { matrix, map: None }
    }

    /// The `hit_count` best words for each query.
    pub fn find_nearest(
        &self,
        probes: &ProbeSet<'_>,
        queries: &[Query],
        hit_count: usize,
        progress: &Progress,
    ) -> Result<Vec<NearestWords>> {
        self.scan_vocabulary(probes, queries, vec![NearestWords::new(hit_count); queries.len()], progress)
    }

    /// For each query, the 1-based rank of its best answer among the words that are not excluded.
    pub fn compute_ranks(
        &self,
        probes: &ProbeSet<'_>,
        queries: &[Query],
        answers: &[&[u32]],
        progress: &Progress,
    ) -> Result<Vec<Option<usize>>> {
        let collectors =
            answers.iter().map(|answers| BestAnswerCollector { answers, best_hit: None }).collect();
        let best_answers = self.scan_vocabulary(probes, queries, collectors, progress)?;
        let collectors = best_answers
            .iter()
            .map(|answer| RankCollector { target: answer.best_hit, higher_count: 0 })
            .collect();
        let ranks = self.scan_vocabulary(probes, queries, collectors, progress)?;
        Ok(ranks.iter().map(|rank| rank.target.map(|_| rank.higher_count + 1)).collect())
    }

    /// Passes every word's score for each query to that query's collector.
    pub(crate) fn scan_vocabulary<C: ScoreCollector>(
        &self,
        probes: &ProbeSet<'_>,
        queries: &[Query],
        mut collectors: Vec<C>,
        progress: &Progress,
    ) -> Result<Vec<C>> {
        let max_probe_count =
            (MAX_BATCH_VALUES / self.matrix.dim()).clamp(MIN_BATCH_PROBES, MAX_BATCH_PROBES);
        progress.start_phase("search", self.count_tiles() * queries.len());
        let mut batch_start = 0;
        while batch_start < queries.len() {
            let batch = QueryBatch::take_prefix(&queries[batch_start..], max_probe_count);
            let batch_end = batch_start + batch.queries.len();
            self.scan_batch(probes, &batch, &mut collectors[batch_start..batch_end], progress)?;
            batch_start = batch_end;
        }
        Ok(collectors)
    }

    fn count_tiles(&self) -> usize {
        self.matrix.row_count().div_ceil(TILE_WORDS)
    }

    fn scan_batch<C: ScoreCollector>(
        &self,
        probes: &ProbeSet<'_>,
        batch: &QueryBatch<'_>,
        collectors: &mut [C],
        progress: &Progress,
    ) -> Result<()> {
        let packed_probes = self.pack_probes(probes, &batch.probe_indices)?;
        let tile_count = self.count_tiles();
        let next_tile = AtomicUsize::new(0);
        let run_worker = |_| {
            let mut worker_collectors = collectors.to_vec();
            let mut buffers = TileBuffers::default();
            loop {
                let tile = next_tile.fetch_add(1, Relaxed);
                if tile >= tile_count || progress.is_cancelled() {
                    return worker_collectors;
                }
                let first_word = tile * TILE_WORDS;
                self.compute_tile_products(
                    first_word,
                    &packed_probes,
                    batch.probe_indices.len(),
                    &mut buffers,
                );
                batch.score_tile(first_word, &buffers.products, &mut worker_collectors);
                progress.advance_by(batch.queries.len());
            }
        };
        let worker_count = rayon::current_num_threads().min(tile_count);
        let worker_results: Vec<Vec<C>> = (0..worker_count).into_par_iter().map(run_worker).collect();
        progress.check_cancelled()?;
        for worker_collectors in worker_results {
            collectors
                .iter_mut()
                .zip(worker_collectors)
                .for_each(|(collector, other)| collector.merge(other));
        }
        Ok(())
    }

    /// The dot products of the probes with each other.
    ///
    /// If rows keep their length and are extremely long or short, all products share a positive factor.
    pub fn compute_gram(&self, probes: &ProbeSet<'_>) -> Mat<f64> {
        let probe_count = probes.probe_count();
        if let Matrix::Sparse(_) = self.matrix {
            return compute_sparse_gram(probes);
        }
        let rows = self.map_probes(probes, 0..probe_count as u32);
        // Short offsets are differences of these products, which single precision would lose.
        let rows = linalg::convert_to_f64(linalg::view_row_major(&rows.values, rows.dim));
        linalg::multiply_f64(rows.as_ref(), rows.transpose())
    }

    /// The probes with these indices, as vectors of this space.
    pub(crate) fn map_probes(
        &self,
        probes: &ProbeSet<'_>,
        indices: impl ExactSizeIterator<Item = u32>,
    ) -> DenseRows {
        let unmapped_values = probes.to_dense_rows(indices);
        let Some(map) = self.map else {
            return DenseRows { values: unmapped_values, dim: self.matrix.dim() };
        };
        let mut values = Vec::new();
        let dim = map.map_rows(&unmapped_values, &mut values);
        DenseRows { values, dim }
    }

    fn pack_probes(&self, probes: &ProbeSet<'_>, indices: &[u32]) -> Result<PackedProbes> {
        let DenseRows { values, dim } = self.map_probes(probes, indices.iter().copied());
        if let Matrix::Dense(_) = self.matrix {
            return Ok(PackedProbes::Dense(values));
        }
        assert!(self.map.is_none(), "sparse rows cannot be mapped");
        let transposed: Vec<f32> =
            (0..dim).flat_map(|column| values[column..].iter().step_by(dim).copied()).collect();
        Ok(PackedProbes::Sparse(PackedPanels::new(&transposed, indices.len())?))
    }

    fn compute_tile_products(
        &self,
        first_word: usize,
        packed_probes: &PackedProbes,
        probe_count: usize,
        TileBuffers { rows, products }: &mut TileBuffers,
    ) {
        let word_count = TILE_WORDS.min(self.matrix.row_count() - first_word);
        products.resize(probe_count * TILE_WORDS, 0.0);
        let mut output =
            MatMut::from_column_major_slice_mut(products, TILE_WORDS, probe_count).subrows_mut(0, word_count);
        // NaN marks zero vectors and the indices past the end of the vocabulary.
        let mut inverse_norms = [f32::NAN; TILE_WORDS];
        let invert_norm = |norm: f32| if norm.is_normal() { 1.0 / norm } else { f32::NAN };
        match (self.matrix, packed_probes) {
            (Matrix::Dense(dense), PackedProbes::Dense(probe_values)) => {
                let mut tile = &dense.values[first_word * dense.dim..][..word_count * dense.dim];
                let mut dim = dense.dim;
                if let Some(map) = self.map {
                    dim = map.map_rows(tile, rows);
                    tile = rows;
                }
                for (inverse_norm, row) in inverse_norms.iter_mut().zip(tile.chunks(dim)) {
                    *inverse_norm = invert_norm(compute_norm(row));
                }
                let probe_columns = linalg::view_row_major(probe_values, dim).transpose();
                linalg::multiply_into(output, linalg::view_row_major(tile, dim), probe_columns);
            }
            (Matrix::Sparse(sparse), PackedProbes::Sparse(panels)) => {
                rows.resize(word_count * probe_count, 0.0);
                panels.multiply_rows(sparse, first_word, rows);
                output.copy_from(linalg::view_row_major(rows, probe_count));
                for (inverse_norm, word) in inverse_norms[..word_count].iter_mut().zip(first_word as u32..) {
                    *inverse_norm = invert_norm(compute_row_norm(self.matrix, word));
                }
            }
            _ => unreachable!("probes are packed for their matrix"),
        }
        simd::dispatch(
            #[inline(always)]
            || {
                for probe_products in products.as_chunks_mut::<TILE_WORDS>().0 {
                    probe_products
                        .iter_mut()
                        .zip(&inverse_norms)
                        .for_each(|(product, scale)| *product *= scale);
                }
            },
        );
    }
}

/// The Gram matrix of probes over sparse rows. Each thread holds one dense probe at a time.
fn compute_sparse_gram(probes: &ProbeSet<'_>) -> Mat<f64> {
    let probe_count = probes.probe_count();
    let compute_triangle_row = |row: u32| -> Vec<f64> {
        let vector = probes.to_dense_rows([row].into_iter());
        (0..=row).map(|column| probes.compute_dot_product(column, &vector)).collect()
    };
    let triangle: Vec<Vec<f64>> = (0..probe_count as u32).into_par_iter().map(compute_triangle_row).collect();
    Mat::from_fn(probe_count, probe_count, |row, column| triangle[row.max(column)][row.min(column)])
}
