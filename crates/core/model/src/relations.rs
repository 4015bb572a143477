//! Test sets: relations between words, and similarity ratings.

use analogon_store::{Artifact, Writer};
use anyhow::{Result, ensure};
use bstr::{BStr, BString, ByteSlice};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub const KIND: &str = "relations";
pub const RATINGS_KIND: &str = "similarity";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pair {
    pub word: BString,
    /// Distinct and never empty. The first is the one used in questions.
    pub answers: Vec<BString>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    pub name: String,
    /// For BATS, the directory name, such as `1_Inflectional_morphology`.
    pub group: Option<String>,
    /// Distinct, in order of appearance.
    pub pairs: Vec<Pair>,
    /// The questions as the file lists them, as indices of two pairs; `None` if it lists pairs.
    pub listed: Option<Vec<[u32; 2]>>,
}

impl Relation {
    /// The listed questions, or else every ordered combination of two pairs.
    pub fn list_questions(&self) -> Vec<[u32; 2]> {
        self.listed.clone().unwrap_or_else(|| enumerate_ordered_pairs(self.pairs.len()).collect())
    }
}

/// Every `[i, j]` with `i != j` below `count`.
pub fn enumerate_ordered_pairs(count: usize) -> impl Iterator<Item = [u32; 2]> {
    let count = count as u32;
    (0..count).flat_map(move |i| (0..count).filter(move |j| *j != i).map(move |j| [i, j]))
}

/// The index of the name that equals `pattern`, or else the indices of the names that start with it.
pub fn find_matching_names(names: &[&str], pattern: &str) -> Result<Vec<usize>> {
    if let Some(exact_index) = names.iter().position(|name| *name == pattern) {
        return Ok(vec![exact_index]);
    }
    let indices: Vec<usize> = (0..names.len()).filter(|index| names[*index].starts_with(pattern)).collect();
    ensure!(!indices.is_empty(), "there is no relation {pattern:?}; the relations are: {}", names.join(", "));
    Ok(indices)
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Relations(pub Vec<Relation>);

impl Relations {
    pub fn open(artifact: &Artifact) -> Result<Self> {
        artifact.read_metadata::<serde_json::Value>(KIND)?;
        artifact.read_value(KIND)
    }

    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.write_value(KIND, self)?;
        let pair_count: usize = self.0.iter().map(|relation| relation.pairs.len()).sum();
        writer.set_metadata(KIND, &json!({ "relations": self.0.len(), "pairs": pair_count }))
    }

    /// The indices of the relations that match any of `patterns`; of all relations if it is empty.
    pub fn select_by_name(&self, patterns: &[String]) -> Result<Vec<usize>> {
        let names: Vec<&str> = self.0.iter().map(|relation| relation.name.as_str()).collect();
        let mut matching_indices = Vec::new();
        for pattern in patterns {
            matching_indices.extend(find_matching_names(&names, pattern)?);
        }
        Ok((0..names.len()).filter(|index| patterns.is_empty() || matching_indices.contains(index)).collect())
    }

    /// The first word and the first answer of every pair.
    pub fn iter_question_words(&self) -> impl Iterator<Item = &BStr> {
        let pairs = self.0.iter().flat_map(|relation| &relation.pairs);
        pairs.flat_map(|pair| [pair.word.as_bstr(), pair.answers[0].as_bstr()])
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    pub words: [BString; 2],
    pub score: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ratings(pub Vec<Rating>);

impl Ratings {
    pub fn open(artifact: &Artifact) -> Result<Self> {
        artifact.read_metadata::<serde_json::Value>(RATINGS_KIND)?;
        artifact.read_value(RATINGS_KIND)
    }

    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.write_value(RATINGS_KIND, self)?;
        writer.set_metadata(RATINGS_KIND, &json!({ "pairs": self.0.len() }))
    }
}
