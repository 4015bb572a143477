//! How parallel the offsets of word pairs are.
//!
//! A pair is given as the indices of its first and second word in the Gram matrix of the words.

use analogon_linalg::Mat;

/// An offset counts as zero if its squared length is below this share of its first word's.
const MIN_RELATIVE_SQUARED_LENGTH: f64 = 1e-6;

fn compute_squared_length(gram: &Mat<f64>, pair: [u32; 2]) -> f64 {
    let [start, end] = pair.map(|index| index as usize);
    gram[(end, end)] - 2.0 * gram[(start, end)] + gram[(start, start)]
}

/// Whether the two words of `pair` have the same vector, to rounding.
pub fn is_zero_offset(gram: &Mat<f64>, pair: [u32; 2]) -> bool {
    let start = pair[0] as usize;
    compute_squared_length(gram, pair) <= MIN_RELATIVE_SQUARED_LENGTH * gram[(start, start)]
}

struct Offset {
    pair_index: usize,
    start: usize,
    end: usize,
    inverse_length: f64,
}

/// Calls `visit` with the indices of every two of `pairs` and the cosine of their offsets. Zero offsets are
/// left out.
pub fn for_each_offset_cosine(gram: &Mat<f64>, pairs: &[[u32; 2]], mut visit: impl FnMut(usize, usize, f64)) {
    let mut offsets: Vec<Offset> = Vec::with_capacity(pairs.len());
    for (pair_index, &pair) in pairs.iter().enumerate().filter(|(_, pair)| !is_zero_offset(gram, **pair)) {
        let [start, end] = pair.map(|index| index as usize);
        let inverse_length = 1.0 / compute_squared_length(gram, pair).sqrt();
        let start_products = gram.col_as_slice(start);
        let end_products = gram.col_as_slice(end);
        for other in &offsets {
            let product = end_products[other.end] - end_products[other.start] - start_products[other.end]
                + start_products[other.start];
            visit(other.pair_index, pair_index, product * inverse_length * other.inverse_length);
        }
        offsets.push(Offset { pair_index, start, end, inverse_length });
    }
}

/// The cosines of [`for_each_offset_cosine`].
pub fn compute_offset_cosines(gram: &Mat<f64>, pairs: &[[u32; 2]]) -> Vec<f64> {
    let mut cosines = Vec::new();
    for_each_offset_cosine(gram, pairs, |_, _, cosine| cosines.push(cosine));
    cosines
}
