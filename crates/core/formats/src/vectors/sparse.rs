//! Sparse word-by-word matrices: scipy's `.npz`, and Matrix Market's coordinate format.

use super::{
    npy::NpyArray,
    word_list::{RowCountRule, WordListFiles},
};
use crate::input::{
    format_read_error,
    text::{Line, LineBlockReader, decode_text, quote_bytes},
};
use analogon_model::{WordList, vectors::write_sparse, words::MAX_WORDS};
use analogon_store::Writer;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use std::{
    collections::HashSet,
    io::{Cursor, Read},
};

#[derive(Debug, Clone, Copy)]
struct SparseCell {
    row: u32,
    column: u32,
    value: f32,
}

/// A square matrix as a file lists it. Cells are in any order, and may repeat.
pub struct SparseCells {
    size: usize,
    cells: Vec<SparseCell>,
}

fn check_shape(row_count: usize, column_count: usize) -> Result<usize> {
    ensure!(
        row_count == column_count,
        "the matrix is {row_count} × {column_count}; expected a square one, with the same words in its rows and columns"
    );
    ensure!(row_count <= MAX_WORDS, "the matrix has {row_count} rows; the limit is {MAX_WORDS}");
    Ok(row_count)
}

/// The members of an `.npz` file.
struct NpzArchive<'a> {
    name: &'a str,
    archive: zip::ZipArchive<Cursor<Vec<u8>>>,
}

impl NpzArchive<'_> {
    fn open_array(&mut self, member: &str) -> Result<NpyArray<'_>> {
        let name = format!("{}/{member}.npy", self.name);
        let reader = self.archive.by_name(&format!("{member}.npy")).with_context(|| name.clone())?;
        NpyArray::open(&name, reader)
    }

    fn read_indices<Index: TryFrom<i128>>(&mut self, member: &str) -> Result<Vec<Index>> {
        let (element_type, bytes) = self.open_array(member)?.read_elements()?;
        element_type
            .decode_indices(&bytes)
            .with_context(|| format!("{}/{member}.npy holds a value that is not an index", self.name))
    }

    /// Each cell's row in CSR format, or its column in CSC format.
    fn expand_index_pointers(&mut self, size: usize, cell_count: usize) -> Result<Vec<u32>> {
        let starts: Vec<usize> = self.read_indices("indptr")?;
        let is_valid =
            starts.len() == size + 1 && starts.is_sorted() && starts[0] == 0 && starts[size] == cell_count;
        ensure!(is_valid, "{}/indptr.npy does not match the matrix's shape and cells", self.name);
        Ok((0..size)
            .flat_map(|index| std::iter::repeat_n(index as u32, starts[index + 1] - starts[index]))
            .collect())
    }
}

/// Reads what `scipy.sparse.save_npz` writes, in CSR, CSC or COO format.
pub fn parse_npz(name: &str, mut reader: impl Read) -> Result<SparseCells> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).with_context(|| format_read_error(name))?;
    let archive = zip::ZipArchive::new(Cursor::new(bytes)).with_context(|| format_read_error(name))?;
    let mut archive = NpzArchive { name, archive };
    let [row_count, column_count] = archive.read_indices("shape")?[..] else {
        bail!("{name}: expected a matrix of two dimensions")
    };
    let size = check_shape(row_count, column_count).with_context(|| name.to_owned())?;
    let mut values = Vec::new();
    let (element_type, bytes) = archive.open_array("data")?.read_elements()?;
    element_type.decode_floats(&bytes, &mut values);
    drop(bytes);

    // The format's name is a string of bytes or of UTF-32.
    let format = archive.open_array("format")?.read_bytes()?.replace("\0", "");
    let (rows, columns): (Vec<u32>, Vec<u32>) = match &format[..] {
        b"csr" => (archive.expand_index_pointers(size, values.len())?, archive.read_indices("indices")?),
        b"csc" => (archive.read_indices("indices")?, archive.expand_index_pointers(size, values.len())?),
        b"coo" => (archive.read_indices("row")?, archive.read_indices("col")?),
        _ => bail!("{name}: the sparse format is {}; save the matrix after .tocsr()", quote_bytes(&format)),
    };
    let is_valid = |indices: &[u32]| {
        indices.len() == values.len() && indices.iter().all(|index| (*index as usize) < size)
    };
    ensure!(
        is_valid(&rows) && is_valid(&columns),
        "{name}: the indices do not match the matrix's shape and cells"
    );
    let cells = rows.into_iter().zip(columns).zip(values).map(|((row, column), value)| SparseCell {
        row,
        column,
        value,
    });
    Ok(SparseCells { size, cells: cells.collect() })
}

/// What the first two lines of a Matrix Market file declare.
#[derive(Default)]
struct MarketHeader {
    /// Whether cells have no value, and count as 1.
    is_pattern: bool,
    /// For a matrix of which one triangle is listed, the factor that gives the other.
    mirror_factor: Option<f32>,
    size: usize,
    /// `None` until the line of sizes is read.
    cell_count: Option<usize>,
}

fn split_market_fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty())
}

fn parse_integer(field: &[u8]) -> Option<usize> {
    str::from_utf8(field).ok()?.parse().ok()
}

fn is_market_data(line: &Line<'_>) -> bool {
    line.text.trim_ascii_start().first().is_some_and(|byte| *byte != b'%')
}

impl MarketHeader {
    fn read_line(&mut self, line: Line<'_>) -> Result<()> {
        let text = line.text.to_ascii_lowercase();
        match split_market_fields(&text).collect::<Vec<_>>()[..] {
            [
                b"%%matrixmarket",
                b"matrix",
                b"coordinate",
                value_type @ (b"real" | b"double" | b"integer" | b"unsigned-integer" | b"pattern"),
                symmetry @ (b"general" | b"symmetric" | b"skew-symmetric"),
            ] => {
                self.is_pattern = value_type == b"pattern";
                self.mirror_factor =
                    (symmetry != b"general").then_some(if symmetry == b"symmetric" { 1.0 } else { -1.0 });
            }
            [b"%%matrixmarket", ..] => {
                bail!("expected a real matrix in coordinate format, found {}", quote_bytes(line.text))
            }
            _ if !is_market_data(&line) => {}
            ref fields => {
                let sizes: Option<Vec<usize>> = fields.iter().copied().map(parse_integer).collect();
                let Some(&[row_count, column_count, cell_count]) = sizes.as_deref() else {
                    bail!(
                        "expected the numbers of rows, columns and cells, found {}",
                        quote_bytes(line.text)
                    );
                };
                self.size = check_shape(row_count, column_count)?;
                self.cell_count = Some(cell_count);
            }
        }
        Ok(())
    }

    fn parse_cell(&self, line: &[u8]) -> Option<SparseCell> {
        let mut fields = split_market_fields(line);
        let mut parse_index =
            || parse_integer(fields.next()?)?.checked_sub(1).filter(|index| *index < self.size);
        let row = parse_index()? as u32;
        let column = parse_index()? as u32;
        let value = if self.is_pattern { 1.0 } else { fast_float2::parse(fields.next()?).ok()? };
        fields.next().is_none().then_some(SparseCell { row, column, value })
    }
}

pub fn parse_matrix_market(name: &str, reader: impl Read) -> Result<SparseCells> {
    let mut blocks = LineBlockReader::new(name, decode_text(reader), 1);
    let mut header = MarketHeader::default();
    let mut cells = Vec::new();
    while let Some(lines) = blocks.read_block()? {
        let mut lines = &lines[..];
        while header.cell_count.is_none()
            && let Some(line) = lines.split_off_first()
        {
            header.read_line(*line).with_context(|| format!("{name}:{}", line.number))?;
        }
        let data_lines = lines.par_iter().filter(|line| is_market_data(line));
        let results: Vec<_> = data_lines.map(|line| header.parse_cell(line.text).ok_or(line)).collect();
        for result in results {
            match result {
                Ok(cell) => cells.push(cell),
                Err(line) => bail!(
                    "{name}:{}: expected a row and a column from 1 to {}, and a value, found {}",
                    line.number,
                    header.size,
                    quote_bytes(line.text)
                ),
            }
        }
    }
    let cell_count =
        header.cell_count.with_context(|| format!("{name}: the file ends before the matrix's size"))?;
    ensure!(
        cells.len() == cell_count,
        "{name}: the header says {cell_count} cells, but the file has {}",
        cells.len()
    );
    if let Some(factor) = header.mirror_factor {
        for index in 0..cell_count {
            let SparseCell { row, column, value } = cells[index];
            if row != column {
                cells.push(SparseCell { row: column, column: row, value: factor * value });
            }
        }
    }
    Ok(SparseCells { size: header.size, cells })
}

/// A square matrix with its words. Cells are distinct, finite, and sorted by row and column.
pub struct SparseWordMatrix {
    words: WordList,
    cells: Vec<SparseCell>,
}

impl SparseWordMatrix {
    /// Repeated cells are summed, as scipy does. A stored zero remains a cell.
    pub fn new(name: &str, matrix: SparseCells, word_lists: &mut WordListFiles<'_>) -> Result<Self> {
        let SparseCells { size, mut cells } = matrix;
        ensure!(!cells.is_empty(), "{name}: the matrix has no cells");
        let words = word_lists.load_words(name, RowCountRule::Exact(size))?;
        let mut distinct_words = HashSet::new();
        if let Some(index) = words.iter().position(|word| word.is_empty() || !distinct_words.insert(word)) {
            bail!(
                "{name}: word {} of its list, {}, is empty or repeated; each row and column needs its own word",
                index + 1,
                quote_bytes(&words[index])
            );
        }
        cells.par_sort_by_key(|cell| (cell.row, cell.column));
        cells.dedup_by(|cell, previous| {
            let is_repeated = (cell.row, cell.column) == (previous.row, previous.column);
            if is_repeated {
                previous.value += cell.value;
            }
            is_repeated
        });
        if let Some(cell) = cells.iter().find(|cell| !cell.value.is_finite()) {
            let [row_word, column_word] =
                [cell.row, cell.column].map(|index| quote_bytes(&words[index as usize]));
            bail!("{name}: the cell of {row_word} and {column_word} is NaN or infinite");
        }
        Ok(Self { words: words.iter().collect(), cells })
    }

    /// Writes the artifact that `pmi matrix` would write for the same cells.
    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        let words = self.words.as_words();
        let find_row_start = |row: u32| self.cells.partition_point(|cell| cell.row < row) as u64;
        let row_starts: Vec<u64> = (0..=words.len() as u32).map(find_row_start).collect();
        let get_cells = |row: u32| {
            self.cells[row_starts[row as usize] as usize..row_starts[row as usize + 1] as usize].iter()
        };
        write_sparse(
            words,
            &row_starts,
            |row, columns| columns.extend(get_cells(row).map(|cell| cell.column)),
            |row, values| values.extend(get_cells(row).map(|cell| cell.value)),
            writer,
        )
    }
}
