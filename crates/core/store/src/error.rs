//! The failures that a caller may want to distinguish.

use crate::{Digest, FORMAT};
use bytesize::ByteSize;
use std::{io, path::PathBuf};

const REBUILD_HINT: &str = "run make, or the command that made it, to rebuild it";

/// The store's functions return `anyhow::Error`; `downcast_ref` finds this cause in one.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StoreError {
    #[error("artifact {digest:?} is damaged: {cause}; {REBUILD_HINT}")]
    Damaged { digest: Digest, cause: String },
    #[error("artifact {digest:?} is not in the store; {REBUILD_HINT}")]
    Missing { digest: Digest },
    #[error("expected an artifact of kind {expected}, but {digest:?} is of kind {actual}")]
    WrongKind { digest: Digest, expected: String, actual: String },
    #[error("there is no store at {}: {reason}", path.display())]
    NotAStore { path: PathBuf, reason: String },
    /// `subject` describes a store or an artifact.
    #[error("{subject} has format {format}, and this version reads format {FORMAT}; upgrade Analogon")]
    NewerFormat { subject: String, format: u32 },
    /// Work was refused before it started.
    #[error(
        "this needs about {} of disk, and the store {} has {} free; run `analogon gc` or use another store",
        ByteSize(*required_bytes), path.display(), ByteSize(*available_bytes)
    )]
    InsufficientDiskSpace { path: PathBuf, required_bytes: u64, available_bytes: u64 },
    /// A write failed for lack of space or quota.
    #[error("cannot write {}", path.display())]
    DiskFull { path: PathBuf },
    /// A cache miss through a handle from [`Store::lookup_only`](crate::Store::lookup_only).
    #[error("{stage} is not cached")]
    NotCached { stage: String },
    /// An output would replace a file that Analogon did not write, or that was edited since.
    #[error("{} exists and {reason}, so nothing was written; move it away, or give `force` to replace it", path.display())]
    OutputExists { path: PathBuf, reason: &'static str },
}

pub(crate) fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

pub(crate) fn create_write_error(error: io::Error, path: impl Into<PathBuf>) -> anyhow::Error {
    let path = path.into();
    if is_disk_full(&error) {
        anyhow::Error::new(error).context(StoreError::DiskFull { path })
    } else {
        anyhow::Error::new(error).context(format!("cannot write {}", path.display()))
    }
}
