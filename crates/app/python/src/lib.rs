//! `analogon._native`: the registry, the store and mapped arrays. The Python package wraps it.

mod array_buffer;
mod artifact;
mod errors;
mod import_request;
mod objects;
mod registry;
mod store;
mod worker;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native_module {
    #[pymodule_export]
    use crate::{
        array_buffer::ArrayBuffer, artifact::NativeArtifact, registry::describe_stages, store::NativeStore,
    };
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pyfunction]
    fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| analogon::run_command_line(arguments))
    }
}
