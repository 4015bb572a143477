//! Recording a run once all its tasks have ended.
//!
//! Until then, new results are named `unfinished/RUN/...`, and the names under `RUN/` are those of the previous
//! run. They also stay if no cell succeeded.

use crate::{
    CellRecord, RunRecord, StepRecord,
    plan::{PlannedCell, PlannedRun},
    run_record::{StepName, UNFINISHED_PREFIX, find_recorded_run, parse_step_name},
    save_run,
    schedule::TaskOutcomes,
    task::Source,
};
use analogon_runtime::Progress;
use analogon_store::{Digest, Store};
use anyhow::Result;
use std::{
    collections::BTreeMap,
    time::{SystemTime, UNIX_EPOCH},
};

fn complete_cell_record(cell: &PlannedCell, outcomes: &TaskOutcomes) -> CellRecord {
    let mut record = cell.record.clone();
    for (steps, is_intermediate) in [(&cell.steps.requested, false), (&cell.steps.intermediate, true)] {
        for step in steps {
            let outcome = match &step.source {
                Source::Task(index) => outcomes[index].clone(),
                Source::Stored(digest) => Ok(*digest),
                Source::File(_) => unreachable!("a step is a task or a stored artifact"),
            };
            match outcome {
                Ok(artifact) => {
                    record.steps.push(StepRecord { name: step.name.clone(), artifact, is_intermediate })
                }
                Err(message) => _ = record.failure.get_or_insert(message),
            }
        }
    }
    record
}

/// The artifact of each step, under the name `PREFIXRUN/LABEL/STEP`.
fn collect_step_names(run: &RunRecord, prefix: &str) -> BTreeMap<String, Digest> {
    let artifacts = run.collect_artifacts().into_iter();
    artifacts.map(|(step_label, artifact)| (format!("{prefix}{}/{step_label}", run.name), artifact)).collect()
}

/// Whether make saved `name` for a run of this name, finished or not. Any other name is the user's.
fn is_step_name(name: &str, planned_run: &PlannedRun) -> bool {
    let Some(StepName { run_name, step_name, .. }) = parse_step_name(name) else { return false };
    let unsharded_name = step_name.split_once('.').map_or(step_name, |(count_name, _)| count_name);
    run_name.strip_prefix(UNFINISHED_PREFIX) == Some(&planned_run.record.name)
        || (run_name == planned_run.record.name && planned_run.definitions.defines_step(unsharded_name))
}

/// Returns the run's record, which is stored unless [`RunRecord::has_results`] is false.
pub fn commit_run(store: &Store, planned_run: &PlannedRun, outcomes: &TaskOutcomes) -> Result<RunRecord> {
    let run = RunRecord {
        unix_time: Some(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs()),
        cells: planned_run.cells.iter().map(|cell| complete_cell_record(cell, outcomes)).collect(),
        ..planned_run.record.clone()
    };
    if !run.has_results() {
        store.save_names(collect_step_names(&run, UNFINISHED_PREFIX))?;
        return Ok(run);
    }
    let previous_run = find_recorded_run(store, &run.name).ok().flatten().unwrap_or_default();
    let previous_names = collect_step_names(&previous_run, "");
    let step_names = collect_step_names(&run, "");
    save_run(&store.with_progress(Progress::default()), &run)?;
    store.save_names(step_names.clone())?;

    let mut stale_names: Vec<String> = store.list_names()?.into_iter().map(|name| name.name).collect();
    stale_names.retain(|name| {
        !step_names.contains_key(name)
            && (previous_names.contains_key(name) || is_step_name(name, planned_run))
    });
    if !stale_names.is_empty() {
        // A concurrent make of the same run may have removed one first, and then removes the others too.
        let removal = store.remove_names(&stale_names);
        if stale_names.iter().all(|name| store.find_name(name).is_some()) {
            removal?;
        }
    }
    Ok(run)
}
