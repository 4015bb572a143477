//! word2vec's binary and text formats, fastText's `.vec`, and GloVe's text, which has no header.

use super::sink::RowSink;
use crate::{
    delimited::is_unsigned_integer,
    input::{
        format_read_error, peek_prefix, skip_bytes,
        text::{
            LINE_BLOCK_BYTES, Line, LineBlockReader, decode_text, enumerate_lines, quote_bytes, split_lines,
        },
    },
};
use analogon_model::words::MAX_WORD_BYTES;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use std::io::{BufRead, BufReader, Read};

/// The format and the dimension are detected from this many rows.
const SAMPLE_ROW_COUNT: usize = 50;
const LINES_PER_TASK: usize = 64;

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn has_content(line: &[u8]) -> bool {
    !line.iter().all(is_blank)
}

fn split_fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(is_blank).filter(|field| !field.is_empty())
}

fn parse_value(field: &[u8]) -> Option<f32> {
    fast_float2::parse(field).ok()
}

/// The offset in `text` at which its subslice `part` ends.
fn find_end_offset(text: &[u8], part: &[u8]) -> usize {
    part.as_ptr_range().end as usize - text.as_ptr() as usize
}

struct Header {
    row_count: usize,
    dim: usize,
}

impl Header {
    /// `None` unless the line is exactly two integers. One that overflows saturates.
    fn parse(line: &[u8]) -> Option<Self> {
        let parse_size = |field: &[u8]| {
            is_unsigned_integer(field).then(|| field.to_str_lossy().parse().unwrap_or(usize::MAX))
        };
        let [row_count, dim] = split_fields(line).take(3).collect::<Vec<_>>()[..] else { return None };
        Some(Self { row_count: parse_size(row_count)?, dim: parse_size(dim)? })
    }
}

fn format_missing_rows(declared_count: usize, row_count: usize) -> String {
    format!(
        "the header says {declared_count} rows, but the file ends after {row_count}; to read a truncated file, set `limit` to at most its number of words"
    )
}

fn format_extra_rows(declared_count: usize) -> String {
    format!("there are more rows than the {declared_count} that the header says")
}

/// Whether `body`, which follows a header, is records of raw floats.
fn is_binary(name: &str, body: &[u8], dim: usize) -> bool {
    let first_line = split_lines(body).find(|line| has_content(line)).unwrap_or_default();
    if parse_row(first_line, dim, &mut Vec::new()).is_ok() && !first_line.contains(&0) {
        return false;
    }
    // What remains is binary, or text whose first row is malformed.
    let values = &body[body.find_byte(b' ').unwrap_or(0)..];
    let values = &values[..values.len().min(size_of::<f32>() * dim + 1)];
    body.iter().any(|byte| *byte < b'\t')
        || !values.is_utf8()
        || (name.ends_with(".bin") && !values.is_ascii())
}

/// The most frequent count of numbers that end the first rows.
fn infer_dim(prefix: &[u8]) -> usize {
    let count_trailing_numbers = |line| {
        split_fields(line)
            .skip(1)
            .fold(0, |count, field| if parse_value(field).is_some() { count + 1 } else { 0 })
    };
    let sample = split_lines(prefix).filter(|line| has_content(line)).take(SAMPLE_ROW_COUNT);
    let counts: Vec<usize> = sample.map(count_trailing_numbers).collect();
    let count_occurrences = |count: &usize| counts.iter().filter(|other| *other == count).count();
    counts.iter().rev().copied().max_by_key(count_occurrences).unwrap_or(0)
}

/// Sends the rows of the file `name` to `sink`.
pub fn read_word2vec(name: &str, reader: impl Read, sink: &mut RowSink<'_>) -> Result<()> {
    let (prefix, mut reader) =
        peek_prefix(decode_text(reader), LINE_BLOCK_BYTES / 2).with_context(|| format_read_error(name))?;
    let Some(first_line) = enumerate_lines(&prefix, 1).find(|line| has_content(line.text)) else {
        bail!("{name}: the file is empty");
    };
    let location = format!("{name}:{}", first_line.number);
    let first_line_end = find_end_offset(&prefix, first_line.text);
    let Some(header) = Header::parse(first_line.text) else {
        sink.set_shape(
            &location,
            0,
            detect_headerless_dim(&prefix, first_line.text).context(location.clone())?,
        )?;
        if !is_column_numbering(first_line.text, sink.dim) {
            return read_text_rows(LineBlockReader::new(name, reader, 1), None, sink);
        }
        skip_bytes(&mut reader, first_line_end as u64)?;
        return read_text_rows(LineBlockReader::new(name, reader, first_line.number), None, sink);
    };
    sink.set_shape(&location, header.row_count, header.dim)?;
    skip_bytes(&mut reader, first_line_end as u64)?;
    if is_binary(name, &prefix[first_line_end..], header.dim) {
        read_binary_rows(name, BufReader::with_capacity(1 << 18, reader), header.row_count, sink)
    } else {
        read_text_rows(LineBlockReader::new(name, reader, first_line.number), Some(header.row_count), sink)
    }
}

fn detect_headerless_dim(prefix: &[u8], first_line: &[u8]) -> Result<usize> {
    let dim = infer_dim(prefix);
    ensure!(
        dim > 0,
        "expected vectors, as a word and then numbers on each line, but found {}",
        quote_bytes(first_line)
    );
    let mut first_fields =
        split_lines(prefix).filter_map(|line| split_fields(line).next()).take(SAMPLE_ROW_COUNT);
    ensure!(
        !first_fields.all(|field| field.contains(&b'.') && parse_value(field).is_some()),
        "the rows have no words; put each row's word before its numbers"
    );
    Ok(dim)
}

/// Whether `line` ends in 0, 1, ..., `dim` − 1, as the header that pandas writes does.
fn is_column_numbering(line: &[u8], dim: usize) -> bool {
    dim > 2
        && split_fields(line).rev().take(dim).eq((0..dim).rev().map(|column| column.to_string().into_bytes()))
}

fn read_binary_rows(
    name: &str,
    mut reader: impl BufRead,
    row_count: usize,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let mut word_field = Vec::new();
    let mut row = vec![0f32; sink.dim];
    // One more iteration checks that the file ends.
    for row_index in 0..=row_count {
        if sink.is_full() {
            break;
        }
        let format_location = || format!("{name}: record {}", row_index + 1);
        let describe_error = || format_read_error(&format_location());
        word_field.clear();
        reader
            .by_ref()
            .take(MAX_WORD_BYTES as u64 + 8)
            .read_until(b' ', &mut word_field)
            .with_context(describe_error)?;
        if row_index == row_count {
            ensure!(
                word_field.trim_ascii().is_empty(),
                "{}: {}",
                format_location(),
                format_extra_rows(row_count)
            );
            break;
        }
        let line_break_length = word_field.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let word = &word_field[line_break_length..];
        ensure!(!word.is_empty(), "{}: {}", format_location(), format_missing_rows(row_count, row_index));
        let word = word.strip_suffix(b" ").with_context(|| {
            format!(
                "{}: the word {} is unterminated; the file is truncated, or the word is longer than {MAX_WORD_BYTES} bytes",
                format_location(),
                quote_bytes(word)
            )
        })?;
        reader
            .read_exact(bytemuck::cast_slice_mut(&mut row))
            .with_context(|| format_missing_rows(row_count, row_index))
            .with_context(describe_error)?;
        sink.push_row(word, &row, format_location)?;
    }
    Ok(())
}

/// Appends a row's values to `values`, and returns its word.
fn parse_row<'a>(line: &'a [u8], dim: usize, values: &mut Vec<f32>) -> Result<&'a [u8], String> {
    let line = &line[line.iter().take_while(|byte| is_blank(byte)).count()..];
    let (word, mut remainder) = line.split_at(line.iter().position(is_blank).unwrap_or(line.len()));
    let previous_length = values.len();
    while remainder.first().is_some_and(is_blank) {
        remainder = &remainder[1..];
        if let Ok((value, length)) = fast_float2::parse_partial::<f32, _>(remainder) {
            values.push(value);
            remainder = &remainder[length..];
        }
    }
    if remainder.is_empty() && values.len() - previous_length == dim {
        return Ok(word);
    }
    values.truncate(previous_length);
    parse_irregular_row(line, dim, values)
}

/// The slow path, for a row that is malformed or whose word holds spaces.
fn parse_irregular_row<'a>(line: &'a [u8], dim: usize, values: &mut Vec<f32>) -> Result<&'a [u8], String> {
    let fields: Vec<&[u8]> = split_fields(line).collect();
    let format_length_error =
        || format!("expected a word and {dim} numbers, found {}", fields.len().saturating_sub(1));
    if fields.len() <= dim {
        return Err(format_length_error());
    }
    let (word_fields, value_fields) = fields.split_at(fields.len() - dim);
    let parse_field =
        |field: &&[u8]| parse_value(field).ok_or_else(|| format!("{} is not a number", quote_bytes(field)));
    let row = value_fields.iter().map(parse_field).collect::<Result<Vec<_>, _>>()?;
    // "route 66" is a word, unless the row's values are integers too.
    let last_word_field = word_fields[word_fields.len() - 1];
    let resembles_value = parse_value(last_word_field).is_some()
        && (!is_unsigned_integer(last_word_field)
            || value_fields.iter().any(|field| is_unsigned_integer(field)));
    if word_fields.len() > 1 && resembles_value {
        return Err(format_length_error());
    }
    values.extend(row);
    Ok(&line[..find_end_offset(line, last_word_field)])
}

/// The rows of consecutive lines.
#[derive(Default)]
struct ParsedRows<'a> {
    /// Each row's line number, and its word or error.
    words: Vec<(usize, Result<&'a [u8], String>)>,
    values: Vec<f32>,
}

fn parse_rows<'a>(lines: &[Line<'a>], dim: usize) -> ParsedRows<'a> {
    let mut rows = ParsedRows::default();
    for line in lines.iter().filter(|line| has_content(line.text)) {
        rows.words.push((line.number, parse_row(line.text, dim, &mut rows.values)));
    }
    rows
}

fn read_text_rows(
    mut blocks: LineBlockReader<'_, impl Read>,
    declared_count: Option<usize>,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let name = blocks.name;
    let dim = sink.dim;
    let mut row_count = 0;
    while let Some(lines) = blocks.read_block()? {
        let batches: Vec<_> = lines.par_chunks(LINES_PER_TASK).map(|lines| parse_rows(lines, dim)).collect();
        for ParsedRows { words, values } in batches {
            for (index, (line_number, word)) in words.into_iter().enumerate() {
                let format_location = || format!("{name}:{line_number}");
                let word = word.map_err(anyhow::Error::msg).with_context(format_location)?;
                ensure!(
                    declared_count != Some(row_count),
                    "{}: {}",
                    format_location(),
                    format_extra_rows(row_count)
                );
                sink.push_row(word, &values[index * dim..][..dim], format_location)?;
                row_count += 1;
                if sink.is_full() {
                    return Ok(());
                }
            }
        }
    }
    if let Some(declared_count) = declared_count.filter(|count| *count != row_count) {
        bail!("{name}:{}: {}", blocks.next_line_number - 1, format_missing_rows(declared_count, row_count));
    }
    Ok(())
}
