//! Lists of words. A word is a byte string, and its id is its index in the list.

use analogon_store::{Artifact, Writer};
use anyhow::{Result, ensure};
use bstr::BStr;

pub const MAX_WORDS: usize = 100_000_000;
pub const MAX_WORD_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy)]
pub struct Words<'a> {
    bytes: &'a [u8],
    /// The end offset of each word in `bytes`.
    ends: &'a [u64],
}

impl<'a> Words<'a> {
    pub fn open(artifact: &'a Artifact) -> Result<Self> {
        let bytes = artifact.read_array("words")?;
        let ends = artifact.read_array::<u64>("word_ends")?;
        let is_valid = ends.is_sorted() && ends.last().is_none_or(|end| *end <= bytes.len() as u64);
        ensure!(is_valid, "artifact {:?} has a malformed word list", artifact.digest());
        Ok(Self { bytes, ends })
    }

    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.write_array("words", &self.bytes[..self.start_offset(self.len())])?;
        writer.write_array("word_ends", self.ends)
    }

    fn start_offset(&self, id: usize) -> usize {
        id.checked_sub(1).map_or(0, |previous_id| self.ends[previous_id] as usize)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, id: u32) -> &'a BStr {
        BStr::new(&self.bytes[self.start_offset(id as usize)..self.ends[id as usize] as usize])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a BStr> + use<'a> {
        let words = *self;
        (0..self.len() as u32).map(move |id| words.get(id))
    }

    /// The first `count` words, or all if there are fewer.
    pub fn take_prefix(&self, count: usize) -> Self {
        Self { bytes: self.bytes, ends: &self.ends[..count.min(self.len())] }
    }
}

/// An owned list of words.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WordList {
    bytes: Vec<u8>,
    ends: Vec<u64>,
}

impl WordList {
    pub fn push(&mut self, word: &[u8]) {
        self.bytes.extend_from_slice(word);
        self.ends.push(self.bytes.len() as u64);
    }

    pub fn as_words(&self) -> Words<'_> {
        Words { bytes: &self.bytes, ends: &self.ends }
    }
}

impl<W: AsRef<[u8]>> FromIterator<W> for WordList {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        let mut list = Self::default();
        words.into_iter().for_each(|word| list.push(word.as_ref()));
        list
    }
}
