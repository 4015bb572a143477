//! Actions that read files outside the store, keyed by those files' content.

use crate::{
    Action, BuildContext, Digest, Store,
    file_hash::{BLOCK_SIZE, enable_write_detection, hash_file_content, hash_file_metadata},
    layout::Area,
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File, Metadata},
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

/// File times are coarse: within this interval a file could change again and keep its change time.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

#[derive(PartialEq)]
struct FileState {
    metadata_hash: Digest,
    content_hash: Digest,
}

/// A file from which an artifact was imported.
#[derive(Serialize, Deserialize)]
struct ImportSource {
    path: String,
    content_hash: Digest,
}

fn is_recently_changed(metadata: &Metadata) -> bool {
    let change_time =
        UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    change_time.elapsed().unwrap_or_default() <= TIMESTAMP_RESOLUTION
}

fn describe_concurrent_change(path: &Path) -> String {
    format!("{} changed while it was being read; run this again once it is complete", path.display())
}

impl Store {
    /// The hash of a file's content. A large file is not read again while it can be shown to be unchanged.
    pub fn hash_file(&self, path: &Path) -> Result<Digest> {
        Ok(self.read_file_state(path)?.content_hash)
    }

    fn read_file_state(&self, path: &Path) -> Result<FileState> {
        let describe_failure = || format!("cannot read {}", path.display());
        let hash_metadata = |metadata: &Metadata| hash_file_metadata("input", path, metadata);
        let file = File::open(path).with_context(describe_failure)?;
        let metadata = file.metadata().with_context(describe_failure)?;
        let metadata_hash = hash_metadata(&metadata).with_context(describe_failure)?;
        // A small file is hashed faster than a cache entry is written.
        let is_large = metadata.len() > BLOCK_SIZE;
        if is_large && let Some(content_hash) = self.local.read_json(Area::FileHashes, metadata_hash) {
            return Ok(FileState { metadata_hash, content_hash });
        }
        let is_cacheable = is_large && !is_recently_changed(&metadata) && enable_write_detection(&file);
        let content_hash = hash_file_content(&file, self.progress());
        let final_metadata_hash = fs::metadata(path)
            .and_then(|metadata| hash_metadata(&metadata))
            .with_context(describe_failure)?;
        ensure!(final_metadata_hash == metadata_hash, describe_concurrent_change(path));
        let content_hash = content_hash.with_context(describe_failure)?;
        if is_cacheable {
            self.update_json_if_possible(Area::FileHashes, metadata_hash, &content_hash);
        }
        Ok(FileState { metadata_hash, content_hash })
    }

    /// Like [`Store::get_or_build`], for an action that also reads `files`, each a label and a path.
    /// Nothing is stored if one of them changes meanwhile.
    pub fn get_or_build_from_files(
        &self,
        mut action: Action,
        files: &[(String, PathBuf)],
        build: impl FnOnce(&mut BuildContext<'_>) -> Result<()>,
    ) -> Result<Digest> {
        let mut initial_states = Vec::new();
        let mut sources = Vec::new();
        for (label, path) in files {
            let state = self.read_file_state(path)?;
            action.files.push((label.clone(), state.content_hash));
            let path = path::absolute(path)?.to_string_lossy().into_owned();
            sources.push(ImportSource { path, content_hash: state.content_hash });
            initial_states.push(state);
        }
        let output = self.get_or_build(action, |context| {
            let build_result = build(context);
            let has_all_files = context.action.files.len() == files.len();
            for ((label, path), initial_state) in files.iter().zip(&initial_states) {
                if has_all_files || context.action.files.iter().any(|(input_label, _)| input_label == label) {
                    ensure!(self.read_file_state(path)? == *initial_state, describe_concurrent_change(path));
                }
            }
            build_result
        })?;
        if !sources.is_empty() && !self.is_lookup_only {
            self.update_json_if_possible(Area::Sources, output, &sources);
        }
        Ok(output)
    }

    pub(crate) fn has_source_record(&self, artifact: Digest) -> bool {
        self.local.read_json::<Vec<ImportSource>>(Area::Sources, artifact).is_some()
    }

    /// Whether every file from which `artifact` was last imported still has the same content.
    pub(crate) fn has_unchanged_sources(&self, artifact: Digest) -> bool {
        let is_unchanged = |source: &ImportSource| {
            let path = Path::new(&source.path);
            path.is_file() && self.hash_file(path).is_ok_and(|hash| hash == source.content_hash)
        };
        let sources: Option<Vec<ImportSource>> = self.local.read_json(Area::Sources, artifact);
        sources.is_some_and(|sources| sources.iter().all(is_unchanged))
    }
}
