//! Implicit import for the commands that are not stages.

use analogon_pipeline::{Invocation, REGISTRY, Resolution, resolve_reference};
use analogon_store::{Digest, Store};
use anyhow::Result;
use std::path::Path;

/// Resolves `reference`, and runs the stage `importer_name` on it if it is a file.
pub fn resolve_or_import(store: &Store, reference: &Path, importer_name: &str) -> Result<Digest> {
    if let Resolution::Stored(digest) = resolve_reference(store, reference)? {
        return Ok(digest);
    }
    let importer = REGISTRY.find_stage(importer_name).expect("the importer is registered");
    let inputs = [(importer.inputs[0].role.to_owned(), vec![reference.into()])].into();
    Ok(REGISTRY.run_stage(store, importer, &Invocation { inputs, ..Invocation::default() })?)
}
