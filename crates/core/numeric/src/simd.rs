//! The instruction set, chosen at run time.

pub use pulp::Arch;
use std::sync::LazyLock;

/// Sums run in this many lanes whatever the width of the machine's vectors.
pub const LANES: usize = 16;

/// The instruction sets that this machine has, widest first.
pub fn list_available_archs() -> Vec<(&'static str, Arch)> {
    let mut archs = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        archs.extend(pulp::x86::V4::try_new().map(|simd| ("avx512", Arch::V4(simd))));
        archs.extend(pulp::x86::V3::try_new().map(|simd| ("avx2", Arch::V3(simd))));
    }
    #[cfg(target_arch = "aarch64")]
    archs.push(("neon", Arch::new()));
    archs.push(("scalar", Arch::Scalar));
    archs
}

/// The instruction set that `ANALOGON_SIMD` names, or else the widest.
pub fn select_arch() -> Result<Arch, String> {
    let archs = list_available_archs();
    let requested_name = std::env::var("ANALOGON_SIMD").unwrap_or_default();
    if let Some((_, arch)) =
        archs.iter().find(|(name, _)| requested_name.is_empty() || *name == requested_name)
    {
        return Ok(*arch);
    }
    let names: Vec<&str> = archs.iter().map(|(name, _)| *name).collect();
    Err(format!("ANALOGON_SIMD is {requested_name:?}, but this machine has: {}", names.join(", ")))
}

/// The result of [`select_arch`], cached.
pub fn get_arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| select_arch().unwrap_or_default());
    *ARCH
}

/// Compiles `kernel` once per instruction set and runs the chosen one. It must be `#[inline(always)]`.
#[inline(always)]
pub fn dispatch<T>(kernel: impl FnOnce() -> T) -> T {
    get_arch().dispatch(kernel)
}

/// Prefetches the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

type Lanes = [f32; LANES];

/// Adds the upper half of the lanes to the lower half until one lane is left.
#[inline(always)]
fn sum_lanes(lanes: &Lanes) -> f32 {
    let sum_quarter = |lane: usize| (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 4] + lanes[lane + 12]);
    (sum_quarter(0) + sum_quarter(2)) + (sum_quarter(1) + sum_quarter(3))
}

#[inline(always)]
fn add_lanes<S: pulp::Simd>(simd: S, mut sum: Lanes, addend: Lanes) -> Lanes {
    for (sum, addend) in S::as_mut_simd_f32s(&mut sum).0.iter_mut().zip(S::as_simd_f32s(&addend).0) {
        *sum = simd.add_f32s(*sum, *addend);
    }
    sum
}

/// The eight sums of adjacent lanes of the first set, then those of the second.
#[inline(always)]
fn add_adjacent_lanes<S: pulp::Simd>(simd: S, sets: [Lanes; 2]) -> Lanes {
    let mut even_lanes = [0.0; LANES];
    let mut odd_lanes = [0.0; LANES];
    for lane in 0..LANES {
        even_lanes[lane] = sets.as_flattened()[2 * lane];
        odd_lanes[lane] = sets.as_flattened()[2 * lane + 1];
    }
    add_lanes(simd, even_lanes, odd_lanes)
}

/// The pairwise sum of each of [`LANES`] sets of lanes, all at once.
#[inline(always)]
pub fn sum_lane_sets<S: pulp::Simd>(simd: S, sets: &[Lanes; LANES]) -> Lanes {
    // Adding zero puts a set in a register, where one shuffle selects its lanes. From memory, the compiler
    // would load them one by one.
    macro_rules! reduce_tree {
        ($set_index:literal) => {
            add_lanes(simd, sets[$set_index], [0.0; LANES])
        };
        (($left:tt $right:tt)) => {
            add_adjacent_lanes(simd, [reduce_tree!($left), reduce_tree!($right)])
        };
    }
    reduce_tree!(((((0 1) (2 3)) ((4 5) (6 7))) (((8 9) (10 11)) ((12 13) (14 15)))))
}

/// Fused multiply-adds in [`LANES`] lanes, then the sum of the lanes, then the remaining elements in order.
/// Call it within [`dispatch`].
#[inline(always)]
pub fn dot_product(left: &[f32], right: &[f32]) -> f32 {
    let (left_chunks, left_remainder) = left.as_chunks::<LANES>();
    let (right_chunks, right_remainder) = right.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (left, right) in left_chunks.iter().zip(right_chunks) {
        for lane in 0..LANES {
            lanes[lane] = left[lane].mul_add(right[lane], lanes[lane]);
        }
    }
    let remainders = left_remainder.iter().zip(right_remainder);
    remainders.fold(sum_lanes(&lanes), |sum, (left, right)| left.mul_add(*right, sum))
}

/// e^x for |x| ≤ 80, with a relative error below 5e-6, from correctly rounded operations that vectorise.
/// Call it within [`dispatch`].
#[inline(always)]
pub fn exp(exponent: f32) -> f32 {
    use std::f32::consts::{LN_2, LOG2_E};
    // Adding 1.5 · 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDING_BIAS: f32 = 12_582_912.0;
    let biased_power = exponent.mul_add(LOG2_E, ROUNDING_BIAS);
    let remainder = (biased_power - ROUNDING_BIAS).mul_add(-LN_2, exponent);
    let mut polynomial: f32 = 1.0 / 120.0;
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        polynomial = polynomial.mul_add(remainder, coefficient);
    }
    f32::from_bits(polynomial.to_bits().wrapping_add(biased_power.to_bits() << 23))
}
