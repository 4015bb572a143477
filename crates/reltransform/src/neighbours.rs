//! How much of the vocabulary's neighbourhood structure a map preserves.

use crate::dataset::{Dataset, IndexedRelation};
use analogon_numeric::random;
use analogon_runtime::Progress;
use analogon_search::{LinearMap, Query, ScoreFormula};
use anyhow::Result;

pub(crate) const NEIGHBOUR_COUNT: usize = 10;

/// Random words outside every relation, with their nearest neighbours before any map.
pub(crate) struct NeighbourSample {
    pub words: Vec<u32>,
    unmapped_neighbours: Vec<Vec<u32>>,
}

impl NeighbourSample {
    pub fn draw_words(
        dataset: &Dataset<'_>,
        word_count: usize,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let mut is_in_relation = vec![false; dataset.words.len()];
        for word in dataset.relations.iter().flat_map(IndexedRelation::list_words) {
            is_in_relation[word as usize] = true;
        }
        let unit_probes = dataset.create_unit_probes();
        let candidates: Vec<u32> = (0..dataset.words.len() as u32)
            .filter(|word| !is_in_relation[*word as usize] && unit_probes.compute_row_scale(*word) > 0.0)
            .collect();
        let indices =
            random::sample_indices(&mut random::create_stream(seed, &[]), candidates.len(), word_count);
        let words: Vec<u32> = indices.into_iter().map(|index| candidates[index]).collect();
        Ok(Self { unmapped_neighbours: find_neighbours(dataset, &words, None, progress)?, words })
    }

    /// The fraction of the words' neighbours that are still their neighbours under `map`.
    pub fn compute_preserved_fraction(
        &self,
        dataset: &Dataset<'_>,
        map: &LinearMap,
        progress: &Progress,
    ) -> Result<f64> {
        let mapped_neighbours = find_neighbours(dataset, &self.words, Some(map), progress)?;
        let mut kept_count = 0;
        let mut total_count = 0;
        for (before, after) in self.unmapped_neighbours.iter().zip(&mapped_neighbours) {
            kept_count += before.iter().filter(|word| after.contains(word)).count();
            total_count += before.len();
        }
        Ok(kept_count as f64 / total_count as f64)
    }
}

fn find_neighbours(
    dataset: &Dataset<'_>,
    words: &[u32],
    map: Option<&LinearMap>,
    progress: &Progress,
) -> Result<Vec<Vec<u32>>> {
    let mut probes = dataset.create_probes();
    let build_query = |word: &u32| Query {
        probes: [probes.add_word(*word); 3],
        formula: ScoreFormula::Cosine,
        excluded: vec![*word],
    };
    let queries: Vec<Query> = words.iter().map(build_query).collect();
    let results =
        dataset.create_search_space(map).find_nearest(&probes, &queries, NEIGHBOUR_COUNT, progress)?;
    Ok(results.iter().map(|nearest| nearest.allowed.iter().map(|hit| hit.word).collect()).collect())
}
