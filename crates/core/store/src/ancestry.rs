//! The recorded actions from which artifacts derive.

use crate::{
    Digest, Record, Store,
    layout::{Area, StoreRoot},
};
use std::collections::{HashMap, HashSet};

impl StoreRoot {
    /// `None` if the record is missing or corrupt.
    pub(crate) fn read_record(&self, key: Digest) -> Option<Record> {
        self.read_json::<Record>(Area::Actions, key).filter(|record| record.compute_storage_key() == key)
    }
}

/// Collects ancestries, and reads each artifact's origin at most once.
pub(crate) struct AncestryReader<'a> {
    store: &'a Store,
    origins: HashMap<Digest, Option<Record>>,
}

impl<'a> AncestryReader<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, origins: HashMap::new() }
    }

    pub fn collect_ancestry(&mut self, digests: impl IntoIterator<Item = Digest>) -> Vec<Record> {
        let mut visited = HashSet::new();
        let mut records = Vec::new();
        for digest in digests {
            self.visit_artifact(digest, &mut visited, &mut records);
        }
        records
    }

    fn visit_artifact(&mut self, digest: Digest, visited: &mut HashSet<Digest>, records: &mut Vec<Record>) {
        if !visited.insert(digest) {
            return;
        }
        let origin = self.origins.entry(digest).or_insert_with(|| self.store.find_origin(digest));
        let Some(record) = origin.clone() else { return };
        for input in record.action.inputs.values() {
            self.visit_artifact(*input, visited, records);
        }
        records.push(record);
    }
}

impl Store {
    /// The action that last computed or reused an artifact.
    pub fn find_origin(&self, digest: Digest) -> Option<Record> {
        let mut keys = self.roots().filter_map(|root| root.read_json(Area::Origins, digest));
        keys.find_map(|key| {
            self.roots().filter_map(|root| root.read_record(key)).find(|record| record.output == digest)
        })
    }

    /// The actions behind `digests`, each once, in topological order.
    pub fn collect_ancestry(&self, digests: impl IntoIterator<Item = Digest>) -> Vec<Record> {
        AncestryReader::new(self).collect_ancestry(digests)
    }
}
