//! Resolves the runs and artifacts that `report`, `compare`, `lock`, `check` and `diff` are given.

use analogon_experiment::{ResultSource, RunRecord, combine_sources, find_run_or_cell};
use analogon_pipeline::resolve_stored_artifact;
use analogon_store::{Digest, Store};
use anyhow::Result;
use std::path::Path;

/// A name or a full hash, then a run or one of its cells, then a prefix of a hash.
pub fn resolve_unlabeled_source(store: &Store, reference: &str) -> Result<ResultSource> {
    // The name `RUN/` is the run's record.
    let is_name = !reference.ends_with('/') && store.find_name(reference).is_some();
    if !is_name
        && reference.parse::<Digest>().is_err()
        && let Some(run) = find_run_or_cell(store, reference)?
    {
        return Ok(ResultSource::Run(run));
    }
    let digest = resolve_stored_artifact(store, Path::new(reference), "import")?;
    Ok(ResultSource::Artifact { label: reference.to_owned(), digest })
}

/// A name may contain `=`, so `LABEL=REFERENCE` applies only if the whole argument refers to nothing.
fn resolve_source(store: &Store, argument: &str) -> Result<ResultSource> {
    let resolve_labeled = |label: &str, reference: &str| {
        Ok(match resolve_unlabeled_source(store, reference)? {
            ResultSource::Run(run) => ResultSource::Run(RunRecord { name: label.to_owned(), ..run }),
            ResultSource::Artifact { digest, .. } => {
                ResultSource::Artifact { label: label.to_owned(), digest }
            }
        })
    };
    match argument.rsplit_once('=') {
        Some((label, reference)) if reference.parse::<Digest>().is_ok() => resolve_labeled(label, reference),
        Some((label, reference)) => resolve_unlabeled_source(store, argument)
            .or_else(|error| resolve_labeled(label, reference).map_err(|_| error)),
        None => resolve_unlabeled_source(store, argument),
    }
}

#[derive(clap::Args)]
pub struct ResultArguments {
    /// Runs, names or hashes, each optionally as LABEL=RESULT
    #[arg(required = true)]
    results: Vec<String>,
}

impl ResultArguments {
    pub fn resolve_run(&self, store: &Store) -> Result<RunRecord> {
        let sources = self.results.iter().map(|argument| resolve_source(store, argument));
        combine_sources(sources.collect::<Result<_>>()?)
    }
}
