//! A model's token embeddings, or another of its matrices, in a safetensors file.

use super::{
    elements::{ElementType, Encoding, push_listed_rows, read_matrix_rows},
    sink::RowSink,
    word_list::{RowCountRule, WordListFiles},
};
use crate::input::{format_read_error, skip_bytes};
use anyhow::{Context, Result, bail, ensure};
use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};
use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

/// Components of the names that models give their token embeddings.
const EMBEDDING_NAME_COMPONENTS: &[&str] =
    &["wte", "word_embeddings", "embed_tokens", "tok_embeddings", "embed_in", "shared", "token_embedding"];
const MAX_HEADER_BYTES: u64 = 100_000_000;
const MAX_LISTED_TENSORS: usize = 8;

fn read_header(mut reader: impl Read) -> Result<Metadata> {
    let mut length = [0; 8];
    reader.read_exact(&mut length)?;
    let mut header = Vec::new();
    reader.take(u64::from_le_bytes(length).min(MAX_HEADER_BYTES)).read_to_end(&mut header)?;
    Ok(serde_json::from_slice(&header)?)
}

/// The two-dimensional tensors, by name.
fn list_matrices(metadata: &Metadata) -> BTreeMap<String, &TensorInfo> {
    metadata.tensors().into_iter().filter(|(_, info)| info.shape.len() == 2).collect()
}

/// Whether `tensor_name` is `requested_name`, or without one, a name of token embeddings.
fn is_requested(tensor_name: &str, requested_name: Option<&str>) -> bool {
    match requested_name {
        Some(requested_name) => tensor_name == requested_name,
        None => tensor_name.split('.').any(|component| EMBEDDING_NAME_COMPONENTS.contains(&component)),
    }
}

/// Whether `path` is an uncompressed safetensors file with the requested matrix. Only its header is read.
pub fn contains_matrix(path: &Path, requested_name: Option<&str>) -> bool {
    let metadata = File::open(path).ok().and_then(|file| read_header(file).ok());
    metadata.is_some_and(|metadata| {
        list_matrices(&metadata).keys().any(|name| is_requested(name, requested_name))
    })
}

fn select_matrix<'a>(
    name: &str,
    metadata: &'a Metadata,
    requested_name: Option<&str>,
) -> Result<&'a TensorInfo> {
    let matrices = list_matrices(metadata);
    let find_matches = |requested_name| {
        matrices.keys().filter(|name| is_requested(name, requested_name)).collect::<Vec<_>>()
    };
    let matches = if matrices.len() == 1 && requested_name.is_none() {
        matrices.keys().collect()
    } else {
        find_matches(requested_name)
    };
    // An encoder and a decoder may each store a copy of the embeddings that they share.
    let shared_match = matches.iter().find(|name| name.split('.').any(|component| component == "shared"));
    if let ([tensor_name], _) | (_, Some(tensor_name)) = (&matches[..], shared_match) {
        return Ok(matrices[*tensor_name]);
    }
    if let Some(requested_name) = requested_name.filter(|name| name.contains("lm_head"))
        && let Some(embeddings) = find_matches(None).first()
    {
        bail!(
            "{name} has no {requested_name}: the output embeddings are probably tied to the input ones, {embeddings}, which are read by default"
        );
    }
    let mut largest: Vec<_> = matrices.iter().collect();
    largest.sort_by_key(|(_, info)| std::cmp::Reverse(info.shape[0]));
    let listing: Vec<String> = largest
        .iter()
        .take(MAX_LISTED_TENSORS)
        .map(|(name, info)| format!("{name} {:?}", info.shape))
        .collect();
    bail!(
        "{name}: set `tensor` of `import vectors` to one of its matrices; those with the most rows are: {}",
        listing.join(", ")
    )
}

fn parse_element_type(dtype: Dtype) -> Result<ElementType> {
    Ok(match dtype {
        Dtype::F64 => ElementType::F64,
        Dtype::F32 => ElementType::F32,
        Dtype::F16 => ElementType::F16,
        Dtype::BF16 => ElementType::Bf16,
        Dtype::I64 | Dtype::I32 | Dtype::I16 => {
            ElementType::Integer { size: dtype.bitsize() / 8, is_signed: true }
        }
        Dtype::U64 | Dtype::U32 | Dtype::U16 => {
            ElementType::Integer { size: dtype.bitsize() / 8, is_signed: false }
        }
        other => bail!("a tensor holds {other:?}; expected F16, BF16, F32 or F64"),
    })
}

pub fn read_safetensors(
    name: &str,
    mut reader: impl Read,
    requested_name: Option<&str>,
    word_lists: &mut WordListFiles<'_>,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let metadata = read_header(&mut reader)
        .with_context(|| format!("{name}: the safetensors header is malformed or truncated"))?;
    let matrix = select_matrix(name, &metadata, requested_name)?;
    let element_type = parse_element_type(matrix.dtype).with_context(|| name.to_owned())?;
    ensure!(
        !element_type.is_integer(),
        "{name}: the matrix holds {:?}; expected F16, BF16, F32 or F64",
        matrix.dtype
    );
    sink.set_shape(name, matrix.shape[0], matrix.shape[1])?;
    if metadata.info("mapping").is_some_and(|mapping| mapping.shape.len() == 1) {
        return read_mapped_rows(name, reader, &metadata, matrix, word_lists, sink);
    }
    let words = word_lists.load_words(name, RowCountRule::ModelEmbeddings(matrix.shape[0]))?;
    skip_bytes(&mut reader, matrix.data_offsets.0 as u64).with_context(|| format_read_error(name))?;
    read_matrix_rows(name, reader, Encoding { element_type, is_big_endian: false }, &words, sink)
}

/// model2vec's quantized vocabulary: token `i` has the row `mapping[i]`, scaled by `weights[i]`.
fn read_mapped_rows(
    name: &str,
    mut reader: impl Read,
    metadata: &Metadata,
    matrix: &TensorInfo,
    word_lists: &mut WordListFiles<'_>,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let mut data = Vec::new();
    reader.read_to_end(&mut data).with_context(|| format_read_error(name))?;
    let get_bytes = |info: &TensorInfo| {
        data.get(info.data_offsets.0..info.data_offsets.1).with_context(|| format_read_error(name))
    };
    let read_floats = |info: &TensorInfo| {
        let mut values = Vec::new();
        parse_element_type(info.dtype)
            .with_context(|| name.to_owned())?
            .decode_floats(get_bytes(info)?, &mut values);
        anyhow::Ok(values)
    };
    let embeddings = read_floats(matrix)?;
    let mapping_info = metadata.info("mapping").expect("the caller found it");
    let mapping: Vec<usize> = parse_element_type(mapping_info.dtype)
        .with_context(|| name.to_owned())?
        .decode_indices(get_bytes(mapping_info)?)
        .filter(|rows: &Vec<usize>| rows.iter().all(|row| *row < matrix.shape[0]))
        .with_context(|| format!("{name}: the tensor \"mapping\" holds a value that is not a row index"))?;
    let weights = metadata.info("weights").map_or_else(|| Ok(vec![1.0; mapping.len()]), read_floats)?;
    ensure!(
        weights.len() == mapping.len(),
        "{name}: the tensors \"weights\" and \"mapping\" differ in length"
    );

    let words = word_lists.load_words(name, RowCountRule::Exact(mapping.len()))?;
    let dim = sink.dim;
    push_listed_rows(name, &words, sink, |index, row| {
        row.clear();
        row.extend(embeddings[mapping[index] * dim..][..dim].iter().map(|value| value * weights[index]));
        Ok(())
    })
}
