//! Streaming an artifact to a temporary file while hashing it.

use crate::{
    Digest, Element, FORMAT, Header,
    artifact::{ARRAY_ALIGNMENT, CHUNK_SIZE, Extent, MAGIC, MIN_PARALLEL_CHUNK_COUNT},
    error::{create_write_error, is_disk_full},
};
use analogon_runtime::Progress;
use anyhow::Result;
use rayon::{Yield, prelude::*};
use serde::Serialize;
use std::{
    collections::VecDeque,
    fs::{self, File},
    io, mem,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};
use tempfile::TempPath;

const CHUNKS_PER_BATCH: usize = 32;
const BATCH_SIZE: usize = CHUNKS_PER_BATCH * CHUNK_SIZE;
/// Batches that may be queued for writing while the next is filled.
const MAX_QUEUED_BATCH_COUNT: usize = 4;

type ChunkHashes = Vec<[u8; 32]>;

struct Destination {
    file: File,
    /// A checkpoint that is deleted if the file does not fit beside it.
    expendable_path: Option<PathBuf>,
}

impl Destination {
    fn write_at(&self, bytes: &[u8], offset: usize) -> io::Result<()> {
        match (self.file.write_all_at(bytes, offset as u64), &self.expendable_path) {
            (Err(error), Some(path)) if is_disk_full(&error) => {
                // Another batch may have deleted it already, so the write is retried in either case.
                let _ = fs::remove_file(path);
                self.file.write_all_at(bytes, offset as u64)
            }
            (result, _) => result,
        }
    }

    fn write_and_hash(&self, batch: &[u8], offset: usize) -> io::Result<ChunkHashes> {
        let hash_chunk = |chunk| Digest::hash_bytes(chunk).0;
        let write_batch = || self.write_at(batch, offset);
        if batch.len() < MIN_PARALLEL_CHUNK_COUNT * CHUNK_SIZE {
            write_batch()?;
            return Ok(batch.chunks(CHUNK_SIZE).map(hash_chunk).collect());
        }
        let (write_result, hashes) =
            rayon::join(write_batch, || batch.par_chunks(CHUNK_SIZE).map(hash_chunk).collect());
        write_result.map(|()| hashes)
    }
}

/// A batch that is written by an idle thread, or else by the producer when the queue is full.
struct QueuedBatch {
    destination: Arc<Destination>,
    offset: usize,
    bytes: Vec<u8>,
    result: Option<io::Result<ChunkHashes>>,
}

impl QueuedBatch {
    fn write_once(&mut self) {
        self.result.get_or_insert_with(|| self.destination.write_and_hash(&self.bytes, self.offset));
    }
}

/// A complete, synced artifact under a temporary name.
pub(crate) struct FinishedArtifact {
    pub digest: Digest,
    pub path: TempPath,
}

/// Every write fails once the computation is cancelled. Dropping an unfinished writer deletes its file.
pub struct Writer {
    destination: Arc<Destination>,
    path: TempPath,
    progress: Progress,
    /// Bytes that do not yet fill a batch.
    buffer: Vec<u8>,
    /// The file offset of `buffer`.
    buffer_offset: usize,
    chunk_table: ChunkHashes,
    queued_batches: VecDeque<Arc<Mutex<QueuedBatch>>>,
    header: Header,
    current_array_name: String,
    /// Syncs earlier batches while later ones are computed.
    sync_thread: Option<JoinHandle<io::Result<()>>>,
}

impl Writer {
    pub(crate) fn create(
        path: PathBuf,
        progress: Progress,
        expendable_path: Option<PathBuf>,
    ) -> Result<Self> {
        let file = File::create_new(&path).map_err(|error| create_write_error(error, &path))?;
        let mut buffer = [&MAGIC[..], &FORMAT.to_le_bytes()].concat();
        buffer.resize(ARRAY_ALIGNMENT, 0);
        Ok(Self {
            destination: Arc::new(Destination { file, expendable_path }),
            path: TempPath::try_from_path(path)?,
            progress,
            buffer,
            buffer_offset: 0,
            chunk_table: Vec::new(),
            queued_batches: VecDeque::new(),
            header: Header { format: FORMAT, ..Header::default() },
            current_array_name: String::new(),
            sync_thread: None,
        })
    }

    /// Sets the header's `kind` and `meta` fields. Every artifact needs this once.
    pub fn set_metadata(&mut self, kind: &str, metadata: &impl Serialize) -> Result<()> {
        self.header.kind = kind.to_owned();
        self.header.meta = serde_json::to_value(metadata)?;
        Ok(())
    }

    /// Starts an array, which [`Self::extend_array`] fills.
    pub fn begin_array<T: Element>(&mut self, name: &str) -> Result<()> {
        let offset = self.position().next_multiple_of(ARRAY_ALIGNMENT);
        self.append_bytes(&[0; ARRAY_ALIGNMENT][..offset - self.position()])?;
        let extent = Extent { dtype: T::DTYPE.to_owned(), offset, bytes: 0 };
        let previous_extent = self.header.arrays.insert(name.to_owned(), extent);
        assert!(previous_extent.is_none(), "array {name} is written twice");
        self.current_array_name = name.to_owned();
        Ok(())
    }

    pub fn extend_array<T: Element>(&mut self, values: &[T]) -> Result<()> {
        let extent = self.header.arrays.get_mut(&self.current_array_name).expect("`begin_array` was called");
        assert_eq!(extent.dtype, T::DTYPE);
        extent.bytes += size_of_val(values);
        self.append_bytes(bytemuck::cast_slice(values))
    }

    pub fn write_array<T: Element>(&mut self, name: &str, values: &[T]) -> Result<()> {
        self.begin_array::<T>(name)?;
        self.extend_array(values)
    }

    /// Stores a structured value as an array of MessagePack bytes.
    pub fn write_value(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_array(name, &rmp_serde::to_vec_named(value)?)
    }

    fn position(&self) -> usize {
        self.buffer_offset + self.buffer.len()
    }

    fn append_bytes(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (prefix, remainder) = bytes.split_at(bytes.len().min(BATCH_SIZE - self.buffer.len()));
            if prefix.len() == BATCH_SIZE {
                self.write_batch_now(prefix)?;
            } else {
                self.buffer.extend_from_slice(prefix);
                if self.buffer.len() == BATCH_SIZE {
                    self.enqueue_buffer()?;
                }
            }
            bytes = remainder;
        }
        Ok(())
    }

    /// Queues the full buffer for writing, so that the caller can fill the next.
    fn enqueue_buffer(&mut self) -> Result<()> {
        self.progress.check_cancelled()?;
        let is_queue_full = self.queued_batches.len() == MAX_QUEUED_BATCH_COUNT;
        let empty_buffer = if is_queue_full { self.complete_oldest_batch()? } else { Vec::new() };
        let batch = Arc::new(Mutex::new(QueuedBatch {
            destination: self.destination.clone(),
            offset: self.buffer_offset,
            bytes: mem::replace(&mut self.buffer, empty_buffer),
            result: None,
        }));
        let weak_batch = Arc::downgrade(&batch);
        rayon::spawn(move || {
            if let Some(Ok(mut batch)) = weak_batch.upgrade().as_deref().map(Mutex::try_lock) {
                batch.write_once();
            }
        });
        self.queued_batches.push_back(batch);
        self.buffer_offset += BATCH_SIZE;
        Ok(())
    }

    /// Returns the batch's buffer, emptied for reuse.
    fn complete_oldest_batch(&mut self) -> Result<Vec<u8>> {
        let batch = self.queued_batches.pop_front().expect("a batch is queued");
        while batch.try_lock().is_err() && rayon::yield_now() == Some(Yield::Executed) {}
        let mut batch = batch.lock().expect("writing does not panic");
        batch.write_once();
        // A result stays in place, so that a task that starts late writes nothing.
        let result = batch.result.replace(Ok(Vec::new())).expect("the batch was written");
        self.record_written_batch(result)?;
        batch.bytes.clear();
        Ok(mem::take(&mut batch.bytes))
    }

    /// Writes `batch` without copying it, after the queued batches.
    fn write_batch_now(&mut self, batch: &[u8]) -> Result<()> {
        self.progress.check_cancelled()?;
        while !self.queued_batches.is_empty() {
            self.complete_oldest_batch()?;
        }
        self.record_written_batch(self.destination.write_and_hash(batch, self.buffer_offset))?;
        self.buffer_offset += batch.len();
        Ok(())
    }

    fn record_written_batch(&mut self, result: io::Result<ChunkHashes>) -> Result<()> {
        let hashes = result.map_err(|error| create_write_error(error, &*self.path))?;
        if hashes.len() == CHUNKS_PER_BATCH && self.sync_thread.as_ref().is_none_or(JoinHandle::is_finished) {
            self.join_sync_thread().map_err(|error| create_write_error(error, &*self.path))?;
            let destination = self.destination.clone();
            self.sync_thread = Some(thread::spawn(move || destination.file.sync_data()));
        }
        self.chunk_table.extend(hashes);
        Ok(())
    }

    fn join_sync_thread(&mut self) -> io::Result<()> {
        self.sync_thread.take().map_or(Ok(()), |thread| thread.join().expect("syncing does not panic"))
    }

    /// Appends the header, the chunk table and the footer, and syncs the file.
    pub(crate) fn finish(mut self) -> Result<FinishedArtifact> {
        assert!(!self.header.kind.is_empty(), "`set_metadata` was not called");
        let header_offset = self.position();
        self.append_bytes(&rmp_serde::to_vec_named(&self.header)?)?;
        self.append_bytes(&header_offset.to_le_bytes())?;
        let last_batch = mem::take(&mut self.buffer);
        self.write_batch_now(&last_batch)?;
        let body_length = self.buffer_offset;
        let mut trailer = [self.chunk_table.as_flattened(), &body_length.to_le_bytes()].concat();
        let digest = Digest::hash_bytes(&trailer);
        trailer.extend(digest.0);
        self.write_trailer(&trailer).map_err(|error| create_write_error(error, &*self.path))?;
        Ok(FinishedArtifact { digest, path: self.path })
    }

    fn write_trailer(&mut self, trailer: &[u8]) -> io::Result<()> {
        self.destination.write_at(trailer, self.buffer_offset)?;
        self.join_sync_thread()?;
        self.destination.file.sync_data()?;
        make_read_only(&self.path)
    }
}

fn make_read_only(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions)
}
