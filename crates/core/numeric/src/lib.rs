//! Numeric primitives that several stages share. All of them give the same bits on every machine.

mod huge_page_buffer;
mod log_table;
pub mod random;
pub mod simd;
#[cfg(test)]
mod tests;

pub use huge_page_buffer::HugePageBuffer;
pub use log_table::{LOG_TABLE, LogTable};

/// The members of a bit set that lie in `bits`, which is its 64-bit block number `block_index`.
#[inline(always)]
pub fn iterate_set_bits(block_index: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let bit_index = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(block_index * 64 + bit_index)
    })
}
