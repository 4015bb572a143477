//! For many word sets at once, the number of attested pairs that are closer or farther than a given distance.
//!
//! A pair's column r is ln p(c|pair) on its observed contexts. For a query q, d² = |q|² + |r|² − 2 q·r.
//! Its last two terms are the pair's *score*. Since q·r lies between 0 and |q||r|, the norm of r alone
//! decides most queries. For the others, the contexts that many queries have are stored densely and added
//! in SIMD lanes, and the rest through posting lists.

use crate::analogy::{PerSet, SetCounts, WordSet, list_distinct_words};
use analogon_model::{Counts, rows::Row};
use analogon_numeric::{LOG_TABLE, simd};
use analogon_runtime::{Cancelled, Progress};
use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const QUERIES_PER_BLOCK: usize = 64;
/// The most queries in one scan of the triples.
const QUERIES_PER_SCAN: usize = 4096;
const BLOCKS_PER_SCAN: usize = QUERIES_PER_SCAN / QUERIES_PER_BLOCK;
const MAX_DENSE_CONTEXT_COUNT: usize = 128;
/// A context is stored densely if more than one query in this many has it.
const DENSE_CONTEXT_RATIO: usize = 12;
const CACHE_LINE_BYTES: usize = 64;

/// Visits each context and value of a pair's column, and returns its squared norm.
#[inline(always)]
pub fn visit_column(row: Row<'_>, mut visit: impl FnMut(u32, f64)) -> f64 {
    let log_table = &*LOG_TABLE;
    let log_total = log_table.ln(row.total);
    let mut squared_norm = 0.0;
    row.for_each(
        #[inline(always)]
        |context, count| {
            let value = log_table.ln(count) - log_total;
            squared_norm += value * value;
            visit(context, value);
        },
    );
    squared_norm
}

/// Squared distances this close to `squared_distance` are tied with it.
pub fn compute_tie_tolerance(squared_distance: f64) -> f64 {
    1e-9 * squared_distance + 1e-9
}

/// The position of W* among the attested pairs, by distance from W.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct RankStatistics {
    pub distance: f64,
    /// Pairs other than W that are strictly closer.
    pub closer_count: u64,
    pub farther_count: u64,
    pub is_zero_vector_farther: bool,
    /// Pairs other than W that share a word with W*.
    pub sharing_count: u64,
    /// Those of them that are strictly closer.
    pub sharing_closer_count: u64,
}

impl RankStatistics {
    pub fn rank(&self) -> u64 {
        1 + self.closer_count
    }

    /// The rank among the pairs that share a word with W*.
    pub fn restricted_rank(&self) -> u64 {
        1 + self.sharing_closer_count
    }
}

struct Query<'a> {
    analogy_index: usize,
    counts: &'a SetCounts<'a>,
    /// Of W's column.
    squared_norm: f64,
    /// From W to W*.
    squared_distance: f64,
    /// A pair with a lower score is closer than W*.
    closer_threshold: f64,
    /// A pair with a higher score is farther than W*.
    farther_threshold: f64,
}

impl<'a> Query<'a> {
    fn new(analogy_index: usize, counts: &'a SetCounts<'a>) -> Self {
        let mut column = Vec::new();
        let squared_norm = visit_column(counts.rows.original, |context, value| column.push((context, value)));
        column.sort_by_key(|(context, _)| *context);
        let mut dot_product = 0.0;
        let paraphrase_squared_norm = visit_column(counts.rows.paraphrase, |context, value| {
            if let Ok(index) = column.binary_search_by_key(&context, |(context, _)| *context) {
                dot_product += column[index].1 * value;
            }
        });
        let score = paraphrase_squared_norm - 2.0 * dot_product;
        let squared_distance = (squared_norm + paraphrase_squared_norm - 2.0 * dot_product).max(0.0);
        let tolerance = compute_tie_tolerance(squared_distance);
        Self {
            analogy_index,
            counts,
            squared_norm,
            squared_distance,
            closer_threshold: score - tolerance,
            farther_threshold: score + tolerance,
        }
    }

    /// A pair with a larger squared norm is farther than W*, by the triangle inequality.
    fn compute_max_squared_norm(&self) -> f64 {
        let radius = (self.squared_distance + compute_tie_tolerance(self.squared_distance)).sqrt();
        (self.squared_norm.sqrt() + radius).powi(2) * (1.0 + 1e-9)
    }
}

/// One value for each query of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T>([T; QUERIES_PER_BLOCK]);

const ZERO_LANES: Lanes<f64> = Lanes([0.0; QUERIES_PER_BLOCK]);

/// A query's value at the context of a posting list.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Posting {
    query_index: u16,
    value: f64,
}

/// Where the queries' values at one context are stored.
#[derive(Clone, Copy, Default)]
struct ContextLocation {
    dense_index: Option<u8>,
    /// The range in [`QueryIndex::postings`], if the context is not dense.
    postings_start: u32,
    postings_end: u32,
}

struct QueryBlock {
    closer_thresholds: Lanes<f64>,
    farther_thresholds: Lanes<f64>,
    /// The queries' values at each dense context.
    dense_values: Vec<Lanes<f64>>,
}

impl QueryBlock {
    fn new(queries: &[Query<'_>]) -> Self {
        let gather_lanes = |get_threshold: fn(&Query<'_>) -> f64| {
            Lanes(std::array::from_fn(|lane| queries.get(lane).map_or(f64::NAN, get_threshold)))
        };
        Self {
            closer_thresholds: gather_lanes(|query| query.closer_threshold),
            farther_thresholds: gather_lanes(|query| query.farther_threshold),
            dense_values: Vec::new(),
        }
    }
}

/// A pair whose squared norm is below `min` is closer for every query of a block, and above `max` farther.
struct SquaredNormBounds {
    min: f64,
    max: f64,
}

#[derive(Clone, Copy, Default)]
struct PairCounts<T> {
    closer: T,
    farther: T,
}

#[derive(Clone, Copy, Default)]
struct SharingCounts {
    total: u64,
    closer: u64,
}

/// A cell of the current pair at a dense context.
struct DenseCell {
    dense_index: usize,
    value: f64,
}

/// A cell of the current pair at any other context.
struct SparseCell {
    postings_start: u32,
    postings_end: u32,
    value: f64,
}

/// One thread's counts, and its buffers for the current pair.
struct ScanState {
    /// Of the pairs whose score was computed, by block.
    lane_counts: Vec<PairCounts<Lanes<u64>>>,
    /// Of the pairs that their norm decided. `farther` is for that block, `closer` also for all later ones.
    block_counts: Vec<PairCounts<u64>>,
    /// By query.
    sharing_counts: Vec<SharingCounts>,
    dot_products: Box<[Lanes<f64>; BLOCKS_PER_SCAN]>,
    dense_cells: Vec<DenseCell>,
    sparse_cells: Vec<SparseCell>,
}

impl ScanState {
    fn new(query_count: usize) -> Self {
        let block_count = query_count.div_ceil(QUERIES_PER_BLOCK);
        let zero_counts = Lanes([0; QUERIES_PER_BLOCK]);
        Self {
            lane_counts: vec![PairCounts { closer: zero_counts, farther: zero_counts }; block_count],
            block_counts: vec![PairCounts::default(); block_count + 1],
            sharing_counts: vec![SharingCounts::default(); query_count],
            dot_products: Box::new([ZERO_LANES; BLOCKS_PER_SCAN]),
            dense_cells: Vec::new(),
            sparse_cells: Vec::new(),
        }
    }

    fn add_counts_to(&self, statistics: &mut RankStatistics, query_index: usize) {
        let block_index = query_index / QUERIES_PER_BLOCK;
        let lane = query_index % QUERIES_PER_BLOCK;
        let lane_counts = &self.lane_counts[block_index];
        let closer_by_norm: u64 = self.block_counts[..=block_index].iter().map(|counts| counts.closer).sum();
        statistics.closer_count += lane_counts.closer.0[lane] + closer_by_norm;
        statistics.farther_count += lane_counts.farther.0[lane] + self.block_counts[block_index].farther;
        statistics.sharing_count += self.sharing_counts[query_index].total;
        statistics.sharing_closer_count += self.sharing_counts[query_index].closer;
    }
}

/// The queries of one scan, indexed by context and by word.
struct QueryIndex<'a> {
    queries: &'a [Query<'a>],
    /// The word sets of each query, adjacent in memory for the scan.
    query_sets: Vec<PerSet<WordSet>>,
    blocks: Vec<QueryBlock>,
    block_bounds: Vec<SquaredNormBounds>,
    context_locations: Vec<ContextLocation>,
    /// Each context's postings are sorted by query.
    postings: Vec<Posting>,
    /// For each word, the queries whose W* contains it.
    queries_by_word: Vec<Vec<u32>>,
}

impl<'a> QueryIndex<'a> {
    /// `queries` are sorted by `closer_threshold`.
    fn new(queries: &'a [Query<'a>], triples: &Counts<'_>) -> Self {
        let compute_bounds = |block: &[Query<'_>]| SquaredNormBounds {
            min: block[0].closer_threshold,
            max: block.iter().map(Query::compute_max_squared_norm).fold(0.0, f64::max),
        };
        let mut index = Self {
            queries,
            query_sets: queries.iter().map(|query| query.counts.sets).collect(),
            blocks: queries.chunks(QUERIES_PER_BLOCK).map(QueryBlock::new).collect(),
            block_bounds: queries.chunks(QUERIES_PER_BLOCK).map(compute_bounds).collect(),
            context_locations: vec![ContextLocation::default(); triples.metadata.words],
            postings: Vec::new(),
            queries_by_word: vec![Vec::new(); triples.group_count() as usize],
        };
        let mut cells: Vec<(u32, Posting)> = Vec::new();
        for (query, query_index) in queries.iter().zip(0..) {
            visit_column(query.counts.rows.original, |context, value| {
                cells.push((context, Posting { query_index, value }))
            });
            for word in list_distinct_words(&query.counts.sets.paraphrase) {
                index.queries_by_word[*word as usize].push(query_index.into());
            }
        }
        cells.sort_by_key(|(context, _)| *context);
        for context_cells in cells.chunk_by(|(left, _), (right, _)| left == right) {
            let (context, _) = context_cells[0];
            let postings = context_cells.iter().map(|(_, posting)| *posting);
            index.context_locations[context as usize] = index.store_postings(postings);
        }
        index
    }

    /// Stores the queries' values at one context.
    fn store_postings(&mut self, postings: impl ExactSizeIterator<Item = Posting>) -> ContextLocation {
        let dense_index = self.blocks[0].dense_values.len();
        if dense_index == MAX_DENSE_CONTEXT_COUNT
            || DENSE_CONTEXT_RATIO * postings.len() <= self.queries.len()
        {
            let postings_start = self.postings.len() as u32;
            self.postings.extend(postings);
            return ContextLocation {
                dense_index: None,
                postings_start,
                postings_end: self.postings.len() as u32,
            };
        }
        self.blocks.iter_mut().for_each(|block| block.dense_values.push(ZERO_LANES));
        for posting in postings {
            let query_index = usize::from(posting.query_index);
            let block = &mut self.blocks[query_index / QUERIES_PER_BLOCK];
            block.dense_values[dense_index].0[query_index % QUERIES_PER_BLOCK] = posting.value;
        }
        ContextLocation { dense_index: Some(dense_index as u8), ..ContextLocation::default() }
    }

    /// Counts one attested pair for every query.
    #[inline(always)]
    fn count_pair(&self, set: WordSet, row: Row<'_>, state: &mut ScanState) {
        let squared_norm = self.load_cells(row, state);
        // The pair is closer for every query of the later blocks.
        let active_block_count = self.block_bounds.partition_point(|bounds| bounds.min <= squared_norm);
        state.block_counts[active_block_count].closer += 1;
        self.accumulate_sparse_products(active_block_count, state);
        self.count_for_sharing_queries(set, squared_norm, state);
        self.count_for_active_blocks(active_block_count, squared_norm, state);
    }

    /// Splits a pair's column into dense and sparse cells, and returns its squared norm.
    #[inline(always)]
    fn load_cells(&self, row: Row<'_>, state: &mut ScanState) -> f64 {
        let ScanState { dense_cells, sparse_cells, .. } = state;
        dense_cells.clear();
        sparse_cells.clear();
        visit_column(row, |context, value| match self.context_locations[context as usize] {
            ContextLocation { dense_index: Some(dense_index), .. } => {
                dense_cells.push(DenseCell { dense_index: dense_index.into(), value })
            }
            ContextLocation { dense_index: None, postings_start, postings_end } => {
                let first_posting = self.postings.as_ptr().wrapping_add(postings_start as usize);
                simd::prefetch(first_posting);
                simd::prefetch(first_posting.wrapping_byte_add(CACHE_LINE_BYTES));
                sparse_cells.push(SparseCell { postings_start, postings_end, value })
            }
        })
    }

    #[inline(always)]
    fn accumulate_sparse_products(&self, active_block_count: usize, state: &mut ScanState) {
        let ScanState { dot_products, sparse_cells, .. } = state;
        let dot_products = &mut **dot_products;
        let active_query_count = active_block_count * QUERIES_PER_BLOCK;
        for &SparseCell { postings_start, postings_end, value } in sparse_cells.iter() {
            let postings = self.postings[postings_start as usize..postings_end as usize].iter();
            for posting in
                postings.take_while(|posting| usize::from(posting.query_index) < active_query_count)
            {
                // The remainder changes nothing, but removes a bounds check.
                let query_index = usize::from(posting.query_index) % QUERIES_PER_SCAN;
                dot_products[query_index / QUERIES_PER_BLOCK].0[query_index % QUERIES_PER_BLOCK] +=
                    posting.value * value;
            }
        }
    }

    /// Counts the pair for the queries whose W* shares a word with it.
    #[inline(always)]
    fn count_for_sharing_queries(&self, set: WordSet, squared_norm: f64, state: &mut ScanState) {
        let first_word_queries = self.queries_by_word[set[0] as usize].iter();
        let second_word_queries = self.queries_by_word[set[1] as usize]
            .iter()
            .filter(|query_index| !self.query_sets[**query_index as usize].paraphrase.contains(&set[0]));
        for query_index in first_word_queries.chain(second_word_queries).map(|index| *index as usize) {
            let block_index = query_index / QUERIES_PER_BLOCK;
            let lane = query_index % QUERIES_PER_BLOCK;
            let mut dot_product = state.dot_products[block_index].0[lane];
            for cell in &state.dense_cells {
                dot_product += self.blocks[block_index].dense_values[cell.dense_index].0[lane] * cell.value;
            }
            let is_other_pair = self.query_sets[query_index].original != set;
            let is_closer = squared_norm - 2.0 * dot_product < self.queries[query_index].closer_threshold;
            let counts = &mut state.sharing_counts[query_index];
            counts.total += u64::from(is_other_pair);
            counts.closer += u64::from(is_other_pair && is_closer);
        }
    }

    /// Completes the dot products, compares the scores with the thresholds, and clears the dot products.
    #[inline(always)]
    fn count_for_active_blocks(&self, active_block_count: usize, squared_norm: f64, state: &mut ScanState) {
        for (block_index, block) in self.blocks[..active_block_count].iter().enumerate() {
            let mut dot_products = std::mem::replace(&mut state.dot_products[block_index], ZERO_LANES).0;
            if squared_norm > self.block_bounds[block_index].max {
                state.block_counts[block_index].farther += 1;
                continue;
            }
            for cell in &state.dense_cells {
                let query_values = &block.dense_values[cell.dense_index].0;
                for lane in 0..QUERIES_PER_BLOCK {
                    dot_products[lane] = query_values[lane].mul_add(cell.value, dot_products[lane]);
                }
            }
            let PairCounts { closer, farther } = &mut state.lane_counts[block_index];
            for (lane, dot_product) in dot_products.iter().enumerate() {
                let score = dot_product.mul_add(-2.0, squared_norm);
                closer.0[lane] += u64::from(score < block.closer_thresholds.0[lane]);
                farther.0[lane] += u64::from(score > block.farther_thresholds.0[lane]);
            }
        }
    }

    /// Counts the pairs of the groups that this thread takes from `next_group`.
    fn scan_groups(
        &self,
        triples: &Counts<'_>,
        next_group: &AtomicU32,
        progress: &Progress,
    ) -> Result<ScanState> {
        let mut state = ScanState::new(self.queries.len());
        loop {
            progress.check_cancelled()?;
            let group = next_group.fetch_add(1, Relaxed);
            if group >= triples.group_count() {
                return Ok(state);
            }
            let pairs = triples.read_pair_rows(group)?;
            let mut pair_count = 0;
            simd::dispatch(
                #[inline(always)]
                || {
                    for (set, row) in pairs {
                        self.count_pair(set, row, &mut state);
                        pair_count += 1;
                    }
                },
            );
            progress.advance_by(pair_count);
        }
    }
}

/// The position of each analogy's W* among all attested pairs of `triples`.
pub fn search_ranks(
    triples: &Counts<'_>,
    analogies: &[SetCounts<'_>],
    progress: &Progress,
) -> Result<Vec<RankStatistics>> {
    let create_query = |(analogy_index, counts)| {
        progress.check_cancelled()?;
        Ok(Query::new(analogy_index, counts))
    };
    let mut queries =
        analogies.par_iter().enumerate().map(create_query).collect::<Result<Vec<_>, Cancelled>>()?;
    queries.par_sort_by(|left, right| left.closer_threshold.total_cmp(&right.closer_threshold));
    let mut results = vec![RankStatistics::default(); queries.len()];
    progress.start_phase("rank", queries.len().div_ceil(QUERIES_PER_SCAN) * triples.metadata.rows as usize);
    for scan_queries in queries.chunks(QUERIES_PER_SCAN) {
        let index = QueryIndex::new(scan_queries, triples);
        let next_group = AtomicU32::new(0);
        let threads = (0..rayon::current_num_threads()).into_par_iter();
        let states =
            threads.map(|_| index.scan_groups(triples, &next_group, progress)).collect::<Result<Vec<_>>>()?;
        for (query_index, query) in scan_queries.iter().enumerate() {
            let statistics = &mut results[query.analogy_index];
            statistics.distance = query.squared_distance.sqrt();
            statistics.is_zero_vector_farther = query.farther_threshold < 0.0;
            states.iter().for_each(|state| state.add_counts_to(statistics, query_index));
            // The scan also counted W itself, whose score is −|q|².
            let is_original_closer = -query.squared_norm < query.closer_threshold;
            statistics.closer_count = statistics.closer_count.saturating_sub(is_original_closer.into());
        }
    }
    Ok(results)
}
