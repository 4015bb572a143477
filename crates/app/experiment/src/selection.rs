//! Combines the runs and artifacts that a command line names into one record.

use crate::{CellRecord, RunRecord, Settings, StepRecord, find_run};
use analogon_store::{Digest, Store};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;

/// The varied variable of a combined record. Its values are the labels of the sources.
pub const SOURCE_VARIABLE: &str = "run";

pub enum ResultSource {
    Run(RunRecord),
    /// In a label of the form `CELL/STEP`, results with the same `CELL` share a row of a comparison.
    Artifact {
        label: String,
        digest: Digest,
    },
}

/// The run `reference`, or the cell `RUN/LABEL` as a run of its own.
pub fn find_run_or_cell(store: &Store, reference: &str) -> Result<Option<RunRecord>> {
    if let Some(run) = find_run(store, reference)? {
        return Ok(Some(run));
    }
    let reference = reference.trim_end_matches('/');
    for (separator_index, _) in reference.match_indices('/') {
        let Some(run) = find_run(store, &reference[..separator_index])? else { continue };
        let label = &reference[separator_index + 1..];
        if let Some(cell) = run.cells.iter().find(|cell| cell.label == label) {
            return Ok(Some(extract_cell(&run, cell, reference)));
        }
    }
    Ok(None)
}

fn extract_cell(run: &RunRecord, cell: &CellRecord, name: &str) -> RunRecord {
    let mut settings = run.settings.clone();
    settings.extend(cell.settings.clone());
    settings.extend(cell.seed.map(|seed| (crate::SEED_VARIABLE.to_owned(), seed.to_string())));
    let cell =
        CellRecord { steps: cell.steps.clone(), failure: cell.failure.clone(), ..CellRecord::default() };
    RunRecord {
        name: name.to_owned(),
        unix_time: run.unix_time,
        settings,
        cells: vec![cell],
        ..RunRecord::default()
    }
}

fn append_run(combined: &mut RunRecord, run: RunRecord) {
    for variable in run.varied_variables {
        if !combined.varied_variables.contains(&variable) {
            combined.varied_variables.push(variable);
        }
    }
    combined.notes.extend(run.notes.iter().map(|note| format!("{}: {note}", run.name)));
    for mut cell in run.cells {
        cell.label =
            if cell.label.is_empty() { run.name.clone() } else { format!("{}/{}", run.name, cell.label) };
        cell.settings.insert(SOURCE_VARIABLE.to_owned(), run.name.clone());
        combined.cells.push(cell);
    }
}

fn append_artifact(combined: &mut RunRecord, label: &str, artifact: Digest) {
    let (cell_label, step_name) = label.rsplit_once('/').unwrap_or((label, ""));
    let step = StepRecord { name: step_name.to_owned(), artifact, is_intermediate: false };
    match combined.cells.iter_mut().find(|cell| cell.label == cell_label) {
        Some(cell) => cell.steps.push(step),
        None => combined.cells.push(CellRecord {
            label: cell_label.to_owned(),
            settings: Settings::from([(SOURCE_VARIABLE.to_owned(), cell_label.to_owned())]),
            steps: vec![step],
            ..CellRecord::default()
        }),
    }
}

/// A single run is returned unchanged. Otherwise each cell's label starts with the name of its source.
/// Fails if two results would have the same label.
pub fn combine_sources(mut sources: Vec<ResultSource>) -> Result<RunRecord> {
    if let [ResultSource::Run(run)] = sources.as_mut_slice() {
        return Ok(std::mem::take(run));
    }
    let mut combined =
        RunRecord { varied_variables: vec![SOURCE_VARIABLE.to_owned()], ..RunRecord::default() };
    for source in sources {
        match source {
            ResultSource::Run(run) => append_run(&mut combined, run),
            ResultSource::Artifact { label, digest } => append_artifact(&mut combined, &label, digest),
        }
    }
    let mut labels = BTreeSet::new();
    for result in combined.list_results() {
        ensure!(
            labels.insert(result.label.clone()),
            "two results have the label {:?}; give each its own, as in LABEL=ARTIFACT or LABEL=RUN",
            result.label
        );
    }
    Ok(combined)
}

pub struct LabeledResult {
    /// Unique within its run.
    pub label: String,
    pub artifact: Digest,
    pub is_intermediate: bool,
}

impl RunRecord {
    /// Every step of every cell, in order.
    pub fn list_results(&self) -> Vec<LabeledResult> {
        let mut results = Vec::new();
        for cell in &self.cells {
            for StepRecord { name, artifact, is_intermediate } in &cell.steps {
                let label = if name.is_empty() { cell.label.clone() } else { cell.format_step_label(name) };
                results.push(LabeledResult { label, artifact: *artifact, is_intermediate: *is_intermediate });
            }
        }
        results
    }

    /// The label and the artifact of each step that is not intermediate.
    pub fn list_requested_artifacts(&self) -> Vec<(String, Digest)> {
        let requested_results = self.list_results().into_iter().filter(|result| !result.is_intermediate);
        requested_results.map(|result| (result.label, result.artifact)).collect()
    }

    /// Fails if a cell failed, since its results are then incomplete.
    pub fn ensure_complete(&self) -> Result<()> {
        for cell in &self.cells {
            if let Some(failure) = &cell.failure {
                let name = [self.name.as_str(), &cell.label].join("/");
                anyhow::bail!("the run {} failed: {failure}", name.trim_matches('/'));
            }
        }
        Ok(())
    }
}
