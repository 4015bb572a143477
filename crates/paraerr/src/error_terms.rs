//! The five error terms of an analogy, as vectors over all contexts.
//!
//! Outside the few contexts in which W or W* occurs, rho is 0, and each sigma is ln ε if both words of
//! its set occur in that context and 0 otherwise. Those contexts are held in bit sets and only counted.

use crate::analogy::{PerSet, SetCounts, WordSet};
use analogon_model::{Counts, rows::Row};
use analogon_numeric::simd;
use analogon_runtime::Progress;
use analogon_stage::Choice;
use analogon_table::TableRow;
use anyhow::Result;
use fixedbitset::{Block, FixedBitSet};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Convention {
    /// As the paper's text defines the terms and the rank
    Definition,
    /// As its code computes them, which gives its printed tables
    Authors,
}

impl Convention {
    pub fn default_epsilon(self) -> f64 {
        match self {
            Self::Definition => 1e-15,
            Self::Authors => 1e-10,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct TermRules {
    pub convention: Convention,
    pub epsilon: f64,
}

impl TermRules {
    /// A sentence for a table's notes.
    pub fn describe_rules(&self) -> String {
        format!("Convention: {}, with ε = {:e}.", self.convention.name(), self.epsilon)
    }

    fn compute_log_ratio(&self, numerator: f64, denominator: f64) -> f64 {
        match (numerator > 0.0, denominator > 0.0) {
            (true, true) => libm::log(numerator / denominator),
            (false, true) => libm::log(self.epsilon),
            (true, false) => -libm::log(self.epsilon),
            (false, false) => 0.0,
        }
    }
}

/// The five terms and their two sums: at one context, or as norms.
#[derive(Debug, Clone, Copy, Default, PartialEq, TableRow)]
pub struct ErrorTerms {
    /// rho = ln p(c|W*) / p(c|W)
    pub paraphrase: f64,
    /// sigma − sigma_star − (tau − tau_star)
    pub dependence: f64,
    /// rho + dependence, or −rho + dependence under [`Convention::Authors`]
    pub total: f64,
    /// ln N(W,c)·N(c) / (N(x,c)·N(y,c)) for W = {x, y}
    pub sigma: f64,
    pub sigma_star: f64,
    /// ln N(W) / (N(x)·N(y))
    pub tau: f64,
    pub tau_star: f64,
}

impl ErrorTerms {
    pub fn new(rho: f64, sigma: PerSet<f64>, tau: PerSet<f64>, convention: Convention) -> Self {
        let dependence = sigma.original - sigma.paraphrase - (tau.original - tau.paraphrase);
        let signed_rho = if convention == Convention::Authors { -rho } else { rho };
        Self {
            paraphrase: rho,
            dependence,
            total: signed_rho + dependence,
            sigma: sigma.original,
            sigma_star: sigma.paraphrase,
            tau: tau.original,
            tau_star: tau.paraphrase,
        }
    }

    /// Applies `combine` to the two values of each term.
    pub fn zip_with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            paraphrase: combine(self.paraphrase, other.paraphrase),
            dependence: combine(self.dependence, other.dependence),
            total: combine(self.total, other.total),
            sigma: combine(self.sigma, other.sigma),
            sigma_star: combine(self.sigma_star, other.sigma_star),
            tau: combine(self.tau, other.tau),
            tau_star: combine(self.tau_star, other.tau_star),
        }
    }

    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        self.zip_with(self, |value, _| convert(value))
    }

    /// Adds `multiplicity` times the square of each of `terms`.
    pub fn add_squares(&mut self, terms: Self, multiplicity: usize) {
        *self = self.zip_with(terms, |sum, value| sum + multiplicity as f64 * value * value);
    }
}

/// N(x, ·) for one word x, with constant-time access by context.
struct WordMarginal {
    total: f64,
    contexts: FixedBitSet,
    /// For each block of `contexts`, the number of set bits in the blocks before it.
    block_offsets: Vec<u32>,
    /// One for each set bit of `contexts`, in order.
    counts: Vec<f64>,
}

impl WordMarginal {
    fn new(row: Row<'_>, context_count: usize) -> Self {
        let mut contexts = FixedBitSet::with_capacity(context_count);
        row.for_each(|context, _| contexts.insert(context as usize));
        let mut block_offsets = Vec::with_capacity(contexts.as_slice().len());
        let mut offset = 0;
        for block in contexts.as_slice() {
            block_offsets.push(offset);
            offset += block.count_ones();
        }
        let mut marginal =
            Self { total: row.total as f64, contexts, block_offsets, counts: vec![0.0; row.len()] };
        row.for_each(|context, count| {
            let index = marginal.count_contexts_before(context);
            marginal.counts[index] = count as f64;
        });
        marginal
    }

    fn count_contexts_before(&self, context: u32) -> usize {
        let block_index = (context / Block::BITS) as usize;
        let lower_bits = self.contexts.as_slice()[block_index] & ((1 << (context % Block::BITS)) - 1);
        (self.block_offsets[block_index] + lower_bits.count_ones()) as usize
    }

    fn get_count(&self, context: u32) -> f64 {
        if self.contexts.contains(context as usize) {
            self.counts[self.count_contexts_before(context)]
        } else {
            0.0
        }
    }
}

/// The marginals of the triple counts for the words of some analogies.
pub struct Marginals<'a> {
    context_totals: &'a [u64],
    by_word: HashMap<u32, WordMarginal>,
}

impl<'a> Marginals<'a> {
    pub fn read(
        triples: &Counts<'a>,
        words: impl IntoIterator<Item = u32>,
        progress: &Progress,
    ) -> Result<Self> {
        let read_marginal = |word: u32| {
            progress.check_cancelled()?;
            Ok((word, WordMarginal::new(triples.read_word_row(word)?, triples.metadata.words)))
        };
        let distinct_words = BTreeSet::from_iter(words);
        let by_word = distinct_words.into_par_iter().map(read_marginal).collect::<Result<_>>()?;
        Ok(Self { context_totals: triples.context_totals, by_word })
    }

    pub fn compute_error_vectors(&self, counts: &SetCounts<'_>, rules: TermRules) -> ErrorVectors {
        let marginals = counts.sets.map(|set: WordSet| set.map(|word| &self.by_word[&word]));
        let totals = counts.rows.map(|row| row.total as f64);
        let mut clipped_contexts = marginals.map(|[first, second]| {
            let mut shared_contexts = first.contexts.clone();
            shared_contexts.intersect_with(&second.contexts);
            shared_contexts
        });
        let mut observed = Vec::new();
        for (context, set_counts) in counts.join_by_context() {
            clipped_contexts.original.remove(context as usize);
            clipped_contexts.paraphrase.remove(context as usize);
            let context_total = match rules.convention {
                Convention::Definition => self.context_totals[context as usize] as f64,
                Convention::Authors => 1.0,
            };
            let compute_sigma = |count: f64, [first, second]: [&WordMarginal; 2]| {
                rules.compute_log_ratio(
                    count * context_total,
                    first.get_count(context) * second.get_count(context),
                )
            };
            let PerSet { original: count, paraphrase: paraphrase_count } =
                set_counts.map(|count| count as f64);
            observed.push(ObservedContext {
                context,
                rho: rules.compute_log_ratio(paraphrase_count / totals.paraphrase, count / totals.original),
                sigma: PerSet {
                    original: compute_sigma(count, marginals.original),
                    paraphrase: compute_sigma(paraphrase_count, marginals.paraphrase),
                },
            });
        }
        let compute_tau =
            |total: f64, [first, second]: [&WordMarginal; 2]| libm::log(total / (first.total * second.total));
        let tau = PerSet {
            original: compute_tau(totals.original, marginals.original),
            paraphrase: compute_tau(totals.paraphrase, marginals.paraphrase),
        };
        ErrorVectors { observed, clipped_contexts, tau, rules }
    }
}

/// The terms at a context in which W or W* occurs.
struct ObservedContext {
    context: u32,
    rho: f64,
    sigma: PerSet<f64>,
}

/// A sparse vector over contexts, as context and value by ascending context.
pub type SparseVector = Vec<(u32, f64)>;

/// The error terms of one analogy at every context.
pub struct ErrorVectors {
    /// By ascending context.
    observed: Vec<ObservedContext>,
    /// The other contexts at which sigma is ln ε.
    clipped_contexts: PerSet<FixedBitSet>,
    /// The same at every context.
    pub tau: PerSet<f64>,
    rules: TermRules,
}

impl ErrorVectors {
    fn get_observed_terms(&self, observed: &ObservedContext) -> ErrorTerms {
        ErrorTerms::new(observed.rho, observed.sigma, self.tau, self.rules.convention)
    }

    /// The terms at a context in which neither set occurs.
    fn get_unobserved_terms(&self, is_clipped: PerSet<bool>) -> ErrorTerms {
        let sigma = is_clipped.map(|is_clipped| if is_clipped { libm::log(self.rules.epsilon) } else { 0.0 });
        ErrorTerms::new(0.0, sigma, self.tau, self.rules.convention)
    }

    pub fn get_terms(&self, context: u32) -> ErrorTerms {
        match self.observed.binary_search_by_key(&context, |observed| observed.context) {
            Ok(index) => self.get_observed_terms(&self.observed[index]),
            Err(_) => self.get_unobserved_terms(PerSet {
                original: self.clipped_contexts.original.contains(context as usize),
                paraphrase: self.clipped_contexts.paraphrase.contains(context as usize),
            }),
        }
    }

    /// The L2 norm of each term.
    pub fn compute_norms(&self) -> ErrorTerms {
        let PerSet { original, paraphrase } = &self.clipped_contexts;
        let [original_count, paraphrase_count, both_count] = simd::dispatch(
            #[inline(always)]
            || [original.count_ones(..), paraphrase.count_ones(..), original.intersection_count(paraphrase)],
        );
        let unobserved_count = original.len() - self.observed.len();
        let mut squares = ErrorTerms::default();
        for observed in &self.observed {
            squares.add_squares(self.get_observed_terms(observed), 1);
        }
        for (original, paraphrase, context_count) in [
            (true, false, original_count - both_count),
            (false, true, paraphrase_count - both_count),
            (true, true, both_count),
            (false, false, unobserved_count + both_count - original_count - paraphrase_count),
        ] {
            squares.add_squares(self.get_unobserved_terms(PerSet { original, paraphrase }), context_count);
        }
        squares.map(f64::sqrt)
    }

    pub fn to_sparse_rho(&self) -> SparseVector {
        self.observed.iter().map(|observed| (observed.context, observed.rho)).collect()
    }

    pub fn to_sparse_sigmas(&self) -> PerSet<SparseVector> {
        let log_epsilon = libm::log(self.rules.epsilon);
        let build_vector = |clipped_contexts: &FixedBitSet, select_sigma: fn(PerSet<f64>) -> f64| {
            let mut cells: SparseVector =
                clipped_contexts.ones().map(|context| (context as u32, log_epsilon)).collect();
            cells.extend(
                self.observed.iter().map(|observed| (observed.context, select_sigma(observed.sigma))),
            );
            cells.sort_by_key(|(context, _)| *context);
            cells
        };
        PerSet {
            original: build_vector(&self.clipped_contexts.original, |sigma| sigma.original),
            paraphrase: build_vector(&self.clipped_contexts.paraphrase, |sigma| sigma.paraphrase),
        }
    }
}
