//! The vectors that candidates are compared with.

use crate::{
    formula::{Query, ScoreFormula},
    norm::compute_row_norm,
};
use analogon_model::Matrix;
use foldhash::HashMap;
use std::ops::RangeInclusive;

/// Products of two vectors with norms in this range are far from the limits of `f32`.
const SAFE_NORMS: RangeInclusive<f32> = 1e-6..=1e6;

#[derive(Clone, Copy)]
struct WeightedRow {
    word: u32,
    weight: f32,
}

#[derive(Clone)]
enum Probe {
    RowSum(Vec<WeightedRow>),
    Vector(Vec<f32>),
}

/// The probes of a set of queries. Each is a weighted sum of rows of one matrix.
#[derive(Clone)]
pub struct ProbeSet<'a> {
    pub(crate) matrix: Matrix<'a>,
    use_unit_rows: bool,
    /// A power of two that multiplies every row, so that very long or short rows that keep their length
    /// neither overflow nor underflow. It is chosen at the first non-zero row, and changes no ranking.
    common_scale: Option<f32>,
    probes: Vec<Probe>,
    probe_index_by_word: HashMap<u32, u32>,
}

impl<'a> ProbeSet<'a> {
    /// With `use_unit_rows`, rows are scaled to length 1 before they are added; zero rows stay zero.
    pub fn new(matrix: Matrix<'a>, use_unit_rows: bool) -> Self {
        Self {
            matrix,
            use_unit_rows,
            common_scale: use_unit_rows.then_some(1.0),
            probes: Vec::new(),
            probe_index_by_word: HashMap::default(),
        }
    }

    pub fn probe_count(&self) -> usize {
        self.probes.len()
    }

    /// The inverse of the row's norm if rows are scaled to length 1 (0 for a zero row), and otherwise 1.
    pub fn compute_row_scale(&self, word: u32) -> f32 {
        let norm = if self.use_unit_rows { compute_row_norm(self.matrix, word) } else { 1.0 };
        if norm.is_normal() { 1.0 / norm } else { 0.0 }
    }

    fn select_common_scale(&mut self, word: u32) -> f32 {
        if self.common_scale.is_none() {
            let norm = compute_row_norm(self.matrix, word);
            if SAFE_NORMS.contains(&norm) {
                self.common_scale = Some(1.0);
            } else if norm.is_normal() {
                self.common_scale = Some(libm::scalbnf(1.0, -libm::ilogbf(norm)));
            }
        }
        self.common_scale.unwrap_or(1.0)
    }

    fn push_probe(&mut self, probe: Probe) -> u32 {
        self.probes.push(probe);
        self.probes.len() as u32 - 1
    }

    /// Adds the sum of the `(word, weight)` terms as a probe, and returns its index.
    pub fn add_weighted_sum(&mut self, terms: impl IntoIterator<Item = (u32, f32)>) -> u32 {
        let scale_term = |(word, weight): (u32, f32)| WeightedRow {
            word,
            weight: weight * self.compute_row_scale(word) * self.select_common_scale(word),
        };
        let rows = terms.into_iter().map(scale_term).collect();
        self.push_probe(Probe::RowSum(rows))
    }

    /// Adds an explicit vector of the matrix's dimension as a probe, and returns its index.
    pub(crate) fn add_vector(&mut self, vector: Vec<f32>) -> u32 {
        self.push_probe(Probe::Vector(vector))
    }

    /// Returns the index of the probe for the row of `word`, which is added on first use.
    pub fn add_word(&mut self, word: u32) -> u32 {
        if let Some(index) = self.probe_index_by_word.get(&word) {
            return *index;
        }
        let index = self.add_weighted_sum([(word, 1.0)]);
        self.probe_index_by_word.insert(word, index);
        index
    }

    /// The 3CosAdd query for a : a* :: b : ?, given the words a, a* and b.
    pub fn build_analogy_query(&mut self, words: [u32; 3], excluded: Vec<u32>) -> Query {
        Query { probes: words.map(|word| self.add_word(word)), formula: ScoreFormula::Offset, excluded }
    }

    /// The probes with these indices, as row-major dense vectors.
    pub(crate) fn to_dense_rows(&self, indices: impl ExactSizeIterator<Item = u32>) -> Vec<f32> {
        let dim = self.matrix.dim();
        let mut values = vec![0.0; indices.len() * dim];
        for (output, index) in values.chunks_mut(dim).zip(indices) {
            match &self.probes[index as usize] {
                Probe::RowSum(rows) => {
                    rows.iter().for_each(|row| self.matrix.add_row(row.word, row.weight, output))
                }
                Probe::Vector(vector) => output.copy_from_slice(vector),
            }
        }
        values
    }

    /// The dot product of a probe with a dense `vector`, in time proportional to the probe's stored cells.
    pub(crate) fn compute_dot_product(&self, index: u32, vector: &[f32]) -> f64 {
        let multiply_dense = |values: &[f32]| -> f64 {
            values.iter().zip(vector).map(|(left, right)| f64::from(*left) * f64::from(*right)).sum()
        };
        let multiply_row = |word: u32| match self.matrix {
            Matrix::Dense(dense) => multiply_dense(dense.row(word)),
            Matrix::Sparse(sparse) => {
                let row = sparse.outer_view(word as usize).expect("the row exists");
                row.iter().map(|(column, value)| f64::from(*value) * f64::from(vector[column])).sum()
            }
        };
        match &self.probes[index as usize] {
            Probe::RowSum(rows) => {
                rows.iter().map(|row| f64::from(row.weight) * multiply_row(row.word)).sum()
            }
            Probe::Vector(values) => multiply_dense(values),
        }
    }
}
