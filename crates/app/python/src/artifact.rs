//! A mapped artifact, independent of its store.

use crate::{array_buffer::ArrayBuffer, errors::respell_as_keywords, worker::run_interruptibly};
use analogon_model::{Counts, Relations, Words};
use analogon_render::{TableFormat, render_table};
use analogon_store::{Artifact, Element};
use analogon_table::Table;
use anyhow::Result;
use pyo3::prelude::*;
use serde_json::json;
use std::sync::Arc;

/// A word and its answers.
pub type PairBytes = (Vec<u8>, Vec<Vec<u8>>);

#[pyclass(frozen, module = "analogon._native")]
pub struct NativeArtifact {
    pub artifact: Arc<Artifact>,
    pub max_thread_count: Option<usize>,
}

impl NativeArtifact {
    /// Reading checks hashes in parallel, so it runs on a pool.
    fn read_with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(Arc<Artifact>) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let artifact = self.artifact.clone();
        run_interruptibly(py, self.max_thread_count, None, move |_| read(artifact))
    }
}

fn open_table(artifact: &Artifact) -> Result<Table> {
    let mut table = Table::open(artifact)?;
    table.notes.iter_mut().for_each(|note| *note = respell_as_keywords(note));
    Ok(table)
}

#[pymethods]
impl NativeArtifact {
    #[getter]
    fn digest(&self) -> String {
        self.artifact.digest().to_string()
    }

    #[getter]
    fn kind(&self) -> &str {
        self.artifact.kind()
    }

    #[getter]
    fn metadata_json(&self) -> String {
        self.artifact.header().meta.to_string()
    }

    fn read_array(&self, py: Python<'_>, name: String) -> PyResult<ArrayBuffer> {
        self.read_with(py, move |artifact| {
            match artifact.header().arrays.get(&name).map(|extent| extent.dtype.as_str()) {
                Some(u32::DTYPE) => ArrayBuffer::from_artifact::<u32>(artifact, &name),
                Some(u64::DTYPE) => ArrayBuffer::from_artifact::<u64>(artifact, &name),
                _ => ArrayBuffer::from_artifact::<f32>(artifact, &name),
            }
        })
    }

    fn read_words(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        self.read_with(py, |artifact| Ok(Words::open(&artifact)?.iter().map(|word| word.to_vec()).collect()))
    }

    /// The values, the column indices and the row starts.
    fn unpack_counts(&self, py: Python<'_>) -> PyResult<Vec<ArrayBuffer>> {
        self.read_with(py, |artifact| {
            let matrix = analogon_formats::export::unpack_counts(&Counts::open(&artifact, artifact.kind())?)?;
            let (row_starts, columns, values) = matrix.into_raw_storage();
            Ok(vec![
                ArrayBuffer::from_vec(values, "<i8"),
                ArrayBuffer::from_vec(columns, u32::DTYPE),
                ArrayBuffer::from_vec(row_starts, u64::DTYPE),
            ])
        })
    }

    /// The two word ids of each row of triples, flattened.
    fn list_attested_pairs(&self, py: Python<'_>) -> PyResult<ArrayBuffer> {
        self.read_with(py, |artifact| {
            let pairs =
                analogon_formats::export::list_attested_pairs(&Counts::open(&artifact, artifact.kind())?)?;
            Ok(ArrayBuffer::from_vec(pairs.into_flattened(), u32::DTYPE))
        })
    }

    fn read_relations(&self, py: Python<'_>) -> PyResult<Vec<(String, Vec<PairBytes>)>> {
        self.read_with(py, |artifact| {
            let convert_pair = |pair: analogon_model::Pair| {
                (pair.word.into(), pair.answers.into_iter().map(Vec::from).collect())
            };
            let relations = Relations::open(&artifact)?.0.into_iter();
            Ok(relations
                .map(|relation| (relation.name, relation.pairs.into_iter().map(convert_pair).collect()))
                .collect())
        })
    }

    fn read_table_json(&self, py: Python<'_>) -> PyResult<String> {
        self.read_with(py, |artifact| {
            let Table { columns, rows, notes, summary_metrics, .. } = open_table(&artifact)?;
            Ok(json!({ "columns": columns, "rows": rows, "notes": notes, "metrics": summary_metrics })
                .to_string())
        })
    }

    fn render_table(&self, py: Python<'_>) -> PyResult<String> {
        self.read_with(py, |artifact| render_table(&open_table(&artifact)?, TableFormat::Table))
    }
}
