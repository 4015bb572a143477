//! A hash table from words to provisional ids and counts, with a fast key for short words.

use foldhash::HashMap;
use std::{
    hash::{Hash, Hasher},
    ops::AddAssign,
};

pub const INLINE_KEY_BYTES: usize = size_of::<u128>();

/// A short word is padded with NULs, which no token holds, and compared as one integer.
#[derive(PartialEq, Eq)]
pub enum WordKey {
    Inline([u8; INLINE_KEY_BYTES]),
    Boxed(Box<[u8]>),
}

impl WordKey {
    /// The first `length` bytes of `padded_text`, which has at least [`INLINE_KEY_BYTES`]. `length` is not 0.
    #[inline(always)]
    pub fn new(padded_text: &[u8], length: usize) -> Self {
        if length > INLINE_KEY_BYTES {
            return Self::Boxed(padded_text[..length].into());
        }
        let bytes = u128::from_le_bytes(*padded_text.first_chunk().expect("the text is padded"));
        Self::Inline((bytes & (u128::MAX >> (8 * (INLINE_KEY_BYTES - length)))).to_le_bytes())
    }

    /// An integer that orders words by their first eight bytes.
    pub fn sort_prefix(&self) -> u64 {
        let bytes = match self {
            Self::Inline(bytes) => &bytes[..],
            Self::Boxed(bytes) => bytes,
        };
        u64::from_be_bytes(*bytes.first_chunk().expect("a key is padded or long"))
    }

    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Inline(bytes) => {
                let padding_length = u128::from_le_bytes(*bytes).leading_zeros() as usize / 8;
                &bytes[..INLINE_KEY_BYTES - padding_length]
            }
            Self::Boxed(bytes) => bytes,
        }
    }
}

impl Hash for WordKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Inline(bytes) => state.write_u128(u128::from_le_bytes(*bytes)),
            Self::Boxed(bytes) => state.write(bytes),
        }
    }
}

pub struct WordEntry<Count> {
    /// The number of distinct words that were added before this one.
    pub id: u32,
    pub count: Count,
}

pub type WordCounts<Count> = HashMap<WordKey, WordEntry<Count>>;

/// Adds `count` to a word's count, and returns its id.
#[inline(always)]
pub fn add_word<Count: AddAssign>(word_counts: &mut WordCounts<Count>, word: WordKey, count: Count) -> u32 {
    if let Some(entry) = word_counts.get_mut(&word) {
        entry.count += count;
        return entry.id;
    }
    let id = word_counts.len() as u32;
    word_counts.insert(word, WordEntry { id, count });
    id
}
