//! Reading an artifact. No byte is returned before its chunk has been checked against its hash.

use crate::{Digest, FORMAT, StoreError};
use anyhow::{Context, Result, anyhow, ensure};
use memmap2::{Mmap, UncheckedAdvice};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    fs::File,
    marker::PhantomData,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub(crate) const MAGIC: &[u8; 8] = b"ANALOGON";
pub(crate) const CHUNK_SIZE: usize = 1 << 16;
pub(crate) const ARRAY_ALIGNMENT: usize = 64;
/// Fewer chunks are hashed on the calling thread.
pub(crate) const MIN_PARALLEL_CHUNK_COUNT: usize = 8;
const LENGTH_SIZE: usize = size_of::<u64>();
const DIGEST_SIZE: usize = size_of::<Digest>();

/// A type that arrays can hold.
pub trait Element: bytemuck::Pod + Send + Sync {
    /// numpy's name for it.
    const DTYPE: &'static str;
}

macro_rules! implement_element {
    ($($type:ty => $dtype:literal),*) => {
        $(impl Element for $type { const DTYPE: &'static str = $dtype; })*
    };
}
implement_element!(u8 => "|u1", u32 => "<u4", u64 => "<u8", f32 => "<f4", f64 => "<f8");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub kind: String,
    pub meta: serde_json::Value,
    pub arrays: BTreeMap<String, Extent>,
}

/// An array's position in the file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Extent {
    pub dtype: String,
    pub offset: usize,
    pub bytes: usize,
}

type DamageCallback = Box<dyn Fn() + Send + Sync>;

pub struct Artifact {
    mapping: Mmap,
    digest: Digest,
    body_length: usize,
    header: Header,
    verified_chunks: Vec<AtomicBool>,
    on_damage: DamageCallback,
}

fn read_length(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(usize::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

struct Footer {
    body_length: usize,
    digest: Digest,
}

/// `None` if the file's length or its chunk table disagrees with the footer.
fn read_footer(bytes: &[u8]) -> Option<Footer> {
    let footer_offset = bytes.len().checked_sub(LENGTH_SIZE + DIGEST_SIZE)?;
    let body_length = read_length(bytes, footer_offset)?;
    let chunk_table_length = body_length.div_ceil(CHUNK_SIZE) * DIGEST_SIZE;
    if body_length < ARRAY_ALIGNMENT || body_length.checked_add(chunk_table_length) != Some(footer_offset) {
        return None;
    }
    let digest_offset = footer_offset + LENGTH_SIZE;
    let digest = Digest::hash_bytes(&bytes[body_length..digest_offset]);
    if digest.0 == bytes[digest_offset..] { Some(Footer { body_length, digest }) } else { None }
}

impl Artifact {
    /// Checks the lengths, the chunk table and the header. `on_damage` runs whenever a check fails.
    pub(crate) fn open(
        file: &File,
        expected_digest: Option<Digest>,
        on_damage: DamageCallback,
    ) -> Result<Self> {
        // SAFETY: an artifact is complete and read-only before it is renamed to its final path, and the
        // store never writes to it again.
        let mapping = unsafe { Mmap::map(file) }.context("cannot map an artifact")?;
        let footer = read_footer(&mapping)
            .filter(|footer| expected_digest.is_none_or(|digest| digest == footer.digest));
        let Some(Footer { body_length, digest }) = footer else {
            on_damage();
            let cause = "it is truncated, or its chunk table is corrupt".to_owned();
            return Err(match expected_digest {
                Some(digest) => StoreError::Damaged { digest, cause }.into(),
                None => anyhow!(cause),
            });
        };
        let verified_chunks = (0..body_length.div_ceil(CHUNK_SIZE)).map(|_| AtomicBool::new(false)).collect();
        let mut artifact =
            Self { mapping, digest, body_length, header: Header::default(), verified_chunks, on_damage };
        artifact.header = artifact.read_header()?;
        let format = artifact.header.format;
        ensure!(
            format <= FORMAT,
            StoreError::NewerFormat { subject: format!("artifact {digest:?}"), format }
        );
        Ok(artifact)
    }

    fn read_header(&self) -> Result<Header> {
        let header_end = self.body_length - LENGTH_SIZE;
        let offset_bytes = self.read_bytes(header_end..self.body_length)?;
        let header_start = read_length(offset_bytes, 0).expect("the range holds one length");
        Ok(rmp_serde::from_slice(self.read_bytes(header_start..header_end)?)?)
    }

    fn read_bytes(&self, range: Range<usize>) -> Result<&[u8]> {
        let bytes = self.mapping[..self.body_length].get(range.clone());
        let bytes = bytes.with_context(|| format!("artifact {:?} has no bytes {range:?}", self.digest))?;
        let chunk_indices = range.start / CHUNK_SIZE..range.end.div_ceil(CHUNK_SIZE);
        let unverified: Vec<usize> =
            chunk_indices.filter(|&index| !self.verified_chunks[index].load(Relaxed)).collect();
        let is_corrupt = |index: &&usize| !self.verify_chunk(**index);
        let corrupt_index = if unverified.len() < MIN_PARALLEL_CHUNK_COUNT {
            unverified.iter().find(is_corrupt)
        } else {
            unverified.par_iter().find_first(is_corrupt)
        };
        if let Some(index) = corrupt_index {
            (self.on_damage)();
            let cause = format!("the chunk at byte {} does not match its hash", index * CHUNK_SIZE);
            return Err(StoreError::Damaged { digest: self.digest, cause }.into());
        }
        Ok(bytes)
    }

    fn verify_chunk(&self, index: usize) -> bool {
        let content = &self.mapping[index * CHUNK_SIZE..self.body_length.min((index + 1) * CHUNK_SIZE)];
        let expected_hash = &self.mapping[self.body_length + index * DIGEST_SIZE..][..DIGEST_SIZE];
        let is_valid = Digest::hash_bytes(content).0 == expected_hash;
        self.verified_chunks[index].store(is_valid, Relaxed);
        is_valid
    }

    /// Checks every byte.
    pub fn verify(&self) -> Result<()> {
        self.read_bytes(0..self.body_length).map(drop)
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn kind(&self) -> &str {
        &self.header.kind
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.mapping.len() as u64
    }

    pub fn check_kind(&self, kind: &str) -> Result<()> {
        ensure!(
            self.kind() == kind,
            StoreError::WrongKind {
                digest: self.digest,
                expected: kind.to_owned(),
                actual: self.kind().to_owned()
            }
        );
        Ok(())
    }

    /// The header's `meta` field, if the artifact is of this kind.
    pub fn read_metadata<T: DeserializeOwned>(&self, kind: &str) -> Result<T> {
        self.check_kind(kind)?;
        Ok(T::deserialize(&self.header.meta)?)
    }

    pub fn has_array(&self, name: &str) -> bool {
        self.header.arrays.contains_key(name)
    }

    /// An array that is checked chunk by chunk, as it is read.
    pub fn open_array<T: Element>(&self, name: &str) -> Result<LazyArray<'_, T>> {
        let extent = self.header.arrays.get(name).filter(|extent| extent.dtype == T::DTYPE);
        let extent = extent
            .with_context(|| format!("{:?} is of kind {} and holds no {name}", self.digest, self.kind()))?;
        Ok(LazyArray {
            artifact: self,
            offset: extent.offset,
            len: extent.bytes / size_of::<T>(),
            element: PhantomData,
        })
    }

    pub fn read_array<T: Element>(&self, name: &str) -> Result<&[T]> {
        self.open_array(name)?.read_all()
    }

    /// A value written by [`crate::Writer::write_value`].
    pub fn read_value<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(rmp_serde::from_slice(self.read_array(name)?)?)
    }

    /// Removes the artifact's pages from this process's resident memory. They stay readable.
    pub(crate) fn release_pages(&self) {
        // SAFETY: the mapping is shared, file-backed and read-only, so dropped pages are reloaded unchanged.
        let _ = unsafe { self.mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
    }

    /// Like [`Self::verify`], with bounded resident memory. `check_cancelled` runs between blocks.
    pub(crate) fn verify_in_blocks(&self, check_cancelled: impl Fn() -> Result<()>) -> Result<()> {
        const BLOCK_SIZE: usize = 256 * CHUNK_SIZE;
        for start in (0..self.body_length).step_by(BLOCK_SIZE) {
            check_cancelled()?;
            self.read_bytes(start..self.body_length.min(start + BLOCK_SIZE))?;
            self.release_pages();
        }
        Ok(())
    }
}

/// A mapped array whose chunks are checked when they are first read.
#[derive(Clone, Copy)]
pub struct LazyArray<'a, T> {
    artifact: &'a Artifact,
    offset: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<'a, T: Element> LazyArray<'a, T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn read_range(&self, range: Range<usize>) -> Result<&'a [T]> {
        ensure!(range.end <= self.len, "artifact {:?} points past the end of an array", self.artifact.digest);
        let compute_offset = |index| self.offset + index * size_of::<T>();
        let bytes = self.artifact.read_bytes(compute_offset(range.start)..compute_offset(range.end))?;
        bytemuck::try_cast_slice(bytes).map_err(|error| anyhow!("a stored array is misaligned: {error}"))
    }

    pub fn read_all(&self) -> Result<&'a [T]> {
        self.read_range(0..self.len)
    }

    /// Removes the artifact's pages from this process's resident memory. They stay readable.
    pub fn release_pages(&self) {
        self.artifact.release_pages();
    }
}
