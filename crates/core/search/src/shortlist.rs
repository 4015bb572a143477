//! The nearest word under a map of high rank, without mapping most of the vocabulary in full.
//!
//! Projecting a mapped word onto a subspace that holds the probes keeps its dot products with them and
//! shortens it, so its score there is an upper bound. Few words' bounds reach the score of a word that
//! is already known to score well, and only those are mapped in full.

use crate::{
    collector::{NearestWords, ThresholdCollector},
    formula::{Query, ScoreFormula},
    linear_map::LinearMap,
    probes::ProbeSet,
    space::SearchSpace,
};
use analogon_linalg::{self as linalg, EigenDecomposition, Mat};
use analogon_model::{DenseMatrix, Matrix};
use analogon_runtime::Progress;
use anyhow::Result;

/// The subspace is extended to this dimension. A larger one gives tighter bounds and costs more.
const MIN_SUBSPACE_DIM: usize = 48;
/// The relative tolerance of the bounds, which is far above their rounding error.
const BOUND_TOLERANCE: f32 = 1e-3;
/// Directions whose singular value is below this share of the largest are left out of the subspace.
const SINGULAR_VALUE_CUTOFF: f64 = 1e-6;

impl SearchSpace<'_> {
    /// The best word for each query, as [`Self::find_nearest`] gives it. `hint_words` are words that are
    /// expected to score well; they affect only the speed.
    pub fn find_best(
        &self,
        probes: &ProbeSet<'_>,
        queries: &[Query],
        hint_words: &[u32],
        progress: &Progress,
    ) -> Result<Vec<NearestWords>> {
        let subspace_dim = MIN_SUBSPACE_DIM.max(probes.probe_count());
        let is_linear = |query: &Query| matches!(query.formula, ScoreFormula::Cosine | ScoreFormula::Offset);
        let (dense, factor) = match (self.matrix, self.map) {
            (Matrix::Dense(dense), Some(LinearMap::Product(factor)))
                if queries.iter().all(is_linear) && factor.ncols() > 2 * subspace_dim =>
            {
                (dense, factor)
            }
            _ => return self.find_nearest(probes, queries, 1, progress),
        };
        let best_hints = self.find_best_among(dense, hint_words.to_vec(), probes, queries)?;
        let Some(collectors) = best_hints.iter().map(create_bound_collector).collect() else {
            return self.find_nearest(probes, queries, 1, progress);
        };

        let mut spanning_probes = probes.clone();
        for word in hint_words {
            if spanning_probes.probe_count() < subspace_dim {
                spanning_probes.add_word(*word);
            }
        }
        let basis = self.compute_orthonormal_basis(&spanning_probes)?;
        let projected_factor =
            linalg::multiply_f64(linalg::convert_to_f64(factor.as_ref()).as_ref(), basis.as_ref());
        let projected_map = LinearMap::Product(linalg::convert_to_f32(projected_factor.as_ref()));
        let projected_space = SearchSpace { map: Some(&projected_map), ..*self };
        let collectors = projected_space.scan_vocabulary(probes, queries, collectors, progress)?;
        let shortlist = collectors.into_iter().flat_map(|collector| collector.words).collect();
        self.find_best_among(dense, shortlist, probes, queries)
    }

    /// An orthonormal basis of the span of the mapped probes, as columns.
    fn compute_orthonormal_basis(&self, probes: &ProbeSet<'_>) -> Result<Mat<f64>> {
        let rows = self.map_probes(probes, 0..probes.probe_count() as u32);
        let rows = linalg::convert_to_f64(linalg::view_row_major(&rows.values, rows.dim));
        let eigen = EigenDecomposition::new(linalg::multiply_f64(rows.as_ref(), rows.transpose()).as_ref())?;
        let rank = eigen.count_above_cutoff(SINGULAR_VALUE_CUTOFF);
        let coefficients = eigen.scale_eigenvectors(rank, |eigenvalue| 1.0 / eigenvalue.sqrt());
        Ok(linalg::multiply_f64(rows.transpose(), coefficients.as_ref()))
    }

    /// The best of `candidates` for each query.
    fn find_best_among(
        &self,
        dense: DenseMatrix<'_>,
        mut candidates: Vec<u32>,
        probes: &ProbeSet<'_>,
        queries: &[Query],
    ) -> Result<Vec<NearestWords>> {
        candidates.sort_unstable();
        candidates.dedup();
        let values = candidates.iter().map(|word| dense.row(*word)).collect::<Vec<_>>().concat();
        let find_candidate_index = |word: &u32| Some(candidates.binary_search(word).ok()? as u32);
        let reindex_query = |query: &Query| Query {
            excluded: query.excluded.iter().filter_map(find_candidate_index).collect(),
            ..*query
        };
        let queries: Vec<Query> = queries.iter().map(reindex_query).collect();
        let matrix = Matrix::Dense(DenseMatrix { values: &values, dim: dense.dim });
        let mut results =
            SearchSpace { matrix, map: self.map }.find_nearest(probes, &queries, 1, &Progress::default())?;
        for nearest in &mut results {
            for hit in nearest.strict.iter_mut().chain(&mut nearest.allowed) {
                hit.word = candidates[hit.word as usize];
            }
        }
        Ok(results)
    }
}

/// A collector of the words whose bound reaches the score of `best_hint`. The bound holds only for
/// positive scores.
fn create_bound_collector(best_hint: &NearestWords) -> Option<ThresholdCollector> {
    let threshold = best_hint.allowed.first()?.score * (1.0 - BOUND_TOLERANCE);
    (threshold > 0.0).then(|| ThresholdCollector { threshold, words: Vec::new() })
}
