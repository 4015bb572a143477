//! What the store remembers about files that were written outside it.

use crate::{Digest, Store, layout::Area};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::path::Path;

#[derive(Serialize, Deserialize)]
struct OutputRecord<T> {
    path: String,
    value: T,
}

fn compute_record_key(namespace: &str, canonical_path: &Path) -> Digest {
    Digest::hash_bytes(format!("{namespace} {canonical_path:?}").as_bytes())
}

impl Store {
    /// The value that [`Self::write_output_record`] last saved for this namespace and path.
    pub fn read_output_record<T: DeserializeOwned>(
        &self,
        namespace: &str,
        canonical_path: &Path,
    ) -> Option<T> {
        let key = compute_record_key(namespace, canonical_path);
        self.local.read_json::<OutputRecord<T>>(Area::Outputs, key).map(|record| record.value)
    }

    /// Saves `value` for as long as the file exists. A read-only store saves nothing.
    pub fn write_output_record(&self, namespace: &str, canonical_path: &Path, value: impl Serialize) {
        let key = compute_record_key(namespace, canonical_path);
        let record = OutputRecord { path: canonical_path.to_string_lossy().into_owned(), value };
        // The pin covers the interval in which the record exists and the file does not yet.
        if self.pin_digest(key).is_ok() {
            self.update_json_if_possible(Area::Outputs, key, &record);
        }
    }

    pub(crate) fn is_output_record_obsolete(&self, key: Digest) -> bool {
        let record = self.local.read_json::<OutputRecord<serde_json::Value>>(Area::Outputs, key);
        record.is_some_and(|record| !Path::new(&record.path).exists())
    }
}
