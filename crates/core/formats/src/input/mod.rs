//! Turning files and archives into streams of decompressed bytes.

mod archive;
mod compression;
mod file_type;
mod reader;
mod stream;
pub(crate) mod text;

pub(crate) use file_type::FileType;
pub(crate) use reader::{BoxedReader, format_read_error, peek_prefix, skip_bytes};
pub(crate) use stream::{InputStream, read_text};

use analogon_runtime::Progress;
use analogon_stage::{SourceFile, SourceFiles};
use analogon_store::Store;
use anyhow::{Context, Result, ensure};
use reader::READ_BUFFER_BYTES;
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek},
};
use stream::StreamVisitor;

pub(crate) fn get_file_name(label: &str) -> &str {
    label.rsplit('/').next().unwrap_or(label)
}

pub(crate) fn strip_compression_extension(file_name: &str) -> &str {
    [".gz", ".bz2", ".xz", ".zst"]
        .iter()
        .find_map(|extension| file_name.strip_suffix(extension))
        .unwrap_or(file_name)
}

/// Visits each file in order, or each of its members in path order if it is a zip or tar archive.
pub(crate) fn for_each_stream(
    files: &SourceFiles,
    store: &Store,
    progress: &Progress,
    mut visit: impl FnMut(InputStream<'_>) -> Result<()>,
) -> Result<()> {
    let file_sizes = files.0.iter().filter_map(|file| fs::metadata(&file.path).ok()).map(|file| file.len());
    progress.start_phase("read", file_sizes.sum::<u64>() as usize);
    let result = files.0.iter().try_for_each(|file| visit_file(file, store, progress, &mut visit));
    // A cancelled read surfaces as an I/O error.
    progress.check_cancelled()?;
    result
}

pub(crate) struct TextFile {
    /// The name in messages.
    pub name: String,
    pub text: Vec<u8>,
}

/// Reads the only file or archive member of `files`, which must be plain text or of `accepted_types`.
pub(crate) fn read_single_text(
    files: &SourceFiles,
    store: &Store,
    expected: &str,
    accepted_types: &[FileType],
    max_mebibytes: usize,
) -> Result<TextFile> {
    let mut text_file = None;
    for_each_stream(files, store, &Progress::default(), |mut stream| {
        ensure!(text_file.is_none(), "{files}: expected one file with {expected}, found several");
        stream.check_type(accepted_types, expected)?;
        text_file = Some(TextFile { name: stream.name.clone(), text: read_text(stream, max_mebibytes)? });
        Ok(())
    })?;
    text_file.with_context(|| format!("{files}: expected {expected}, found an empty archive"))
}

fn visit_file(
    source: &SourceFile,
    store: &Store,
    progress: &Progress,
    visit: &mut StreamVisitor<'_>,
) -> Result<()> {
    let name = &source.display_name;
    let file = File::open(&source.path).with_context(|| format!("cannot read {name}"))?;
    let mut file = BufReader::with_capacity(READ_BUFFER_BYTES, ProgressReader { file, progress });
    let prefix = file.fill_buf().with_context(|| format_read_error(name))?;
    if prefix.starts_with(file_type::ZIP_SIGNATURE) {
        return archive::visit_zip(source, file, visit);
    }
    if archive::is_tar(prefix) {
        return archive::visit_tar(source, file, visit);
    }
    let (prefix, mut reader) = compression::create_decoder(file)
        .and_then(|reader| peek_prefix(reader, archive::TAR_BLOCK_BYTES))
        .with_context(|| format_read_error(name))?;
    if !archive::is_tar(&prefix) {
        return visit(InputStream::from_file(source, reader));
    }
    // Sorting the members and following links need random access.
    let mut file = create_spool_file(store)?;
    io::copy(&mut reader, &mut file).with_context(|| format_read_error(name))?;
    file.rewind()?;
    let reader = ProgressReader { file, progress };
    archive::visit_tar(source, BufReader::with_capacity(READ_BUFFER_BYTES, reader), visit)
}

/// A file on the store's disk that has no name, so that it is freed when it is closed.
pub(crate) fn create_spool_file(store: &Store) -> Result<File> {
    let path = store.create_temporary_path()?;
    let file = File::create_new(&path)?;
    fs::remove_file(path)?;
    Ok(file)
}

/// Reports the bytes read, and fails once the computation is cancelled.
struct ProgressReader<'a> {
    file: File,
    progress: &'a Progress,
}

impl Read for ProgressReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.check_cancelled().map_err(io::Error::other)?;
        self.file.read(buffer).inspect(|byte_count| self.progress.advance_by(*byte_count))
    }
}

impl Seek for ProgressReader<'_> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
