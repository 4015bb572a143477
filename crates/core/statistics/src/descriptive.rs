//! Point statistics of a slice of values.

pub fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn compute_population_variance(values: &[f64]) -> f64 {
    let mean = compute_mean(values);
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / values.len() as f64
}

/// The sample standard deviation, with n − 1 in the denominator.
pub fn compute_standard_deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    (compute_population_variance(values) * count / (count - 1.0)).sqrt()
}

/// The quantile of the values that are not NaN, interpolated linearly.
pub fn compute_quantile(values: &[f64], probability: f64) -> f64 {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let Some(last_index) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = probability * last_index as f64;
    let lower = sorted[position.floor() as usize];
    let upper = sorted[position.ceil() as usize];
    lower + (upper - lower) * position.fract()
}

pub fn compute_median(values: &[f64]) -> f64 {
    compute_quantile(values, 0.5)
}

/// NaN if either variable is constant.
pub fn compute_pearson(first: &[f64], second: &[f64]) -> f64 {
    if is_constant(first) || is_constant(second) {
        return f64::NAN;
    }
    let first_mean = compute_mean(first);
    let second_mean = compute_mean(second);
    let mut cross_products = 0.0;
    let mut first_squares = 0.0;
    let mut second_squares = 0.0;
    for (first_value, second_value) in first.iter().zip(second) {
        let first_deviation = first_value - first_mean;
        let second_deviation = second_value - second_mean;
        cross_products += first_deviation * second_deviation;
        first_squares += first_deviation * first_deviation;
        second_squares += second_deviation * second_deviation;
    }
    (cross_products / (first_squares * second_squares).sqrt()).clamp(-1.0, 1.0)
}

pub(crate) fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|value| *value == values[0])
}

/// `first − second`, element by element.
pub(crate) fn subtract_paired(first: &[f64], second: &[f64]) -> Vec<f64> {
    assert_eq!(first.len(), second.len(), "paired samples must have the same length");
    first.iter().zip(second).map(|(first_value, second_value)| first_value - second_value).collect()
}
