//! Dense matrices: word2vec's two formats, `.npy` and safetensors.

use super::word_list::{check_words, export_word_list};
use analogon_model::{DenseMatrix, Words};
use analogon_runtime::{map_parallel_ordered, split_into_batches};
use analogon_store::{Element, FileWriter, OutputFiles};
use anyhow::Result;
use npyz::WriterBuilder;
use safetensors::{Dtype, tensor::TensorView};
use std::{io::Write, path::Path};

/// The number of values that a thread formats at a time.
pub const VALUES_PER_BATCH: usize = 1 << 16;

pub const EXTENSIONS: &[&str] = &["bin", "txt", "vec", "npy", "safetensors"];

pub fn write_npy_header(writer: &mut dyn Write, dtype: &str, shape: &[usize]) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|length| *length as u64).collect();
    let dtype = npyz::DType::new_scalar(dtype.parse()?);
    npyz::WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(writer).write_header_only()?;
    Ok(())
}

pub fn write_npy<T: Element>(writer: &mut dyn Write, shape: &[usize], values: &[T]) -> Result<()> {
    write_npy_header(writer, T::DTYPE, shape)?;
    Ok(writer.write_all(bytemuck::cast_slice(values))?)
}

fn write_safetensors(writer: &mut dyn Write, shape: &[usize], values: &[f32]) -> Result<()> {
    let tensor = TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values))?;
    Ok(writer.write_all(&safetensors::serialize([("vectors", tensor)], None)?)?)
}

pub fn export_vectors(
    path: &Path,
    extension: &str,
    words: Words<'_>,
    matrix: DenseMatrix<'_>,
    outputs: &mut OutputFiles<'_>,
) -> Result<()> {
    let write_bare_matrix = match extension {
        "npy" => write_npy,
        "safetensors" => write_safetensors,
        _ => {
            let is_binary = extension == "bin";
            let separators: &[u8] = if is_binary { b" \n" } else { b" \n\r\t" };
            check_words(words.iter(), "the word2vec format (try .npy)", separators)?;
            return outputs.add_file(path, |writer| write_word2vec(writer, is_binary, words, matrix));
        }
    };
    export_word_list(path, words, outputs)?;
    outputs.add_file(path, |writer| write_bare_matrix(writer, &[words.len(), matrix.dim], matrix.values))
}

fn write_word2vec(
    writer: &mut FileWriter<'_>,
    is_binary: bool,
    words: Words<'_>,
    matrix: DenseMatrix<'_>,
) -> Result<()> {
    let append_row = |mut buffer: Vec<u8>, word_id: u32| {
        buffer.extend_from_slice(words.get(word_id));
        if is_binary {
            buffer.push(b' ');
            buffer.extend_from_slice(bytemuck::cast_slice(matrix.row(word_id)));
        } else {
            // The shortest digits that parse to the same float.
            let mut formatter = ryu::Buffer::new();
            for value in matrix.row(word_id) {
                buffer.push(b' ');
                buffer.extend_from_slice(formatter.format(*value).as_bytes());
            }
        }
        buffer.push(b'\n');
        buffer
    };
    writeln!(writer, "{} {}", words.len(), matrix.dim)?;
    map_parallel_ordered(
        split_into_batches(words.len() as u32, VALUES_PER_BATCH, |_| matrix.dim),
        |word_ids| word_ids.fold(Vec::with_capacity(5 * VALUES_PER_BATCH), append_row),
        |buffer| Ok(writer.write_all(&buffer)?),
    )
}
