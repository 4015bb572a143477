//! One named stream of input, and the detection of its type.

use super::{
    file_type::FileType,
    reader::{BoxedReader, format_read_error, peek_prefix},
    text::{decode_text, format_nul_error, split_lines},
};
use analogon_stage::SourceFile;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use std::io::{self, Read};

/// The length of the prefix from which a stream's type is detected.
const TYPE_DETECTION_BYTES: usize = 4096;

pub type StreamVisitor<'a> = dyn FnMut(InputStream<'_>) -> Result<()> + 'a;

/// The decompressed bytes of a file, or of a member of an archive.
pub struct InputStream<'a> {
    /// The name in messages.
    pub name: String,
    /// The path within the directory or archive, or else the file name.
    pub label: String,
    /// Whether it was found in a directory or an archive, and not named by the user.
    pub is_member: bool,
    pub reader: BoxedReader<'a>,
    /// Set if the list of a zip file's members identified it.
    pub(super) container_type: Option<FileType>,
}

impl<'a> InputStream<'a> {
    pub(super) fn from_file(source: &SourceFile, reader: BoxedReader<'a>) -> Self {
        Self {
            name: source.display_name.clone(),
            label: source.label.clone(),
            is_member: source.is_from_directory,
            reader,
            container_type: None,
        }
    }

    /// The stream's type, if its first bytes have a known signature. Nothing is consumed.
    pub fn detect_type(&mut self) -> Result<Option<FileType>> {
        if self.container_type.is_some() {
            return Ok(self.container_type);
        }
        let reader = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        let (prefix, reader) =
            peek_prefix(reader, TYPE_DETECTION_BYTES).with_context(|| format_read_error(&self.name))?;
        self.reader = reader;
        Ok(FileType::detect_from_prefix(&prefix))
    }

    /// Refuses every known type but those in `accepted_types`, and returns the type.
    pub fn check_type(&mut self, accepted_types: &[FileType], expected: &str) -> Result<Option<FileType>> {
        match self.detect_type()? {
            Some(file_type) if !accepted_types.contains(&file_type) => {
                bail!(file_type.format_refusal(&self.name, expected))
            }
            file_type => Ok(file_type),
        }
    }
}

/// Reads all of a text file of at most `max_mebibytes`.
pub fn read_text(stream: InputStream<'_>, max_mebibytes: usize) -> Result<Vec<u8>> {
    let name = stream.name;
    let max_bytes = max_mebibytes << 20;
    let mut text = Vec::new();
    let result = decode_text(stream.reader).take(max_bytes as u64 + 1).read_to_end(&mut text);
    result.with_context(|| format_read_error(&format!("{name}:{}", split_lines(&text).count().max(1))))?;
    if let Some(offset) = text.find_byte(0) {
        bail!(format_nul_error(&name, split_lines(&text[..=offset]).count()));
    }
    ensure!(text.len() <= max_bytes, "{name}: larger than the limit of {max_mebibytes} MiB for such a file");
    Ok(text)
}
