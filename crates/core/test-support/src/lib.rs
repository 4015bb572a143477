//! Support code that the tests of several crates share.

mod cancellation;
mod environment;
mod table_rows;

pub use cancellation::cancel_on_event;
pub use environment::{
    CommandOutput, FAST_SETTINGS, FAST_TRAINING, SMALL_DATA, SMALL_PARAPHRASE_DATA, TestEnvironment,
    get_checkout_path, get_path_variable,
};
pub use table_rows::{Row, find_row, parse_csv, parse_tsv};

use analogon_runtime::Progress;
use analogon_stage::{ParamValues, StageParams};
use analogon_store::Store;
use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
};

/// A store in a temporary directory that also holds input files.
pub struct TemporaryStore {
    store: Store,
    directory: tempfile::TempDir,
}

impl Default for TemporaryStore {
    fn default() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open(&directory.path().join("store"), None, Progress::default()).unwrap();
        Self { store, directory }
    }
}

impl TemporaryStore {
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// Writes a file beside the store, and returns its path.
    pub fn write_file(&self, relative_path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

impl Deref for TemporaryStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

/// Parses assignments such as `"dim=16 keep_case=yes"` into validated parameters.
#[track_caller]
pub fn parse_params<P: StageParams>(assignments: &str) -> P {
    let values: ParamValues = assignments
        .split_whitespace()
        .map(|assignment| assignment.split_once('=').expect("expected name=value"))
        .map(|(name, value)| (name.to_owned(), value.into()))
        .collect();
    P::from_values(&values).unwrap()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64, label: &str) {
    assert!((actual - expected).abs() <= tolerance, "{label}: {actual}, expected {expected} ± {tolerance}");
}
