//! Sampling a shard's round: which tokens are kept, how wide each window is, and the negatives.

use crate::{
    params::{NegativeSharing, SgnsParams},
    plan::{PlannedWindow, RoundPlan},
};
use analogon_model::corpus::DOCUMENT_END;
use analogon_numeric::random::{self, AliasTable, RngExt, SeededRng};
use rayon::prelude::*;
use std::ops::Range;

/// A word with fewer expected draws than this, per shard and round, is in only one noise table.
const MIN_FREQUENT_WORD_DRAWS: f64 = 0.5;
/// How many windows use each draw if negatives are shared. Its row is fetched from memory once for all.
const SHARED_USES_PER_DRAW: usize = 8;
/// The distance between the uses of one draw, in draws, so that they fall in different windows.
const REUSE_DISTANCE: usize = 8;
const KEEP_PROBABILITY_SCALE: f64 = (1u32 << 31) as f64;

fn get_uses_per_draw(params: &SgnsParams) -> usize {
    match params.negative_sharing {
        NegativeSharing::Window => SHARED_USES_PER_DRAW,
        NegativeSharing::None => 1,
    }
}

/// The number of sets of negatives for a window with `pair_count` pairs.
#[inline(always)]
fn count_negative_sets(params: &SgnsParams, pair_count: usize) -> usize {
    match params.negative_sharing {
        NegativeSharing::Window => 1,
        NegativeSharing::None => pair_count,
    }
}

/// word2vec's subsampling probability for each word, scaled, and then 0 for every other token.
fn compute_keep_thresholds(counts: &[u64], subsample: f64) -> Vec<u32> {
    let threshold_count = subsample * counts.iter().sum::<u64>() as f64;
    let compute_threshold = |count: &u64| {
        let ratio = if subsample == 0.0 { 1.0 } else { threshold_count / *count as f64 };
        ((ratio.sqrt() + ratio).min(1.0) * KEEP_PROBABILITY_SCALE) as u32
    };
    counts.iter().map(compute_threshold).chain([0]).collect()
}

/// The noise distribution over output rows, once per shard.
///
/// Each table has all frequent words, and one in `shards` of the rare words at `shards` times their weight.
/// Shards rotate through the tables, so a word is drawn as often as in word2vec, but a rare one is seldom
/// drawn by two shards in one round.
fn create_noise_tables(counts: &[u64], params: &SgnsParams, tokens_per_round: usize) -> Vec<AliasTable> {
    let compute_weight = |count: &u64| libm::pow(*count as f64 / counts[0] as f64, params.noise_exponent);
    let weights: Vec<f64> = counts.iter().map(compute_weight).collect();
    let mean_pair_count = params.window + 1;
    let negatives_per_round =
        tokens_per_round * count_negative_sets(params, mean_pair_count) * params.negatives;
    let min_frequent_weight = MIN_FREQUENT_WORD_DRAWS * weights.iter().sum::<f64>()
        / negatives_per_round as f64
        * get_uses_per_draw(params) as f64;
    let frequent_word_count = weights
        .partition_point(|weight| *weight >= min_frequent_weight)
        .max(params.shards.min(weights.len()));
    let get_output_row = |word: usize| (counts.len() + word) as u32;
    let create_table = |table_index: usize| {
        let frequent_rows = (0..frequent_word_count).map(|word| (get_output_row(word), weights[word]));
        let rare_words = (frequent_word_count + table_index..weights.len()).step_by(params.shards);
        let rare_rows = rare_words.map(|word| (get_output_row(word), weights[word] * params.shards as f64));
        AliasTable::new(&frequent_rows.chain(rare_rows).collect::<Vec<_>>())
    };
    (0..params.shards).into_par_iter().map(create_table).collect()
}

pub struct Sampler<'a> {
    tokens: &'a [u32],
    params: &'a SgnsParams,
    keep_thresholds: Vec<u32>,
    noise_tables: Vec<AliasTable>,
}

impl<'a> Sampler<'a> {
    pub fn new(tokens: &'a [u32], counts: &[u64], params: &'a SgnsParams, tokens_per_round: usize) -> Self {
        Self {
            tokens,
            params,
            keep_thresholds: compute_keep_thresholds(counts, params.subsample),
            noise_tables: create_noise_tables(counts, params, tokens_per_round),
        }
    }

    fn vocab_size(&self) -> usize {
        self.keep_thresholds.len() - 1
    }

    /// Subsampling depends only on `token_index` and `epoch_key`, so adjacent rounds agree on it.
    #[inline(always)]
    fn is_token_kept(&self, epoch_key: u64, token_index: usize) -> bool {
        let threshold = self.keep_thresholds[(self.tokens[token_index] as usize).min(self.vocab_size())];
        ((random::mix_bits(epoch_key, token_index as u64) >> 33) as u32) < threshold
    }

    /// Appends the first `window` kept tokens at `token_indices`, up to a document boundary.
    fn append_margin(
        &self,
        token_indices: impl Iterator<Item = usize>,
        epoch_key: u64,
        inputs: &mut Vec<u32>,
    ) {
        let kept_indices = token_indices
            .take_while(|index| self.tokens[*index] != DOCUMENT_END)
            .filter(|index| self.is_token_kept(epoch_key, *index));
        inputs.extend(kept_indices.take(self.params.window).map(|index| self.tokens[index]));
    }

    /// Overwrites `plan` with the windows that are centred on the tokens in `token_range`.
    pub fn plan_round(
        &self,
        token_range: Range<usize>,
        epoch_key: u64,
        noise_table_index: usize,
        rng: &mut SeededRng,
        plan: &mut RoundPlan,
    ) {
        plan.inputs.clear();
        plan.outputs.clear();
        plan.windows.clear();
        self.append_margin((0..token_range.start).rev(), epoch_key, &mut plan.inputs);
        plan.inputs.reverse();

        let mut document_start = 0;
        let mut first_token_index = token_range.start;
        for document in self.tokens[token_range.clone()].split(|token| *token == DOCUMENT_END) {
            let centres_start = plan.inputs.len();
            let mut centres_end = centres_start;
            plan.inputs.resize(centres_start + document.len(), 0);
            for (token, token_index) in document.iter().zip(first_token_index..) {
                plan.inputs[centres_end] = *token;
                centres_end += usize::from(self.is_token_kept(epoch_key, token_index));
            }
            plan.inputs.truncate(centres_end);
            first_token_index += document.len() + 1;
            if first_token_index > token_range.end {
                self.append_margin(token_range.end..self.tokens.len(), epoch_key, &mut plan.inputs);
            }
            for centre in centres_start..centres_end {
                self.add_window(centre, document_start, rng, plan);
            }
            document_start = centres_end;
        }
        self.fill_outputs(&self.noise_tables[noise_table_index], rng, plan);
        plan.collect_distinct_rows(2 * self.vocab_size());
    }

    /// `centre` and `document_start` are indices into `plan.inputs`, which ends with the current document.
    #[inline(always)]
    fn add_window(&self, centre: usize, document_start: usize, rng: &mut SeededRng, plan: &mut RoundPlan) {
        let radius = rng.random_range(1..=self.params.window as u32) as usize;
        let inputs_start = centre.saturating_sub(radius).max(document_start);
        let inputs_end = (centre + radius + 1).min(plan.inputs.len());
        let pair_count = inputs_end - inputs_start - 1;
        if pair_count > 0 {
            let output_count = 1 + count_negative_sets(self.params, pair_count) * self.params.negatives;
            let outputs_start = plan.windows.last().map_or(0, |window| window.outputs_end);
            plan.windows.push(PlannedWindow {
                centre: centre as u32,
                inputs_start: inputs_start as u32,
                inputs_end: inputs_end as u32,
                outputs_end: outputs_start + output_count as u32,
                distinct_rows_end: 0,
            });
        }
    }

    /// Fills `plan.outputs` with negatives, then overwrites each window's first with its centre.
    fn fill_outputs(&self, noise_table: &AliasTable, rng: &mut SeededRng, plan: &mut RoundPlan) {
        let uses_per_draw = get_uses_per_draw(self.params);
        let output_count = plan.windows.last().map_or(0, |window| window.outputs_end as usize);
        let draw_count = output_count.div_ceil(uses_per_draw);

        // The samples wrap around, so that the last are used as often as the others.
        let wrap_length = (uses_per_draw - 1) * REUSE_DISTANCE;
        plan.noise_samples.resize(draw_count.max(wrap_length + 1), 0);
        noise_table.fill_samples(rng, &mut plan.noise_samples);
        plan.noise_samples.extend_from_within(..wrap_length);
        plan.outputs.resize(draw_count * uses_per_draw, 0);
        for (first_sample, rows) in plan.outputs.chunks_exact_mut(uses_per_draw).enumerate() {
            for (use_index, row) in rows.iter_mut().enumerate() {
                *row = plan.noise_samples[first_sample + use_index * REUSE_DISTANCE];
            }
        }
        plan.outputs.truncate(output_count);

        let mut outputs_start = 0;
        for window in &plan.windows {
            plan.outputs[outputs_start] = self.vocab_size() as u32 + plan.inputs[window.centre as usize];
            outputs_start = window.outputs_end as usize;
        }
    }
}
