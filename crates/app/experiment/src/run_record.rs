//! What a run of a make goal was given and what it produced.
//!
//! The record is one artifact under one name, `RUN/`, so it is replaced atomically: a reader never sees the
//! results of two runs together. Every step is an input of the record's action, so `gc` keeps them all.

#[cfg(test)]
mod tests;

use analogon_store::{Action, Digest, Name, Store};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The artifact kind of a record, and the stage name of its action.
pub const RUN_KIND: &str = "run";
/// The variable whose values distinguish replicates.
pub const SEED_VARIABLE: &str = "SEED";

/// Starts the names that keep a run's new results until the run is recorded.
pub const UNFINISHED_PREFIX: &str = "unfinished/";

/// Values of make variables, by name.
pub type Settings = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub name: String,
    /// The make target. Empty for a run that has names but no stored record.
    pub goal: String,
    /// The experiment's `QUESTION`.
    pub question: Option<String>,
    /// Seconds since the Unix epoch. `None` for a run that has names but no stored record.
    pub unix_time: Option<u64>,
    /// The command line's variables that can change a result, including `GRID`, `SEEDS` and `TABLES`.
    pub settings: Settings,
    /// The shell command that reproduces the run.
    pub command: Option<String>,
    /// The variables of `RUNS` and `GRID` in order of appearance, without [`SEED_VARIABLE`].
    pub varied_variables: Vec<String>,
    /// A study has one cell, whose label is empty.
    pub cells: Vec<CellRecord>,
    /// Remarks for the report, such as the steps that were skipped.
    pub notes: Vec<String>,
}

/// One combination of the varied variables, with one seed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CellRecord {
    /// Such as `WINDOW=2,DIM=50,SEED=1`. The cell's results are also named `RUN/LABEL/STEP`.
    pub label: String,
    /// The value of each varied variable. A variable that has no value in this cell is absent.
    pub settings: Settings,
    /// `None` unless the run varies the seed. Cells with equal `settings` are replicates.
    pub seed: Option<u64>,
    /// The steps that completed: the requested ones in the order of `TABLES`, then the intermediate ones.
    pub steps: Vec<StepRecord>,
    /// The step that failed and its error message.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    pub name: String,
    pub artifact: Digest,
    /// Whether the step only feeds the requested ones, as `corpus` and `vectors` do.
    pub is_intermediate: bool,
}

impl CellRecord {
    /// `STEP` in a study, and `LABEL/STEP` in an experiment.
    pub fn format_step_label(&self, step_name: &str) -> String {
        if self.label.is_empty() { step_name.to_owned() } else { format!("{}/{step_name}", self.label) }
    }

    pub fn requested_steps(&self) -> impl Iterator<Item = &StepRecord> {
        self.steps.iter().filter(|step| !step.is_intermediate)
    }
}

impl RunRecord {
    /// Whether the run is one cell with nothing varied, so that it ends in the papers' report.
    pub fn is_study(&self) -> bool {
        matches!(self.cells.as_slice(), [cell] if cell.label.is_empty())
    }

    /// Whether at least one cell succeeded.
    pub fn has_results(&self) -> bool {
        self.cells.iter().any(|cell| cell.failure.is_none())
    }

    /// Every step of every cell, by [`CellRecord::format_step_label`].
    pub fn collect_artifacts(&self) -> BTreeMap<String, Digest> {
        let mut artifacts = BTreeMap::new();
        for cell in &self.cells {
            artifacts
                .extend(cell.steps.iter().map(|step| (cell.format_step_label(&step.name), step.artifact)));
        }
        artifacts
    }
}

fn format_record_name(run_name: &str) -> String {
    format!("{run_name}/")
}

fn read_record(store: &Store, name: &Name) -> Result<Option<RunRecord>> {
    let context = || format!("cannot read the record of the run {:?}", name.name);
    let artifact = store.open_artifact(name.current.artifact).with_context(context)?;
    (artifact.kind() == RUN_KIND).then(|| artifact.read_metadata(RUN_KIND)).transpose().with_context(context)
}

pub(crate) fn find_recorded_run(store: &Store, run_name: &str) -> Result<Option<RunRecord>> {
    store.find_name(&format_record_name(run_name)).map_or(Ok(None), |name| read_record(store, &name))
}

/// Replaces the record of `run.name`, and returns its hash. If only `unix_time` differs from the stored
/// record, that record stays.
pub fn save_run(store: &Store, run: &RunRecord) -> Result<Digest> {
    let record_name = format_record_name(&run.name);
    let stored_run = find_recorded_run(store, &run.name).ok().flatten();
    let unchanged_run =
        stored_run.filter(|stored| RunRecord { unix_time: stored.unix_time, ..run.clone() } == *stored);
    let run = unchanged_run.as_ref().unwrap_or(run);

    let mut action = Action::new(RUN_KIND, "");
    action.inputs = run.collect_artifacts();
    action
        .params
        .insert("record".to_owned(), Digest::hash_bytes(&serde_json::to_vec(run)?).to_string().into());
    let digest = store.get_or_build(action, |context| context.writer.set_metadata(RUN_KIND, run))?;
    store.save_name(&record_name, digest)?;
    Ok(digest)
}

/// The stored record of `run_name`, or else one reconstructed from the names `RUN/STEP` and `RUN/LABEL/STEP`.
pub fn find_run(store: &Store, run_name: &str) -> Result<Option<RunRecord>> {
    let run_name = run_name.trim_end_matches('/');
    match find_recorded_run(store, run_name)? {
        Some(run) => Ok(Some(run)),
        None => Ok(reconstruct_runs(store, &store.list_names()?).remove(run_name)),
    }
}

/// Every run of the local store, ordered by name.
pub fn list_runs(store: &Store) -> Result<Vec<RunRecord>> {
    let names = store.list_names()?;
    let mut recorded_runs = Vec::new();
    for name in names.iter().filter(|name| name.name.ends_with('/')) {
        recorded_runs.extend(read_record(store, name)?);
    }
    let mut runs = reconstruct_runs(store, &names);
    runs.extend(recorded_runs.into_iter().map(|run| (run.name.clone(), run)));
    Ok(runs.into_values().collect())
}

/// The parts of a name `RUN/STEP` or `RUN/LABEL/STEP`.
pub(crate) struct StepName<'a> {
    pub run_name: &'a str,
    pub cell_label: &'a str,
    pub step_name: &'a str,
}

fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let is_variable_character = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    text.split_once('=').filter(|(name, _)| !name.is_empty() && name.bytes().all(is_variable_character))
}

pub(crate) fn parse_step_name(name: &str) -> Option<StepName<'_>> {
    let (prefix, step_name) = name.rsplit_once('/').filter(|(_, step_name)| !step_name.is_empty())?;
    // A label starts with an assignment, and its values may contain slashes.
    let mut separator_indices = prefix.match_indices('/').map(|(index, _)| index);
    Some(match separator_indices.find(|index| split_assignment(&prefix[index + 1..]).is_some()) {
        Some(index) => StepName { run_name: &prefix[..index], cell_label: &prefix[index + 1..], step_name },
        None => StepName { run_name: prefix, cell_label: "", step_name },
    })
}

fn add_labeled_cell(run: &mut RunRecord, label: &str) {
    let mut cell = CellRecord { label: label.to_owned(), ..CellRecord::default() };
    for (variable, value) in label.split(',').filter_map(split_assignment) {
        if variable == SEED_VARIABLE {
            cell.seed = value.parse().ok();
            continue;
        }
        if run.varied_variables.iter().all(|varied| varied != variable) {
            run.varied_variables.push(variable.to_owned());
        }
        cell.settings.insert(variable.to_owned(), value.to_owned());
    }
    run.cells.push(cell);
}

/// Groups `names` into runs. Every step that is not a table counts as intermediate.
fn reconstruct_runs(store: &Store, names: &[Name]) -> BTreeMap<String, RunRecord> {
    let mut runs: BTreeMap<String, RunRecord> = BTreeMap::new();
    for name in names {
        let Some(StepName { run_name, cell_label, step_name }) = parse_step_name(&name.name) else {
            continue;
        };
        let create_run = || RunRecord { name: run_name.to_owned(), ..RunRecord::default() };
        let run = runs.entry(run_name.to_owned()).or_insert_with(create_run);
        let cell_index = run.cells.iter().position(|cell| cell.label == cell_label).unwrap_or_else(|| {
            add_labeled_cell(run, cell_label);
            run.cells.len() - 1
        });
        let artifact = name.current.artifact;
        let is_intermediate =
            store.open_artifact(artifact).is_ok_and(|opened| !opened.has_array(analogon_table::KIND));
        run.cells[cell_index].steps.push(StepRecord {
            name: step_name.to_owned(),
            artifact,
            is_intermediate,
        });
    }
    runs
}
