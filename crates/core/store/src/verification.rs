//! Detecting damaged artifacts and names.

use crate::{Artifact, Digest, Store, file_hash::hash_file_metadata, layout::Area};
use anyhow::Result;
use std::{collections::BTreeSet, fs, path::Path};

/// A smaller artifact is verified faster than a cache entry is written.
const MIN_CACHED_SIZE: u64 = 1 << 18;

#[derive(Debug, Default)]
pub struct VerificationReport {
    pub artifact_count: usize,
    /// One message for each damaged or missing artifact or name.
    pub errors: Vec<String>,
}

/// The key under which a large artifact's file is recorded as verified. Any write to the file changes it.
fn compute_verification_key(path: &Path) -> Option<Digest> {
    let metadata = fs::metadata(path).ok().filter(|metadata| metadata.len() >= MIN_CACHED_SIZE)?;
    hash_file_metadata("verified artifact", path, &metadata).ok()
}

impl Store {
    pub(crate) fn mark_verified(&self, path: &Path, digest: Digest) {
        if let Some(key) = compute_verification_key(path) {
            self.update_json_if_possible(Area::FileHashes, key, &digest);
        }
    }

    /// Opens an artifact and checks all of it, unless its file is unmodified since it was last checked.
    pub fn open_verified_artifact(&self, digest: Digest) -> Result<Artifact> {
        let artifact = self.open_artifact(digest)?;
        let key = self.locate_artifact(digest).and_then(|path| compute_verification_key(&path));
        let is_verified =
            |key| self.roots().any(|root| root.read_json(Area::FileHashes, key) == Some(digest));
        if !key.is_some_and(is_verified) {
            self.verify_artifact(&artifact)?;
            if let Some(key) = key {
                self.update_json_if_possible(Area::FileHashes, key, &digest);
            }
        }
        Ok(artifact)
    }

    fn verify_artifact(&self, artifact: &Artifact) -> Result<()> {
        artifact.verify_in_blocks(|| Ok(self.progress().check_cancelled()?))
    }

    /// Rehashes every artifact and checks every name. Whatever is damaged is quarantined, to be rebuilt.
    pub fn verify(&self) -> Result<VerificationReport> {
        let mut report = VerificationReport::default();
        let listing = self.read_names()?;
        for key in listing.corrupt_keys {
            let path = self.local.entry_path(Area::Names, key);
            report.errors.push(format!("the name in {} is damaged; save it again", path.display()));
            let _ = fs::rename(path, self.local.entry_path(Area::Damaged, key));
        }
        let mut digests: BTreeSet<Digest> = self.list_artifacts()?.into_iter().collect();
        let named_digests: BTreeSet<Digest> =
            listing.names.iter().map(|name| name.current.artifact).collect();
        digests.extend(&named_digests);
        self.progress().start_phase("verify", digests.len());
        for digest in digests {
            self.pin_digest(digest)?;
            // An unnamed artifact may have been collected since it was listed.
            if named_digests.contains(&digest) || self.locate_artifact(digest).is_some() {
                report.artifact_count += 1;
                let result =
                    self.inspect_artifact(digest).and_then(|artifact| self.verify_artifact(&artifact));
                self.progress().check_cancelled()?;
                if let Err(error) = result {
                    let names = listing.names.iter().filter(|name| name.current.artifact == digest);
                    let suffix: String = names.map(|name| format!(" (named {})", name.name)).collect();
                    report.errors.push(format!("{error:#}{suffix}"));
                }
            }
            self.progress().advance_by(1);
        }
        Ok(report)
    }
}
