use crate::{Digest, FORMAT};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Everything that can change a stage's result. Its hash is the cache key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub stage: String,
    /// The source hash of each crate whose code the stage runs.
    pub code: BTreeMap<String, String>,
    pub params: BTreeMap<String, Value>,
    /// Artifacts, by role.
    pub inputs: BTreeMap<String, Digest>,
    /// Files outside the store: each one's label and the hash of its content.
    pub files: Vec<(String, Digest)>,
    /// The hash of each environment variable's value. The value itself may be a secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, Digest>,
    /// Whether the result may depend on something outside this action, so that it is never a cache hit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_volatile: bool,
}

impl Action {
    /// `source_hash` lists `crate:hash` entries, separated by commas.
    pub fn new(stage: &str, source_hash: &str) -> Self {
        let code = source_hash.split(',').filter_map(|entry| entry.split_once(':'));
        Self {
            stage: stage.to_owned(),
            code: code.map(|(name, hash)| (name.to_owned(), hash.to_owned())).collect(),
            params: BTreeMap::new(),
            inputs: BTreeMap::new(),
            files: Vec::new(),
            environment: BTreeMap::new(),
            is_volatile: false,
        }
    }

    pub fn compute_key(&self) -> Digest {
        Digest::hash_bytes(&serde_json::to_vec(&(FORMAT, self)).expect("an action is plain data"))
    }

    /// Whether the output can be recomputed from stored artifacts alone.
    pub(crate) fn is_self_contained(&self) -> bool {
        !self.is_volatile && self.files.is_empty() && !self.inputs.is_empty()
    }
}

/// An executed action and its output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub action: Action,
    pub output: Digest,
    /// Messages that are repeated on every cache hit.
    pub notes: Vec<String>,
}

impl Record {
    /// The record's file name. A volatile action has one record per output, which no lookup by key finds.
    pub(crate) fn compute_storage_key(&self) -> Digest {
        let key = self.action.compute_key();
        if self.action.is_volatile { Digest::hash_bytes([key.0, self.output.0].as_flattened()) } else { key }
    }
}
