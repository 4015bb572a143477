//! A session in a store.

use crate::{
    artifact::NativeArtifact, errors::convert_error, import_request::ImportRequest, worker::run_interruptibly,
};
use analogon_formats::export::{ExportOptions, export_artifact};
use analogon_pipeline::{InputReference, Invocation, REGISTRY, resolve_stored_artifact};
use analogon_runtime::Progress;
use analogon_stage::{ParamValues, ParameterError};
use analogon_store::{Digest, OutputFiles, Store, validate_name};
use anyhow::{Context, Result, anyhow};
use pyo3::prelude::*;
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

#[pyclass(frozen, module = "analogon._native")]
pub struct NativeStore {
    store: Store,
    max_thread_count: Option<usize>,
}

fn parse_params(params_json: &str) -> PyResult<ParamValues> {
    serde_json::from_str(params_json).map_err(convert_error)
}

fn validate_save_name(name: Option<&str>) -> PyResult<()> {
    name.map_or(Ok(()), validate_name).map_err(|error| convert_error(ParameterError::new("save", error)))
}

impl NativeStore {
    fn run_work<T: Send + 'static>(
        &self,
        py: Python<'_>,
        printer: Option<&Bound<'_, PyAny>>,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let store = self.store.clone();
        run_interruptibly(py, self.max_thread_count, printer, move |progress| {
            work(&store.with_progress(progress))
        })
    }

    /// Opens the artifact that `find_digest` returns, and names it if `save` is given.
    fn produce_artifact(
        &self,
        py: Python<'_>,
        save: Option<String>,
        printer: Option<&Bound<'_, PyAny>>,
        find_digest: impl FnOnce(&Store) -> Result<Digest> + Send + 'static,
    ) -> PyResult<NativeArtifact> {
        validate_save_name(save.as_deref())?;
        let artifact = self.run_work(py, printer, move |store| {
            let digest = find_digest(store)?;
            if let Some(name) = save {
                store.save_name(&name, digest)?;
            }
            store.open_artifact(digest)
        })?;
        Ok(NativeArtifact { artifact: Arc::new(artifact), max_thread_count: self.max_thread_count })
    }
}

#[pymethods]
impl NativeStore {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        shared_path: Option<PathBuf>,
        max_thread_count: Option<usize>,
    ) -> PyResult<Self> {
        analogon_numeric::simd::select_arch().map_err(|message| convert_error(anyhow!(message)))?;
        let store = py.detach(|| Store::open(&path, shared_path.as_deref(), Progress::default()));
        Ok(Self { store: store.map_err(convert_error)?, max_thread_count })
    }

    /// `inputs` has each role's targets with their labels.
    fn run_stage(
        &self,
        py: Python<'_>,
        stage_name: String,
        inputs: BTreeMap<String, Vec<(PathBuf, Option<String>)>>,
        params_json: &str,
        save: Option<String>,
        printer: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<NativeArtifact> {
        let mut invocation = Invocation { params: parse_params(params_json)?, ..Invocation::default() };
        for (role, references) in inputs {
            let references = references.into_iter().map(|(target, label)| InputReference { target, label });
            invocation.inputs.insert(role, references.collect());
        }
        self.produce_artifact(py, save, printer, move |store| {
            let stage = REGISTRY.find_stage(&stage_name).context("the stage is not registered")?;
            Ok(REGISTRY.run_stage(store, stage, &invocation)?)
        })
    }

    fn import_object(
        &self,
        py: Python<'_>,
        request: ImportRequest<'_>,
        params_json: &str,
        parents: Vec<PathBuf>,
        save: Option<String>,
        printer: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<NativeArtifact> {
        validate_save_name(save.as_deref())?;
        let object = request.read_object(py, &self.store, parse_params(params_json)?)?;
        self.produce_artifact(py, save, printer, move |store| {
            let parents = parents.iter().map(|parent| resolve_stored_artifact(store, parent, "import"));
            object.import(store, &parents.collect::<Result<Vec<_>>>()?)
        })
    }

    fn open_artifact(&self, py: Python<'_>, reference: PathBuf) -> PyResult<NativeArtifact> {
        self.produce_artifact(py, None, None, move |store| {
            resolve_stored_artifact(store, &reference, "import")
        })
    }

    fn save_name(&self, py: Python<'_>, name: String, artifact: &NativeArtifact) -> PyResult<()> {
        let digest = artifact.artifact.digest();
        self.produce_artifact(py, Some(name), None, move |_| Ok(digest)).map(drop)
    }

    fn list_names(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        self.run_work(py, None, |store| {
            Ok(store
                .list_names()?
                .into_iter()
                .map(|name| (name.name, name.current.artifact.to_string()))
                .collect())
        })
    }

    fn read_ancestry_json(&self, py: Python<'_>, artifact: &NativeArtifact) -> PyResult<String> {
        let digest = artifact.artifact.digest();
        self.run_work(py, None, move |store| Ok(serde_json::to_string(&store.collect_ancestry([digest]))?))
    }

    fn export_artifact(
        &self,
        py: Python<'_>,
        artifact: &NativeArtifact,
        path: PathBuf,
        context: bool,
        relation: Option<String>,
        force: bool,
    ) -> PyResult<()> {
        let artifact = artifact.artifact.clone();
        self.run_work(py, None, move |store| {
            let mut outputs = OutputFiles::recorded_in_store(store).force(force);
            export_artifact(&artifact, &path, &ExportOptions { context, relation }, &mut outputs)?;
            outputs.commit()
        })
    }
}
