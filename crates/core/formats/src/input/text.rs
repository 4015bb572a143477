//! Decoding streams as text, and splitting text into lines.

use super::reader::format_read_error;
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use std::io::Read;

/// Large text files are parsed this many bytes at a time. No line may be longer.
pub const LINE_BLOCK_BYTES: usize = 1 << 22;
const MAX_QUOTED_BYTES: usize = 60;

/// Drops a byte order mark, and converts UTF-16 that has one to UTF-8. Other bytes pass unchanged.
pub fn decode_text<'a>(reader: impl Read + 'a) -> impl Read + 'a {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

pub fn format_nul_error(name: &str, line_number: usize) -> String {
    format!("{name}:{line_number}: a NUL byte; expected text, in UTF-8, or UTF-16 with a byte order mark")
}

/// The lines of a text, which end in LF, CRLF or CR.
pub fn split_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, remainder) = text.split_at(text.find_byteset(b"\n\r").unwrap_or(text.len()));
        text = remainder.strip_prefix(b"\r\n").unwrap_or(remainder.get(1..).unwrap_or_default());
        Some(line)
    })
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    /// Starts at 1.
    pub number: usize,
    pub text: &'a [u8],
}

pub fn enumerate_lines(text: &[u8], first_line_number: usize) -> impl Iterator<Item = Line<'_>> {
    (first_line_number..).zip(split_lines(text)).map(|(number, text)| Line { number, text })
}

/// Reads a large text file in blocks of whole lines.
pub struct LineBlockReader<'a, R> {
    pub name: &'a str,
    reader: R,
    buffer: Vec<u8>,
    /// The length of the block that was last returned.
    consumed_length: usize,
    pub next_line_number: usize,
    /// Reported after the lines that precede it, since they may be all that the caller needs.
    pending_error: Option<std::io::Error>,
    is_finished: bool,
}

impl<'a, R: Read> LineBlockReader<'a, R> {
    pub fn new(name: &'a str, reader: R, first_line_number: usize) -> Self {
        Self {
            name,
            reader,
            buffer: Vec::new(),
            consumed_length: 0,
            next_line_number: first_line_number,
            pending_error: None,
            is_finished: false,
        }
    }

    /// `None` at the end of the file.
    pub fn read_block(&mut self) -> Result<Option<Vec<Line<'_>>>> {
        let location = format!("{}:{}", self.name, self.next_line_number);
        if let Some(error) = self.pending_error.take() {
            return Err(error).context(format_read_error(&location));
        }
        if self.is_finished {
            return Ok(None);
        }
        self.buffer.drain(..self.consumed_length);
        match self.reader.by_ref().take(LINE_BLOCK_BYTES as u64).read_to_end(&mut self.buffer) {
            Ok(byte_count) => self.is_finished = byte_count < LINE_BLOCK_BYTES,
            Err(error) => self.pending_error = Some(error),
        }
        // A CR at the very end may be half of a CRLF.
        let last_break = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer).rfind_byteset(b"\r\n");
        self.consumed_length =
            if self.is_finished { self.buffer.len() } else { last_break.map_or(0, |offset| offset + 1) };
        ensure!(
            self.consumed_length > 0 || self.is_finished || self.pending_error.is_some(),
            "{location}: the line is longer than {LINE_BLOCK_BYTES} bytes"
        );
        let lines: Vec<_> =
            enumerate_lines(&self.buffer[..self.consumed_length], self.next_line_number).collect();
        self.next_line_number += lines.len();
        Ok(Some(lines))
    }
}

/// The start of `bytes`, quoted for a message.
pub fn quote_bytes(bytes: &[u8]) -> String {
    let ellipsis = if bytes.len() > MAX_QUOTED_BYTES { "..." } else { "" };
    format!("{:?}{ellipsis}", bytes[..bytes.len().min(MAX_QUOTED_BYTES)].as_bstr())
}
