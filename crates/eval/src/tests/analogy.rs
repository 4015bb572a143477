use super::fixture::{Fixture, compute_cosine, compute_dot_product};
use crate::*;
use analogon_model::{DenseMatrix, Matrix, Pair, Relation, Relations, Vectors, WordList};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::Progress;
use analogon_stage::Choice;
use analogon_table::TableRow;
use analogon_test_support::parse_params;

fn evaluate_rows<R: TableRow>(fixture: &Fixture, params: &str) -> Vec<R> {
    let table = evaluate_analogy(
        fixture.as_vectors(),
        &fixture.relations,
        &parse_params(params),
        &Progress::default(),
    );
    table.unwrap().parse_rows().unwrap()
}

fn parse_word_id(word: &str) -> usize {
    word[1..].parse().unwrap()
}

fn compute_sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The scores of each method, computed as their formulas read.
struct Oracle<'a> {
    fixture: &'a Fixture,
    unit_vectors: Vec<Vec<f64>>,
}

impl<'a> Oracle<'a> {
    fn new(fixture: &'a Fixture) -> Self {
        let unit_vectors = (0..fixture.words.as_words().len())
            .map(|word| fixture.sum_unit_vectors(&[(word, 1.0)]))
            .collect();
        Self { fixture, unit_vectors }
    }

    fn list_training_pairs(&self, b: usize) -> Vec<usize> {
        (0..self.fixture.relations.0[0].pairs.len()).filter(|pair| 2 * pair != b).collect()
    }

    /// Gradient descent on a training set that lists each first word four times, with balanced class
    /// weights. Returns the coefficients, then the intercept.
    fn fit_logistic_regression(&self, b: usize) -> Vec<f64> {
        let dim = self.fixture.dim;
        let mut rng = random::create_stream(1, &[0]);
        let pairs = &self.fixture.relations.0[0].pairs;
        let random_words: Vec<usize> =
            pairs.iter().map(|_| rng.random_range(0..self.unit_vectors.len() as u32) as usize).collect();
        let training_pairs = self.list_training_pairs(b);
        let positives: Vec<usize> = training_pairs.iter().map(|pair| 2 * pair + 1).collect();
        let negatives: Vec<usize> = training_pairs
            .iter()
            .flat_map(|pair| [2 * pair; 4].into_iter().chain([random_words[*pair]]))
            .collect();
        let sample_count = (positives.len() + negatives.len()) as f64;
        let mut parameters = vec![0.0; dim + 1];
        for _ in 0..400 {
            let mut gradient = [&parameters[..dim], &[0.0]].concat();
            for (class_words, label) in [(&positives, 1.0), (&negatives, 0.0)] {
                for vector in class_words.iter().map(|word| &self.unit_vectors[*word]) {
                    let error =
                        compute_sigmoid(compute_dot_product(&parameters, vector) + parameters[dim]) - label;
                    let slope = error * sample_count / (2.0 * class_words.len() as f64);
                    gradient
                        .iter_mut()
                        .zip(vector.iter().chain(&[1.0]))
                        .for_each(|(sum, value)| *sum += slope * value);
                }
            }
            parameters.iter_mut().zip(gradient).for_each(|(parameter, slope)| *parameter -= 0.05 * slope);
        }
        parameters
    }

    fn compute_scores(&self, method: AnalogyMethod, [a, a_star, b]: [usize; 3]) -> Vec<f64> {
        let words = 0..self.unit_vectors.len();
        let multiply_words = |first: usize, second: usize| {
            compute_dot_product(&self.unit_vectors[first], &self.unit_vectors[second])
        };
        let score_by_cosine = |terms: &[(usize, f64)]| {
            let target = self.fixture.sum_unit_vectors(terms);
            self.unit_vectors.iter().map(|vector| compute_cosine(vector, &target)).collect()
        };
        match method {
            AnalogyMethod::CosAdd => score_by_cosine(&[(b, 1.0), (a_star, 1.0), (a, -1.0)]),
            AnalogyMethod::OnlyB => score_by_cosine(&[(b, 1.0)]),
            AnalogyMethod::IgnoreA => score_by_cosine(&[(b, 1.0), (a_star, 1.0)]),
            AnalogyMethod::AddOpposite => score_by_cosine(&[(b, 1.0), (a_star, -1.0), (a, 1.0)]),
            AnalogyMethod::CosAvg => {
                let pairs = self.list_training_pairs(b);
                let weight = 1.0 / pairs.len() as f64;
                let offset_terms =
                    pairs.iter().flat_map(|pair| [(2 * pair, -weight), (2 * pair + 1, weight)]);
                score_by_cosine(&offset_terms.chain([(b, 1.0)]).collect::<Vec<_>>())
            }
            AnalogyMethod::CosMul => {
                let shift_cosine = |word, other| (1.0 + multiply_words(word, other)) / 2.0;
                words
                    .map(|word| {
                        shift_cosine(word, a_star) * shift_cosine(word, b) / (shift_cosine(word, a) + 0.001)
                    })
                    .collect()
            }
            AnalogyMethod::PairDistance => {
                let compute_offset = |start, end| self.fixture.sum_unit_vectors(&[(end, 1.0), (start, -1.0)]);
                let example_offset = compute_offset(a, a_star);
                let score_word = |word| {
                    if word == b {
                        f64::NEG_INFINITY
                    } else {
                        compute_cosine(&compute_offset(b, word), &example_offset)
                    }
                };
                words.map(score_word).collect()
            }
            AnalogyMethod::Lrcos => {
                let parameters = self.fit_logistic_regression(b);
                let compute_logit = |word: usize| {
                    compute_dot_product(&parameters, &self.unit_vectors[word]) + parameters[self.fixture.dim]
                };
                words.map(|word| multiply_words(word, b) * compute_sigmoid(compute_logit(word))).collect()
            }
        }
    }
}

fn check_against_oracle(fixture: &Fixture, method: AnalogyMethod) {
    let oracle = Oracle::new(fixture);
    let pair_count = fixture.relations.0[0].pairs.len();
    let rows: Vec<QuestionRow> = evaluate_rows(fixture, &format!("each=yes method={method}"));
    assert_eq!(
        rows.len(),
        if method.is_leave_one_out() { pair_count } else { pair_count * (pair_count - 1) }
    );
    let mut correct_count = 0;
    let mut strict_count = 0;
    for row in rows {
        let b_star = parse_word_id(&row.b_star);
        let question =
            [&row.a, &row.a_star, &None].map(|word| parse_word_id(word.as_ref().unwrap_or(&row.b)));
        let scores = oracle.compute_scores(method, question);
        let mut ranking: Vec<usize> = (0..scores.len()).collect();
        ranking.sort_by(|left, right| scores[*right].total_cmp(&scores[*left]));
        strict_count += usize::from(ranking[0] == b_star);
        ranking.retain(|word| !question.contains(word));
        correct_count += usize::from(ranking[0] == b_star);
        assert_eq!(row.answer.as_deref().map(parse_word_id), Some(ranking[0]), "{method}");
        assert_eq!(
            row.rank,
            ranking.iter().position(|word| *word == b_star).map(|index| index + 1),
            "{method}"
        );
    }
    let total = evaluate_rows::<AccuracyRow>(fixture, &format!("method={method}")).remove(1);
    assert_eq!([total.correct, total.strict], [correct_count, strict_count], "{method}");
    assert_eq!(total.strict_accuracy, strict_count as f64 / total.answerable as f64);
}

#[test]
fn every_method_gives_the_answer_and_rank_of_its_formula() {
    let fixture = Fixture::generate_standard();
    AnalogyMethod::VARIANTS.iter().for_each(|method| check_against_oracle(&fixture, *method));
}

#[test]
fn lrcos_matches_its_formula_with_fewer_samples_than_dimensions() {
    check_against_oracle(
        &Fixture::generate_noise(&mut random::create_stream(4, &[]), 200, 30, 4),
        AnalogyMethod::Lrcos,
    );
}

#[test]
fn questions_keep_their_outcomes_across_search_chunks() {
    // 400 pairs ask 159,600 questions, which take two chunks and four blocks.
    let mut fixture = Fixture::generate_noise(&mut random::create_stream(5, &[]), 800, 6, 400);
    (0..400).for_each(|pair| fixture.link_pair(pair, 0.3, 0.1));
    let params: MethodParams = parse_params("");
    let progress = Progress::default();
    let vectors = fixture.as_vectors();
    let lookup = analogon_model::WordLookup::new(vectors.words, analogon_model::CaseRule::Fold);
    let solver = solver::AnalogySolver::new(vectors.matrix, &lookup, &fixture.relations, &params, &progress);
    let questions = solver::list_questions(&fixture.relations, params.method);
    let outcomes = solver.compute_outcomes(&questions).unwrap();
    let oracle = Oracle::new(&fixture);
    let mut correct_count = 0;
    for (question, outcome) in questions.iter().zip(outcomes).step_by(1009) {
        let [a, b] = [question.example, question.target].map(|pair| 2 * pair as usize);
        let scores = oracle.compute_scores(params.method, [a, a + 1, b]);
        let candidates = (0..scores.len()).filter(|word| ![a, a + 1, b].contains(word));
        let is_correct =
            candidates.max_by(|left, right| scores[*left].total_cmp(&scores[*right])) == Some(b + 1);
        assert_eq!(outcome.unwrap().is_correct, is_correct, "{question:?}");
        correct_count += usize::from(is_correct);
    }
    assert!((20..140).contains(&correct_count), "the fixture must have both outcomes: {correct_count}");
}

#[test]
fn case_is_folded_and_any_alternative_counts() {
    let words: WordList = ["Man", "king", "woman", "WOMAN", "Queen", "regina"].into_iter().collect();
    let values = [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.1, 1.0, 1.0, 1.0, 0.0, 1.0];
    let vectors =
        Vectors { words: words.as_words(), matrix: Matrix::Dense(DenseMatrix { values: &values, dim: 3 }) };
    let pairs = vec![
        Pair { word: "man".into(), answers: vec!["king".into()] },
        Pair { word: "woman".into(), answers: vec!["regina".into(), "queen".into()] },
    ];
    let relations =
        Relations(vec![Relation { name: "royal".into(), group: None, pairs, listed: Some(vec![[0, 1]]) }]);
    let evaluate =
        |params: &str| evaluate_analogy(vectors, &relations, &parse_params(params), &Progress::default());
    let total = evaluate("").unwrap().parse_rows::<AccuracyRow>().unwrap().remove(1);
    assert_eq!([total.asked, total.answerable, total.correct, total.strict], [1, 1, 1, 0]);
    assert!(evaluate("keep_case=yes").unwrap_err().to_string().contains("the case differs"));
}
