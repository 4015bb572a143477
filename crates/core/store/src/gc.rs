//! Garbage collection. It deletes only files that it can identify as the store's own.

use crate::{
    Digest, Store,
    artifact::MAGIC,
    file_lock::open_lock_file,
    layout::{Area, get_file_age, ignore_not_found, list_digests, list_directory},
    names::hash_name,
    session::{SessionStatus, get_session_status},
};
use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    time::Duration,
};

pub const DEFAULT_GRACE_PERIOD: Duration = Duration::from_hours(14 * 24);
/// While other processes use the store, a script may be about to pass a new hash to its next command.
const MIN_GRACE_PERIOD_IN_USE: Duration = Duration::from_hours(1);
const FILE_HASH_LIFETIME: Duration = Duration::from_hours(28 * 24);

#[derive(Debug, Clone, Default)]
pub struct GcOptions {
    pub is_dry_run: bool,
    /// Frees every unreachable artifact that has been idle this long. `None` applies
    /// [`DEFAULT_GRACE_PERIOD`], and keeps what cannot be rebuilt.
    pub older_than: Option<Duration>,
    /// Frees checkpoints of any age.
    pub frees_checkpoints: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GcEntryKind {
    Artifact(Digest),
    Checkpoint(Digest),
    DamagedCopy(Digest),
    DeadSession,
}

#[derive(Debug)]
pub struct GcEntry {
    pub kind: GcEntryKind,
    /// The stage that computed an artifact.
    pub stage: Option<String>,
    /// The time since the last use.
    pub age: Duration,
    pub size: u64,
}

#[derive(Debug, Default)]
pub struct GcReport {
    /// What was freed, or in a dry run would be.
    pub freed: Vec<GcEntry>,
    /// Unreachable artifacts that are within the grace period, and their ancestors.
    pub kept_recent: Vec<GcEntry>,
    /// Older unreachable artifacts that cannot be shown to be rebuildable, and their ancestors.
    pub kept_unrebuildable: Vec<GcEntry>,
}

fn is_younger_than(path: &Path, max_age: Duration) -> bool {
    get_file_age(path).is_some_and(|age| age < max_age)
}

fn compute_total_size(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    let metadata = entries.filter_map(|entry| entry.metadata().ok());
    metadata.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len()).sum()
}

fn has_artifact_magic(path: &Path) -> bool {
    let mut prefix = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut prefix)).is_ok() && prefix == *MAGIC
}

/// Plans one collection. The caller holds the `gc` lock.
struct GcPlanner<'a> {
    store: &'a Store,
    options: &'a GcOptions,
    /// Artifacts and keys that running sessions use.
    pinned_digests: BTreeSet<Digest>,
    has_other_sessions: bool,
    kept_artifacts: BTreeSet<Digest>,
    paths_to_delete: Vec<PathBuf>,
    report: GcReport,
}

impl GcPlanner<'_> {
    fn grace_period(&self) -> Duration {
        let requested_period = self.options.older_than.unwrap_or(DEFAULT_GRACE_PERIOD);
        if self.has_other_sessions { requested_period.max(MIN_GRACE_PERIOD_IN_USE) } else { requested_period }
    }

    fn create_entry(&self, kind: GcEntryKind, path: &Path) -> GcEntry {
        let mut entry = GcEntry {
            kind,
            stage: None,
            age: get_file_age(path).unwrap_or_default(),
            size: compute_total_size(path),
        };
        if let GcEntryKind::Artifact(digest) = kind {
            entry.stage = self.store.find_origin(digest).map(|record| record.action.stage);
            entry.age = self.store.get_idle_time(digest).unwrap_or_default();
        }
        entry
    }

    fn free_entry(&mut self, kind: GcEntryKind, path: PathBuf) {
        self.report.freed.push(self.create_entry(kind, &path));
        self.paths_to_delete.push(path);
    }

    fn scan_sessions(&mut self, own_directory: &Path) -> Result<()> {
        for directory in list_directory(&self.store.local.area_directory(Area::Sessions))? {
            let is_own = directory.file_name() == own_directory.file_name();
            let status = if is_own { SessionStatus::Running } else { get_session_status(&directory)? };
            match status {
                SessionStatus::Running => {
                    self.pinned_digests.extend(list_digests(&directory)?);
                    self.has_other_sessions |= !is_own;
                }
                SessionStatus::Dead => self.free_entry(GcEntryKind::DeadSession, directory),
                SessionStatus::Foreign => {}
            }
        }
        Ok(())
    }

    /// Keeps `roots` and their ancestors, and returns the local artifacts that were not kept already.
    fn keep_with_ancestors(&mut self, mut roots: Vec<Digest>) -> Vec<GcEntry> {
        let records = self.store.collect_ancestry(roots.iter().copied());
        roots.extend(records.into_iter().flat_map(|record| record.action.inputs.into_values()));
        let mut entries = Vec::new();
        for digest in roots {
            let path = self.store.local.entry_path(Area::Objects, digest);
            if self.kept_artifacts.insert(digest) && path.exists() {
                entries.push(self.create_entry(GcEntryKind::Artifact(digest), &path));
            }
        }
        entries
    }

    fn is_rebuildable(&self, digest: Digest) -> bool {
        self.store.find_origin(digest).is_some_and(|record| {
            let action = record.action;
            action.is_self_contained() || (!action.is_volatile && self.store.has_unchanged_sources(digest))
        })
    }

    fn mark_artifacts(&mut self) -> Result<()> {
        let local = &self.store.local;
        let grace_period = self.grace_period();
        let mut roots = Vec::from_iter(self.pinned_digests.iter().copied());
        roots.extend(self.pinned_digests.iter().filter_map(|key| Some(local.read_record(*key)?.output)));
        let mut recent_artifacts = Vec::new();
        for name in self.store.list_names()? {
            self.kept_artifacts.extend(name.current.list_artifacts());
            if is_younger_than(&local.entry_path(Area::Names, hash_name(&name.name)), grace_period) {
                recent_artifacts.extend(name.previous.map(|snapshot| snapshot.artifact));
            }
        }
        self.keep_with_ancestors(roots);

        let mut artifacts = self.store.list_artifacts()?;
        artifacts.retain(|digest| has_artifact_magic(&local.entry_path(Area::Objects, *digest)));
        let is_recent =
            |digest: &Digest| self.store.get_idle_time(*digest).is_some_and(|time| time < grace_period);
        recent_artifacts.extend(artifacts.iter().copied().filter(is_recent));
        self.report.kept_recent = self.keep_with_ancestors(recent_artifacts);

        if self.options.older_than.is_none() {
            artifacts.retain(|digest| !self.kept_artifacts.contains(digest) && !self.is_rebuildable(*digest));
            self.report.kept_unrebuildable = self.keep_with_ancestors(artifacts);
        }
        Ok(())
    }

    /// The regular files of `area` that no running session has pinned.
    fn list_candidates(&self, area: Area) -> Result<Vec<(Digest, PathBuf)>> {
        let mut candidates = Vec::new();
        for digest in self.store.local.list_entries(area)? {
            let path = self.store.local.entry_path(area, digest);
            if !self.pinned_digests.contains(&digest) && path.is_file() {
                candidates.push((digest, path));
            }
        }
        Ok(candidates)
    }

    fn sweep_data(&mut self) -> Result<()> {
        for (digest, path) in self.list_candidates(Area::Objects)? {
            if !self.kept_artifacts.contains(&digest) && has_artifact_magic(&path) {
                self.free_entry(GcEntryKind::Artifact(digest), path);
            }
        }
        let checkpoint_lifetime = self.grace_period().max(DEFAULT_GRACE_PERIOD);
        for (key, path) in self.list_candidates(Area::Checkpoints)? {
            let is_expired = self.options.frees_checkpoints || !is_younger_than(&path, checkpoint_lifetime);
            if is_expired && has_artifact_magic(&path) {
                self.free_entry(GcEntryKind::Checkpoint(key), path);
            }
        }
        for (digest, path) in self.list_candidates(Area::Damaged)? {
            let is_rebuilt = self.store.local.entry_path(Area::Objects, digest).exists();
            let is_needed =
                self.kept_artifacts.contains(&digest) || is_younger_than(&path, self.grace_period());
            if is_rebuilt || !is_needed {
                self.free_entry(GcEntryKind::DamagedCopy(digest), path);
            }
        }
        Ok(())
    }

    /// Whether a metadata file is obsolete. One that does not parse as the store's own is left alone.
    fn is_obsolete(&self, area: Area, digest: Digest, path: &Path) -> bool {
        let local = &self.store.local;
        let is_unused = |artifact| !self.kept_artifacts.contains(&artifact);
        let is_empty = || fs::metadata(path).is_ok_and(|metadata| metadata.len() == 0);
        let contains_digest = || local.read_json::<Digest>(area, digest).is_some();
        match area {
            Area::Actions => local.read_record(digest).is_some_and(|record| is_unused(record.output)),
            Area::Origins => is_unused(digest) && contains_digest(),
            Area::Sources => is_unused(digest) && self.store.has_source_record(digest),
            Area::LastUse => is_unused(digest) && is_empty(),
            Area::Locks => is_empty(),
            Area::FileHashes => !is_younger_than(path, FILE_HASH_LIFETIME) && contains_digest(),
            Area::Outputs => self.store.is_output_record_obsolete(digest),
            _ => false,
        }
    }

    fn sweep_metadata(&mut self) -> Result<()> {
        use Area::{Actions, FileHashes, LastUse, Locks, Origins, Outputs, Sources};
        for area in [Actions, Origins, Sources, LastUse, Locks, FileHashes, Outputs] {
            for (digest, path) in self.list_candidates(area)? {
                if self.is_obsolete(area, digest, &path) {
                    self.paths_to_delete.push(path);
                }
            }
        }
        Ok(())
    }
}

impl Store {
    /// Frees artifacts that no name, no running session and no recently used artifact reaches, and the
    /// files of dead sessions.
    pub fn collect_garbage(&self, options: &GcOptions) -> Result<GcReport> {
        let own_directory = self.run_directory()?;
        // A blocking lock, since polling could starve behind the shared locks of running sessions.
        let gc_lock = open_lock_file(&self.local.gc_lock_path())?;
        gc_lock.lock()?;
        let result = self.plan_and_delete(options, &own_directory);
        gc_lock.unlock()?;
        result
    }

    fn plan_and_delete(&self, options: &GcOptions, own_directory: &Path) -> Result<GcReport> {
        let mut planner = GcPlanner {
            store: self,
            options,
            pinned_digests: BTreeSet::new(),
            has_other_sessions: false,
            kept_artifacts: BTreeSet::new(),
            paths_to_delete: Vec::new(),
            report: GcReport::default(),
        };
        // Pins are read before names: a session that has just ended saved its names first.
        planner.scan_sessions(own_directory)?;
        planner.mark_artifacts()?;
        planner.sweep_data()?;
        planner.sweep_metadata()?;
        if !options.is_dry_run {
            for path in &planner.paths_to_delete {
                let result = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
                ignore_not_found(result).with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        Ok(planner.report)
    }
}
