//! A tokenised corpus.

use crate::words::Words;
use analogon_store::{Artifact, Digest, LazyArray};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub const KIND: &str = "corpus";
/// The token that ends a document. No window crosses it.
pub const DOCUMENT_END: u32 = u32::MAX;
pub const MAX_WINDOW: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metadata {
    /// Tokens, including rare words and excluding document ends.
    pub tokens: u64,
    pub documents: u64,
    /// The size of the vocabulary.
    pub words: usize,
}

pub struct Corpus<'a> {
    pub digest: Digest,
    pub metadata: Metadata,
    /// Every distinct word, by descending count, ties in byte order. The vocabulary is a prefix of it.
    pub all_words: Words<'a>,
    /// The vocabulary's counts.
    pub counts: &'a [u64],
    /// Ids into `all_words`, with a [`DOCUMENT_END`] after each document.
    pub tokens: LazyArray<'a, u32>,
}

impl<'a> Corpus<'a> {
    pub fn open(artifact: &'a Artifact) -> Result<Self> {
        let metadata: Metadata = artifact.read_metadata(KIND)?;
        let all_words = Words::open(artifact)?;
        let counts = artifact.read_array("counts")?;
        ensure!(
            counts.len() == metadata.words && metadata.words <= all_words.len(),
            "corpus {:?} is malformed: its counts do not match its word list",
            artifact.digest()
        );
        Ok(Self {
            digest: artifact.digest(),
            metadata,
            all_words,
            counts,
            tokens: artifact.open_array("tokens")?,
        })
    }

    pub fn vocab(&self) -> Words<'a> {
        self.all_words.take_prefix(self.metadata.words)
    }
}
