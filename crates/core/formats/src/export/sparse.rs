//! Sparse matrices for scipy: Matrix Market, and the layout of `save_npz`.

use super::{
    dense::{VALUES_PER_BATCH, write_npy_header},
    word_list::export_word_list,
};
use analogon_model::{Counts, Words, rows::Row};
use analogon_runtime::{map_parallel_ordered, split_into_batches};
use analogon_store::{FileWriter, OutputFiles};
use anyhow::Result;
use bytemuck::cast_slice;
use sprs::{CsMatI, CsMatViewI};
use std::{fmt::Display, io::Write, ops::Range, path::Path};

pub const EXTENSIONS: &[&str] = &["mtx", "npz"];

pub trait MatrixElement: bytemuck::Pod + Display + Sync {
    const NUMPY_DTYPE: &'static str;
    const MATRIX_MARKET_FIELD: &'static str;
}

impl MatrixElement for f32 {
    const NUMPY_DTYPE: &'static str = "<f4";
    const MATRIX_MARKET_FIELD: &'static str = "real";
}

impl MatrixElement for i64 {
    const NUMPY_DTYPE: &'static str = "<i8";
    const MATRIX_MARKET_FIELD: &'static str = "integer";
}

pub fn export_matrix<T: MatrixElement>(
    path: &Path,
    extension: &str,
    words: Words<'_>,
    matrix: CsMatViewI<'_, T, u32, u64>,
    outputs: &mut OutputFiles<'_>,
) -> Result<()> {
    export_word_list(path, words, outputs)?;
    let write_matrix = if extension == "mtx" { write_matrix_market } else { write_npz };
    outputs.add_file(path, |writer| write_matrix(writer, matrix))
}

fn write_matrix_market<T: MatrixElement>(
    writer: &mut FileWriter<'_>,
    matrix: CsMatViewI<'_, T, u32, u64>,
) -> Result<()> {
    writeln!(writer, "%%MatrixMarket matrix coordinate {} general", T::MATRIX_MARKET_FIELD)?;
    writeln!(writer, "{} {} {}", matrix.rows(), matrix.cols(), matrix.nnz())?;
    let get_row = |index: u32| matrix.outer_view(index as usize).expect("the row exists");
    let format_rows = |row_indices: Range<u32>| {
        let mut text = Vec::new();
        for row_index in row_indices {
            let line_prefix = format!("{} ", row_index + 1);
            for (column_index, value) in get_row(row_index).iter() {
                text.extend_from_slice(line_prefix.as_bytes());
                writeln!(text, "{} {value}", column_index + 1).expect("writing to memory succeeds");
            }
        }
        text
    };
    let batches =
        split_into_batches(matrix.rows().try_into()?, VALUES_PER_BATCH, |index| get_row(index).nnz());
    map_parallel_ordered(batches, format_rows, |text| Ok(writer.write_all(&text)?))
}

fn write_npz<T: MatrixElement>(
    writer: &mut FileWriter<'_>,
    matrix: CsMatViewI<'_, T, u32, u64>,
) -> Result<()> {
    let mut archive = zip::ZipWriter::new(writer);
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .large_file(true);
    let mut write_array = |name: &str, dtype: &str, shape: &[usize], bytes: &[u8]| -> Result<()> {
        archive.start_file(format!("{name}.npy"), options)?;
        write_npy_header(&mut archive, dtype, shape)?;
        Ok(archive.write_all(bytes)?)
    };
    let row_offsets = matrix.proper_indptr();
    write_array("format", "|S3", &[], b"csr")?;
    write_array("shape", "<i8", &[2], cast_slice(&[matrix.rows() as i64, matrix.cols() as i64]))?;
    // scipy expects signed indices, which have the same bytes at these sizes.
    write_array("indptr", "<i8", &[row_offsets.len()], cast_slice(&row_offsets))?;
    write_array("indices", "<i4", &[matrix.nnz()], cast_slice(matrix.indices()))?;
    write_array("data", T::NUMPY_DTYPE, &[matrix.nnz()], cast_slice(matrix.data()))?;
    archive.finish()?;
    Ok(())
}

/// Pair counts have a row per word. Triple counts have a row for each of [`list_attested_pairs`].
pub fn unpack_counts(counts: &Counts<'_>) -> Result<CsMatI<i64, u32, u64>> {
    let mut row_offsets = vec![0];
    let mut column_indices = Vec::new();
    let mut values = Vec::new();
    let mut append_row = |row: Row<'_>| {
        row.for_each_in_order(|column_index, count| {
            column_indices.push(column_index);
            values.push(count as i64);
        });
        row_offsets.push(column_indices.len() as u64);
    };
    for word_id in 0..counts.group_count() {
        if counts.metadata.top.is_none() {
            append_row(counts.read_word_row(word_id)?);
        }
        counts.read_pair_rows(word_id)?.for_each(|(_, row)| append_row(row));
    }
    let shape = (row_offsets.len() - 1, counts.metadata.words);
    Ok(CsMatI::new(shape, row_offsets, column_indices, values))
}

/// The word ids of each row of triple counts.
pub fn list_attested_pairs(counts: &Counts<'_>) -> Result<Vec<[u32; 2]>> {
    let mut pairs = Vec::new();
    for word_id in 0..counts.group_count() {
        pairs.extend(counts.read_pair_rows(word_id)?.map(|(pair, _)| pair));
    }
    Ok(pairs)
}

/// For triple counts, `<path>.rows` lists the two words of each row.
pub fn export_counts(
    path: &Path,
    extension: &str,
    counts: &Counts<'_>,
    outputs: &mut OutputFiles<'_>,
) -> Result<()> {
    export_matrix(path, extension, counts.words, unpack_counts(counts)?.view(), outputs)?;
    if counts.metadata.top.is_none() {
        return Ok(());
    }
    outputs.add_file(path.with_added_extension("rows"), |writer| {
        for [first_id, second_id] in list_attested_pairs(counts)? {
            writer.write_all(
                &[&**counts.words.get(first_id), b" ", counts.words.get(second_id), b"\n"].concat(),
            )?;
        }
        Ok(())
    })
}
