//! Rank statistics and their influence values.
//!
//! An observation's influence value is its first-order contribution to a statistic's sampling error.

use crate::{compute_mean, compute_pearson, compute_population_variance};

/// Values sorted once for several cumulative sums.
struct Ranking<'a> {
    values: &'a [f64],
    sorted_indices: Vec<usize>,
}

impl<'a> Ranking<'a> {
    fn new(values: &'a [f64]) -> Self {
        let mut sorted_indices: Vec<usize> = (0..values.len()).collect();
        sorted_indices.sort_by(|left, right| values[*left].total_cmp(&values[*right]));
        Self { values, sorted_indices }
    }

    /// For each value, the total weight of the smaller values plus half that of the equal ones.
    fn sum_weights_below(&self, get_weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.values.len()];
        let mut weight_below = 0.0;
        for tied in self.sorted_indices.chunk_by(|left, right| self.values[*left] == self.values[*right]) {
            let tied_weight: f64 = tied.iter().map(|index| get_weight(*index)).sum();
            for index in tied {
                sums[*index] = weight_below + tied_weight / 2.0;
            }
            weight_below += tied_weight;
        }
        sums
    }

    fn compute_midranks(&self) -> Vec<f64> {
        self.sum_weights_below(|_| 1.0)
    }
}

/// Spearman's rank correlation, with tied ranks averaged. NaN if either variable is constant.
pub fn compute_spearman(first: &[f64], second: &[f64]) -> f64 {
    compute_pearson(&Ranking::new(first).compute_midranks(), &Ranking::new(second).compute_midranks())
}

/// The probability that a positive's value exceeds a negative's, ties counting half.
pub fn compute_auc(values: &[f64], is_positive: &[bool]) -> f64 {
    linearize_auc(values, is_positive).value
}

/// A statistic and one influence value per observation. The influence values sum to 0.
pub(crate) struct Linearization {
    pub value: f64,
    pub influences: Vec<f64>,
}

/// The influence values are the centred placement values of DeLong et al. (1988).
pub(crate) fn linearize_auc(values: &[f64], is_positive: &[bool]) -> Linearization {
    let ranking = Ranking::new(values);
    let positives_below = ranking.sum_weights_below(|index| f64::from(is_positive[index]));
    let negatives_below = ranking.sum_weights_below(|index| f64::from(!is_positive[index]));
    let positive_indices = (0..values.len()).filter(|index| is_positive[*index]);
    let positive_count = positive_indices.clone().count() as f64;
    let negative_count = values.len() as f64 - positive_count;
    let auc =
        positive_indices.map(|index| negatives_below[index]).sum::<f64>() / positive_count / negative_count;
    let compute_influence = |index: usize| {
        if is_positive[index] {
            (negatives_below[index] / negative_count - auc) / positive_count
        } else {
            (1.0 - positives_below[index] / positive_count - auc) / negative_count
        }
    };
    Linearization { value: auc, influences: (0..values.len()).map(compute_influence).collect() }
}

/// An observation has an influence through its own ranks, and by shifting the ranks of larger values.
pub(crate) fn linearize_spearman(first: &[f64], second: &[f64]) -> Linearization {
    let count = first.len() as f64;
    let rankings = [first, second].map(Ranking::new);
    let midranks = rankings.each_ref().map(Ranking::compute_midranks);
    let correlation = compute_pearson(&midranks[0], &midranks[1]);
    let deviations = midranks.each_ref().map(|ranks| compute_population_variance(ranks).sqrt());
    let standardize =
        |variable: usize, index: usize| (midranks[variable][index] - count / 2.0) / deviations[variable];

    let mut influences = vec![0.0; first.len()];
    for (variable, other) in [(0, 1), (1, 0)] {
        let compute_residual = |index| standardize(other, index) - correlation * standardize(variable, index);
        let residuals_below = rankings[variable].sum_weights_below(compute_residual);
        for (index, influence) in influences.iter_mut().enumerate() {
            let own_term = standardize(variable, index) * compute_residual(index) / 2.0;
            *influence += (own_term - residuals_below[index] / deviations[variable]) / count;
        }
    }
    let mean_influence = compute_mean(&influences);
    influences.iter_mut().for_each(|influence| *influence -= mean_influence);
    Linearization { value: correlation, influences }
}
