//! The pseudo-inverse of a context matrix.

use crate::{
    vectors::{DenseMatrix, require_finite},
    words::Words,
};
use analogon_store::{Artifact, Writer};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub const KIND: &str = "pinv";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metadata {
    pub words: usize,
    pub dim: usize,
    /// The number of singular values above the cut-off.
    pub rank: usize,
}

pub struct Pinv<'a> {
    pub words: Words<'a>,
    /// The transpose of C†: one row per context word.
    pub transposed: DenseMatrix<'a>,
}

impl<'a> Pinv<'a> {
    pub fn open(artifact: &'a Artifact) -> Result<Self> {
        let Metadata { dim, .. } = artifact.read_metadata(KIND)?;
        Ok(Self {
            words: Words::open(artifact)?,
            transposed: DenseMatrix { values: artifact.read_array("transposed")?, dim },
        })
    }

    pub fn write(&self, rank: usize, writer: &mut Writer) -> Result<()> {
        writer.write_array("transposed", require_finite(self.transposed.values)?)?;
        self.words.write(writer)?;
        writer.set_metadata(KIND, &Metadata { words: self.words.len(), dim: self.transposed.dim, rank })
    }

    /// One row for each of `contexts`, joined by word. A context that C lacks gets zeros.
    pub fn align_rows(&self, contexts: Words<'_>) -> Result<Cow<'a, [f32]>> {
        if self.words.iter().eq(contexts.iter()) {
            return Ok(self.transposed.values.into());
        }
        let ids = contexts.map_ids_into(self.words);
        ensure!(ids.iter().any(Option::is_some), "the context matrix and the counts have no word in common");
        let zeros = vec![0.0; self.transposed.dim];
        let rows: Vec<&[f32]> =
            ids.iter().map(|id| id.map_or(&zeros[..], |id| self.transposed.row(id))).collect();
        Ok(rows.concat().into())
    }
}
