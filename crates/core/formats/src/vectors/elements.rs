//! Binary arrays of numbers, and matrices of them whose words are in another file.

use super::sink::RowSink;
use crate::input::{format_read_error, skip_bytes};
use anyhow::{Context, Result};
use bstr::BString;
use half::{bf16, f16};
use std::io::{BufReader, Read};

/// The type of an array's elements, which are little-endian.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ElementType {
    F64,
    F32,
    F16,
    Bf16,
    /// `size` is at most 8 bytes.
    Integer {
        size: usize,
        is_signed: bool,
    },
}

impl ElementType {
    pub fn size_in_bytes(self) -> usize {
        match self {
            Self::F64 => 8,
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Integer { size, .. } => size,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Integer { .. })
    }

    /// Replaces the content of `values`.
    pub fn decode_floats(self, bytes: &[u8], values: &mut Vec<f32>) {
        values.clear();
        match self {
            Self::F64 => {
                values.extend(bytes.as_chunks().0.iter().map(|value| f64::from_le_bytes(*value) as f32))
            }
            Self::F32 => values.extend(bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value))),
            Self::F16 => {
                values.extend(bytes.as_chunks().0.iter().map(|value| f16::from_le_bytes(*value).to_f32()))
            }
            Self::Bf16 => {
                values.extend(bytes.as_chunks().0.iter().map(|value| bf16::from_le_bytes(*value).to_f32()))
            }
            Self::Integer { size, is_signed } => {
                values.extend(bytes.chunks_exact(size).map(|value| decode_integer(value, is_signed) as f32));
            }
        }
    }

    /// `None` unless every element is an integer that fits `Index`.
    pub fn decode_indices<Index: TryFrom<i128>>(self, bytes: &[u8]) -> Option<Vec<Index>> {
        let Self::Integer { size, is_signed } = self else { return None };
        bytes.chunks_exact(size).map(|value| decode_integer(value, is_signed).try_into().ok()).collect()
    }
}

fn decode_integer(bytes: &[u8], is_signed: bool) -> i128 {
    let is_negative = is_signed && bytes.last().is_some_and(|byte| *byte >= 0x80);
    bytes.iter().rfold(-i128::from(is_negative), |value, byte| value << 8 | i128::from(*byte))
}

/// The element type and byte order of an array.
#[derive(Debug, Clone, Copy)]
pub struct Encoding {
    pub element_type: ElementType,
    pub is_big_endian: bool,
}

impl Encoding {
    pub fn convert_to_little_endian(self, bytes: &mut [u8]) {
        if self.is_big_endian {
            bytes.chunks_mut(self.element_type.size_in_bytes()).for_each(<[u8]>::reverse);
        }
    }
}

/// Calls `fill_row` with the index of each of `words`, and sends the rows to `sink` until it is full.
/// The row of an empty word is skipped.
pub fn push_listed_rows(
    name: &str,
    words: &[BString],
    sink: &mut RowSink<'_>,
    mut fill_row: impl FnMut(usize, &mut Vec<f32>) -> Result<()>,
) -> Result<()> {
    let mut row = Vec::new();
    for (index, word) in words.iter().enumerate() {
        if sink.is_full() {
            break;
        }
        let format_location = || format!("{name}: row {}", index + 1);
        fill_row(index, &mut row).with_context(|| format_read_error(&format_location()))?;
        if !word.is_empty() {
            sink.push_row(word, &row, format_location)?;
        }
    }
    Ok(())
}

/// Streams a row-major matrix, with one row for each of `words`.
pub fn read_matrix_rows(
    name: &str,
    reader: impl Read,
    encoding: Encoding,
    words: &[BString],
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(1 << 18, reader);
    let mut bytes = vec![0; sink.dim * encoding.element_type.size_in_bytes()];
    push_listed_rows(name, words, sink, |_, row| {
        reader.read_exact(&mut bytes)?;
        encoding.convert_to_little_endian(&mut bytes);
        encoding.element_type.decode_floats(&bytes, row);
        Ok(())
    })?;
    if !sink.is_full() {
        // A compressed stream's checksum is at its end.
        skip_bytes(reader, u64::MAX).with_context(|| format_read_error(name))?;
    }
    Ok(())
}
