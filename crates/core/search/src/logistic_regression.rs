//! Weighted logistic regression with an L2 penalty (C = 1) and an unpenalised intercept, for many
//! leave-one-group-out folds at once.
//!
//! The loss is ½‖w‖² + Σ weightᵢ · logloss(xᵢ·w + intercept, yᵢ). Each fold starts from the fit on all
//! samples and runs nonlinear conjugate gradients, preconditioned by that fit's inverse Hessian. A fold
//! then takes a few iterations, and an iteration over a batch of folds is three matrix products.

use analogon_linalg::{self as linalg, Mat};
use analogon_runtime::{Progress, map_parallel_ordered};
use analogon_stage::ComputationError;
use anyhow::Result;

const MAX_ITERATIONS: usize = 500;
/// A fold has converged when gᵀH⁻¹g is below this, for its gradient g and the preconditioner H⁻¹.
const CONVERGENCE_THRESHOLD: f64 = 1e-11;
const FOLDS_PER_BATCH: usize = 32;

pub(crate) struct Sample {
    /// A fold leaves out all samples of one group.
    pub group: usize,
    pub is_positive: bool,
    pub weight: f64,
}

pub(crate) struct FittedModel {
    pub coefficients: Vec<f32>,
    /// One value αᵢ per sample, such that `coefficients` is Σ αᵢ xᵢ.
    pub dual_coefficients: Vec<f32>,
    pub intercept: f32,
}

pub(crate) struct LogisticRegression<'a> {
    /// One row per sample: its features, then a 1 for the intercept.
    design: Mat<f64>,
    samples: &'a [Sample],
    pub max_iterations: usize,
}

/// The optimiser's state, with one column per fold.
struct FoldBatch<'a> {
    held_out_groups: &'a [Option<usize>],
    /// The coefficients, then the intercept.
    parameters: Mat<f64>,
    logits: Mat<f64>,
    /// The first derivative of each sample's weighted loss by its logit.
    slopes: Mat<f64>,
    /// The second derivative of each sample's weighted loss by its logit.
    curvatures: Mat<f64>,
}

fn compute_dot_product(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// `target = target_scale · target + source_scale · source`
fn combine_in_place(target: &mut [f64], target_scale: f64, source: &[f64], source_scale: f64) {
    for (target, source) in target.iter_mut().zip(source) {
        *target = target_scale * *target + source_scale * source;
    }
}

impl<'a> LogisticRegression<'a> {
    pub fn new(features: &Mat<f64>, samples: &'a [Sample]) -> Self {
        let feature_count = features.ncols();
        let get_cell = |row, column| if column < feature_count { features[(row, column)] } else { 1.0 };
        let design = Mat::from_fn(samples.len(), feature_count + 1, get_cell);
        Self { design, samples, max_iterations: MAX_ITERATIONS }
    }

    fn feature_count(&self) -> usize {
        self.design.ncols() - 1
    }

    /// Fits one model per entry of `held_out_groups`, and passes them to `consume_model` in order.
    pub fn fit_folds(
        &self,
        held_out_groups: &[Option<usize>],
        progress: &Progress,
        mut consume_model: impl FnMut(FittedModel),
    ) -> Result<()> {
        let mut full_fit = self.start_batch(&[None], &vec![0.0; self.design.ncols()]);
        let initial_preconditioner = self.invert_hessian(&full_fit)?;
        self.minimise_loss(&mut full_fit, &initial_preconditioner, progress)?;
        let preconditioner = self.invert_hessian(&full_fit)?;

        let fit_batch = |held_out_groups: &[Option<usize>]| -> Result<Vec<FittedModel>> {
            let mut batch = self.start_batch(held_out_groups, full_fit.parameters.col_as_slice(0));
            self.minimise_loss(&mut batch, &preconditioner, progress)?;
            Ok((0..held_out_groups.len()).map(|fold| self.extract_model(&batch, fold)).collect())
        };
        map_parallel_ordered(held_out_groups.chunks(FOLDS_PER_BATCH), fit_batch, |models| {
            models?.into_iter().for_each(&mut consume_model);
            Ok(())
        })
    }

    fn start_batch<'b>(
        &self,
        held_out_groups: &'b [Option<usize>],
        initial_parameters: &[f64],
    ) -> FoldBatch<'b> {
        let fold_count = held_out_groups.len();
        let parameters = Mat::from_fn(initial_parameters.len(), fold_count, |row, _| initial_parameters[row]);
        let initial_logits = linalg::multiply_f64(self.design.as_ref(), parameters.subcols(0, 1));
        let mut batch = FoldBatch {
            held_out_groups,
            parameters,
            logits: Mat::from_fn(self.samples.len(), fold_count, |row, _| initial_logits[(row, 0)]),
            slopes: Mat::zeros(self.samples.len(), fold_count),
            curvatures: Mat::zeros(self.samples.len(), fold_count),
        };
        (0..fold_count).for_each(|fold| self.update_derivatives(&mut batch, fold));
        batch
    }

    fn update_derivatives(&self, batch: &mut FoldBatch<'_>, fold: usize) {
        let logits = batch.logits.col_as_slice(fold);
        let slopes = batch.slopes.col_as_slice_mut(fold);
        let curvatures = batch.curvatures.col_as_slice_mut(fold);
        for (index, sample) in self.samples.iter().enumerate() {
            let weight = if batch.held_out_groups[fold] == Some(sample.group) { 0.0 } else { sample.weight };
            let probability = 1.0 / (1.0 + libm::exp(-logits[index]));
            slopes[index] = weight * (probability - f64::from(sample.is_positive));
            curvatures[index] = weight * probability * (1.0 - probability);
        }
    }

    /// The inverse Hessian of the loss of the batch's first fold.
    fn invert_hessian(&self, batch: &FoldBatch<'_>) -> Result<Mat<f64>> {
        let parameter_count = self.design.ncols();
        let weighted_design = Mat::from_fn(self.samples.len(), parameter_count, |row, column| {
            batch.curvatures[(row, 0)] * self.design[(row, column)]
        });
        let mut hessian = linalg::multiply_f64(self.design.transpose(), weighted_design.as_ref());
        (0..self.feature_count()).for_each(|index| hessian[(index, index)] += 1.0);
        linalg::solve_shifted(hessian, 0.0, Mat::<f64>::identity(parameter_count, parameter_count).as_ref())
    }

    fn compute_gradients(&self, batch: &FoldBatch<'_>) -> Mat<f64> {
        let mut gradients = linalg::multiply_f64(self.design.transpose(), batch.slopes.as_ref());
        for fold in 0..gradients.ncols() {
            let coefficients = &batch.parameters.col_as_slice(fold)[..self.feature_count()];
            combine_in_place(gradients.col_as_slice_mut(fold), 1.0, coefficients, 1.0);
        }
        gradients
    }

    fn minimise_loss(
        &self,
        batch: &mut FoldBatch<'_>,
        preconditioner: &Mat<f64>,
        progress: &Progress,
    ) -> Result<()> {
        let fold_count = batch.held_out_groups.len();
        let mut directions = Mat::<f64>::zeros(self.design.ncols(), fold_count);
        let mut previous_gradients = directions.clone();
        let mut previous_errors = vec![f64::INFINITY; fold_count];
        for _ in 0..self.max_iterations {
            progress.check_cancelled()?;
            let gradients = self.compute_gradients(batch);
            let scaled_gradients = linalg::multiply_f64(preconditioner.as_ref(), gradients.as_ref());
            let mut active_folds = Vec::new();
            for (fold, previous_error) in previous_errors.iter_mut().enumerate() {
                let scaled_gradient = scaled_gradients.col_as_slice(fold);
                let error = compute_dot_product(scaled_gradient, gradients.col_as_slice(fold));
                if error < CONVERGENCE_THRESHOLD {
                    continue;
                }
                // The Polak–Ribière coefficient, with a restart where it is negative.
                let overlap = compute_dot_product(scaled_gradient, previous_gradients.col_as_slice(fold));
                let momentum = ((error - overlap) / *previous_error).max(0.0);
                combine_in_place(directions.col_as_slice_mut(fold), momentum, scaled_gradient, -1.0);
                *previous_error = error;
                active_folds.push(fold);
            }
            if active_folds.is_empty() {
                return Ok(());
            }
            let logit_changes = linalg::multiply_f64(self.design.as_ref(), directions.as_ref());
            for fold in active_folds {
                let direction = directions.col_as_slice(fold);
                let slope = compute_dot_product(direction, gradients.col_as_slice(fold));
                self.take_step(batch, fold, direction, logit_changes.col_as_slice(fold), slope);
            }
            previous_gradients = gradients;
        }
        let message = format!(
            "the logistic regression of LRCos did not converge in {} iterations",
            self.max_iterations
        );
        Err(ComputationError(message).into())
    }

    /// Moves one fold along `direction` by a damped Newton step. The logistic loss's third derivative is
    /// bounded by its second, so the step ln(1 + t) / m, for a Newton step that changes a logit by at most
    /// t and a direction that changes it by at most m, always lowers the loss.
    fn take_step(
        &self,
        batch: &mut FoldBatch<'_>,
        fold: usize,
        direction: &[f64],
        logit_changes: &[f64],
        slope: f64,
    ) {
        let coefficient_changes = &direction[..self.feature_count()];
        let mut curvature = compute_dot_product(coefficient_changes, coefficient_changes);
        let mut max_logit_change = 1e-100f64;
        for (change, sample_curvature) in logit_changes.iter().zip(batch.curvatures.col_as_slice(fold)) {
            curvature += sample_curvature * change * change;
            max_logit_change = max_logit_change.max(change.abs());
        }
        let newton_step = -slope / curvature;
        let step =
            (libm::log1p(newton_step.abs() * max_logit_change) / max_logit_change).copysign(newton_step);
        combine_in_place(batch.parameters.col_as_slice_mut(fold), 1.0, direction, step);
        combine_in_place(batch.logits.col_as_slice_mut(fold), 1.0, logit_changes, step);
        self.update_derivatives(batch, fold);
    }

    fn extract_model(&self, batch: &FoldBatch<'_>, fold: usize) -> FittedModel {
        let parameters = batch.parameters.col_as_slice(fold);
        FittedModel {
            coefficients: parameters[..self.feature_count()].iter().map(|value| *value as f32).collect(),
            dual_coefficients: batch.slopes.col_as_slice(fold).iter().map(|slope| -slope as f32).collect(),
            intercept: parameters[self.feature_count()] as f32,
        }
    }
}
