//! Names: the roots that `gc` keeps, and the history that `why` compares.

use crate::{
    Digest, Record, Store, StoreError, ancestry::AncestryReader, error::create_write_error,
    file_lock::FileLock, layout::Area, store::StagedEntry,
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io,
    path::Path,
};
use tempfile::TempPath;

/// An artifact and its ancestry at the time when it was named.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub artifact: Digest,
    pub ancestry: Vec<Record>,
}

impl Snapshot {
    /// The artifact and all its ancestors, possibly with repeats.
    pub(crate) fn list_artifacts(&self) -> impl Iterator<Item = Digest> {
        let inputs = self.ancestry.iter().flat_map(|record| record.action.inputs.values().copied());
        inputs.chain([self.artifact])
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Name {
    pub name: String,
    pub current: Snapshot,
    pub previous: Option<Snapshot>,
}

#[derive(Default)]
pub(crate) struct NameListing {
    /// Sorted by name.
    pub names: Vec<Name>,
    pub corrupt_keys: Vec<Digest>,
}

/// A name's file is named by its hash, so any text is safe on any file system.
pub(crate) fn hash_name(name: &str) -> Digest {
    Digest::hash_bytes(name.as_bytes())
}

/// Refuses a name that could not be given as an input.
pub fn validate_name(name: &str) -> Result<()> {
    let is_reserved =
        name.starts_with(['-', '/']) || name.starts_with("./") || name.parse::<Digest>().is_ok();
    ensure!(
        !name.is_empty() && !is_reserved && !name.contains(char::is_control),
        "{name:?} cannot be a name: names are not empty, not hashes, and do not start with -, / or ./"
    );
    Ok(())
}

fn link_or_copy_file(source: &Path, destination: &Path) -> io::Result<()> {
    if fs::hard_link(source, destination).is_err() {
        fs::copy(source, destination)?;
        File::open(destination)?.sync_data()?;
    }
    Ok(())
}

impl Store {
    /// Searches the local store, then the shared one.
    pub fn find_name(&self, name: &str) -> Option<Name> {
        self.roots().find_map(|root| root.read_json(Area::Names, hash_name(name)))
    }

    /// Every local name, sorted.
    pub fn list_names(&self) -> Result<Vec<Name>> {
        let listing = self.read_names()?;
        ensure!(listing.corrupt_keys.is_empty(), "the store has a damaged name; run `analogon verify`");
        Ok(listing.names)
    }

    pub(crate) fn read_names(&self) -> Result<NameListing> {
        let mut listing = NameListing::default();
        for key in self.local.list_entries(Area::Names)? {
            match self.local.read_json::<Name>(Area::Names, key) {
                Some(name) if hash_name(&name.name) == key => listing.names.push(name),
                _ if self.local.entry_path(Area::Names, key).exists() => listing.corrupt_keys.push(key),
                // The name was removed after it was listed.
                _ => {}
            }
        }
        listing.names.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(listing)
    }

    fn read_current_snapshot(&self, name: &str) -> Option<Snapshot> {
        self.local.read_json::<Name>(Area::Names, hash_name(name)).map(|name| name.current)
    }

    fn lock_names(&self) -> Result<FileLock> {
        ensure!(!self.is_lookup_only, "a lookup-only handle cannot change names");
        self.get_session()?;
        FileLock::acquire_exclusive(
            &self.local.area_directory(Area::Locks).join("names"),
            self.progress(),
            || (),
        )
    }

    /// Points `name` at an artifact, and records the previous artifact of `name`.
    pub fn save_name(&self, name: &str, artifact: Digest) -> Result<()> {
        self.save_names([(name, artifact)])
    }

    /// Saves several names. Nothing is locked or written for a name that is unchanged, and no name changes
    /// until the files of all are on disk.
    pub fn save_names(&self, names: impl IntoIterator<Item = (impl AsRef<str>, Digest)>) -> Result<()> {
        let artifacts_by_name: BTreeMap<String, Digest> =
            names.into_iter().map(|(name, artifact)| (name.as_ref().to_owned(), artifact)).collect();
        let mut ancestry_reader = AncestryReader::new(self);
        let mut retained_artifacts = BTreeSet::new();
        let mut changed_names = Vec::new();
        for (name, artifact) in artifacts_by_name {
            validate_name(&name)?;
            let snapshot = Snapshot { artifact, ancestry: ancestry_reader.collect_ancestry([artifact]) };
            if self.shared.is_some() && !self.is_lookup_only {
                self.retain_shared_artifacts(&snapshot, &mut retained_artifacts)?;
            }
            if self.read_current_snapshot(&name).as_ref() != Some(&snapshot) {
                changed_names.push((name, snapshot));
            }
        }
        if changed_names.is_empty() { Ok(()) } else { self.write_names(changed_names) }
    }

    fn write_names(&self, snapshots_by_name: Vec<(String, Snapshot)>) -> Result<()> {
        let _lock = self.lock_names()?;
        let mut staged_entries = Vec::new();
        for (name, current) in snapshots_by_name {
            let previous = self.read_current_snapshot(&name);
            if previous.as_ref() == Some(&current) {
                continue;
            }
            self.pin_digest(current.artifact)?;
            previous.iter().flat_map(Snapshot::list_artifacts).for_each(|digest| self.record_use(digest));
            staged_entries.push(self.stage_json(
                Area::Names,
                hash_name(&name),
                &Name { name, current, previous },
            )?);
        }
        staged_entries.iter().try_for_each(StagedEntry::sync_data)?;
        staged_entries.into_iter().try_for_each(StagedEntry::commit)
    }

    /// Makes `snapshot` survive the shared store's `gc`: its records, and those of its artifacts that cannot be
    /// recomputed from other artifacts, enter the local store. Artifacts in `visited` are skipped.
    fn retain_shared_artifacts(&self, snapshot: &Snapshot, visited: &mut BTreeSet<Digest>) -> Result<()> {
        for digest in snapshot.list_artifacts().filter(|digest| visited.insert(*digest)) {
            let local_path = self.local.entry_path(Area::Objects, digest);
            let Some(shared_path) = self.locate_artifact(digest).filter(|path| *path != local_path) else {
                continue;
            };
            self.pin_digest(digest)?;
            let record = snapshot.ancestry.iter().find(|record| record.output == digest);
            if let Some(record) =
                record.filter(|record| self.local.read_record(record.compute_storage_key()).is_none())
            {
                self.write_record(record)?;
            }
            if !record.is_some_and(|record| record.action.is_self_contained()) {
                self.open_verified_artifact(digest)?;
                let temporary_path = TempPath::try_from_path(self.create_temporary_path()?)?;
                link_or_copy_file(&shared_path, &temporary_path).map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => StoreError::Missing { digest }.into(),
                    _ => create_write_error(error, &local_path),
                })?;
                temporary_path
                    .persist(&local_path)
                    .map_err(|error| create_write_error(error.error, &local_path))?;
            }
        }
        Ok(())
    }

    /// Removes all of `names`, or none if one is unknown. The grace period of their artifacts restarts.
    pub fn remove_names(&self, names: &[String]) -> Result<()> {
        let _lock = self.lock_names()?;
        let get_name_path = |name: &str| self.local.entry_path(Area::Names, hash_name(name));
        for name in names {
            ensure!(
                get_name_path(name).exists(),
                "there is no name {name:?} in the store; `analogon ls` lists the names, and RUN/ stands for a whole run"
            );
        }
        for name in BTreeSet::from_iter(names) {
            let snapshot = self.read_current_snapshot(name);
            snapshot.iter().flat_map(Snapshot::list_artifacts).for_each(|digest| self.record_use(digest));
            fs::remove_file(get_name_path(name)).with_context(|| format!("cannot remove {name}"))?;
        }
        Ok(())
    }
}
