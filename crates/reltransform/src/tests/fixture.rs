//! Generated vectors in which the pairs of each relation share a noisy offset.

use crate::{Dataset, FitOutput, FitRow, compute_fit};
use analogon_model::{DenseMatrix, Matrix, Pair, Relation, Relations, Vectors, WordList};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::Progress;
use analogon_test_support::parse_params;

/// The n-th pair, counted over all relations, is rows 2n and 2n + 1.
pub struct Fixture {
    pub dim: usize,
    pub values: Vec<f32>,
    words: WordList,
    relations: Relations,
}

impl Default for Fixture {
    fn default() -> Self {
        Self::from_seed(1, 400, 24, &[14, 14, 3])
    }
}

impl Fixture {
    /// The offset of relation r lies along axis r. Pairs differ in how long and how noisy their offset is.
    pub fn from_seed(seed: u64, word_count: usize, dim: usize, pair_counts: &[usize]) -> Self {
        let mut rng = random::create_stream(seed, &[]);
        let mut values: Vec<f32> = (0..word_count * dim).map(|_| rng.random_range(-0.35..0.35)).collect();
        let mut relations = Vec::new();
        let mut word_index = 0;
        for (relation_index, pair_count) in pair_counts.iter().enumerate() {
            let mut pairs = Vec::new();
            for _ in 0..*pair_count {
                let noise_scale = rng.random_range(0.1..0.7);
                let (word, answer) = values[word_index * dim..][..2 * dim].split_at_mut(dim);
                answer
                    .iter_mut()
                    .zip(word)
                    .for_each(|(answer, word)| *answer = *word + noise_scale * *answer);
                answer[relation_index] += rng.random_range(0.2..0.7);
                pairs.push(Pair {
                    word: format!("w{word_index}").into(),
                    answers: vec![format!("w{}", word_index + 1).into()],
                });
                word_index += 2;
            }
            relations.push(Relation { name: format!("r{relation_index}"), pairs, ..Relation::default() });
        }
        let words = (0..word_count).map(|index| format!("w{index}")).collect();
        Self { dim, values, words, relations: Relations(relations) }
    }

    /// `assignments` are dataset parameters, such as `max_pairs=300`.
    pub fn create_dataset(&self, assignments: &str) -> Dataset<'_> {
        let matrix = Matrix::Dense(DenseMatrix { values: &self.values, dim: self.dim });
        let vectors = Vectors { words: self.words.as_words(), matrix };
        Dataset::new(vectors, self.relations.clone(), &parse_params(assignments), &Progress::default())
            .unwrap()
    }

    /// Holds out 5 pairs unless `assignments` says otherwise.
    pub fn fit_maps(&self, assignments: &str) -> anyhow::Result<FitOutput> {
        let params = parse_params(&format!("holdout=5 {assignments}"));
        compute_fit(&self.create_dataset(""), &params, &Progress::default())
    }
}

pub fn parse_fit_rows(output: &FitOutput) -> Vec<FitRow> {
    output.table.parse_rows().unwrap()
}
