//! Fitting the paper's map, or a control, to the training pairs of one trial.

use crate::{
    dataset::{Dataset, WordPair},
    fitted_map::FittedMap,
    solver::{Solver, SolverParams},
    trial::{RandomStream, Subset, Trial},
};
use analogon_linalg::{self as linalg, Mat, MatRef};
use analogon_model::ranges;
use analogon_numeric::random::{self, RngExt};
use analogon_stage::{Choice, NON_NEGATIVE, ParameterError, StageParams};
use anyhow::Result;
use std::ops::RangeInclusive;

pub(crate) const PIN_COUNT_RANGE: RangeInclusive<usize> = 0..=20_000;
/// The most values in the matrix D, which take 512 MiB.
const MAX_REGRESSION_SIZE: usize = 1 << 26;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Method {
    /// The paper's: training offsets are mapped to their mean, and pins to themselves
    Ridge,
    /// The least change to the identity that maps training offsets to their mean
    Anchored,
    /// Amplifies the direction of the mean offset
    Stretch,
    /// Ridge on deranged training pairs, which have the same mean offset
    Shuffled,
    /// Stretch along another relation's mean offset
    #[choice(alias = "null")]
    Unrelated,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum TrainingRows {
    /// Each pair's offset is mapped to the mean offset
    Offsets,
    /// Each pair's words move about their midpoint until their offset is the mean
    Words,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum PinKind {
    /// Differences of two random words
    Differences,
    /// Random words
    Words,
}

#[derive(Debug, Clone, StageParams)]
#[param(validate = TrainingParams::validate_pin_rows)]
pub struct TrainingParams {
    /// What the map is trained on
    #[param(default = TrainingRows::Offsets, variable = "TRAIN")]
    pub train: TrainingRows,
    /// What a pin is
    #[param(default = PinKind::Differences, variable = "PIN")]
    pub pin: PinKind,
    /// First row that pins are drawn from
    #[param(default = 1000, variable = "PIN_FROM")]
    pub pin_from: usize,
    /// Row before which pins are drawn; both rows are scaled down to fit a smaller vocabulary
    #[param(default = 40_000, range = ranges::WORD_COUNT, variable = "PIN_TO")]
    pub pin_to: usize,
    /// α, the amplification of the methods stretch and unrelated
    #[param(default = 1.0, range = NON_NEGATIVE, variable = "ALPHA")]
    pub alpha: f64,
    #[param(flatten)]
    pub solver: SolverParams,
}

/// The matrices D and T. Consecutive rows of D may share a row of T, which is then stored once.
struct Regression {
    dim: usize,
    /// D, row-major.
    sources: Vec<f64>,
    /// The distinct rows of T, row-major.
    distinct_targets: Vec<f64>,
    /// For each row of D, the index of its row in `distinct_targets`.
    target_indices: Vec<usize>,
}

impl Regression {
    fn new(dim: usize) -> Self {
        Self { dim, sources: Vec::new(), distinct_targets: Vec::new(), target_indices: Vec::new() }
    }

    fn add_rows<S: AsRef<[f64]>>(&mut self, sources: impl IntoIterator<Item = S>, shared_target: &[f64]) {
        for source in sources {
            self.sources.extend_from_slice(source.as_ref());
            self.target_indices.push(self.distinct_targets.len() / self.dim);
        }
        self.distinct_targets.extend_from_slice(shared_target);
    }

    fn view_sources(&self) -> MatRef<'_, f64> {
        linalg::view_row_major(&self.sources, self.dim)
    }

    fn view_distinct_targets(&self) -> MatRef<'_, f64> {
        linalg::view_row_major(&self.distinct_targets, self.dim)
    }

    /// T
    fn expand_targets(&self) -> Mat<f64> {
        let distinct_targets = self.view_distinct_targets();
        Mat::from_fn(self.target_indices.len(), self.dim, |row, column| {
            distinct_targets[(self.target_indices[row], column)]
        })
    }
}

impl TrainingParams {
    fn validate_pin_rows(&self) -> Result<(), ParameterError> {
        if self.pin_from >= self.pin_to {
            return Err(ParameterError::new("pin_from", format!("must be below `pin_to`, {}", self.pin_to)));
        }
        Ok(())
    }
}

/// Everything that determines a map, apart from the trial.
#[derive(Clone, Copy)]
pub(crate) struct MapTrainer<'a> {
    pub dataset: &'a Dataset<'a>,
    pub params: &'a TrainingParams,
    pub method: Method,
    pub pin_count: usize,
}

impl MapTrainer<'_> {
    /// Refuses a problem that exceeds a documented size limit.
    pub fn check_limits(&self) -> Result<(), ParameterError> {
        let pin_count = match self.method {
            Method::Ridge | Method::Shuffled => self.pin_count,
            Method::Anchored => 0,
            Method::Stretch | Method::Unrelated => return Ok(()),
        };
        let dim = self.dataset.dim;
        self.params.solver.check_dimension(dim)?;
        let pair_count = self.dataset.selected_relations().map(|relation| relation.pairs.len()).max();
        let rows_per_pair = if self.params.train == TrainingRows::Words { 2 } else { 1 };
        let pair_row_count = rows_per_pair * pair_count.unwrap_or(0);
        let max_row_count = MAX_REGRESSION_SIZE / dim;
        if pair_row_count + pin_count <= max_row_count {
            return Ok(());
        }
        let reason = format!(
            "at {dim} dimensions the regression is limited to {max_row_count} rows, \
             and it has {pair_row_count} for pairs and {pin_count} for pins"
        );
        Err(ParameterError::new(if pair_row_count > max_row_count { "max_pairs" } else { "pins" }, reason))
    }

    /// Why this configuration has no meaningful score. `None` if it has one.
    pub fn explain_undefined(&self) -> Option<&'static str> {
        let has_rank_one = self.pin_count == 0
            && self.params.train == TrainingRows::Offsets
            && !self.params.solver.retains_random_start();
        let nonempty_relations = self.dataset.relations.iter().filter(|relation| !relation.pairs.is_empty());
        match self.method {
            Method::Ridge | Method::Shuffled if has_rank_one => {
                Some("degenerate: with no pins C has rank 1, so every cosine is ±1")
            }
            Method::Unrelated if nonempty_relations.count() < 2 => {
                Some("undefined: an unrelated direction needs a second relation")
            }
            _ => None,
        }
    }

    /// Fits a map to the training pairs of `trial`. [`Self::explain_undefined`] must be `None`.
    pub fn fit_map(&self, trial: &Trial<'_>) -> Result<FittedMap> {
        let pairs = trial.list_pairs(Subset::Trained);
        let mut rng = trial.create_rng(RandomStream::Control);
        let stretch_mean_offset = |pairs: &[WordPair]| {
            Ok(FittedMap::from_stretch(&self.dataset.compute_mean_offset(pairs), self.params.alpha))
        };
        match self.method {
            Method::Ridge => self.fit_ridge(&pairs, trial),
            Method::Shuffled => {
                let derangement = random::sample_derangement(&mut rng, pairs.len());
                let deranged_pairs: Vec<WordPair> = pairs
                    .iter()
                    .zip(derangement)
                    .map(|(pair, other_index)| WordPair { answer: pairs[other_index].answer, ..*pair })
                    .collect();
                self.fit_ridge(&deranged_pairs, trial)
            }
            Method::Anchored => self.fit_anchored(&pairs, trial),
            Method::Stretch => stretch_mean_offset(&pairs),
            Method::Unrelated => {
                let other_relations: Vec<_> = self
                    .dataset
                    .relations
                    .iter()
                    .filter(|other| other.index != trial.relation.index && !other.pairs.is_empty())
                    .collect();
                stretch_mean_offset(&other_relations[rng.random_range(0..other_relations.len())].pairs)
            }
        }
    }

    fn fit_ridge(&self, pairs: &[WordPair], trial: &Trial<'_>) -> Result<FittedMap> {
        let mut regression = self.build_regression(pairs);
        self.add_pins(&mut regression, trial);
        let solver = &self.params.solver;
        let sources = regression.view_sources();
        let distinct_targets = regression.view_distinct_targets();
        if solver.solver == Solver::Closed && distinct_targets.nrows() < regression.dim {
            // T = selection · distinct_targets, so the rank of C is at most the number of distinct targets.
            let selection = Mat::from_fn(sources.nrows(), distinct_targets.nrows(), |row, target_index| {
                f64::from(regression.target_indices[row] == target_index)
            });
            let left = solver.solve_closed_form(sources, selection.as_ref())?;
            return FittedMap::from_product(left, distinct_targets.to_owned());
        }
        Ok(FittedMap::from_matrix(self.solve_full_matrix(
            sources,
            regression.expand_targets().as_ref(),
            trial,
        )?))
    }

    /// I + the ridge regression of T − D on D.
    fn fit_anchored(&self, pairs: &[WordPair], trial: &Trial<'_>) -> Result<FittedMap> {
        let regression = self.build_regression(pairs);
        let sources = regression.view_sources();
        let residuals = regression.expand_targets() - sources;
        let row_count = sources.nrows();
        if self.params.solver.solver == Solver::Closed && row_count < regression.dim {
            let identity = Mat::identity(row_count, row_count);
            let left = self.params.solver.solve_closed_form(sources, identity.as_ref())?;
            return Ok(FittedMap::from_identity_update(left, residuals));
        }
        let update = self.solve_full_matrix(sources, residuals.as_ref(), trial)?;
        Ok(FittedMap::from_matrix(Mat::<f64>::identity(regression.dim, regression.dim) + update))
    }

    fn solve_full_matrix(
        &self,
        sources: MatRef<'_, f64>,
        targets: MatRef<'_, f64>,
        trial: &Trial<'_>,
    ) -> Result<Mat<f64>> {
        let solver = &self.params.solver;
        match solver.solver {
            Solver::Closed => solver.solve_closed_form(sources, targets),
            Solver::Descent => {
                solver.solve_by_descent(sources, targets, &mut trial.create_rng(RandomStream::DescentStart))
            }
        }
    }

    /// The rows of D and T for the training pairs.
    fn build_regression(&self, pairs: &[WordPair]) -> Regression {
        let dataset = self.dataset;
        let mean_offset = dataset.compute_mean_offset(pairs);
        let mut regression = Regression::new(dataset.dim);
        if self.params.train == TrainingRows::Offsets {
            regression.add_rows(pairs.iter().map(|pair| dataset.compute_offset(*pair)), &mean_offset);
            return regression;
        }
        for pair in pairs {
            let word = dataset.copy_vector(pair.word);
            let answer = dataset.copy_vector(pair.answer);
            for (source, sign) in [(&word, -1.0), (&answer, 1.0)] {
                let target: Vec<f64> = (0..dataset.dim)
                    .map(|axis| (word[axis] + answer[axis] + sign * mean_offset[axis]) / 2.0)
                    .collect();
                regression.add_rows([source], &target);
            }
        }
        regression
    }

    /// Adds random rows that are their own targets.
    fn add_pins(&self, regression: &mut Regression, trial: &Trial<'_>) {
        let end_row = self.params.pin_to.min(self.dataset.words.len());
        let start_row = self.params.pin_from * end_row / self.params.pin_to;
        let mut rng = trial.create_rng(RandomStream::Pins);
        let mut draw_word = || rng.random_range(start_row as u32..end_row as u32);
        for _ in 0..self.pin_count {
            let pair = WordPair { word: draw_word(), answer: draw_word() };
            let pin = match self.params.pin {
                PinKind::Differences => self.dataset.compute_offset(pair),
                PinKind::Words => self.dataset.copy_vector(pair.word),
            };
            regression.add_rows([&pin], &pin);
        }
    }
}
