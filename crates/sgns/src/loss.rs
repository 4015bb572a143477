//! The sum of −ln p over many probabilities, kept as a product so that adding a term takes no logarithm.

use analogon_numeric::simd::LANES;
use std::f64::consts::LN_2;

const MANTISSA_BIT_COUNT: u32 = f32::MANTISSA_DIGITS - 1;
const MANTISSA_MASK: u32 = (1 << MANTISSA_BIT_COUNT) - 1;
const EXPONENT_BIAS: i32 = 127;

/// One product per lane, as a mantissa in [1, 2) and a binary exponent, so that it cannot underflow.
pub struct LossAccumulator {
    mantissas: [f32; LANES],
    exponents: [i32; LANES],
}

impl LossAccumulator {
    pub const ZERO: Self = Self { mantissas: [1.0; LANES], exponents: [0; LANES] };

    #[inline(always)]
    pub fn add_probability(&mut self, lane: usize, probability: f32) {
        let product_bits = (self.mantissas[lane] * probability).to_bits();
        let exponent = (product_bits >> MANTISSA_BIT_COUNT) as i32 - EXPONENT_BIAS;
        self.exponents[lane] = self.exponents[lane].wrapping_add(exponent);
        self.mantissas[lane] = f32::from_bits(product_bits & MANTISSA_MASK | 1f32.to_bits());
    }

    pub fn compute_total(&self) -> f64 {
        let compute_log_product =
            |lane: usize| libm::log(self.mantissas[lane].into()) + f64::from(self.exponents[lane]) * LN_2;
        -(0..LANES).map(compute_log_product).sum::<f64>()
    }
}
