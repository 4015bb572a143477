//! The pairing consistency score (PCS): the AUC of the cosines between a relation's offsets against the
//! cosines between the offsets of shuffled pairings.
//!
//! n pairs give n²/2 cosines in each shuffle, so cosines are counted in histograms and never stored.

use analogon_linalg::Mat;
use analogon_numeric::random::{self, RngExt, SeededRng, SliceRandom};
use analogon_runtime::Progress;
use analogon_search::for_each_offset_cosine;
use analogon_statistics::PairInfluences;
use rayon::prelude::*;

/// The range of the true cosines is split into this many bins per cosine. Cosines in one bin tie.
const BINS_PER_COSINE: usize = 256;
/// Keeps a histogram in the processor's cache.
const MAX_BIN_COUNT: usize = 1 << 16;
/// Cosines that differ by less than this are equal to rounding.
const COSINE_TOLERANCE: f64 = 1e-6;
/// Random transpositions mix a permutation of n items in about ½ n ln n steps; some are rejected here.
const SWAP_ATTEMPTS_PER_PAIR: usize = 20;
/// A parallel task gets at least this many cosines, to amortise the allocation of its histogram.
const MIN_COSINES_PER_TASK: usize = 1 << 20;

/// Draws pairings in which no word keeps its answer, even where several words share that answer.
pub struct PairShuffler {
    pair_count: usize,
    /// Row-major: whether the row's first word and the column's second word are a pair of the relation.
    is_true_pair: Vec<bool>,
}

impl PairShuffler {
    /// `pairs` hold indices below `word_count`.
    pub fn new(pairs: &[[u32; 2]], word_count: usize) -> Self {
        let mut is_true_pair = Vec::with_capacity(pairs.len() * pairs.len());
        for [word, _] in pairs {
            let mut is_answer = vec![false; word_count];
            for [_, answer] in pairs.iter().filter(|[other_word, _]| other_word == word) {
                is_answer[*answer as usize] = true;
            }
            is_true_pair.extend(pairs.iter().map(|[_, answer]| is_answer[*answer as usize]));
        }
        Self { pair_count: pairs.len(), is_true_pair }
    }

    /// For each pair, the index of the pair whose second word it gets. That is `None` where every attempt
    /// left the word its own answer, which is unavoidable if over half of the pairs share one answer.
    ///
    /// Rejecting whole permutations would take exponential time on such relations. This is a Markov chain
    /// of swaps that never adds a true pair; its stationary distribution is uniform.
    pub fn sample_pairing(&self, rng: &mut SeededRng) -> Vec<Option<usize>> {
        let count_true =
            |word: usize, answer: usize| u8::from(self.is_true_pair[word * self.pair_count + answer]);
        let mut donors: Vec<usize> = (0..self.pair_count).collect();
        donors.shuffle(rng);
        for _ in 0..SWAP_ATTEMPTS_PER_PAIR * self.pair_count {
            let first = rng.random_range(0..self.pair_count);
            let second = rng.random_range(0..self.pair_count);
            let true_count_before = count_true(first, donors[first]) + count_true(second, donors[second]);
            let true_count_after = count_true(first, donors[second]) + count_true(second, donors[first]);
            if true_count_after <= true_count_before {
                donors.swap(first, second);
            }
        }
        donors
            .into_iter()
            .enumerate()
            .map(|(word, donor)| (count_true(word, donor) == 0).then_some(donor))
            .collect()
    }
}

/// Maps cosines to bins. The first and the last bin hold those outside the range of the true cosines.
struct CosineBins {
    lower_bound: f64,
    bins_per_unit: f64,
    bin_count: usize,
}

impl CosineBins {
    fn from_pairs(gram: &Mat<f64>, pairs: &[[u32; 2]]) -> Self {
        let mut lower_bound = f64::INFINITY;
        let mut upper_bound = f64::NEG_INFINITY;
        for_each_offset_cosine(gram, pairs, |_, _, cosine| {
            lower_bound = lower_bound.min(cosine - COSINE_TOLERANCE);
            upper_bound = upper_bound.max(cosine + COSINE_TOLERANCE);
        });
        let inner_bin_count = (BINS_PER_COSINE * pairs.len() * (pairs.len() - 1) / 2).min(MAX_BIN_COUNT);
        let bin_width = ((upper_bound - lower_bound) / inner_bin_count as f64).max(2.0 * COSINE_TOLERANCE);
        Self { lower_bound, bins_per_unit: 1.0 / bin_width, bin_count: inner_bin_count + 2 }
    }

    fn find_bin(&self, cosine: f64) -> usize {
        // The cast saturates at 0.
        (((cosine - self.lower_bound) * self.bins_per_unit + 1.0) as usize).min(self.bin_count - 1)
    }
}

/// For each bin, twice the number of cosines below it plus the number in it: twice the mid-rank.
fn compute_doubled_ranks(histogram: &[u64]) -> Vec<u64> {
    let mut lower_count = 0;
    let compute_rank = |count: &u64| {
        lower_count += count;
        2 * lower_count - count
    };
    histogram.iter().map(compute_rank).collect()
}

/// The cosines that involve one pair: their count, and the sum of their doubled ranks among the cosines
/// of the other class. The sums are integers, so they do not depend on the order of the threads.
#[derive(Clone, Copy, Default)]
struct RankSum {
    cosine_count: u64,
    doubled_rank_sum: u64,
}

impl RankSum {
    fn add_rank(&mut self, doubled_rank: u64) {
        self.cosine_count += 1;
        self.doubled_rank_sum += doubled_rank;
    }

    fn merge(&mut self, other: Self) {
        self.cosine_count += other.cosine_count;
        self.doubled_rank_sum += other.doubled_rank_sum;
    }
}

/// The totals of some shuffles.
struct ShuffleTotals {
    histogram: Vec<u64>,
    rank_sums_by_pair: Vec<RankSum>,
}

impl ShuffleTotals {
    fn new(bin_count: usize, pair_count: usize) -> Self {
        Self { histogram: vec![0; bin_count], rank_sums_by_pair: vec![RankSum::default(); pair_count] }
    }

    fn merge(mut self, other: Self) -> Self {
        self.histogram.iter_mut().zip(other.histogram).for_each(|(count, other_count)| *count += other_count);
        self.rank_sums_by_pair
            .iter_mut()
            .zip(other.rank_sums_by_pair)
            .for_each(|(sum, other_sum)| sum.merge(other_sum));
        self
    }
}

/// The PCS of `pairs`, and each pair's influence on it; `None` if no shuffle has two offsets.
///
/// `pairs` are at least two, hold indices into `gram`, and have non-zero offsets.
pub fn compute_pcs(
    gram: &Mat<f64>,
    pairs: &[[u32; 2]],
    shuffle_count: usize,
    seed: u64,
    progress: &Progress,
) -> Option<PairInfluences> {
    let bins = CosineBins::from_pairs(gram, pairs);
    let shuffler = PairShuffler::new(pairs, gram.nrows());
    let mut true_histogram = vec![0; bins.bin_count];
    for_each_offset_cosine(gram, pairs, |_, _, cosine| true_histogram[bins.find_bin(cosine)] += 1);
    let true_count: u64 = true_histogram.iter().sum();
    let ranks_among_true = compute_doubled_ranks(&true_histogram);

    let add_shuffle = |mut totals: ShuffleTotals, shuffle_index: usize| {
        if progress.is_cancelled() {
            return totals;
        }
        let donors = shuffler.sample_pairing(&mut random::create_stream(seed, &[shuffle_index]));
        let sources: Vec<[usize; 2]> =
            donors.into_iter().enumerate().filter_map(|(word, donor)| Some([word, donor?])).collect();
        let shuffled_pairs: Vec<[u32; 2]> =
            sources.iter().map(|[word, donor]| [pairs[*word][0], pairs[*donor][1]]).collect();
        let mut rank_sums = vec![RankSum::default(); sources.len()];
        for_each_offset_cosine(gram, &shuffled_pairs, |first, second, cosine| {
            let bin = bins.find_bin(cosine);
            totals.histogram[bin] += 1;
            rank_sums[first].add_rank(ranks_among_true[bin]);
            rank_sums[second].add_rank(ranks_among_true[bin]);
        });
        // A shuffled offset involves two of the relation's pairs.
        for (source_pairs, rank_sum) in sources.into_iter().zip(rank_sums) {
            source_pairs.into_iter().for_each(|pair| totals.rank_sums_by_pair[pair].merge(rank_sum));
        }
        totals
    };
    let shuffled = (0..shuffle_count)
        .into_par_iter()
        .with_min_len(MIN_COSINES_PER_TASK.div_ceil(true_count as usize))
        .fold(|| ShuffleTotals::new(bins.bin_count, pairs.len()), add_shuffle)
        .reduce_with(ShuffleTotals::merge)?;
    let shuffled_count: u64 = shuffled.histogram.iter().sum();
    if shuffled_count == 0 {
        return None;
    }

    let ranks_among_shuffled = compute_doubled_ranks(&shuffled.histogram);
    let mut true_rank_sums = vec![RankSum::default(); pairs.len()];
    for_each_offset_cosine(gram, pairs, |first, second, cosine| {
        let doubled_rank = ranks_among_shuffled[bins.find_bin(cosine)];
        true_rank_sums[first].add_rank(doubled_rank);
        true_rank_sums[second].add_rank(doubled_rank);
    });
    Some(combine_rank_sums(
        &true_rank_sums,
        true_count as f64,
        &shuffled.rank_sums_by_pair,
        shuffled_count as f64,
    ))
}

/// The AUC, and its first-order change when one pair is removed from both classes of cosines.
fn combine_rank_sums(
    true_sums: &[RankSum],
    true_count: f64,
    shuffled_sums: &[RankSum],
    shuffled_count: f64,
) -> PairInfluences {
    let comparison_count = true_count * shuffled_count;
    let compute_auc_share = |sum: &RankSum| sum.doubled_rank_sum as f64 / (2.0 * comparison_count);
    // Each true cosine is in the sums of two pairs.
    let doubled_rank_total: f64 = true_sums.iter().map(|sum| sum.doubled_rank_sum as f64).sum();
    let auc = doubled_rank_total / (4.0 * comparison_count);
    let compute_influence = |(true_sum, shuffled_sum): (&RankSum, &RankSum)| {
        let true_excess = compute_auc_share(true_sum) - auc * true_sum.cosine_count as f64 / true_count;
        let shuffled_excess =
            compute_auc_share(shuffled_sum) - (1.0 - auc) * shuffled_sum.cosine_count as f64 / shuffled_count;
        true_excess - shuffled_excess
    };
    PairInfluences { auc, influences: true_sums.iter().zip(shuffled_sums).map(compute_influence).collect() }
}
