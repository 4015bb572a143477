//! One process's use of a store: a directory of pins and temporary files, and a lease on it.

use crate::{
    Digest,
    file_lock::{FileLock, open_lock_file},
    layout::{Area, StoreRoot, ignore_not_found, list_directory},
};
use anyhow::{Context, Result};
use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

const DIRECTORY_PREFIX: &str = "run-";
const RANDOM_SUFFIX_LENGTH: usize = 12;
const LEASE_FILE_NAME: &str = "lease";
const TEMPORARY_EXTENSION: &str = ".tmp";

/// `gc` keeps the directory, and whatever it pins, while the lease is locked.
pub(crate) struct Session {
    pub directory: PathBuf,
    lease: Option<File>,
    process_id: u32,
    gc_lock_path: PathBuf,
    pinned_digests: Mutex<HashSet<Digest>>,
    temporary_path_count: AtomicU64,
}

impl Session {
    pub fn start(root: &StoreRoot) -> io::Result<Self> {
        root.create_area_directories()?;
        let _gc_lock = FileLock::acquire_shared(&root.gc_lock_path())?;
        let directory = tempfile::Builder::new()
            .prefix(DIRECTORY_PREFIX)
            .rand_bytes(RANDOM_SUFFIX_LENGTH)
            .tempdir_in(root.area_directory(Area::Sessions))?;
        let lease = open_lock_file(&directory.path().join(LEASE_FILE_NAME))?;
        lease.lock()?;
        Ok(Self {
            directory: directory.keep(),
            lease: Some(lease),
            process_id: process::id(),
            gc_lock_path: root.gc_lock_path(),
            pinned_digests: Mutex::default(),
            temporary_path_count: AtomicU64::new(0),
        })
    }

    /// Whether this process is a forked child of the one that started the session.
    pub fn is_inherited(&self) -> bool {
        self.process_id != process::id()
    }

    pub fn create_temporary_path(&self) -> PathBuf {
        self.directory
            .join(format!("{}{TEMPORARY_EXTENSION}", self.temporary_path_count.fetch_add(1, Relaxed)))
    }

    /// Protects an artifact or a key from `gc` until the session ends.
    pub fn pin_digest(&self, digest: Digest) -> io::Result<()> {
        let mut pinned_digests = self.pinned_digests.lock().expect("pinning does not panic");
        if !pinned_digests.contains(&digest) {
            let _gc_lock = FileLock::acquire_shared(&self.gc_lock_path)?;
            File::create(self.directory.join(digest.to_string()))?;
            pinned_digests.insert(digest);
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // NFS cannot remove a directory that holds an open file.
        self.lease = None;
        if !self.is_inherited() {
            let _ = fs::remove_dir_all(&self.directory);
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum SessionStatus {
    Running,
    Dead,
    /// The path was not created by [`Session::start`].
    Foreign,
}

pub(crate) fn get_session_status(directory: &Path) -> Result<SessionStatus> {
    let suffix = directory.file_name().and_then(|name| name.to_str()?.strip_prefix(DIRECTORY_PREFIX));
    let has_session_name = suffix.is_some_and(|suffix| {
        suffix.len() == RANDOM_SUFFIX_LENGTH && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if !has_session_name || !fs::symlink_metadata(directory).is_ok_and(|metadata| metadata.is_dir()) {
        return Ok(SessionStatus::Foreign);
    }
    let lease = ignore_not_found(File::open(directory.join(LEASE_FILE_NAME)))
        .with_context(|| format!("cannot read {}", directory.display()))?;
    if lease.is_some_and(|lease| lease.try_lock_shared().is_err()) {
        return Ok(SessionStatus::Running);
    }
    let has_only_session_files = list_directory(directory)?.iter().all(|path| is_session_file(path));
    Ok(if has_only_session_files { SessionStatus::Dead } else { SessionStatus::Foreign })
}

fn is_session_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_temporary = name.strip_suffix(TEMPORARY_EXTENSION).is_some_and(|stem| stem.parse::<u64>().is_ok());
    // `tempfile` uses this prefix where the file system has no unnamed files.
    is_temporary || name.starts_with(".tmp") || name == LEASE_FILE_NAME || name.parse::<Digest>().is_ok()
}
