//! Reading the dataclasses of `_conversion.py` into memory that Python cannot modify.

use crate::{
    artifact::PairBytes,
    errors::convert_error,
    objects::{DenseVectors, ImportedObject, ObjectContent, SparseVectors},
};
use analogon_formats::corpus::{CorpusBuilder, CorpusParams};
use analogon_stage::{ParamValues, ParameterError, StageParams};
use analogon_store::Store;
use analogon_table::{Cell, Table};
use pyo3::{buffer::PyBuffer, prelude::*, types::PyIterator};

/// Tokens that are collected with the GIL before they are counted without it.
const TOKENS_PER_BATCH: usize = 1 << 18;

#[derive(FromPyObject)]
enum RequestContent<'py> {
    DenseVectors {
        matrix: PyBuffer<f32>,
        context: Option<PyBuffer<f32>>,
        words: Vec<Vec<u8>>,
    },
    SparseVectors {
        row_starts: PyBuffer<u64>,
        columns: PyBuffer<u32>,
        values: PyBuffer<f32>,
        words: Vec<Vec<u8>>,
    },
    RelationList {
        relations: Vec<(String, Vec<PairBytes>)>,
    },
    TableCells {
        rows: Vec<Vec<Bound<'py, PyAny>>>,
        columns: Vec<String>,
    },
    DocumentStream {
        documents: Bound<'py, PyIterator>,
    },
}

#[derive(FromPyObject)]
pub struct ImportRequest<'py> {
    keyword: String,
    content: RequestContent<'py>,
}

fn read_cell(value: &Bound<'_, PyAny>) -> Option<Cell> {
    if value.is_none() {
        return Some(Cell::Missing);
    }
    let text = || value.extract::<String>().map(Cell::Text);
    let integer = || value.extract().map(Cell::Int);
    let real = || value.extract::<f64>().map(Cell::from);
    text().or_else(|_| integer()).or_else(|_| real()).ok()
}

fn read_table(keyword: &str, columns: Vec<String>, rows: &[Vec<Bound<'_, PyAny>>]) -> PyResult<Table> {
    let mut table = Table { columns, ..Table::default() };
    for (row_index, row) in rows.iter().enumerate() {
        let mut cells = Vec::with_capacity(row.len());
        for (column, value) in table.columns.iter().zip(row) {
            cells.push(read_cell(value).ok_or_else(|| {
                let reason = format!(
                    "row {row_index}, column {column:?}: expected a number or a string, found {value:?}"
                );
                convert_error(ParameterError::new(keyword, reason))
            })?);
        }
        table.push_row(cells);
    }
    Ok(table)
}

/// Iterates on the calling thread, since an iterator such as a database cursor may be bound to it.
fn read_documents(
    keyword: &str,
    documents: Bound<'_, PyIterator>,
    store: &Store,
    params: &CorpusParams,
) -> PyResult<CorpusBuilder> {
    let py = documents.py();
    let mut builder = CorpusBuilder::new(store, params).map_err(convert_error)?;
    let mut documents = documents.peekable();
    let mut first_index = 0;
    while documents.peek().is_some() {
        let mut batch: Vec<Vec<Vec<u8>>> = Vec::new();
        let mut token_count = 0;
        while token_count < TOKENS_PER_BATCH
            && let Some(document) = documents.next()
        {
            let tokens: Vec<Vec<u8>> = document?.extract()?;
            token_count += tokens.len() + 1;
            batch.push(tokens);
        }
        py.detach(|| builder.add_documents(first_index, &batch))
            .map_err(|error| convert_error(ParameterError::new(keyword, format!("{error:#}"))))?;
        first_index += batch.len();
    }
    Ok(builder)
}

impl ImportRequest<'_> {
    /// `params` are the call's remaining keywords, which only a corpus takes.
    pub fn read_object(self, py: Python<'_>, store: &Store, params: ParamValues) -> PyResult<ImportedObject> {
        let Self { keyword, content } = self;
        if let Some(name) = params.keys().next()
            && !matches!(content, RequestContent::DocumentStream { .. })
        {
            return Err(convert_error(ParameterError::new(name, "does not apply to this Python object")));
        }
        let content = match content {
            RequestContent::DenseVectors { words, matrix, context } => {
                if let Some(context) = context.as_ref().filter(|context| context.shape() != matrix.shape()) {
                    let reason =
                        format!("expected the shape {:?}, found {:?}", matrix.shape(), context.shape());
                    return Err(convert_error(ParameterError::new("context", reason)));
                }
                ObjectContent::DenseVectors(DenseVectors {
                    words,
                    row_count: matrix.shape()[0],
                    dim: matrix.shape()[1],
                    values: matrix.to_vec(py)?,
                    context: context.map(|context| context.to_vec(py)).transpose()?,
                })
            }
            RequestContent::SparseVectors { words, row_starts, columns, values } => {
                ObjectContent::SparseVectors(SparseVectors {
                    words,
                    row_starts: row_starts.to_vec(py)?,
                    columns: columns.to_vec(py)?,
                    values: values.to_vec(py)?,
                })
            }
            RequestContent::RelationList { relations } => ObjectContent::Relations(relations),
            RequestContent::TableCells { columns, rows } => {
                ObjectContent::Table(read_table(&keyword, columns, &rows)?)
            }
            RequestContent::DocumentStream { documents } => {
                let corpus_params = CorpusParams::from_values(&params).map_err(convert_error)?;
                ObjectContent::Corpus(read_documents(&keyword, documents, store, &corpus_params)?)
            }
        };
        Ok(ImportedObject { keyword, params, content })
    }
}
