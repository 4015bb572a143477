use crate::{
    logistic_regression::{LogisticRegression, Sample},
    *,
};
use analogon_linalg::Mat;
use analogon_model::{DenseMatrix, Matrix};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::Progress;

fn generate_values(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = random::create_stream(seed, &[]);
    (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn build_cosine_query(probes: &mut ProbeSet<'_>, word: u32, excluded: Vec<u32>) -> Query {
    Query { probes: [probes.add_word(word); 3], formula: ScoreFormula::Cosine, excluded }
}

#[test]
fn dense_and_sparse_searches_match_a_full_sort() {
    const WORD_COUNT: usize = 1300;
    const DIM: usize = 19;
    let mut values = generate_values(1, WORD_COUNT * DIM);
    values[..DIM].fill(0.0);
    let dense = DenseMatrix { values: &values, dim: DIM };
    let mut triplets = sprs::TriMatI::<f32, u32>::new((WORD_COUNT, DIM));
    for (index, value) in values.iter().enumerate().skip(DIM) {
        triplets.add_triplet(index / DIM, index % DIM, *value);
    }
    let sparse = triplets.to_csr::<u64>();
    let multiply_rows = |first, second| -> f64 {
        dense.row(first).iter().zip(dense.row(second)).map(|(left, right)| f64::from(left * right)).sum()
    };
    let compute_cosine = |first, second| {
        multiply_rows(first, second) / (multiply_rows(first, first) * multiply_rows(second, second)).sqrt()
    };
    // The questions have enough distinct words for more than one batch.
    let questions: Vec<[u32; 4]> =
        (0..400).map(|index| [1, 2, 3, 4].map(|offset| 3 * index + offset)).collect();
    let answers: Vec<&[u32]> = questions.iter().map(|question| &question[3..]).collect();

    for matrix in [Matrix::Dense(dense), Matrix::Sparse(sparse.view())] {
        let space = SearchSpace::new(matrix);
        let mut probes = ProbeSet::new(matrix, true);
        let build_query =
            |&[a, a_star, b, _]: &[u32; 4]| probes.build_analogy_query([a, a_star, b], vec![a, a_star, b]);
        let queries: Vec<Query> = questions.iter().map(build_query).collect();
        let results = space.find_nearest(&probes, &queries, 3, &Progress::default()).unwrap();
        let ranks = space.compute_ranks(&probes, &queries, &answers, &Progress::default()).unwrap();
        for index in (0..questions.len()).step_by(7) {
            let [a, a_star, b, b_star] = questions[index];
            let scores: Vec<f64> = (0..WORD_COUNT as u32)
                .map(|word| compute_cosine(word, a_star) - compute_cosine(word, a) + compute_cosine(word, b))
                .collect();
            let mut ranking: Vec<u32> = (1..WORD_COUNT as u32).collect();
            ranking.sort_by(|left, right| scores[*right as usize].total_cmp(&scores[*left as usize]));
            assert_eq!(results[index].strict.unwrap().word, ranking[0]);
            ranking.retain(|word| ![a, a_star, b].contains(word));
            assert_eq!(results[index].allowed.iter().map(|hit| hit.word).collect::<Vec<_>>(), ranking[..3]);
            assert_eq!(ranks[index], ranking.iter().position(|word| *word == b_star).map(|rank| rank + 1));
        }

        let mut gram_probes = ProbeSet::new(matrix, true);
        gram_probes.add_word(5);
        gram_probes.add_weighted_sum([(6, 1.0), (7, -2.0)]);
        let expected_product = compute_cosine(5, 6) - 2.0 * compute_cosine(5, 7);
        assert!((space.compute_gram(&gram_probes)[(0, 1)] - expected_product).abs() < 1e-6);
    }
}

#[test]
fn zero_vector_ranks_below_opposite_vectors() {
    let matrix = Matrix::Dense(DenseMatrix { values: &[0.0, 0.0, 1.0, 0.0, -1.0, 0.0], dim: 2 });
    let mut probes = ProbeSet::new(matrix, true);
    let query = build_cosine_query(&mut probes, 1, vec![1]);
    let results = SearchSpace::new(matrix).find_nearest(&probes, &[query], 5, &Progress::default()).unwrap();
    assert_eq!(results[0].allowed, [Hit { word: 2, score: -1.0 }]);
}

#[test]
fn shortlist_search_matches_the_full_search() {
    const DIM: usize = 130;
    // Words form 20 clusters, so that many scores are close to the best.
    let centres = generate_values(2, 20 * DIM);
    let noise = generate_values(3, 1500 * DIM);
    let values: Vec<f32> =
        noise.iter().zip(centres.iter().cycle()).map(|(noise, centre)| centre + 0.7 * noise).collect();
    let matrix = Matrix::Dense(DenseMatrix { values: &values, dim: DIM });
    let factor_values = generate_values(4, DIM * DIM);
    let map = LinearMap::Product(Mat::from_fn(DIM, 110, |row, column| {
        factor_values[row * DIM + column] / (1.0 + column as f32).sqrt()
    }));
    let space = SearchSpace { matrix, map: Some(&map) };
    let mut probes = ProbeSet::new(matrix, false);
    let queries: Vec<Query> = (0..12)
        .map(|word| [word, word + 20, word + 1])
        .map(|words| probes.build_analogy_query(words, words.to_vec()))
        .collect();
    let list_best_words = |results: Vec<NearestWords>| -> Vec<[u32; 2]> {
        results.iter().map(|nearest| [nearest.strict.unwrap().word, nearest.allowed[0].word]).collect()
    };
    let expected = list_best_words(space.find_nearest(&probes, &queries, 1, &Progress::default()).unwrap());
    for hint_words in [(0..80).collect(), vec![1400], vec![]] {
        let results = space.find_best(&probes, &queries, &hint_words, &Progress::default()).unwrap();
        assert_eq!(list_best_words(results), expected);
    }
}

#[test]
fn ties_are_ordered_by_word_id_on_several_threads() {
    let values: Vec<f32> = (0..40_000).flat_map(|word| [1.0, f32::from(word % 300 != 299)]).collect();
    let matrix = Matrix::Dense(DenseMatrix { values: &values, dim: 2 });
    let mut probes = ProbeSet::new(matrix, true);
    let queries = vec![build_cosine_query(&mut probes, 299, Vec::new()); 500];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let results =
        pool.install(|| SearchSpace::new(matrix).find_nearest(&probes, &queries, 20, &Progress::default()));
    for nearest in results.unwrap() {
        assert!(nearest.allowed.iter().map(|hit| hit.word).eq((299..).step_by(300).take(20)));
    }
}

/// Groups of one positive and one negative sample, separable along the first feature.
fn generate_classification(group_count: usize, dim: usize) -> (Mat<f64>, Vec<Sample>) {
    let noise = generate_values(5, 2 * group_count * dim);
    let samples: Vec<Sample> = (0..2 * group_count)
        .map(|index| Sample {
            group: index / 2,
            is_positive: index % 2 == 0,
            weight: 1.0 + (index % 3) as f64,
        })
        .collect();
    let features = Mat::from_fn(samples.len(), dim, |row, column| {
        0.2 * f64::from(noise[row * dim + column]) + f64::from(column == 0 && samples[row].is_positive)
    });
    (features, samples)
}

#[test]
fn every_logistic_regression_fold_has_zero_gradient() {
    for (group_count, dim) in [(2, 3), (40, 7), (600, 4)] {
        let (features, samples) = generate_classification(group_count, dim);
        let held_out_groups: Vec<Option<usize>> = (0..group_count.min(40)).map(Some).chain([None]).collect();
        let mut models = Vec::new();
        let regression = LogisticRegression::new(&features, &samples);
        regression.fit_folds(&held_out_groups, &Progress::default(), |model| models.push(model)).unwrap();
        assert_eq!(models.len(), held_out_groups.len());
        for (model, held_out_group) in models.iter().zip(held_out_groups) {
            let coefficients: Vec<f64> = model.coefficients.iter().map(|value| f64::from(*value)).collect();
            let mut gradient = [&coefficients[..], &[0.0]].concat();
            for (row, sample) in
                samples.iter().enumerate().filter(|(_, sample)| Some(sample.group) != held_out_group)
            {
                let margin: f64 = (0..dim).map(|column| features[(row, column)] * coefficients[column]).sum();
                let probability = 1.0 / (1.0 + (-margin - f64::from(model.intercept)).exp());
                let slope = sample.weight * (probability - f64::from(sample.is_positive));
                (0..dim).for_each(|column| gradient[column] += slope * features[(row, column)]);
                gradient[dim] += slope;
            }
            assert!(gradient.iter().all(|value| value.abs() < 1e-4), "{group_count} groups: {gradient:?}");
        }
    }
}

#[test]
fn logistic_regression_reports_non_convergence() {
    let (features, samples) = generate_classification(40, 7);
    let mut regression = LogisticRegression::new(&features, &samples);
    regression.max_iterations = 2;
    let error = regression.fit_folds(&[None], &Progress::default(), |_| {}).unwrap_err();
    assert!(error.is::<analogon_stage::ComputationError>(), "{error}");
}
