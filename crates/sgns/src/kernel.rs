//! One SGD step for a window, written once for every instruction set.
//!
//! For an input row x and an output row o, let s be +1 for the true context and −1 for a negative.
//! The loss is −ln σ(s x·o), so with the coefficient g = rate · s · σ(−s x·o) the step is x += g o and
//! o += g x. A batch computes all its dot products, then all its coefficients, then all its updates.
//!
//! Sums run in [`LANES`] lanes in a fixed order, so the width of the machine's vectors changes no bit.

use crate::{
    loss::LossAccumulator,
    weights::{CacheLine, RowPointer},
};
use analogon_numeric::simd::{self, LANES};
use pulp::Simd;

/// Larger windows and more negatives take several batches.
const MAX_BATCH_INPUTS: usize = 10;
const MAX_BATCH_OUTPUTS: usize = 6;
const MAX_BATCH_PAIRS: usize = (MAX_BATCH_INPUTS * MAX_BATCH_OUTPUTS).next_multiple_of(LANES);
/// Logits are clamped to this magnitude, within the domain of [`simd::exp`].
const MAX_LOGIT: f32 = 30.0;

pub struct WindowRows<'a> {
    pub inputs: &'a [RowPointer],
    /// The true context, then the negatives: one shared set, or one set for each input.
    pub outputs: &'a [RowPointer],
    pub negative_count: usize,
    /// Rows of later windows. Each update pops two from each queue and prefetches them line by line. The dot
    /// products prefetch nothing, since loads are already their bottleneck.
    pub prefetch_queues: [&'a [RowPointer]; 2],
}

impl WindowRows<'_> {
    #[inline(always)]
    fn pop_prefetch_rows(&mut self) -> PrefetchRows {
        // An empty queue yields a row that is already in cache, so that the loops need no branch.
        let mut pop_row =
            |queue: usize| *self.prefetch_queues[queue].split_off_first().unwrap_or(&self.outputs[0]);
        PrefetchRows([pop_row(0), pop_row(0), pop_row(1), pop_row(1)])
    }
}

/// The rows to prefetch during one update.
#[derive(Clone, Copy)]
struct PrefetchRows([RowPointer; 4]);

impl PrefetchRows {
    #[inline(always)]
    fn prefetch_line(self, line: usize) {
        for row in self.0 {
            simd::prefetch(row.0.wrapping_add(line));
        }
    }
}

/// The part of a batch whose sums fit in registers: `INPUTS` inputs, and `OUTPUTS` outputs for each.
struct Tile<const INPUTS: usize, const OUTPUTS: usize> {
    inputs: [RowPointer; INPUTS],
    outputs: [[RowPointer; OUTPUTS]; INPUTS],
    /// The index in the batch of the pair of its first input and its first output.
    first_pair: usize,
}

#[repr(align(64))]
struct AlignedLines([CacheLine; MAX_BATCH_PAIRS]);

/// In its methods, `SHARED` is whether all inputs of a window have the same negatives.
pub struct Kernel<S> {
    simd: S,
    lines_per_row: usize,
    learning_rate: f32,
    pub loss: LossAccumulator,
    /// For each pair of the batch, the lanes of its dot product.
    partial_sums: AlignedLines,
    /// For each pair, g.
    coefficients: [f32; MAX_BATCH_PAIRS],
    /// For each pair, s, or 0 if the pair is skipped.
    signs: [f32; MAX_BATCH_PAIRS],
}

impl<S: Simd> Kernel<S> {
    const VECTORS_PER_LINE: usize = size_of::<CacheLine>() / size_of::<S::f32s>();
    /// The scalar fallback is neither unrolled nor inlined, which would dominate this crate's compile time.
    const IS_SCALAR: bool = Self::VECTORS_PER_LINE == LANES;

    #[inline(always)]
    fn count_vectors_per_line() -> usize {
        if Self::IS_SCALAR { std::hint::black_box(LANES) } else { Self::VECTORS_PER_LINE }
    }

    #[inline(always)]
    fn get_vector_pointer(row: RowPointer, line: usize, vector: usize) -> *mut S::f32s {
        row.0.wrapping_add(line).cast::<S::f32s>().wrapping_add(vector)
    }

    #[inline(always)]
    pub fn new(simd: S, lines_per_row: usize, learning_rate: f32) -> Self {
        Self {
            simd,
            lines_per_row,
            learning_rate,
            loss: LossAccumulator::ZERO,
            partial_sums: AlignedLines([[0.0; LANES]; MAX_BATCH_PAIRS]),
            coefficients: [0.0; MAX_BATCH_PAIRS],
            signs: [0.0; MAX_BATCH_PAIRS],
        }
    }

    /// # Safety
    /// Each input and output is valid for reads and writes of `lines_per_row` lines, and no other thread
    /// accesses it. Rows may repeat: the kernel creates no reference to them.
    #[inline(always)]
    pub unsafe fn train_window<const SHARED: bool>(&mut self, window: &mut WindowRows<'_>) {
        let output_count = window.negative_count + 1;
        let mut first_output = 0;
        while first_output < output_count {
            for first_input in (0..window.inputs.len()).step_by(MAX_BATCH_INPUTS) {
                // SAFETY: the caller guarantees the same condition.
                unsafe {
                    match output_count - first_output {
                        1 => self.dispatch_batch::<1, SHARED>(window, first_input, first_output),
                        2 => self.dispatch_batch::<2, SHARED>(window, first_input, first_output),
                        3 => self.dispatch_batch::<3, SHARED>(window, first_input, first_output),
                        4 => self.dispatch_batch::<4, SHARED>(window, first_input, first_output),
                        5 => self.dispatch_batch::<5, SHARED>(window, first_input, first_output),
                        _ => self.dispatch_batch::<MAX_BATCH_OUTPUTS, SHARED>(
                            window,
                            first_input,
                            first_output,
                        ),
                    }
                }
            }
            first_output += MAX_BATCH_OUTPUTS;
        }
    }

    /// # Safety
    /// As for [`Self::train_window`].
    #[inline(always)]
    unsafe fn dispatch_batch<const OUTPUTS: usize, const SHARED: bool>(
        &mut self,
        window: &mut WindowRows<'_>,
        first_input: usize,
        first_output: usize,
    ) {
        // SAFETY: the caller guarantees the same condition.
        unsafe {
            if Self::IS_SCALAR {
                call_without_inlining(|| {
                    self.train_batch::<OUTPUTS, SHARED>(window, first_input, first_output)
                });
            } else {
                self.train_batch::<OUTPUTS, SHARED>(window, first_input, first_output);
            }
        }
    }

    /// Trains the inputs from `first_input` on against `OUTPUTS` outputs from `first_output` on.
    ///
    /// # Safety
    /// As for [`Self::train_window`].
    #[inline(always)]
    unsafe fn train_batch<const OUTPUTS: usize, const SHARED: bool>(
        &mut self,
        window: &mut WindowRows<'_>,
        first_input: usize,
        first_output: usize,
    ) {
        let inputs = &window.inputs[first_input..window.inputs.len().min(first_input + MAX_BATCH_INPUTS)];
        let all_outputs = window.outputs;
        let negative_count = window.negative_count;
        let get_outputs = |input: usize| {
            let negative_offset = if SHARED { 0 } else { (first_input + input) * negative_count };
            select_outputs::<OUTPUTS>(all_outputs, first_output, negative_offset)
        };
        // Inputs that share at least their first output are taken two at a time, to save loads and stores.
        let paired_input_count = if SHARED || first_output == 0 { inputs.len() & !1 } else { 0 };

        let mut signs = [1.0; OUTPUTS];
        for (input, input_signs) in
            self.signs.as_chunks_mut::<OUTPUTS>().0[..inputs.len()].iter_mut().enumerate()
        {
            if input == 0 || !SHARED {
                // As in word2vec, a negative that is the true context is skipped.
                signs = get_outputs(input).map(|output| if output == all_outputs[0] { 0.0 } else { -1.0 });
                signs[0] = if first_output == 0 { 1.0 } else { signs[0] };
            }
            *input_signs = signs;
        }
        // SAFETY: every row of each tile is one of the window's.
        unsafe {
            for input in (0..paired_input_count).step_by(2) {
                let tile = Tile {
                    inputs: [inputs[input], inputs[input + 1]],
                    outputs: [get_outputs(input), get_outputs(input + 1)],
                    first_pair: input * OUTPUTS,
                };
                self.compute_dot_products::<2, OUTPUTS, SHARED>(tile);
            }
            for (input, row) in inputs.iter().enumerate().skip(paired_input_count) {
                let tile =
                    Tile { inputs: [*row], outputs: [get_outputs(input)], first_pair: input * OUTPUTS };
                self.compute_dot_products::<1, OUTPUTS, SHARED>(tile);
            }
            self.compute_coefficients(inputs.len() * OUTPUTS);
            for input in (0..paired_input_count).step_by(2) {
                let tile = Tile {
                    inputs: [inputs[input], inputs[input + 1]],
                    outputs: [get_outputs(input), get_outputs(input + 1)],
                    first_pair: input * OUTPUTS,
                };
                self.update_rows::<2, OUTPUTS, SHARED>(tile, window.pop_prefetch_rows());
            }
            for (input, row) in inputs.iter().enumerate().skip(paired_input_count) {
                let tile =
                    Tile { inputs: [*row], outputs: [get_outputs(input)], first_pair: input * OUTPUTS };
                self.update_rows::<1, OUTPUTS, SHARED>(tile, window.pop_prefetch_rows());
            }
        }
    }

    /// # Safety
    /// The tile's rows meet the condition of [`Self::train_window`].
    #[inline(always)]
    unsafe fn compute_dot_products<const INPUTS: usize, const OUTPUTS: usize, const SHARED: bool>(
        &mut self,
        Tile { inputs, outputs, first_pair }: Tile<INPUTS, OUTPUTS>,
    ) {
        let simd = self.simd;
        let partial_sums = &mut self.partial_sums.0[first_pair..][..INPUTS * OUTPUTS];
        // One pass covers both vectors of a line if that leaves each sum in a register.
        let vectors_per_pass = if Self::VECTORS_PER_LINE == 2 && INPUTS * OUTPUTS <= 6 { 2 } else { 1 };
        for first_vector in (0..Self::count_vectors_per_line()).step_by(vectors_per_pass) {
            let mut sums = [[[simd.splat_f32s(0.0); OUTPUTS]; INPUTS]; 2];
            for line in 0..self.lines_per_row {
                for (vector, sums) in (first_vector..).zip(&mut sums[..vectors_per_pass]) {
                    // SAFETY: `line` is within each row, and `vector` within the line.
                    let load_vector = |row| unsafe { Self::get_vector_pointer(row, line, vector).read() };
                    for output in 0..OUTPUTS {
                        for input in 0..INPUTS {
                            let output_row = outputs[if SHARED || output == 0 { 0 } else { input }][output];
                            sums[input][output] = simd.mul_add_f32s(
                                load_vector(inputs[input]),
                                load_vector(output_row),
                                sums[input][output],
                            );
                        }
                    }
                }
            }
            for (vector, sums) in (first_vector..).zip(&sums[..vectors_per_pass]) {
                for (lanes, sum) in partial_sums.iter_mut().zip(sums.as_flattened()) {
                    S::as_mut_simd_f32s(lanes).0[vector] = *sum;
                }
            }
        }
    }

    /// Computes the coefficients and the loss of the first `pair_count` pairs from their dot products.
    #[inline(always)]
    fn compute_coefficients(&mut self, pair_count: usize) {
        let chunks =
            self.coefficients.as_chunks_mut::<LANES>().0.iter_mut().zip(self.signs.as_chunks::<LANES>().0);
        for (chunk_index, (coefficients, signs)) in chunks.take(pair_count.div_ceil(LANES)).enumerate() {
            let dot_products =
                simd::sum_lane_sets(self.simd, &self.partial_sums.0.as_chunks().0[chunk_index]);
            let active_lane_count = (pair_count - chunk_index * LANES) as i32;
            for lane in 0..LANES {
                let sign = if (lane as i32) < active_lane_count { signs[lane] } else { 0.0 };
                let odds = simd::exp((sign * dot_products[lane]).clamp(-MAX_LOGIT, MAX_LOGIT));
                let error_probability = 1.0 / (1.0 + odds);
                coefficients[lane] = self.learning_rate * sign * error_probability;
                self.loss.add_probability(lane, if sign == 0.0 { 1.0 } else { odds * error_probability });
            }
        }
    }

    /// # Safety
    /// The tile's rows meet the condition of [`Self::train_window`].
    #[inline(always)]
    unsafe fn update_rows<const INPUTS: usize, const OUTPUTS: usize, const SHARED: bool>(
        &mut self,
        Tile { inputs, outputs, first_pair }: Tile<INPUTS, OUTPUTS>,
        prefetch_rows: PrefetchRows,
    ) {
        let simd = self.simd;
        let mut coefficients = [[simd.splat_f32s(0.0); OUTPUTS]; INPUTS];
        let scalar_coefficients = &self.coefficients[first_pair..][..INPUTS * OUTPUTS];
        for (coefficient, scalar) in coefficients.as_flattened_mut().iter_mut().zip(scalar_coefficients) {
            *coefficient = simd.splat_f32s(*scalar);
        }
        for line in 0..self.lines_per_row {
            for vector in 0..Self::count_vectors_per_line() {
                let get_pointer = |row| Self::get_vector_pointer(row, line, vector);
                // SAFETY: `line` is within each row, and `vector` within the line. A row is read again right
                // before it is written, so one that occurs twice gets both changes.
                unsafe {
                    let mut input_values = [simd.splat_f32s(0.0); INPUTS];
                    let mut input_changes = [simd.splat_f32s(0.0); INPUTS];
                    for input in 0..INPUTS {
                        input_values[input] = get_pointer(inputs[input]).read();
                    }
                    for output in 0..OUTPUTS {
                        let inputs_per_output = if SHARED || output == 0 { INPUTS } else { 1 };
                        for (first_input, outputs) in outputs[..INPUTS / inputs_per_output].iter().enumerate()
                        {
                            let output_pointer = get_pointer(outputs[output]);
                            let old_value = output_pointer.read();
                            let mut new_value = old_value;
                            for input in first_input..first_input + inputs_per_output {
                                let coefficient = coefficients[input][output];
                                input_changes[input] =
                                    simd.mul_add_f32s(coefficient, old_value, input_changes[input]);
                                new_value = simd.mul_add_f32s(coefficient, input_values[input], new_value);
                            }
                            output_pointer.write(new_value);
                        }
                    }
                    for input in 0..INPUTS {
                        let input_pointer = get_pointer(inputs[input]);
                        input_pointer.write(simd.add_f32s(input_pointer.read(), input_changes[input]));
                    }
                }
            }
            prefetch_rows.prefetch_line(line);
        }
    }
}

#[inline(never)]
fn call_without_inlining(function: impl FnOnce()) {
    function();
}

/// `OUTPUTS` outputs from `first_output` on, for the input whose negatives start `negative_offset` rows after
/// those of the first input.
#[inline(always)]
fn select_outputs<const OUTPUTS: usize>(
    all_outputs: &[RowPointer],
    first_output: usize,
    negative_offset: usize,
) -> [RowPointer; OUTPUTS] {
    let mut outputs: [RowPointer; OUTPUTS] =
        *all_outputs[negative_offset + first_output..].first_chunk().expect("each input has its negatives");
    outputs[0] = if first_output == 0 { all_outputs[0] } else { outputs[0] };
    outputs
}
