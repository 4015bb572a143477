//! Writing files outside the store. Every command that does so goes through [`OutputFiles`].
//!
//! An existing file is replaced only if it is empty, or if its content is what Analogon last wrote at that
//! path. Symbolic links are followed, and devices and pipes are written through.

use crate::{
    Digest, Store, StoreError,
    file_hash::compute_file_checksum,
    layout::{create_temporary_file, ignore_not_found},
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Seek, Write},
    path::{self, Component, Path, PathBuf},
};
use tempfile::TempPath;

const RECORD_NAMESPACE: &str = "output";
const WRITE_BUFFER_SIZE: usize = 1 << 18;
/// Linux's limit.
const MAX_SYMLINK_COUNT: usize = 40;

pub type FileWriter<'a> = BufWriter<&'a mut File>;

/// The hashes that identify a file as Analogon's: those of its latest content and of the content before.
/// They are recorded before the file is replaced, so that a kill in between leaves it identifiable.
type OwnedHashes = Vec<Digest>;

/// The hashes of a directory's files, by relative path.
type Manifest = BTreeMap<String, OwnedHashes>;

/// Where the hashes of written files are recorded.
enum Ledger<'a> {
    Store(&'a Store),
    Directory { directory: PathBuf, manifest_path: PathBuf, manifest: Manifest },
}

enum Destination {
    /// A regular file or a missing one, by its canonical path.
    File(PathBuf),
    /// A device, a pipe or an open file descriptor.
    Stream,
}

struct StagedFile {
    /// The path as the caller gave it.
    name: PathBuf,
    canonical_path: PathBuf,
    content_hash: Digest,
    /// The hash of the file that is replaced, if Analogon wrote it.
    replaced_hash: Option<Digest>,
    /// `None` if the file has this content already.
    temporary_path: Option<TempPath>,
}

/// Files that are written together: each is staged, and none changes unless [`Self::commit`] is reached.
pub struct OutputFiles<'a> {
    ledger: Ledger<'a>,
    is_forced: bool,
    adopted_hashes: BTreeMap<PathBuf, Digest>,
    staged_files: Vec<StagedFile>,
    staged_streams: Vec<(PathBuf, File)>,
    obsolete_names: Vec<PathBuf>,
}

fn hash_file_at(path: &Path) -> Result<Digest> {
    compute_file_checksum(&File::open(path)?)
}

/// Follows symbolic links, including dangling ones.
fn resolve_destination(path: &Path) -> Result<Destination> {
    let mut path = path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_COUNT {
        // Renaming over the file behind a descriptor would detach it from its writer.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(Destination::Stream);
        }
        let (Some(parent), Some(file_name)) = (path.parent(), path.file_name()) else {
            bail!("it is a directory")
        };
        match ignore_not_found(fs::symlink_metadata(&path))? {
            Some(metadata) if metadata.is_symlink() => path = parent.join(fs::read_link(&path)?),
            Some(metadata) if metadata.is_dir() => bail!("it is a directory"),
            Some(metadata) if !metadata.is_file() => return Ok(Destination::Stream),
            _ => return Ok(Destination::File(fs::canonicalize(parent)?.join(file_name))),
        }
    }
    bail!("too many levels of symbolic links")
}

fn write_buffered(
    file: &mut File,
    write_content: impl FnOnce(&mut FileWriter<'_>) -> Result<()>,
) -> Result<()> {
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_SIZE, file);
    write_content(&mut writer)?;
    Ok(writer.flush()?)
}

impl<'a> OutputFiles<'a> {
    fn new(ledger: Ledger<'a>) -> Self {
        Self {
            ledger,
            is_forced: false,
            adopted_hashes: BTreeMap::new(),
            staged_files: Vec::new(),
            staged_streams: Vec::new(),
            obsolete_names: Vec::new(),
        }
    }

    /// For single files at any path. `store` records what was written.
    pub fn recorded_in_store(store: &'a Store) -> Self {
        Self::new(Ledger::Store(store))
    }

    /// For files with paths relative to `directory`. The manifest `.analogon-{owner}` in it records what was
    /// written, so the directory can be moved, and rewritten from another store.
    pub fn recorded_in_directory(directory: &Path, owner: &str) -> Self {
        let manifest_path = directory.join(format!(".analogon-{owner}"));
        let manifest = fs::read(&manifest_path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let manifest = manifest.unwrap_or_default();
        Self::new(Ledger::Directory { directory: directory.to_owned(), manifest_path, manifest })
    }

    /// With `true`, any regular file is replaced.
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    fn get_full_path(&self, name: &Path) -> PathBuf {
        match &self.ledger {
            Ledger::Store(_) => name.to_owned(),
            Ledger::Directory { directory, .. } => directory.join(name),
        }
    }

    fn find_owned_hashes(&self, name: &Path) -> Option<OwnedHashes> {
        let recorded_hashes = match &self.ledger {
            Ledger::Store(store) => store.read_output_record(RECORD_NAMESPACE, &fs::canonicalize(name).ok()?),
            Ledger::Directory { manifest, .. } => manifest.get(&*name.to_string_lossy()).cloned(),
        };
        recorded_hashes.or_else(|| Some(vec![*self.adopted_hashes.get(name)?]))
    }

    /// Treats a regular file that has no record as Analogon's, if `is_recognized` accepts its full path.
    pub fn adopt_file(&mut self, name: impl AsRef<Path>, is_recognized: impl FnOnce(&Path) -> bool) {
        let name = name.as_ref();
        let path = self.get_full_path(name);
        if path.is_file()
            && self.find_owned_hashes(name).is_none()
            && is_recognized(&path)
            && let Ok(hash) = hash_file_at(&path)
        {
            self.adopted_hashes.insert(name.to_owned(), hash);
        }
    }

    /// Stages a file. The error is [`StoreError::OutputExists`] if it would replace someone else's content.
    pub fn add_file(
        &mut self,
        name: impl AsRef<Path>,
        write_content: impl FnOnce(&mut FileWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        let path = self.get_full_path(name.as_ref());
        match self.stage_file(name.as_ref(), &path, write_content) {
            Err(error) if !error.is::<StoreError>() => {
                Err(error.context(format!("cannot write {}", path.display())))
            }
            result => result,
        }
    }

    /// Like [`Self::add_file`], for content in memory. A file that has this content already is only read.
    pub fn add_bytes(&mut self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let name = name.as_ref();
        let content = content.as_ref();
        let path = self.get_full_path(name);
        let has_same_size =
            |metadata: fs::Metadata| metadata.is_file() && metadata.len() == content.len() as u64;
        if fs::metadata(&path).is_ok_and(has_same_size)
            && fs::read(&path).is_ok_and(|existing| existing == content)
        {
            self.staged_files.push(StagedFile {
                name: name.to_owned(),
                canonical_path: fs::canonicalize(&path)?,
                content_hash: hash_file_at(&path)?,
                replaced_hash: None,
                temporary_path: None,
            });
            return Ok(());
        }
        self.add_file(name, |writer| Ok(writer.write_all(content)?))
    }

    fn stage_file(
        &mut self,
        name: &Path,
        path: &Path,
        write_content: impl FnOnce(&mut FileWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        if let (Ledger::Directory { .. }, Some(parent)) = (&self.ledger, path.parent()) {
            fs::create_dir_all(parent)?;
        }
        let Destination::File(canonical_path) = resolve_destination(path)? else {
            // Some formats need to seek, so a stream's content is spooled.
            let mut spool = tempfile::tempfile()?;
            write_buffered(&mut spool, write_content)?;
            self.staged_streams.push((path.to_owned(), spool));
            return Ok(());
        };
        let mut temporary_file =
            create_temporary_file(canonical_path.parent().expect("a file has a parent"))?;
        write_buffered(temporary_file.as_file_mut(), write_content)?;
        self.stage_temporary_file(name, canonical_path, temporary_file.into_temp_path())
    }

    /// Stages the complete file at `source`, which is renamed on commit, and kept on failure.
    pub fn move_file(&mut self, name: impl AsRef<Path>, source: &Path) -> Result<()> {
        let name = name.as_ref();
        let path = self.get_full_path(name);
        let Destination::File(canonical_path) = resolve_destination(&path)? else {
            bail!("{} is not a regular file", path.display());
        };
        let mut source = TempPath::try_from_path(source)?;
        source.disable_cleanup(true);
        self.stage_temporary_file(name, canonical_path, source)
    }

    fn stage_temporary_file(
        &mut self,
        name: &Path,
        canonical_path: PathBuf,
        temporary_path: TempPath,
    ) -> Result<()> {
        let content_hash = hash_file_at(&temporary_path)?;
        let mut existing_hash = None;
        if let Some(metadata) = ignore_not_found(fs::metadata(&canonical_path))? {
            fs::set_permissions(&temporary_path, metadata.permissions())?;
            if metadata.len() > 0 && !self.is_forced {
                existing_hash = Some(hash_file_at(&canonical_path)?);
            }
        }
        let is_unchanged = existing_hash == Some(content_hash);
        let replaced_hash = existing_hash.filter(|_| !is_unchanged);
        if let Some(hash) = replaced_hash {
            self.check_ownership(name, hash)?;
        }
        let temporary_path = if is_unchanged { None } else { Some(temporary_path) };
        let name = name.to_owned();
        self.staged_files.push(StagedFile {
            name,
            canonical_path,
            content_hash,
            replaced_hash,
            temporary_path,
        });
        Ok(())
    }

    fn check_ownership(&self, name: &Path, existing_hash: Digest) -> Result<()> {
        let owned_hashes = self.find_owned_hashes(name);
        let reason = match owned_hashes {
            Some(_) => "was edited after Analogon wrote it",
            None => "is not a file that Analogon is known to have written",
        };
        ensure!(
            owned_hashes.is_some_and(|hashes| hashes.contains(&existing_hash)),
            StoreError::OutputExists { path: self.get_full_path(name), reason }
        );
        Ok(())
    }

    /// On commit, deletes the recorded and adopted files of the directory that have not been staged, unless
    /// they were edited. Call it after staging.
    pub fn remove_unstaged_files(&mut self) {
        let Ledger::Directory { manifest, .. } = &self.ledger else { return };
        let known_names = manifest.keys().map(PathBuf::from).chain(self.adopted_hashes.keys().cloned());
        let is_inside =
            |name: &PathBuf| name.components().all(|component| matches!(component, Component::Normal(_)));
        let is_staged = |name: &PathBuf| self.staged_files.iter().any(|file| file.name == *name);
        self.obsolete_names = known_names.filter(|name| is_inside(name) && !is_staged(name)).collect();
    }

    fn delete_obsolete_files(&self) -> Result<()> {
        for name in &self.obsolete_names {
            let path = self.get_full_path(name);
            let is_regular = fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file());
            if is_regular && hash_file_at(&path).is_ok_and(|hash| self.check_ownership(name, hash).is_ok()) {
                ignore_not_found(fs::remove_file(&path))
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn update_ledger(&self) -> Result<()> {
        let list_hashes =
            |file: &StagedFile| [file.content_hash].into_iter().chain(file.replaced_hash).collect();
        match &self.ledger {
            // A user's file does not become replaceable because an export happens to equal it.
            Ledger::Store(store) => {
                for file in self.staged_files.iter().filter(|file| file.temporary_path.is_some()) {
                    let hashes: OwnedHashes = list_hashes(file);
                    store.write_output_record(RECORD_NAMESPACE, &file.canonical_path, hashes);
                }
            }
            Ledger::Directory { directory, manifest_path, manifest } => {
                let mut new_manifest = manifest.clone();
                new_manifest.retain(|name, _| !self.obsolete_names.iter().any(|obsolete| obsolete == name));
                for file in &self.staged_files {
                    let hashes = new_manifest.entry(file.name.to_string_lossy().into_owned()).or_default();
                    if hashes.first() != Some(&file.content_hash) {
                        *hashes = list_hashes(file);
                    }
                }
                if new_manifest != *manifest {
                    let result = write_manifest(directory, manifest_path, &new_manifest);
                    // A read-only directory whose files are up to date needs no manifest.
                    if self.staged_files.iter().any(|file| file.temporary_path.is_some()) {
                        result.with_context(|| format!("cannot write {}", manifest_path.display()))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Renames the staged files to their final paths, and copies the staged streams.
    pub fn commit(self) -> Result<()> {
        self.delete_obsolete_files()?;
        self.update_ledger()?;
        for file in self.staged_files {
            if let Some(temporary_path) = file.temporary_path {
                let result = temporary_path.persist(&file.canonical_path).map_err(|error| error.error);
                result.with_context(|| format!("cannot write {}", file.canonical_path.display()))?;
            }
        }
        for (path, mut spool) in self.staged_streams {
            spool.rewind()?;
            let result = File::options()
                .append(true)
                .open(&path)
                .and_then(|mut stream| io::copy(&mut spool, &mut stream));
            result.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

fn write_manifest(directory: &Path, manifest_path: &Path, manifest: &Manifest) -> Result<()> {
    let mut file = create_temporary_file(directory)?;
    file.write_all((serde_json::to_string_pretty(manifest)? + "\n").as_bytes())?;
    file.persist(manifest_path).map_err(|error| error.error)?;
    Ok(())
}
