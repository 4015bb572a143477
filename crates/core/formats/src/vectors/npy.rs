//! numpy's `.npy` format.

use super::{
    elements::{ElementType, Encoding, read_matrix_rows},
    sink::RowSink,
    word_list::{RowCountRule, WordListFiles},
};
use crate::input::{BoxedReader, format_read_error, peek_prefix};
use anyhow::{Context, Result, bail, ensure};
use npyz::{NpyHeader, Order};
use std::io::{Cursor, Read};

/// An array whose header has been read.
pub struct NpyArray<'a> {
    name: String,
    header: NpyHeader,
    reader: BoxedReader<'a>,
}

impl<'a> NpyArray<'a> {
    pub fn open(name: &str, reader: impl Read + 'a) -> Result<Self> {
        let describe_error = || format!("{name}: the .npy header is malformed");
        // npyz allocates the declared length of the header, which from version 2 on has 32 bits.
        let (prefix, mut reader) = peek_prefix(reader, 12).with_context(describe_error)?;
        ensure!(
            matches!(prefix[..], [.., 1, _, _, _, _, _] | [.., 0, 0]) && prefix.len() == 12,
            describe_error()
        );
        let header = NpyHeader::from_reader(&mut reader).with_context(describe_error)?;
        Ok(Self { name: name.to_owned(), header, reader })
    }

    pub fn parse_encoding(&self) -> Result<Encoding> {
        let name = &self.name;
        ensure!(
            !self.header.uses_pickled_array(),
            "{name} holds pickled Python objects; save a plain array of floats"
        );
        let descriptor = self.header.dtype().descr();
        let (is_big_endian, element_type) = match descriptor.trim_matches('\'').as_bytes() {
            [order, b'f', b'8'] => (*order == b'>', ElementType::F64),
            [order, b'f', b'4'] => (*order == b'>', ElementType::F32),
            [order, b'f', b'2'] => (*order == b'>', ElementType::F16),
            [order, kind @ (b'i' | b'u' | b'b'), size @ b'1'..=b'8'] => (
                *order == b'>',
                ElementType::Integer { size: usize::from(size - b'0'), is_signed: *kind == b'i' },
            ),
            _ => bail!("{name}: the array's type is {descriptor}; expected float16, float32 or float64"),
        };
        Ok(Encoding { element_type, is_big_endian })
    }

    /// Everything after the header.
    pub fn read_bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).with_context(|| format_read_error(&self.name))?;
        Ok(bytes)
    }

    /// All elements, in little-endian order.
    pub fn read_elements(mut self) -> Result<(ElementType, Vec<u8>)> {
        let encoding = self.parse_encoding()?;
        let mut bytes = self.read_bytes()?;
        let size = encoding.element_type.size_in_bytes() as u64;
        ensure!(
            self.header.len().checked_mul(size) == Some(bytes.len() as u64),
            format_read_error(&self.name)
        );
        encoding.convert_to_little_endian(&mut bytes);
        Ok((encoding.element_type, bytes))
    }
}

fn transpose_to_row_major(columns: &[u8], row_count: usize, dim: usize, element_size: usize) -> Vec<u8> {
    let get_element =
        |index: usize| &columns[(index % dim * row_count + index / dim) * element_size..][..element_size];
    (0..row_count * dim).flat_map(get_element).copied().collect()
}

pub fn read_npy(
    name: &str,
    reader: impl Read,
    word_lists: &mut WordListFiles<'_>,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let mut array = NpyArray::open(name, reader)?;
    let encoding = array.parse_encoding()?;
    ensure!(
        !encoding.element_type.is_integer(),
        "{name}: the array holds integers; expected float16, float32 or float64"
    );
    let &[row_count, dim] = array.header.shape() else {
        bail!("{name}: the array's shape is {:?}; expected words × dimensions", array.header.shape())
    };
    let row_count = row_count as usize;
    sink.set_shape(name, row_count, dim as usize)?;
    let words = word_lists.load_words(name, RowCountRule::Exact(row_count))?;
    if array.header.order() == Order::C {
        return read_matrix_rows(name, array.reader, encoding, &words, sink);
    }
    // Column-major data cannot stream.
    let columns = array.read_bytes()?;
    let element_size = encoding.element_type.size_in_bytes();
    ensure!(columns.len() >= row_count * sink.dim * element_size, format_read_error(name));
    let rows = transpose_to_row_major(&columns, row_count, sink.dim, element_size);
    read_matrix_rows(name, Cursor::new(rows), encoding, &words, sink)
}
