//! Queries that are trained on a relation's other pairs (Drozd, Gladkova and Matsuoka 2016).

use crate::{
    formula::{Query, ScoreFormula},
    logistic_regression::{LogisticRegression, Sample},
    probes::ProbeSet,
    space::SearchSpace,
};
use analogon_linalg::{self as linalg, EigenDecomposition, Mat};
use analogon_numeric::random::{RngExt, SeededRng};
use analogon_runtime::Progress;
use anyhow::Result;

/// The sample weights of a pair. As in vecto, a first word counts four times among the negatives and a
/// random word once, and each class gets half of the pair's total weight of 6.
const SECOND_WORD_WEIGHT: f64 = 3.0;
const FIRST_WORD_WEIGHT: f64 = 2.4;
const RANDOM_WORD_WEIGHT: f64 = 0.6;

/// One question b : ?, and the pair that its training leaves out.
pub struct TrainingFold {
    /// The word b.
    pub word: u32,
    /// An index into the training pairs; `None` trains on all of them. At least one pair must remain.
    pub held_out_pair: Option<usize>,
    pub excluded: Vec<u32>,
}

/// 3CosAvg: the word plus the mean offset of the training pairs.
pub fn build_3cosavg_queries(
    probes: &mut ProbeSet<'_>,
    pairs: &[[u32; 2]],
    folds: &[TrainingFold],
) -> Vec<Query> {
    let offset_sum =
        probes.add_weighted_sum(pairs.iter().flat_map(|[first, second]| [(*first, -1.0), (*second, 1.0)]));
    let build_query = |fold: &TrainingFold| {
        let pair_weight = 1.0 / (pairs.len() - usize::from(fold.held_out_pair.is_some())) as f32;
        let mut terms = vec![(fold.word, 1.0)];
        if let Some(index) = fold.held_out_pair {
            // All folds share `offset_sum`, so each subtracts its held-out offset from its own probe.
            let [first, second] = pairs[index];
            terms.extend([(first, pair_weight), (second, -pair_weight)]);
        }
        let word_probe = probes.add_weighted_sum(terms);
        Query {
            probes: [word_probe, offset_sum, word_probe],
            formula: ScoreFormula::WeightedSum([1.0, pair_weight, 0.0]),
            excluded: fold.excluded.clone(),
        }
    };
    folds.iter().map(build_query).collect()
}

/// LRCos: the cosine with the word, times the probability of being a second word. The probability comes
/// from a logistic regression of second words against first words and one random word per pair.
///
/// `probes` must use unit rows.
pub fn build_lrcos_queries(
    probes: &mut ProbeSet<'_>,
    pairs: &[[u32; 2]],
    folds: &[TrainingFold],
    rng: &mut SeededRng,
    progress: &Progress,
) -> Result<Vec<Query>> {
    let matrix = probes.matrix;
    let mut sample_words = Vec::new();
    let mut samples = Vec::new();
    for (group, [first, second]) in pairs.iter().enumerate() {
        sample_words.extend([*second, *first, rng.random_range(0..matrix.row_count() as u32)]);
        samples.extend([
            Sample { group, is_positive: true, weight: SECOND_WORD_WEIGHT },
            Sample { group, is_positive: false, weight: FIRST_WORD_WEIGHT },
            Sample { group, is_positive: false, weight: RANDOM_WORD_WEIGHT },
        ]);
    }
    let mut sample_probes = ProbeSet::new(matrix, true);
    for word in &sample_words {
        sample_probes.add_weighted_sum([(*word, 1.0)]);
    }
    let has_row_features = matrix.dim() <= samples.len();
    let features = if has_row_features {
        let rows = sample_probes.to_dense_rows(0..samples.len() as u32);
        linalg::convert_to_f64(linalg::view_row_major(&rows, matrix.dim()))
    } else {
        compute_span_coordinates(&sample_probes)?
    };

    let held_out_groups: Vec<Option<usize>> = folds.iter().map(|fold| fold.held_out_pair).collect();
    let mut queries = Vec::with_capacity(folds.len());
    LogisticRegression::new(&features, &samples).fit_folds(&held_out_groups, progress, |model| {
        let fold = &folds[queries.len()];
        let normal_probe = if has_row_features {
            probes.add_vector(model.coefficients)
        } else {
            probes.add_weighted_sum(sample_words.iter().copied().zip(model.dual_coefficients))
        };
        let word_probe = probes.add_word(fold.word);
        queries.push(Query {
            probes: [word_probe, normal_probe, word_probe],
            formula: ScoreFormula::Logistic { intercept: model.intercept },
            excluded: fold.excluded.clone(),
        });
    })?;
    Ok(queries)
}

/// The coordinates of the probes in an orthonormal basis of their span, one row per probe.
fn compute_span_coordinates(probes: &ProbeSet<'_>) -> Result<Mat<f64>> {
    let gram = SearchSpace::new(probes.matrix).compute_gram(probes);
    let eigen = EigenDecomposition::new(gram.as_ref())?;
    Ok(eigen.scale_eigenvectors(gram.nrows(), |eigenvalue| eigenvalue.max(0.0).sqrt()))
}
