//! Reading word vectors. Dense rows stream into the store, so memory holds only their words.

mod checkpoint;
mod elements;
mod files;
mod glove;
mod npy;
mod sink;
mod sparse;
mod tokenizer;
mod word2vec;
mod word_list;

pub use files::{VectorFiles, VectorParams};
pub use sink::RowSink;
pub use word2vec::read_word2vec;

use crate::{
    input::{FileType, InputStream, for_each_stream, format_read_error, peek_prefix, text::quote_bytes},
    notes::format_skipped_files,
};
use analogon_model::{WordList, vectors};
use analogon_stage::{ParameterError, SourceFiles};
use analogon_store::{BuildContext, Store};
use anyhow::{Context, Result, bail, ensure};
use files::is_companion;
use sink::WordSet;
use sparse::{SparseWordMatrix, parse_matrix_market, parse_npz};
use word_list::WordListFiles;

const MATRIX_TYPES: &[FileType] =
    &[FileType::Npy, FileType::Safetensors, FileType::SparseNpz, FileType::MatrixMarket];

/// Reads one file of vectors, or the one such member of a directory or archive.
struct VectorReader<'a> {
    files: &'a SourceFiles,
    tensor_name: Option<&'a str>,
    word_lists: WordListFiles<'a>,
}

impl<'a> VectorReader<'a> {
    fn new(
        files: &'a SourceFiles,
        word_lists: Option<&'a SourceFiles>,
        params: &'a VectorParams,
        store: &'a Store,
    ) -> Self {
        let candidates = word_lists.map_or(&[][..], |files| &files.0);
        Self {
            files,
            tensor_name: params.tensor.as_deref(),
            word_lists: WordListFiles { candidates, store, notes: Vec::new() },
        }
    }

    /// Sends dense rows to `sink`, or returns a sparse matrix.
    fn read(mut self, sink: &mut RowSink<'_>, notes: &mut Vec<String>) -> Result<Option<SparseWordMatrix>> {
        let files = self.files;
        let store = self.word_lists.store;
        let mut selected_label: Option<String> = None;
        let mut sparse_matrix = None;
        let mut skipped_labels = Vec::new();
        let mut first_refusal = None;
        for_each_stream(files, store, store.progress(), |mut stream| {
            if is_companion(stream.is_member, &stream.label) {
                return Ok(());
            }
            let file_type = stream.detect_type()?;
            if let Some(file_type) = file_type.filter(|file_type| !MATRIX_TYPES.contains(file_type)) {
                first_refusal.get_or_insert_with(|| file_type.format_refusal(&stream.name, "vectors"));
                skipped_labels.push(format!("{} ({})", stream.label, file_type.description()));
                return Ok(());
            }
            if let Some(first_label) = selected_label.replace(stream.label.clone()) {
                bail!(
                    "{files}: there are several files of vectors, {first_label} and {}; unpack one and give that",
                    stream.label
                );
            }
            sparse_matrix = self.read_stream(stream, file_type, sink)?;
            Ok(())
        })?;
        if let (None, Some(refusal)) = (selected_label, first_refusal) {
            bail!(refusal);
        }
        ensure!(sparse_matrix.is_some() || !sink.words.is_empty(), "{files}: there are no vectors");
        notes.extend(format_skipped_files(files, &skipped_labels, "vectors"));
        notes.append(&mut self.word_lists.notes);
        notes.extend(sink.list_notes(&files.to_string()));
        Ok(sparse_matrix)
    }

    fn read_stream(
        &mut self,
        stream: InputStream<'_>,
        file_type: Option<FileType>,
        sink: &mut RowSink<'_>,
    ) -> Result<Option<SparseWordMatrix>> {
        let name = &stream.name;
        let word_lists = &mut self.word_lists;
        let (prefix, reader) =
            peek_prefix(stream.reader, glove::DETECTION_BYTES).with_context(|| format_read_error(name))?;
        match file_type {
            Some(FileType::SparseNpz) => {
                return SparseWordMatrix::new(name, parse_npz(name, reader)?, word_lists).map(Some);
            }
            Some(FileType::MatrixMarket) => {
                return SparseWordMatrix::new(name, parse_matrix_market(name, reader)?, word_lists).map(Some);
            }
            Some(FileType::Npy) => npy::read_npy(name, reader, word_lists, sink)?,
            Some(FileType::Safetensors) => {
                checkpoint::read_safetensors(name, reader, self.tensor_name, word_lists, sink)?
            }
            _ if glove::is_glove_binary(&prefix) => {
                glove::read_glove_binary(name, reader, word_lists, sink)?;
                word_lists.notes.push(format!("{name}: GloVe's binary format; each vector is the sum of a word's and its context's, without the bias"));
            }
            _ => read_word2vec(name, reader, sink)?,
        }
        Ok(None)
    }
}

/// Writes the `context` array, with the rows in the order of `words`.
fn write_context_vectors(
    reader: VectorReader<'_>,
    words: &WordSet,
    dim: usize,
    notes: &mut Vec<String>,
    context: &mut BuildContext<'_>,
) -> Result<()> {
    let files = reader.files;
    let mut values = Vec::new();
    let mut collect_row = |row: &[f32]| {
        values.extend_from_slice(row);
        Ok(())
    };
    let mut sink = RowSink::new(None, &mut collect_row);
    sink.required_words = Some(words);
    ensure!(
        reader.read(&mut sink, notes)?.is_none(),
        "{files}: expected dense context vectors, found a sparse matrix"
    );
    ensure!(
        sink.dim == dim,
        "{files}: the context vectors have {} dimensions and the word vectors {dim}",
        sink.dim
    );
    let context_words = sink.words;
    context.writer.begin_array::<f32>("context")?;
    for word in words {
        let index = context_words
            .get_index_of(word)
            .with_context(|| format!("{files}: there is no context vector for {}", quote_bytes(word)))?;
        context.writer.extend_array(&values[index * dim..][..dim])?;
    }
    Ok(())
}

/// Writes the vectors or the sparse matrix of `files` to `context.writer`. The content selects the format.
pub fn import_vectors(
    files: &VectorFiles,
    params: &VectorParams,
    context: &mut BuildContext<'_>,
) -> Result<()> {
    let store = context.store;
    let mut notes = Vec::new();
    let mut is_first_row = true;
    let mut write_row = |row: &[f32]| {
        if std::mem::take(&mut is_first_row) {
            context.writer.begin_array::<f32>("vectors")?;
        }
        context.writer.extend_array(row)
    };
    let mut sink = RowSink::new(params.limit, &mut write_row);
    let reader =
        VectorReader::new(&files.file, files.words.as_ref().or(files.adjacent_words.as_ref()), params, store);
    let sparse_matrix = reader.read(&mut sink, &mut notes)?;
    let RowSink { words, dim, .. } = sink;

    if let Some(matrix) = sparse_matrix {
        ensure!(
            files.context.is_none(),
            ParameterError::new("context", "a sparse matrix has no context vectors")
        );
        matrix.write(&mut context.writer)?;
    } else {
        if let Some(context_files) = &files.context {
            let word_lists = files.words.as_ref().or(files.adjacent_context_words.as_ref());
            write_context_vectors(
                VectorReader::new(context_files, word_lists, params, store),
                &words,
                dim,
                &mut notes,
                context,
            )?;
        }
        words.iter().collect::<WordList>().as_words().write(&mut context.writer)?;
        let metadata = vectors::Metadata {
            words: words.len(),
            dim,
            context: files.context.is_some(),
            ..Default::default()
        };
        context.writer.set_metadata(vectors::KIND, &metadata)?;
    }
    notes.into_iter().for_each(|note| context.add_note(note));
    Ok(())
}
