use crate::{
    random::{self, AliasTable, RngExt},
    simd::{self, LANES},
};
use pulp::{Simd, WithSimd};
use std::hint::black_box;

#[test]
fn alias_draws_follow_the_weights() {
    let table = AliasTable::new(&[(0, 1.0), (1, 0.0), (2, 6.0), (3, 3.0)]);
    let mut samples = vec![0; 200_000];
    table.fill_samples(&mut random::create_stream(1, &[]), &mut samples);
    for (outcome, expected) in (0..).zip([0.1, 0.0, 0.6, 0.3]) {
        let frequency = samples.iter().filter(|sample| **sample == outcome).count() as f64 / 200_000.0;
        assert!((frequency - expected).abs() <= 0.02 * expected, "outcome {outcome}: {frequency}");
    }
    let mut rng = random::create_stream(1, &[]);
    assert!(samples.iter().all(|sample| *sample == table.sample_outcome(&mut rng)));
}

/// Runs every kernel. `with_simd` and the kernels are inlined into the dispatcher, so they are compiled
/// once per instruction set; `black_box` keeps the compiler from evaluating them elsewhere.
struct KernelRun<'a> {
    left: &'a [f32],
    right: &'a [f32],
    lane_sets: &'a [[f32; LANES]; LANES],
    exponents: &'a [f32],
}

struct KernelResults {
    vector_bytes: usize,
    dot_product: f32,
    lane_set_sums: [f32; LANES],
    exponentials: Vec<f32>,
}

impl WithSimd for KernelRun<'_> {
    type Output = KernelResults;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> KernelResults {
        let inputs = black_box(self);
        let mut exponentials = inputs.exponents.to_vec();
        for value in &mut exponentials {
            *value = simd::exp(*value);
        }
        KernelResults {
            vector_bytes: size_of::<S::f32s>(),
            dot_product: simd::dot_product(inputs.left, inputs.right),
            lane_set_sums: simd::sum_lane_sets(simd, inputs.lane_sets),
            exponentials,
        }
    }
}

/// The documented order of operations, one scalar at a time.
fn compute_scalar_dot_product(left: &[f32], right: &[f32]) -> f32 {
    let remainder_start = left.len() / LANES * LANES;
    let mut lanes = [0.0; LANES];
    for index in 0..remainder_start {
        lanes[index % LANES] = libm::fmaf(left[index], right[index], lanes[index % LANES]);
    }
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] += lanes[lane + width];
        }
    }
    (remainder_start..left.len()).fold(lanes[0], |sum, index| libm::fmaf(left[index], right[index], sum))
}

fn sum_pairwise(values: &[f32]) -> f32 {
    if let [value] = values {
        return *value;
    }
    let (left, right) = values.split_at(values.len() / 2);
    sum_pairwise(left) + sum_pairwise(right)
}

/// 2ⁿ times the Taylor polynomial of e^r, where x = n ln 2 + r.
fn compute_scalar_exp(exponent: f32) -> f32 {
    let power = (f64::from(exponent) * f64::from(std::f32::consts::LOG2_E)).round_ties_even();
    let remainder = libm::fmaf(power as f32, -std::f32::consts::LN_2, exponent);
    let factorials = [120.0, 24.0, 6.0, 2.0, 1.0, 1.0];
    let polynomial =
        factorials.iter().fold(0.0, |sum, factorial| libm::fmaf(sum, remainder, 1.0 / factorial));
    libm::ldexpf(polynomial, power as i32)
}

#[test]
fn kernels_have_the_bits_of_their_scalar_oracles_on_every_instruction_set() {
    for length in [0, 1, 15, 16, 17, 77, 300] {
        let mut rng = random::create_stream(2, &[length]);
        let mut sample_values =
            |bound: f32| -> Vec<f32> { (0..length).map(|_| rng.random_range(-bound..bound)).collect() };
        let left = sample_values(1.0);
        let right = sample_values(1.0);
        let exponents = sample_values(80.0);
        let lane_sets = std::array::from_fn(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0)));
        let exact_dot_product: f64 =
            left.iter().zip(&right).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum();

        for (name, arch) in simd::list_available_archs() {
            let results = arch.dispatch(KernelRun {
                left: &left,
                right: &right,
                lane_sets: &lane_sets,
                exponents: &exponents,
            });
            let expected_vector_bytes = match name {
                "avx512" => 64,
                "avx2" => 32,
                "neon" => 16,
                _ => 4,
            };
            assert_eq!(results.vector_bytes, expected_vector_bytes, "{name}");
            assert_eq!(results.dot_product, compute_scalar_dot_product(&left, &right), "{name}, {length}");
            assert!((f64::from(results.dot_product) - exact_dot_product).abs() < 1e-5, "{name}, {length}");
            assert_eq!(results.lane_set_sums, lane_sets.map(|set| sum_pairwise(&set)), "{name}");
            for (exponent, actual) in exponents.iter().zip(results.exponentials) {
                assert_eq!(actual, compute_scalar_exp(*exponent), "{name}, exp({exponent})");
                let relative_error = f64::from(actual) / f64::from(*exponent).exp() - 1.0;
                assert!(relative_error.abs() < 5e-6, "{name}, exp({exponent})");
            }
        }
    }
}
