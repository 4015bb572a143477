//! The variance of a sum over analogies, of which those that share a word pair are correlated.
//!
//! This is the dyadic cluster-robust estimator (Aronow, Samii and Assenova, 2015): word pairs are the
//! sampled units, and a dyad is the analogies between the same two word pairs. Relations are fixed strata.

use std::collections::BTreeMap;

/// The word pairs that an analogy consists of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AnalogyPairs {
    pub relation: usize,
    /// Indices into the relation's pairs. A question about a single pair has its index twice.
    pub pairs: [u32; 2],
}

/// The analogies of one relation.
struct Stratum {
    members: Vec<Member>,
    /// The two pair indices of each dyad.
    dyads: Vec<[u32; 2]>,
    /// The number of analogies that contain each word pair.
    pair_degrees: Vec<f64>,
    /// The number of ordered couples of analogies that share a word pair.
    overlap_count: f64,
}

struct Member {
    analogy_index: usize,
    dyad_index: usize,
}

/// Sums of one value per analogy.
struct ClusterSums {
    by_pair: Vec<f64>,
    dyad_squares: f64,
    /// The sum of the products over all ordered couples of analogies that share a word pair.
    overlap_products: f64,
}

impl Stratum {
    fn new(analogies: &[AnalogyPairs], analogy_indices: &[usize]) -> Self {
        let sort_pairs = |index: usize| {
            let [first, second] = analogies[index].pairs;
            [first.min(second), first.max(second)]
        };
        let pair_count =
            analogy_indices.iter().map(|index| sort_pairs(*index)[1] as usize + 1).max().unwrap_or(0);
        let mut indices_by_lower_pair = vec![Vec::new(); pair_count];
        for &index in analogy_indices {
            indices_by_lower_pair[sort_pairs(index)[0] as usize].push(index);
        }
        let mut members = Vec::with_capacity(analogy_indices.len());
        let mut dyads: Vec<[u32; 2]> = Vec::new();
        let mut last_dyad_by_upper_pair = vec![0; pair_count];
        for analogy_index in indices_by_lower_pair.into_iter().flatten() {
            let pairs = sort_pairs(analogy_index);
            let dyad_index = &mut last_dyad_by_upper_pair[pairs[1] as usize];
            if dyads.get(*dyad_index) != Some(&pairs) {
                *dyad_index = dyads.len();
                dyads.push(pairs);
            }
            members.push(Member { analogy_index, dyad_index: *dyad_index });
        }
        let mut stratum = Self { members, dyads, pair_degrees: vec![0.0; pair_count], overlap_count: 0.0 };
        let counts = stratum.sum_clusters(|_| 1.0);
        stratum.pair_degrees = counts.by_pair;
        stratum.overlap_count = counts.overlap_products;
        stratum
    }

    fn sum_clusters(&self, get_value: impl Fn(usize) -> f64) -> ClusterSums {
        let mut by_dyad = vec![0.0; self.dyads.len()];
        for member in &self.members {
            by_dyad[member.dyad_index] += get_value(member.analogy_index);
        }
        let mut by_pair = vec![0.0; self.pair_degrees.len()];
        let mut double_counted = 0.0;
        for (&[lower_pair, upper_pair], sum) in self.dyads.iter().zip(&by_dyad) {
            by_pair[lower_pair as usize] += sum;
            if upper_pair != lower_pair {
                by_pair[upper_pair as usize] += sum;
                double_counted += sum * sum;
            }
        }
        let overlap_products = sum_squares(&by_pair) - double_counted;
        ClusterSums { by_pair, dyad_squares: sum_squares(&by_dyad), overlap_products }
    }
}

fn sum_squares(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum()
}

/// Kish's effective number of units with these weights.
fn count_effective_units(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    if total == 0.0 { 0.0 } else { total * total / sum_squares(weights) }
}

pub(crate) struct VarianceEstimate {
    pub variance: f64,
    pub degrees_of_freedom: f64,
    /// The centred sum of the influence values of each word pair that has an analogy.
    pub pair_influences: Vec<f64>,
}

/// Which analogies of a sample share which word pairs.
pub(crate) struct DyadicDesign {
    strata: Vec<Stratum>,
}

impl DyadicDesign {
    pub fn new(analogies: &[AnalogyPairs]) -> Self {
        let mut indices_by_relation: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, analogy) in analogies.iter().enumerate() {
            indices_by_relation.entry(analogy.relation).or_default().push(index);
        }
        Self {
            strata: indices_by_relation.values().map(|indices| Stratum::new(analogies, indices)).collect(),
        }
    }

    /// The effective number of word pairs in the analogies that `is_included` selects by index.
    pub fn count_effective_pairs(&self, is_included: impl Fn(usize) -> bool) -> f64 {
        let count_degrees =
            |stratum: &Stratum| stratum.sum_clusters(|index| is_included(index).into()).by_pair;
        count_effective_units(&self.strata.iter().flat_map(count_degrees).collect::<Vec<_>>())
    }

    /// The variance of the sum of `influences`. `None` if every two analogies share a word pair.
    pub fn estimate_variance(&self, influences: &[f64]) -> Option<VarianceEstimate> {
        let mut variance = 0.0;
        let mut independent_dyad_variance = 0.0;
        let mut satterthwaite_numerator = 0.0;
        let mut satterthwaite_denominator = 0.0;
        let mut pair_influences = Vec::new();
        for stratum in &self.strata {
            // A relation too small to estimate its own mean is centred on the mean of the whole sample.
            let member_count = stratum.members.len() as f64;
            let has_own_mean = stratum.overlap_count < member_count * member_count;
            let (mean, centring_count) = if has_own_mean {
                let total: f64 = stratum.members.iter().map(|member| influences[member.analogy_index]).sum();
                (total / member_count, member_count)
            } else {
                (0.0, influences.len() as f64)
            };
            // Centring removes this fraction of the variance.
            let overlap_fraction = stratum.overlap_count / (member_count * centring_count);
            if overlap_fraction >= 1.0 {
                return None;
            }
            let sums = stratum.sum_clusters(|index| influences[index] - mean);
            variance += sums.overlap_products / (1.0 - overlap_fraction);
            let dyad_count = stratum.dyads.len() as f64 * centring_count / member_count;
            independent_dyad_variance += sums.dyad_squares * dyad_count / (dyad_count - 1.0);

            let pair_squares = sum_squares(&sums.by_pair);
            let degrees_of_freedom = (count_effective_units(&stratum.pair_degrees) - 1.0).max(1.0);
            satterthwaite_numerator += pair_squares;
            satterthwaite_denominator += pair_squares * pair_squares / degrees_of_freedom;
            let sampled_pairs =
                sums.by_pair.iter().zip(&stratum.pair_degrees).filter(|(_, degree)| **degree > 0.0);
            pair_influences.extend(sampled_pairs.map(|(sum, _)| sum));
        }
        Some(VarianceEstimate {
            // The unbiased estimate can be negative, but word pairs' effects can only add variance.
            variance: variance.max(independent_dyad_variance),
            degrees_of_freedom: (satterthwaite_numerator.powi(2) / satterthwaite_denominator).max(1.0),
            pair_influences,
        })
    }
}
