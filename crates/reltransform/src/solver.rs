//! The paper's regression: the matrix C that maps the rows of D to those of T, in closed form or by
//! gradient descent.

use analogon_linalg::{self as linalg, EigenDecomposition, Mat, MatRef, multiply_f64};
use analogon_numeric::random::{RngExt, SeededRng};
use analogon_stage::{Choice, ComputationError, FRACTION, POSITIVE, ParameterError, StageParams};
use anyhow::{Result, ensure};
use std::fmt;

const DEFAULT_PENALTY: f64 = 0.5;
/// Descent starts from a full random matrix, whose size is quadratic in the dimension.
const MAX_DESCENT_DIM: usize = 4096;
/// Below this weight, the random start of descent has no effect on a cosine.
const NEGLIGIBLE_START_WEIGHT: f64 = 1e-6;
/// Eigenvalues below this share of the largest are rounding errors.
const RELATIVE_EIGENVALUE_CUTOFF: f64 = 1e-14;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Solver {
    /// The fixed point, from (DᵀD + λI) C = DᵀT
    #[choice(alias = "closed-form")]
    Closed,
    /// C ← ρC − 2η Dᵀ(DC − T), from a uniform start in ±1
    Descent,
}

#[derive(Debug, Clone, StageParams)]
#[param(validate = SolverParams::validate_penalty)]
pub struct SolverParams {
    /// λ; the right value grows with the vectors' squared length [default: 0.5]
    #[param(range = POSITIVE, variable = "PENALTY")]
    pub penalty: Option<f64>,
    /// How C is found
    #[param(default = Solver::Closed, variable = "SOLVER")]
    pub solver: Solver,
    /// η, the learning rate of descent
    #[param(default = 0.01, range = POSITIVE, variable = "DESCENT_RATE")]
    pub rate: f64,
    /// ρ, in place of the penalty, which is then (1 − ρ) / 2η
    #[param(range = FRACTION, variable = "DECAY")]
    pub decay: Option<f64>,
    /// Steps of descent
    #[param(default = 3000, range = 1..=10_000_000, variable = "ITERATIONS")]
    pub iterations: usize,
}

/// The cause of a [`ComputationError`] when descent would diverge.
#[derive(Debug)]
struct Divergence {
    /// The exclusive upper bound of the rates that converge.
    rate_limit: f64,
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding to four digits must not cross the limit.
        write!(formatter, "the largest rate that converges is {:.3e}", self.rate_limit * (1.0 - 1e-3))
    }
}

impl std::error::Error for Divergence {}

/// Collects the results of several fits. Of several divergence errors it returns the one with the lowest
/// rate limit, so that the rate in the message suits every fit. Any other error takes precedence.
pub(crate) fn collect_fit_results<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let get_rate_limit = |error: &anyhow::Error| Some(error.downcast_ref::<Divergence>()?.rate_limit);
    let mut values = Vec::new();
    let mut strictest_error: Option<anyhow::Error> = None;
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) if get_rate_limit(&error).is_none() => return Err(error),
            Err(error) => {
                if strictest_error.as_ref().is_none_or(|other| get_rate_limit(&error) < get_rate_limit(other))
                {
                    strictest_error = Some(error);
                }
            }
        }
    }
    strictest_error.map_or(Ok(values), Err)
}

/// V · diag(`function` of each eigenvalue) · Vᵀ · `matrix`, for the eigenvectors V.
fn apply_spectral_function(
    eigen: &EigenDecomposition,
    function: impl Fn(f64) -> f64,
    matrix: MatRef<'_, f64>,
) -> Mat<f64> {
    let coordinates = multiply_f64(eigen.vectors.transpose(), matrix);
    multiply_f64(eigen.scale_eigenvectors(eigen.values.len(), function).as_ref(), coordinates.as_ref())
}

impl SolverParams {
    fn validate_penalty(&self) -> Result<(), ParameterError> {
        if self.penalty.is_some() && self.decay.is_some() {
            return Err(ParameterError::new("decay", "cannot be combined with `penalty`, which it replaces"));
        }
        Ok(())
    }

    /// Makes the default penalty explicit, so that stating it gives the same cache key.
    pub(crate) fn resolve_defaults(&mut self) {
        if self.decay.is_none() {
            self.penalty = Some(self.compute_penalty());
        }
    }

    /// λ
    fn compute_penalty(&self) -> f64 {
        match self.decay {
            Some(decay) => (1.0 - decay) / (2.0 * self.rate),
            None => self.penalty.unwrap_or(DEFAULT_PENALTY),
        }
    }

    /// Whether C keeps part of the random start, as it does when descent stops early or has no decay.
    pub(crate) fn retains_random_start(&self) -> bool {
        self.solver == Solver::Descent && self.compute_start_weight(0.0).abs() >= NEGLIGIBLE_START_WEIGHT
    }

    pub(crate) fn check_dimension(&self, dim: usize) -> Result<(), ParameterError> {
        if self.solver == Solver::Descent && dim > MAX_DESCENT_DIM {
            let reason = format!(
                "descent is limited to {MAX_DESCENT_DIM} dimensions, and the vectors have {dim}; \
                 the solver closed gives its fixed point"
            );
            return Err(ParameterError::new("solver", reason));
        }
        Ok(())
    }

    /// (DᵀD + λI)⁻¹Dᵀ · `targets`, where D is `sources`, through the smaller of two equivalent systems.
    pub fn solve_closed_form(&self, sources: MatRef<'_, f64>, targets: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let penalty = self.compute_penalty();
        ensure!(
            penalty > 0.0,
            ParameterError::new("decay", "1 means no penalty, which needs descent as the `solver`")
        );
        if sources.nrows() < sources.ncols() {
            let row_gram = multiply_f64(sources, sources.transpose());
            let coefficients = linalg::solve_shifted(row_gram, penalty, targets)?;
            return Ok(multiply_f64(sources.transpose(), coefficients.as_ref()));
        }
        let column_gram = multiply_f64(sources.transpose(), sources);
        linalg::solve_shifted(column_gram, penalty, multiply_f64(sources.transpose(), targets).as_ref())
    }

    /// The exact result of `iterations` steps of descent, computed without iterating.
    ///
    /// Along an eigenvector of DᵀD with eigenvalue s, a step is c ← (ρ − 2ηs)·c + 2η·DᵀT. So the result is
    /// f(DᵀD)·C₀ + g(DᵀD)·DᵀT, where f is the start weight and g the target weight.
    pub fn solve_by_descent(
        &self,
        sources: MatRef<'_, f64>,
        targets: MatRef<'_, f64>,
        rng: &mut SeededRng,
    ) -> Result<Mat<f64>> {
        let dim = sources.ncols();
        let is_wide = sources.nrows() < dim;
        let short_side = if is_wide { sources } else { sources.transpose() };
        let eigen = EigenDecomposition::new(multiply_f64(short_side, short_side.transpose()).as_ref())?;
        self.check_convergence(eigen.values[0])?;

        let start = Mat::from_fn(dim, dim, |_, _| rng.random_range(-1.0..1.0));
        let start_weight = |eigenvalue| self.compute_start_weight(eigenvalue);
        let target_weight = |eigenvalue| self.compute_target_weight(eigenvalue);
        if !is_wide {
            let projected_targets = multiply_f64(sources.transpose(), targets);
            return Ok(apply_spectral_function(&eigen, start_weight, start.as_ref())
                + apply_spectral_function(&eigen, target_weight, projected_targets.as_ref()));
        }
        // g(DᵀD)·Dᵀ = Dᵀ·g(DDᵀ), and f(DᵀD) = f(0)·I + Dᵀ·h(DDᵀ)·D with h(s) = (f(s) − f(0)) / s.
        let difference_quotient = |eigenvalue: f64| {
            let is_zero = eigenvalue <= RELATIVE_EIGENVALUE_CUTOFF * eigen.values[0];
            if is_zero { 0.0 } else { (start_weight(eigenvalue) - start_weight(0.0)) / eigenvalue }
        };
        let mapped_sources = multiply_f64(sources, start.as_ref());
        let coefficients = apply_spectral_function(&eigen, difference_quotient, mapped_sources.as_ref())
            + apply_spectral_function(&eigen, target_weight, targets);
        Ok(start * start_weight(0.0) + multiply_f64(sources.transpose(), coefficients.as_ref()))
    }

    fn check_convergence(&self, largest_eigenvalue: f64) -> Result<()> {
        let rate_limit = match self.decay {
            Some(decay) => (1.0 + decay) / (2.0 * largest_eigenvalue),
            None => 1.0 / (largest_eigenvalue + self.compute_penalty()),
        };
        if self.rate < rate_limit {
            return Ok(());
        }
        let error = ComputationError(format!("descent diverges at `rate` {}", self.rate));
        Err(anyhow::Error::new(Divergence { rate_limit }).context(error))
    }

    /// 1 − (ρ − 2ηs): the share of a coordinate that one step removes.
    fn compute_shrinkage(&self, eigenvalue: f64) -> f64 {
        2.0 * self.rate * (self.compute_penalty() + eigenvalue)
    }

    /// (ρ − 2ηs)ⁿ
    fn compute_start_weight(&self, eigenvalue: f64) -> f64 {
        (1.0 - self.compute_shrinkage(eigenvalue)).powi(self.iterations as i32)
    }

    /// 2η · Σₖ (ρ − 2ηs)ᵏ, for k below n.
    fn compute_target_weight(&self, eigenvalue: f64) -> f64 {
        let shrinkage = self.compute_shrinkage(eigenvalue);
        let step_count = self.iterations as f64;
        let geometric_sum = match shrinkage {
            0.0 => step_count,
            // This form avoids cancellation.
            ..0.5 => -(step_count * (-shrinkage).ln_1p()).exp_m1() / shrinkage,
            _ => (1.0 - self.compute_start_weight(eigenvalue)) / shrinkage,
        };
        2.0 * self.rate * geometric_sum
    }
}
