//! Fitted linear maps, one per relation, with the table of their scores.

use crate::{
    relations::find_matching_names,
    vectors::{DenseMatrix, require_finite},
};
use analogon_store::{Artifact, Writer};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub const KIND: &str = "transform";

/// The preprocessing of the vectors before the map, in field order.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Preparation {
    pub centre: bool,
    pub unit: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metadata {
    pub dim: usize,
    pub relations: Vec<String>,
    pub preparation: Preparation,
}

pub struct Transform<'a> {
    pub metadata: Metadata,
    /// The mean that centring subtracts; zeros without centring.
    pub mean: &'a [f32],
    /// A dim × dim matrix C for each relation. A row vector v becomes vC.
    pub maps: &'a [f32],
}

impl<'a> Transform<'a> {
    pub fn open(artifact: &'a Artifact) -> Result<Self> {
        Ok(Self {
            metadata: artifact.read_metadata(KIND)?,
            mean: artifact.read_array("mean")?,
            maps: artifact.read_array("maps")?,
        })
    }

    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.write_array("mean", self.mean)?;
        writer.write_array("maps", require_finite(self.maps)?)?;
        writer.set_metadata(KIND, &self.metadata)
    }

    /// The map of one relation, which need not be named if there is only one.
    pub fn find_map(&self, relation: Option<&str>) -> Result<DenseMatrix<'a>> {
        let Metadata { dim, relations, .. } = &self.metadata;
        let names: Vec<&str> = relations.iter().map(String::as_str).collect();
        let matching_indices = match relation {
            Some(name) => find_matching_names(&names, name)?,
            None => (0..names.len()).collect(),
        };
        let [index] = matching_indices[..] else {
            bail!("choose one map with `relation`; the transform has maps for: {}", names.join(", "));
        };
        Ok(DenseMatrix { values: &self.maps[index * dim * dim..][..dim * dim], dim: *dim })
    }
}
