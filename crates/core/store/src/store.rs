//! Handles to a store, and access to its artifacts.

use crate::{
    Artifact, Digest, StoreError,
    error::create_write_error,
    layout::{Area, StoreRoot, get_file_age},
    session::Session,
};
use analogon_runtime::Progress;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    iter,
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};
use tempfile::TempPath;

/// The precision of an artifact's time of last use. Most uses then write nothing.
const LAST_USE_RESOLUTION: Duration = Duration::from_secs(10);

/// A handle to a store. Clones share one session, which ends when the last of them is dropped.
///
/// Handles may be used from any thread. A forked child starts a session of its own on first use.
#[derive(Clone)]
pub struct Store {
    pub(crate) local: StoreRoot,
    pub(crate) shared: Option<StoreRoot>,
    /// An error for a read-only store, which can still serve cache hits.
    session: Arc<Mutex<io::Result<Arc<Session>>>>,
    progress: Progress,
    pub(crate) is_lookup_only: bool,
}

/// A file in the session's directory that is ready to replace an entry of the store.
pub(crate) struct StagedEntry {
    temporary_path: TempPath,
    destination: PathBuf,
}

impl StagedEntry {
    pub fn sync_data(&self) -> Result<()> {
        let result = File::open(&self.temporary_path).and_then(|file| file.sync_data());
        result.map_err(|error| create_write_error(error, &self.destination))
    }

    pub fn commit(self) -> Result<()> {
        self.temporary_path
            .persist(&self.destination)
            .map_err(|error| create_write_error(error.error, self.destination))
    }
}

impl Store {
    /// Opens the store at `path`, or creates one if `path` is missing or empty. The store at `shared_path`
    /// is searched but never written.
    pub fn open(path: &Path, shared_path: Option<&Path>, progress: Progress) -> Result<Self> {
        // Absolute paths stay valid if the process changes its working directory.
        let create_root =
            |path: &Path| path::absolute(path).map(StoreRoot).context("invalid path of a store");
        let local = create_root(path)?;
        let shared = shared_path.map(create_root).transpose()?;
        if let Some(shared) = &shared {
            ensure!(shared.has_format_file()?, shared.create_not_a_store_error("it has no \"format\" file"));
        }
        local.initialize()?;
        local.invalidate_lookup_cache();
        let session = Arc::new(Mutex::new(Session::start(&local).map(Arc::new)));
        Ok(Self { local, shared, session, progress, is_lookup_only: false })
    }

    /// A handle to the same session with another listener and cancellation token. It does no I/O.
    pub fn with_progress(&self, progress: Progress) -> Self {
        Self { progress, ..self.clone() }
    }

    /// A handle that computes, stores and names nothing: a cache miss is [`StoreError::NotCached`].
    pub fn lookup_only(&self) -> Self {
        Self { is_lookup_only: true, ..self.clone() }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The absolute path of the local store.
    pub fn path(&self) -> &Path {
        &self.local.0
    }

    fn describe_write_failure(&self) -> String {
        format!("cannot write to the store {}", self.path().display())
    }

    pub(crate) fn get_session(&self) -> Result<Arc<Session>> {
        let mut session = self.session.lock().expect("starting a session does not panic");
        if session.as_ref().is_ok_and(|session| session.is_inherited()) {
            *session = Session::start(&self.local).map(Arc::new);
        }
        match &*session {
            Ok(session) => Ok(session.clone()),
            Err(error) => {
                Err(io::Error::new(error.kind(), error.to_string())).context(self.describe_write_failure())
            }
        }
    }

    /// The session's directory, which a signal handler should remove.
    pub fn run_directory(&self) -> Result<PathBuf> {
        Ok(self.get_session()?.directory.clone())
    }

    /// An unused path on the store's file system. It is removed when the session ends.
    pub fn create_temporary_path(&self) -> Result<PathBuf> {
        Ok(self.get_session()?.create_temporary_path())
    }

    /// The local store, then the shared one.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &StoreRoot> {
        iter::once(&self.local).chain(&self.shared)
    }

    pub(crate) fn stage_json(&self, area: Area, name: Digest, value: &impl Serialize) -> Result<StagedEntry> {
        let destination = self.local.entry_path(area, name);
        let temporary_path = TempPath::try_from_path(self.create_temporary_path()?)?;
        let json = serde_json::to_string(value)? + "\n";
        let result = File::create_new(&temporary_path).and_then(|mut file| file.write_all(json.as_bytes()));
        result.map_err(|error| create_write_error(error, &destination))?;
        Ok(StagedEntry { temporary_path, destination })
    }

    /// Replaces an entry atomically and durably.
    pub(crate) fn write_json(&self, area: Area, name: Digest, value: &impl Serialize) -> Result<()> {
        let entry = self.stage_json(area, name, value)?;
        entry.sync_data()?;
        entry.commit()
    }

    /// Replaces an entry whose loss is harmless, if it differs. A read-only or full store goes without it.
    pub(crate) fn update_json_if_possible(&self, area: Area, name: Digest, value: &impl Serialize) {
        if self.local.read_json(area, name) != serde_json::to_value(value).ok() {
            let _ = self.stage_json(area, name, value).and_then(StagedEntry::commit);
        }
    }

    /// Protects an artifact or a key from `gc` until the session ends.
    pub(crate) fn pin_digest(&self, digest: Digest) -> Result<()> {
        match self.get_session() {
            Ok(session) => session.pin_digest(digest).with_context(|| self.describe_write_failure()),
            Err(_) => Ok(()),
        }
    }

    /// The time since a local artifact was last computed, reused or read, or lost a name.
    pub(crate) fn get_idle_time(&self, digest: Digest) -> Option<Duration> {
        let areas = [Area::Objects, Area::LastUse].into_iter();
        areas.filter_map(|area| get_file_age(&self.local.entry_path(area, digest))).min()
    }

    /// Restarts the grace period of a local artifact.
    pub(crate) fn record_use(&self, digest: Digest) {
        if !self.is_lookup_only && self.get_idle_time(digest).is_some_and(|time| time > LAST_USE_RESOLUTION) {
            let _ = File::create(self.local.entry_path(Area::LastUse, digest));
        }
    }

    /// The artifact's file, in the local or the shared store.
    pub fn locate_artifact(&self, digest: Digest) -> Option<PathBuf> {
        let local_path = self.local.entry_path(Area::Objects, digest);
        if local_path.exists() {
            return Some(local_path);
        }
        let shared_path = self.shared.as_ref()?.entry_path(Area::Objects, digest);
        let is_known_damaged = self.local.entry_path(Area::Damaged, digest).exists();
        Some(shared_path).filter(|path| !is_known_damaged && path.exists())
    }

    /// Maps an artifact. If it is found damaged, now or later, it is quarantined so that it gets rebuilt.
    pub fn open_artifact(&self, digest: Digest) -> Result<Artifact> {
        let artifact = self.inspect_artifact(digest)?;
        self.record_use(digest);
        Ok(artifact)
    }

    /// Like [`Self::open_artifact`], without restarting the artifact's grace period.
    pub fn inspect_artifact(&self, digest: Digest) -> Result<Artifact> {
        self.pin_digest(digest)?;
        let path = self.locate_artifact(digest).ok_or(StoreError::Missing { digest })?;
        let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        let is_local = path == self.local.entry_path(Area::Objects, digest);
        let quarantine_path = self.local.entry_path(Area::Damaged, digest);
        // The caller reports the damage. A read-only store reports it on every read.
        let quarantine_artifact = move || {
            let _ =
                if is_local { fs::rename(&path, &quarantine_path) } else { fs::write(&quarantine_path, "") };
        };
        Artifact::open(&file, Some(digest), Box::new(quarantine_artifact))
    }

    /// Every artifact in the local store.
    pub fn list_artifacts(&self) -> Result<Vec<Digest>> {
        self.local.list_entries(Area::Objects)
    }

    /// The artifacts whose hashes start with `prefix`.
    pub fn find_by_prefix(&self, prefix: &str) -> Result<BTreeSet<Digest>> {
        let mut matches = BTreeSet::new();
        for root in self.roots() {
            let digests = root.list_entries(Area::Objects)?;
            matches.extend(digests.into_iter().filter(|digest| digest.to_string().starts_with(prefix)));
        }
        Ok(matches)
    }
}
