//! Resumable downloads. A file gets its final name only after its hash has been verified.

#[cfg(test)]
mod tests;

use analogon_runtime::Progress;
use analogon_store::OutputFiles;
use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

/// The number of consecutive requests that may fail without extending the file.
const MAX_FAILED_ATTEMPTS: usize = 3;
/// A request is reissued after this long, so that a stalled one cannot hang a run.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
/// Marks an unfinished download as ours, so that it may be truncated or deleted.
const PARTIAL_EXTENSION: &str = "analogon-part";
const BUFFER_BYTES: usize = 1 << 16;

/// A row of a list of sources.
#[derive(Debug, Clone, Deserialize)]
pub struct Source {
    pub file: String,
    /// Unknown for an archive that its host builds on demand.
    pub bytes: Option<u64>,
    /// A SHA-256, or `relations:` and the hash of the relations that the file imports to.
    pub hash: String,
    pub url: String,
}

impl Source {
    fn get_partial_path(&self, directory: &Path) -> PathBuf {
        directory.join(&self.file).with_added_extension(PARTIAL_EXTENSION)
    }

    fn count_remaining_bytes(&self, directory: &Path) -> Option<u64> {
        let downloaded_bytes =
            fs::metadata(self.get_partial_path(directory)).map_or(0, |metadata| metadata.len());
        Some(self.bytes?.saturating_sub(downloaded_bytes))
    }
}

/// The sources of `file_names`, from a tab-separated list.
pub fn read_sources(list_path: &Path, file_names: &[String]) -> Result<Vec<Source>> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').comment(Some(b'#')).from_path(list_path);
    let sources: Vec<Source> = reader
        .and_then(|reader| reader.into_deserialize().collect())
        .with_context(|| format!("cannot read the list of sources {}", list_path.display()))?;
    let find_source = |file_name: &String| {
        let source = sources.iter().find(|source| source.file == *file_name);
        source.cloned().with_context(|| format!("{} does not list {file_name}", list_path.display()))
    };
    file_names.iter().map(find_source).collect()
}

fn describe_downloads(sources: &[&Source], directory: &Path) -> String {
    let format_size = |bytes| ByteSize(bytes).display().si().to_string();
    let mut total_bytes = 0;
    let mut descriptions = Vec::new();
    for source in sources {
        let remaining_bytes = source.count_remaining_bytes(directory);
        total_bytes += remaining_bytes.unwrap_or(0);
        let size = remaining_bytes.map_or_else(|| "size unknown".to_owned(), format_size);
        descriptions.push(format!("{} ({size})", source.file));
    }
    format!("fetching {} into {}: {}", format_size(total_bytes), directory.display(), descriptions.join(", "))
}

/// Downloads those of `sources` that are not in `directory`, after a note with their total size.
/// `hash_relations` imports a file as relations, and returns the artifact's hash.
pub fn fetch_missing_files(
    sources: &[Source],
    directory: &Path,
    progress: &Progress,
    hash_relations: impl Fn(&Path) -> Result<String>,
) -> Result<()> {
    let is_missing = |source: &&Source| !directory.join(&source.file).exists();
    let missing_sources: Vec<&Source> = sources.iter().filter(is_missing).collect();
    if missing_sources.is_empty() {
        return Ok(());
    }
    progress.send_note(&describe_downloads(&missing_sources, directory));

    fs::create_dir_all(directory).with_context(|| format!("cannot create {}", directory.display()))?;
    let lock_file = File::create(directory.join(".analogon-lock"))
        .with_context(|| format!("cannot write to {}", directory.display()))?;
    lock_file.lock()?;
    // Another process may have fetched some of the files while this one waited for the lock.
    for source in missing_sources.into_iter().filter(is_missing) {
        let partial_path = source.get_partial_path(directory);
        download_with_retries(source, &partial_path, progress)
            .with_context(|| format!("cannot fetch {}; run this again to resume", source.url))?;
        let (expected_hash, actual_hash) = match source.hash.strip_prefix("relations:") {
            Some(hash) => {
                (hash, hash_relations(&partial_path).unwrap_or_else(|error| format!("none ({error:#})")))
            }
            None => (&*source.hash, compute_sha256(&partial_path, progress)?),
        };
        // A cancelled import has no hash, which must not delete the download.
        progress.check_cancelled()?;
        if actual_hash != expected_hash {
            fs::remove_file(&partial_path)?;
            bail!("{} has the hash {actual_hash}, not {expected_hash}; the download was deleted", source.url);
        }
        let mut outputs = OutputFiles::recorded_in_directory(directory, "fetch");
        outputs.move_file(&source.file, &partial_path)?;
        outputs.commit()?;
    }
    Ok(())
}

fn for_each_chunk(
    mut reader: impl Read,
    progress: &Progress,
    mut consume_chunk: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    while let byte_count @ 1.. = reader.read(&mut buffer)? {
        consume_chunk(&buffer[..byte_count])?;
        progress.check_cancelled()?;
    }
    Ok(())
}

fn compute_sha256(path: &Path, progress: &Progress) -> Result<String> {
    let mut hasher = Sha256::new();
    for_each_chunk(File::open(path)?, progress, |chunk| {
        hasher.update(chunk);
        Ok(())
    })?;
    Ok(hex::encode(hasher.finalize()))
}

fn download_with_retries(source: &Source, partial_path: &Path, progress: &Progress) -> Result<()> {
    // This fails only if a provider is installed already.
    #[expect(deprecated, reason = "it lacks post-quantum secrecy, and these files are public and checked")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config =
        ureq::Agent::config_builder().http_status_as_error(false).timeout_global(Some(REQUEST_TIMEOUT));
    let agent = config.build().new_agent();
    let mut file = File::options().append(true).create(true).open(partial_path)?;
    let mut max_file_length = file.metadata()?.len();
    let mut failed_attempt_count = 0;
    while let Err(error) = request_remaining_bytes(&agent, source, &mut file, progress) {
        progress.check_cancelled()?;
        let file_length = file.metadata()?.len();
        failed_attempt_count = if file_length > max_file_length { 0 } else { failed_attempt_count + 1 };
        max_file_length = max_file_length.max(file_length);
        if failed_attempt_count == MAX_FAILED_ATTEMPTS {
            return Err(error);
        }
    }
    Ok(file.sync_data()?)
}

fn request_remaining_bytes(
    agent: &ureq::Agent,
    source: &Source,
    file: &mut File,
    progress: &Progress,
) -> Result<()> {
    use ureq::http::StatusCode;
    let offset = file.metadata()?.len();
    let mut request = agent.get(&source.url);
    if offset > 0 {
        request = request.header("Range", format!("bytes={offset}-"));
    }
    let response = request.call()?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        StatusCode::OK => file.set_len(0)?,
        // The file is complete, or else its hash will not match.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        status => bail!("the server responded with {status}"),
    }
    progress.start_phase(&source.file, response.body().content_length().unwrap_or(0) as usize);
    for_each_chunk(response.into_body().into_reader(), progress, |chunk| {
        progress.advance_by(chunk.len());
        Ok(file.write_all(chunk)?)
    })?;
    let file_length = file.metadata()?.len();
    let expected_length = source.bytes.unwrap_or(0);
    ensure!(
        file_length >= expected_length,
        "the response ended after {file_length} of {expected_length} bytes"
    );
    Ok(())
}
