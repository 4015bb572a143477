//! Generated vectors and relations, and naive vector arithmetic.

use analogon_model::{DenseMatrix, Matrix, Pair, Relation, Relations, Vectors, WordList};
use analogon_numeric::random::{self, RngExt, SeededRng};

/// Vectors of the words `w0`, `w1`, …, and one relation whose pair i is the words 2i and 2i + 1.
#[derive(Clone)]
pub struct Fixture {
    pub words: WordList,
    pub values: Vec<f32>,
    pub dim: usize,
    pub relations: Relations,
}

pub fn build_relations(word_pairs: impl IntoIterator<Item = [usize; 2]>) -> Relations {
    let build_pair = |[word, answer]: [usize; 2]| Pair {
        word: format!("w{word}").into(),
        answers: vec![format!("w{answer}").into()],
    };
    let pairs = word_pairs.into_iter().map(build_pair).collect();
    Relations(vec![Relation { name: "relation".into(), pairs, ..Relation::default() }])
}

impl Fixture {
    /// Independent uniform values.
    pub fn generate_noise(rng: &mut SeededRng, word_count: usize, dim: usize, pair_count: usize) -> Self {
        Self {
            words: (0..word_count).map(|word| format!("w{word}")).collect(),
            values: (0..word_count * dim).map(|_| rng.random_range(-1.0..1.0)).collect(),
            dim,
            relations: build_relations((0..pair_count).map(|pair| [2 * pair, 2 * pair + 1])),
        }
    }

    /// Makes a pair's second vector its first plus `offset` in each dimension, plus scaled noise.
    pub fn link_pair(&mut self, pair: usize, offset: f32, noise_scale: f32) {
        let (first, second) = self.values[2 * pair * self.dim..][..2 * self.dim].split_at_mut(self.dim);
        second
            .iter_mut()
            .zip(first)
            .for_each(|(second, first)| *second = *first + noise_scale * *second + offset);
    }

    /// 330 words, of which 9 pairs differ by a noisy common offset.
    pub fn generate_standard() -> Self {
        let mut fixture = Self::generate_noise(&mut random::create_stream(3, &[]), 330, 13, 9);
        (0..9).for_each(|pair| fixture.link_pair(pair, 0.5, 0.7));
        fixture
    }

    pub fn as_vectors(&self) -> Vectors<'_> {
        Vectors {
            words: self.words.as_words(),
            matrix: Matrix::Dense(DenseMatrix { values: &self.values, dim: self.dim }),
        }
    }

    /// The sum of the `(word, weight)` terms, over unit vectors.
    pub fn sum_unit_vectors(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let mut sum = vec![0.0; self.dim];
        for (word, weight) in terms {
            let row: Vec<f64> =
                self.values[word * self.dim..][..self.dim].iter().copied().map(f64::from).collect();
            let norm = compute_dot_product(&row, &row).sqrt();
            sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value / norm);
        }
        sum
    }
}

pub fn compute_dot_product(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(left, right)| left * right).sum()
}

pub fn compute_cosine(first: &[f64], second: &[f64]) -> f64 {
    compute_dot_product(first, second)
        / (compute_dot_product(first, first) * compute_dot_product(second, second)).sqrt()
}
