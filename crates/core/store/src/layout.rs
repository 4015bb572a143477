//! The store's directories, and the few file operations used on them, all of which are safe on NFS.

use crate::{Digest, FORMAT, StoreError};
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use std::{
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};
use tempfile::NamedTempFile;

/// Starts the name of every temporary file outside a session's directory.
const TEMPORARY_PREFIX: &str = ".analogon-tmp-";
/// Entries that file systems, file managers and git users put in an otherwise empty directory.
const PLACEHOLDER_ENTRIES: [&str; 4] = ["lost+found", ".DS_Store", ".gitignore", ".gitkeep"];
/// The start of `artifacts/README.md` in a checkout.
const CHECKOUT_README_PREFIX: &str = "The default store.";

/// A directory of the store. Except for `Sessions`, its entries are named by hashes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Area {
    Objects,
    Actions,
    /// For each artifact, the key of the action that last computed or reused it.
    Origins,
    Names,
    /// Content hashes of files, by their path, inode, size and times.
    FileHashes,
    /// For each imported artifact, the files that it was last imported from.
    Sources,
    /// Empty files, each modified when its artifact was last used.
    LastUse,
    /// What was written to paths outside the store.
    Outputs,
    Locks,
    Sessions,
    Checkpoints,
    Damaged,
}

impl Area {
    /// In the order of the variants.
    const DIRECTORY_NAMES: [&str; 12] = [
        "objects",
        "actions",
        "origins",
        "names",
        "files",
        "sources",
        "last-use",
        "outputs",
        "locks",
        "runs",
        "checkpoints",
        "damaged",
    ];
}

/// The top directory of a store.
#[derive(Debug, Clone)]
pub(crate) struct StoreRoot(pub PathBuf);

impl StoreRoot {
    pub fn area_directory(&self, area: Area) -> PathBuf {
        self.0.join(Area::DIRECTORY_NAMES[area as usize])
    }

    pub fn entry_path(&self, area: Area, name: Digest) -> PathBuf {
        self.area_directory(area).join(name.to_string())
    }

    pub fn create_not_a_store_error(&self, reason: impl Into<String>) -> StoreError {
        StoreError::NotAStore { path: self.0.clone(), reason: reason.into() }
    }

    /// An unreadable or newer format is an error.
    pub fn has_format_file(&self) -> Result<bool> {
        let path = self.0.join("format");
        let content = ignore_not_found(fs::read(&path));
        let Some(content) = content.with_context(|| format!("cannot read {}", path.display()))? else {
            return Ok(false);
        };
        let Ok(format) = String::from_utf8_lossy(&content).trim().parse::<u32>() else {
            return Err(self.create_not_a_store_error("its file \"format\" holds no version number").into());
        };
        ensure!(
            format <= FORMAT,
            StoreError::NewerFormat { subject: format!("the store {}", self.0.display()), format }
        );
        Ok(true)
    }

    /// Creates the format file, unless it exists. A directory with other content is refused.
    pub fn initialize(&self) -> Result<()> {
        if self.has_format_file()? {
            return Ok(());
        }
        let foreign_entry = list_directory(&self.0)?.into_iter().filter(|path| !is_placeholder(path)).min();
        // A concurrent process creates the format file before any other entry.
        if self.has_format_file()? {
            return Ok(());
        }
        if let Some(path) = foreign_entry {
            let name = path.file_name().unwrap_or_default();
            let reason = format!(
                "the directory holds {name:?} and no \"format\" file; choose a new or empty directory for the store"
            );
            return Err(self.create_not_a_store_error(reason).into());
        }
        self.write_format_file().with_context(|| format!("cannot write to the store {}", self.0.display()))
    }

    fn write_format_file(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let mut file = create_temporary_file(&self.0)?;
        writeln!(file, "{FORMAT}")?;
        file.as_file().sync_data()?;
        file.persist(self.0.join("format"))?;
        Ok(())
    }

    pub fn create_area_directories(&self) -> io::Result<()> {
        Area::DIRECTORY_NAMES.iter().try_for_each(|name| fs::create_dir_all(self.0.join(name)))
    }

    /// An NFS client caches failed lookups until it next opens the directory.
    pub fn invalidate_lookup_cache(&self) {
        for area in [Area::Actions, Area::Objects, Area::Names] {
            let _ = fs::read_dir(self.area_directory(area));
        }
    }

    pub fn list_entries(&self, area: Area) -> Result<Vec<Digest>> {
        list_digests(&self.area_directory(area))
    }

    /// `None` if the file is missing or corrupt.
    pub fn read_json<T: DeserializeOwned>(&self, area: Area, name: Digest) -> Option<T> {
        serde_json::from_slice(&fs::read(self.entry_path(area, name)).ok()?).ok()
    }

    /// Locked shared while a session registers what it uses, and exclusively by `gc`.
    pub fn gc_lock_path(&self) -> PathBuf {
        self.area_directory(Area::Locks).join("gate")
    }
}

fn is_placeholder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name == "README.md" {
        return fs::read_to_string(path).is_ok_and(|text| text.starts_with(CHECKOUT_README_PREFIX));
    }
    name.starts_with(TEMPORARY_PREFIX) || PLACEHOLDER_ENTRIES.contains(&&*name)
}

/// A file with the permissions of any new file, to be renamed to its final path.
pub(crate) fn create_temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)
}

pub(crate) fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The time since a file was modified, which is zero for a time in the future.
pub(crate) fn get_file_age(path: &Path) -> Option<Duration> {
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// A missing directory is empty.
pub(crate) fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let list_paths = || -> io::Result<Vec<PathBuf>> {
        let entries = ignore_not_found(fs::read_dir(directory))?;
        entries.into_iter().flatten().map(|entry| Ok(entry?.path())).collect()
    };
    list_paths().with_context(|| format!("cannot list {}", directory.display()))
}

/// The entries that are named by a hash, sorted.
pub(crate) fn list_digests(directory: &Path) -> Result<Vec<Digest>> {
    let paths = list_directory(directory)?;
    let mut digests: Vec<Digest> =
        paths.iter().filter_map(|path| path.file_name()?.to_str()?.parse().ok()).collect();
    digests.sort();
    Ok(digests)
}
