//! Content hashes of files, and the metadata that shows a file to be unchanged.

use crate::Digest;
use analogon_runtime::Progress;
use anyhow::Result;
use bytemuck::Pod;
use rayon::prelude::*;
use std::{
    fs::{self, File, Metadata},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
};

pub(crate) const BLOCK_SIZE: u64 = 1 << 20;
/// The `statfs` types of tmpfs, ramfs and hugetlbfs.
const MEMORY_FILE_SYSTEMS: [u32; 3] = [0x0102_1994, 0x8584_58f6, 0x9584_58f6];

/// The hash of the hashes of a file's blocks, which are computed in parallel.
pub(crate) fn hash_file_content(file: &File, progress: &Progress) -> Result<Digest> {
    hash_blocks(file, progress, |block| Digest::hash_bytes(block).0)
}

/// Like [`hash_file_content`] with CRC-32 for the blocks: many times as fast, and enough to detect an edit.
pub(crate) fn compute_file_checksum(file: &File) -> Result<Digest> {
    hash_blocks(file, &Progress::default(), |block| [crc32fast::hash(block), block.len() as u32])
}

fn hash_blocks<H: Pod + Send>(
    file: &File,
    progress: &Progress,
    hash: impl Fn(&[u8]) -> H + Sync,
) -> Result<Digest> {
    let size = file.metadata()?.len();
    let hash_block = |buffer: &mut Vec<u8>, index: u64| -> Result<H> {
        progress.check_cancelled()?;
        buffer.resize(BLOCK_SIZE.min(size - index * BLOCK_SIZE) as usize, 0);
        file.read_exact_at(buffer, index * BLOCK_SIZE)?;
        Ok(hash(buffer))
    };
    let block_hashes: Vec<H> = match size.div_ceil(BLOCK_SIZE) {
        1 => vec![hash_block(&mut Vec::new(), 0)?],
        block_count => {
            (0..block_count).into_par_iter().map_init(Vec::new, hash_block).collect::<Result<_>>()?
        }
    };
    Ok(Digest::hash_bytes(bytemuck::cast_slice(&block_hashes)))
}

/// The hash of a file's path, inode, size and times. `purpose` separates the keys of different caches.
pub(crate) fn hash_file_metadata(purpose: &str, path: &Path, metadata: &Metadata) -> io::Result<Digest> {
    let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
    let canonical_path = fs::canonicalize(path)?;
    let description = format!("{purpose} {canonical_path:?} {} {} {times:?}", metadata.ino(), metadata.len());
    Ok(Digest::hash_bytes(description.as_bytes()))
}

/// Ensures that the next write to `file` updates its change time, and returns whether that succeeded.
///
/// A write through a shared mapping updates the time only when it faults on a clean page. Writeback cleans
/// and write-protects every page. File systems in memory have no writeback.
pub(crate) fn enable_write_detection(file: &File) -> bool {
    let Ok(file_system) = rustix::fs::fstatfs(file) else { return false };
    if MEMORY_FILE_SYSTEMS.contains(&(file_system.f_type as u32)) {
        return false;
    }
    match file.sync_data() {
        Ok(()) => true,
        // Read-only file systems have no `fsync`.
        Err(error) => matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::ReadOnlyFilesystem),
    }
}
