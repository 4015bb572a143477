//! The `export` command.

use crate::inputs;
use analogon_formats::export::{ExportOptions, export_artifact};
use analogon_store::{OutputFiles, Store};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ExportCommand {
    /// A hash, a name, or a file of vectors to convert
    artifact: PathBuf,
    /// .bin, .txt, .vec, .npy or .safetensors for vectors; .npz or .mtx for sparse matrices; .npy for a
    /// transform; .tsv, .csv, .json, .md or .tex for a table
    file: PathBuf,
    /// Write the context vectors, not the word vectors
    #[arg(long)]
    context: bool,
    /// For a transform with several maps, the one to write
    #[arg(long)]
    relation: Option<String>,
    /// Replace a file that Analogon did not write, or that was edited
    #[arg(long)]
    force: bool,
}

impl ExportCommand {
    pub fn run(self, store: &Store) -> Result<()> {
        let artifact =
            store.open_artifact(inputs::resolve_or_import(store, &self.artifact, "import vectors")?)?;
        let mut outputs = OutputFiles::recorded_in_store(store).force(self.force);
        let options = ExportOptions { context: self.context, relation: self.relation };
        export_artifact(&artifact, &self.file, &options, &mut outputs)?;
        outputs.commit()
    }
}
