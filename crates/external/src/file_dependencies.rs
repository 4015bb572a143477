//! Which files are a program's inputs, and which it writes.
//!
//! A file that is declared by its own path is always an input. One that the command names, or that lies in
//! a declared directory, is an input unless the program is shown to write it: it is the target of a
//! redirection, or a program created it and nobody else has changed it since.

use crate::command_references::CommandReferences;
use analogon_stage::{SourceFiles, StageContext};
use analogon_store::{Digest, Store};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    os::unix::fs::MetadataExt,
    path::{Component, Path, PathBuf},
};

const RECORD_NAMESPACE: &str = "program output";

/// What the store remembers about a file that a program created.
#[derive(Serialize, Deserialize)]
struct WrittenFileRecord {
    /// After the last run that wrote it.
    content_hash: Digest,
    /// The hashes of the commands that write it. For any other command it is an input.
    writers: BTreeSet<Digest>,
}

/// The record of a file that still has the content that a program left.
fn find_valid_record(store: &Store, path: &Path) -> Option<WrittenFileRecord> {
    let record: WrittenFileRecord =
        store.read_output_record(RECORD_NAMESPACE, &fs::canonicalize(path).ok()?)?;
    Some(record).filter(|record| store.hash_file(path).is_ok_and(|hash| hash == record.content_hash))
}

/// The path from the working directory, so that the key survives a move of the study.
fn create_label(path: &Path) -> String {
    let working_directory = env::current_dir().unwrap_or_default();
    let components = path.strip_prefix(working_directory).unwrap_or(path).components();
    components.filter(|component| *component != Component::CurDir).collect::<PathBuf>().display().to_string()
}

/// Changes with every write to a file.
#[derive(PartialEq)]
struct FileVersion {
    inode: u64,
    size: u64,
    change_seconds: i64,
    change_nanoseconds: i64,
}

fn read_file_version(path: &Path) -> Option<FileVersion> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(FileVersion {
        inode: metadata.ino(),
        size: metadata.len(),
        change_seconds: metadata.ctime(),
        change_nanoseconds: metadata.ctime_nsec(),
    })
}

/// A path that the program may read or write, as it was before the run.
struct CandidateFile {
    path: PathBuf,
    version: Option<FileVersion>,
    record: Option<WrittenFileRecord>,
}

pub struct FileDependencies {
    command_hash: Digest,
    /// Both by label.
    declared_files: BTreeMap<String, PathBuf>,
    candidate_files: BTreeMap<String, CandidateFile>,
}

impl FileDependencies {
    pub fn collect_files(
        store: &Store,
        command: &str,
        declared: &SourceFiles,
        references: &CommandReferences,
    ) -> Self {
        let (directory_files, single_files): (Vec<_>, Vec<_>) =
            declared.0.iter().partition(|file| file.is_from_directory);
        let declared_files: BTreeMap<String, PathBuf> = single_files
            .iter()
            .map(|file| (create_label(Path::new(&file.display_name)), file.path.clone()))
            .collect();

        let written_paths = references.written_paths.iter().map(PathBuf::as_path);
        let excluded_paths: Vec<PathBuf> =
            written_paths.filter_map(|path| fs::canonicalize(path).ok()).collect();
        let store_path = fs::canonicalize(store.path()).unwrap_or_else(|_| store.path().to_owned());
        let is_generated = |path: &Path| {
            path.iter().any(|component| component == "__pycache__")
                || fs::canonicalize(path).is_ok_and(|path| path.starts_with(&store_path))
        };
        let directory_paths =
            directory_files.iter().map(|file| &file.path).filter(|path| !is_generated(path));
        let mut candidate_files = BTreeMap::new();
        for path in directory_paths.chain(&references.paths) {
            let label = create_label(path);
            let is_excluded = fs::canonicalize(path).is_ok_and(|path| excluded_paths.contains(&path));
            if !is_excluded && !declared_files.contains_key(&label) {
                let version = read_file_version(path);
                let record = find_valid_record(store, path);
                candidate_files.insert(label, CandidateFile { path: path.clone(), version, record });
            }
        }
        Self { command_hash: Digest::hash_bytes(command.as_bytes()), declared_files, candidate_files }
    }

    /// The label and the path of each file whose content enters the key.
    pub fn list_input_files(&self) -> Vec<(String, PathBuf)> {
        let mut files = self.declared_files.clone();
        for (label, file) in &self.candidate_files {
            let is_output =
                file.record.as_ref().is_some_and(|record| record.writers.contains(&self.command_hash));
            if file.version.is_some() && !is_output {
                files.insert(label.clone(), file.path.clone());
            }
        }
        files.into_iter().collect()
    }

    /// After a run, takes the files that changed during it out of the key.
    pub fn exclude_written_files(self, context: &mut StageContext<'_>) -> Result<()> {
        for (label, file) in self.candidate_files {
            let current_version = read_file_version(&file.path);
            if current_version == file.version {
                continue;
            }
            context.remove_input_file(&label);
            if file.version.is_some() && file.record.is_none() {
                // The user may have edited it, and the program may have read either version.
                context.mark_volatile();
                context.progress.send_note(&format!(
                    "{label} changed during the run, so the result will not be reused; if the program writes it, delete it before the next run"
                ));
            } else if current_version.is_some() {
                let mut writers = file.record.map(|record| record.writers).unwrap_or_default();
                writers.insert(self.command_hash);
                let record =
                    WrittenFileRecord { content_hash: context.store.hash_file(&file.path)?, writers };
                context.store.write_output_record(RECORD_NAMESPACE, &fs::canonicalize(&file.path)?, record);
            }
        }
        Ok(())
    }
}
