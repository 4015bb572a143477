//! Sampling from a discrete distribution by Walker's alias method.

use crate::simd::prefetch;
use rand::Rng;
use std::hint::select_unpredictable;

/// The number of draws whose slots are prefetched together.
const PREFETCH_BATCH_SIZE: usize = 256;
const PROBABILITY_SCALE: f64 = (1u64 << 32) as f64;

/// A draw takes one 64-bit random number and no branch.
pub struct AliasTable {
    slots: Vec<Slot>,
}

struct Slot {
    /// The probability of `outcome` within this slot, times [`PROBABILITY_SCALE`].
    threshold: u32,
    outcome: u32,
    alias: u32,
}

/// A draw whose slot has not been read yet.
#[derive(Clone, Copy)]
struct PendingDraw<'a> {
    slot: &'a Slot,
    uniform: u32,
}

impl PendingDraw<'_> {
    #[inline(always)]
    fn read_outcome(self) -> u32 {
        select_unpredictable(self.uniform < self.slot.threshold, self.slot.outcome, self.slot.alias)
    }
}

impl AliasTable {
    /// From outcomes and their weights, of which at least one is positive.
    pub fn new(weighted_outcomes: &[(u32, f64)]) -> Self {
        let total_weight: f64 = weighted_outcomes.iter().map(|(_, weight)| weight).sum();
        let scale = weighted_outcomes.len() as f64 / total_weight;
        let mut masses: Vec<f64> = weighted_outcomes.iter().map(|(_, weight)| weight * scale).collect();
        let mut slots: Vec<Slot> = weighted_outcomes
            .iter()
            .map(|&(outcome, _)| Slot { threshold: 0, outcome, alias: outcome })
            .collect();
        let (mut underfull_indices, mut overfull_indices): (Vec<usize>, Vec<usize>) =
            (0..masses.len()).partition(|index| masses[*index] < 1.0);
        while let Some(index) = underfull_indices.pop()
            && let Some(&alias_index) = overfull_indices.last()
        {
            slots[index].threshold = (masses[index] * PROBABILITY_SCALE) as u32;
            slots[index].alias = slots[alias_index].outcome;
            masses[alias_index] -= 1.0 - masses[index];
            if masses[alias_index] < 1.0 {
                underfull_indices.extend(overfull_indices.pop());
            }
        }
        Self { slots }
    }

    /// The integer part of a uniform number times the slot count selects the slot, and the fraction one
    /// of its two outcomes.
    #[inline(always)]
    fn begin_draw(&self, rng: &mut impl Rng) -> PendingDraw<'_> {
        let product = u128::from(rng.next_u64()) * self.slots.len() as u128;
        PendingDraw { slot: &self.slots[(product >> 64) as usize], uniform: (product >> 32) as u32 }
    }

    pub fn sample_outcome(&self, rng: &mut impl Rng) -> u32 {
        self.begin_draw(rng).read_outcome()
    }

    /// The same draws as repeated calls of [`Self::sample_outcome`], with overlapping cache misses.
    pub fn fill_samples(&self, rng: &mut impl Rng, samples: &mut [u32]) {
        let mut draws = [PendingDraw { slot: &self.slots[0], uniform: 0 }; PREFETCH_BATCH_SIZE];
        for batch in samples.chunks_mut(PREFETCH_BATCH_SIZE) {
            for draw in &mut draws[..batch.len()] {
                *draw = self.begin_draw(rng);
                prefetch(draw.slot);
            }
            for (sample, draw) in batch.iter_mut().zip(&draws) {
                *sample = draw.read_outcome();
            }
        }
    }
}
