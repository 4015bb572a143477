//! Primitives on readers of bytes.

use std::io::{self, Cursor, Read};

pub const READ_BUFFER_BYTES: usize = 1 << 16;

pub type BoxedReader<'a> = Box<dyn Read + 'a>;

/// The context of an I/O error at `location`, which is a file name with an optional line or record.
pub fn format_read_error(location: &str) -> String {
    format!("{location}: read failed: truncated or corrupt file")
}

/// Up to `max_length` bytes from the start, and a reader that still yields them.
pub fn peek_prefix<'a>(
    mut reader: impl Read + 'a,
    max_length: usize,
) -> io::Result<(Vec<u8>, BoxedReader<'a>)> {
    let mut prefix = Vec::new();
    reader.by_ref().take(max_length as u64).read_to_end(&mut prefix)?;
    Ok((prefix.clone(), Box::new(Cursor::new(prefix).chain(reader))))
}

/// Consumes up to `byte_count` bytes.
pub fn skip_bytes(reader: impl Read, byte_count: u64) -> io::Result<()> {
    io::copy(&mut reader.take(byte_count), &mut io::sink()).map(drop)
}
