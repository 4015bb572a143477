//! Queries, and the formulas that score a candidate word.

use analogon_numeric::simd;

/// A candidate's score as a function of `p`, `q` and `r`: the dot products of its unit vector with a
/// query's first, second and third probe.
#[derive(Debug, Clone, Copy)]
pub enum ScoreFormula {
    /// `p`
    Cosine,
    /// 3CosAdd: `q − p + r`
    Offset,
    /// The sum of `p`, `q` and `r` with these weights.
    WeightedSum([f32; 3]),
    /// 3CosMul: `q r / (p + ε)`, each shifted from [−1, 1] to [0, 1].
    Ratio { epsilon: f32 },
    /// PairDistance: the cosine of `candidate − b` with `a* − a`, up to a positive factor, for the probes
    /// a, a* and b. `origin_projection` is `b · (a* − a)`.
    Direction { origin_projection: f32 },
    /// LRCos: `p` times the logistic function of `q + intercept`.
    Logistic { intercept: f32 },
}

#[derive(Debug, Clone)]
pub struct Query {
    /// Indices into a [`crate::ProbeSet`].
    pub probes: [u32; 3],
    pub formula: ScoreFormula,
    /// The words that the conventional score does not accept as an answer.
    pub excluded: Vec<u32>,
}

/// Above this cosine with b, a candidate has no defined direction from b.
const MAX_DISTINCT_COSINE: f32 = 1.0 - 1e-5;

impl ScoreFormula {
    /// Fills `scores`, and returns whether any is above `threshold`.
    #[inline(always)]
    pub(crate) fn fill_scores(self, products: [&[f32]; 3], scores: &mut [f32], threshold: f32) -> bool {
        match self {
            Self::Cosine => map_products(products, scores, threshold, |cosine, _, _| cosine),
            Self::Offset => map_products(products, scores, threshold, |with_a, with_a_star, with_b| {
                with_a_star - with_a + with_b
            }),
            Self::WeightedSum(weights) => {
                map_products(products, scores, threshold, |first, second, third| {
                    weights[0] * first + weights[1] * second + weights[2] * third
                })
            }
            Self::Ratio { epsilon } => {
                map_products(products, scores, threshold, |with_a, with_a_star, with_b| {
                    (1.0 + with_a_star) * (1.0 + with_b) / (2.0 * (1.0 + with_a) + 4.0 * epsilon)
                })
            }
            Self::Direction { origin_projection } => {
                map_products(products, scores, threshold, |with_a, with_a_star, with_b| {
                    if with_b < MAX_DISTINCT_COSINE {
                        (with_a_star - with_a - origin_projection) / (1.0 - with_b).sqrt()
                    } else {
                        f32::NAN
                    }
                })
            }
            Self::Logistic { intercept } => map_products(products, scores, threshold, |cosine, margin, _| {
                cosine / (1.0 + simd::exp((-margin - intercept).clamp(-80.0, 80.0)))
            }),
        }
    }
}

#[inline(always)]
fn map_products(
    [first_products, second_products, third_products]: [&[f32]; 3],
    scores: &mut [f32],
    threshold: f32,
    compute_score: impl Fn(f32, f32, f32) -> f32,
) -> bool {
    let mut exceeds_threshold = false;
    for (((score, first), second), third) in
        scores.iter_mut().zip(first_products).zip(second_products).zip(third_products)
    {
        *score = compute_score(*first, *second, *third);
        exceeds_threshold |= *score > threshold;
    }
    exceeds_threshold
}
