//! The Hellinger distance between the context distributions of two word sets.

use analogon_model::rows::Row;

/// The square roots of one word set's context probabilities, as a dense vector.
pub struct RootDistribution<'a> {
    roots: Vec<f64>,
    row: Row<'a>,
}

impl<'a> RootDistribution<'a> {
    /// All zeros, until [`Self::load_row`] is called.
    pub fn new(context_count: usize) -> Self {
        Self { roots: vec![0.0; context_count], row: Row::default() }
    }

    /// Replaces the distribution, in time proportional to the cells of the old and the new row.
    pub fn load_row(&mut self, row: Row<'a>) {
        self.row.for_each(|context, _| self.roots[context as usize] = 0.0);
        row.for_each(|context, count| {
            self.roots[context as usize] = (count as f64 / row.total as f64).sqrt()
        });
        self.row = row;
    }

    /// The Bhattacharyya coefficient Σ √(p q), which is 1 − H².
    pub fn compute_affinity(&self, other: Row<'_>) -> f64 {
        let mut sum = 0.0;
        other.for_each(|context, count| {
            sum += self.roots[context as usize] * if count == 1 { 1.0 } else { (count as f64).sqrt() }
        });
        sum / (other.total as f64).sqrt()
    }

    pub fn compute_distance(&self, other: Row<'_>) -> f64 {
        (1.0 - self.compute_affinity(other)).max(0.0).sqrt()
    }
}
