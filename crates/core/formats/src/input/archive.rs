//! The members of zip and tar archives, in the order of the unpacked directory.

use super::{
    compression::create_decoder,
    file_type::FileType,
    reader::format_read_error,
    stream::{InputStream, StreamVisitor},
};
use analogon_stage::{SourceFile, is_hidden_path};
use anyhow::{Context, Result, ensure};
use std::{
    collections::BTreeMap,
    io::{self, Read, Seek, SeekFrom},
    path::{Component, Path, PathBuf},
};
use tar::EntryType;

pub const TAR_BLOCK_BYTES: usize = 512;
const TAR_SIGNATURE_OFFSET: usize = 257;
const MAX_LINK_DEPTH: usize = 40;

pub fn is_tar(prefix: &[u8]) -> bool {
    let signature = prefix.get(TAR_SIGNATURE_OFFSET..).unwrap_or_default();
    signature.starts_with(b"ustar\0") || signature.starts_with(b"ustar  \0")
}

/// Resolves `.` and `..`, and drops a leading `/`.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normalized.push(name),
            Component::ParentDir => _ = normalized.pop(),
            _ => {}
        }
    }
    normalized
}

/// `content` is an error if the member cannot be opened, which matters only if `visit` reads it.
fn visit_member(
    source: &SourceFile,
    path: &Path,
    content: io::Result<impl Read>,
    visit: &mut StreamVisitor<'_>,
) -> Result<()> {
    let label = path.display().to_string();
    if is_hidden_path(&label) {
        return Ok(());
    }
    visit(InputStream {
        name: format!("{}/{label}", source.display_name),
        label,
        is_member: true,
        reader: content.and_then(create_decoder).unwrap_or_else(|error| Box::new(FailingReader(error))),
        container_type: None,
    })
}

struct FailingReader(io::Error);

impl Read for FailingReader {
    fn read(&mut self, _buffer: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0.kind(), self.0.to_string()))
    }
}

/// A zip file that is one document or matrix is visited whole, with its type.
pub fn visit_zip(source: &SourceFile, file: impl Read + Seek, visit: &mut StreamVisitor<'_>) -> Result<()> {
    let describe_error = || format_read_error(&source.display_name);
    let mut archive = zip::ZipArchive::new(file).with_context(describe_error)?;
    let mut indices_by_path = BTreeMap::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).with_context(describe_error)?;
        if entry.is_file() {
            indices_by_path
                .insert(normalize_path(Path::new(&*entry.name().with_context(describe_error)?)), index);
        }
    }
    let container_type = indices_by_path.keys().find_map(|path| FileType::detect_from_zip_member(path));
    if container_type.is_some() {
        let mut file = archive.into_inner();
        file.rewind()?;
        return visit(InputStream { container_type, ..InputStream::from_file(source, Box::new(file)) });
    }
    for (path, index) in indices_by_path {
        visit_member(source, &path, Ok(archive.by_index(index).with_context(describe_error)?), visit)?;
    }
    Ok(())
}

enum TarMember {
    File { offset: u64, size: u64 },
    Link { target: PathBuf },
    SparseFile,
}

/// A later member replaces an earlier one of the same path, as it does when the archive is unpacked.
fn list_tar_members(file: impl Read + Seek) -> Result<BTreeMap<PathBuf, TarMember>> {
    let mut archive = tar::Archive::new(file);
    let mut members = BTreeMap::new();
    for entry in archive.entries_with_seek()? {
        let entry = entry?;
        let path = normalize_path(&entry.path()?);
        let link_name = entry.link_name()?.unwrap_or_default();
        let member = match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous => {
                TarMember::File { offset: entry.raw_file_position(), size: entry.size() }
            }
            // tar stores a path that it is given twice as a link to itself.
            EntryType::Link if normalize_path(&link_name) == path => continue,
            EntryType::Link => TarMember::Link { target: normalize_path(&link_name) },
            EntryType::Symlink => {
                TarMember::Link { target: normalize_path(&path.join("..").join(link_name)) }
            }
            EntryType::GNUSparse => TarMember::SparseFile,
            _ => continue,
        };
        members.insert(path, member);
    }
    // The listing stops after the first of the two empty blocks that end a complete archive.
    ensure!(archive.into_inner().read(&mut [0])? > 0, "the archive has no end marker");
    Ok(members)
}

fn open_tar_member<'a>(
    file: &'a mut (impl Read + Seek),
    members: &BTreeMap<PathBuf, TarMember>,
    path: &Path,
) -> io::Result<impl Read + 'a> {
    let mut member = members.get(path);
    for _ in 0..MAX_LINK_DEPTH {
        match member {
            Some(TarMember::File { offset, size }) => {
                file.seek(SeekFrom::Start(*offset))?;
                return Ok(file.take(*size));
            }
            Some(TarMember::Link { target }) => member = members.get(target),
            Some(TarMember::SparseFile) => {
                return Err(io::Error::other("a sparse member; unpack the archive"));
            }
            None => break,
        }
    }
    Err(io::Error::other("the link's target is not a file of the archive"))
}

pub fn visit_tar(
    source: &SourceFile,
    mut file: impl Read + Seek,
    visit: &mut StreamVisitor<'_>,
) -> Result<()> {
    let members = list_tar_members(&mut file).with_context(|| format_read_error(&source.display_name))?;
    for path in members.keys() {
        visit_member(source, path, open_tar_member(&mut file, &members, path), visit)?;
    }
    Ok(())
}
