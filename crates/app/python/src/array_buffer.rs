//! Read-only memory that numpy views without a copy.

use analogon_store::{Artifact, Element};
use pyo3::{prelude::*, types::PyDict};
use std::{any::Any, sync::Arc};

/// A one-dimensional array, and the owner of its memory. numpy keeps this object as a view's base, so the
/// memory lives as long as any view.
#[pyclass(frozen, module = "analogon._native")]
pub struct ArrayBuffer {
    address: usize,
    length: usize,
    dtype: String,
    _owner: Box<dyn Any + Send + Sync>,
}

impl ArrayBuffer {
    /// `dtype` is numpy's name for `T`.
    pub fn from_vec<T: Send + Sync + 'static>(values: Vec<T>, dtype: &str) -> Self {
        Self {
            address: values.as_ptr() as usize,
            length: values.len(),
            dtype: dtype.to_owned(),
            _owner: Box::new(values),
        }
    }

    /// An array of a mapped artifact. Its chunks are checked against their hashes if they have not been yet.
    pub fn from_artifact<T: Element>(artifact: Arc<Artifact>, name: &str) -> anyhow::Result<Self> {
        let values = artifact.read_array::<T>(name)?;
        let (address, length) = (values.as_ptr() as usize, values.len());
        Ok(Self { address, length, dtype: T::DTYPE.to_owned(), _owner: Box::new(artifact) })
    }
}

#[pymethods]
impl ArrayBuffer {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        const IS_READ_ONLY: bool = true;
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("typestr", &self.dtype)?;
        interface.set_item("data", (self.address, IS_READ_ONLY))?;
        Ok(interface)
    }
}
