//! A segment's tokens, padded so that reading around any position needs no bounds arithmetic.

use analogon_model::corpus::DOCUMENT_END;
use analogon_numeric::simd::prefetch;

/// Runs of tokens are copied in blocks of this length, which reads and writes past their end.
pub const COPY_LENGTH: usize = 16;
/// How many iterations ahead tokens are prefetched.
pub const PREFETCH_DISTANCE: usize = 16;

/// The number of tokens that precede and follow the counted ones.
pub fn compute_padding(window: usize) -> usize {
    2 * window + COPY_LENGTH
}

pub struct PaddedTokens<'a> {
    pub tokens: &'a [u32],
    pub window: usize,
    /// The id of every word outside the vocabulary, which is the vocabulary's size.
    pub oov_token_id: u32,
}

impl PaddedTokens<'_> {
    /// The first and the last position within `radius` of `position` in the same document.
    #[inline(always)]
    pub fn find_window_bounds(&self, position: usize, radius: usize) -> (usize, usize) {
        let is_in_document = |token: &&u32| **token != DOCUMENT_END;
        let left_count =
            self.tokens[position - radius..position].iter().rev().take_while(is_in_document).count();
        let right_count =
            self.tokens[position + 1..=position + radius].iter().take_while(is_in_document).count();
        (position - left_count, position + right_count)
    }

    /// Prefetches the window that a loop over `positions` reaches [`PREFETCH_DISTANCE`] after `index`.
    #[inline(always)]
    pub fn prefetch_window(&self, positions: &[u32], index: usize, radius: usize) {
        if let Some(position) = positions.get(index + PREFETCH_DISTANCE) {
            let centre = self.tokens.as_ptr().wrapping_add(*position as usize);
            prefetch(centre.wrapping_sub(radius));
            prefetch(centre);
            prefetch(centre.wrapping_add(radius));
        }
    }
}
