//! Artifact hashes that carry their kind in their type.

use analogon_store::{Artifact, Digest, Store};
use anyhow::Result;
use std::{fmt, marker::PhantomData};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KindSpec {
    /// The `kind` in the artifact's header; `None` accepts any.
    pub name: Option<&'static str>,
    /// A stage that outputs this kind, for error messages.
    pub producer: &'static str,
    /// Whether `producer` imports a file that is given in place of an artifact.
    pub is_importable: bool,
}

impl KindSpec {
    pub const fn computed(name: &'static str, producer: &'static str) -> Self {
        Self { name: Some(name), producer, is_importable: false }
    }

    pub const fn importable(name: &'static str, importer: &'static str) -> Self {
        Self { name: Some(name), producer: importer, is_importable: true }
    }
}

/// A marker type for one kind of artifact.
pub trait ArtifactKind: 'static {
    const SPEC: KindSpec;
}

pub enum AnyArtifact {}

impl ArtifactKind for AnyArtifact {
    const SPEC: KindSpec = KindSpec { name: None, producer: "import", is_importable: false };
}

/// The hash of an artifact of the kind `K`.
pub struct ArtifactId<K> {
    digest: Digest,
    kind: PhantomData<fn() -> K>,
}

impl<K: ArtifactKind> ArtifactId<K> {
    /// The kind is checked when the artifact is opened.
    pub fn from_digest(digest: Digest) -> Self {
        Self { digest, kind: PhantomData }
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn open(&self, store: &Store) -> Result<Artifact> {
        let artifact = store.open_artifact(self.digest)?;
        if let Some(kind) = K::SPEC.name {
            artifact.check_kind(kind)?;
        }
        Ok(artifact)
    }
}

impl<K> Clone for ArtifactId<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for ArtifactId<K> {}

impl<K> PartialEq for ArtifactId<K> {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl<K> fmt::Debug for ArtifactId<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.digest.fmt(formatter)
    }
}
