//! Decides whether a run reproduces a lock.

use super::{
    file::{Lock, LockedResult, LockedTable},
    table_comparison::{Tolerances, compare_tables},
};
use analogon_experiment::RunRecord;
use analogon_store::{Action, Change, Digest, Record, Store, diff_ancestries};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;

pub struct CheckOptions<'a> {
    /// How far a number may differ if it depends on a machine-dependent stage.
    pub tolerance: f64,
    /// Whether an action can give other bytes on another machine.
    pub is_machine_dependent: &'a dyn Fn(&Action) -> bool,
}

/// A locked result whose hash differs from that of the run's result with the same label.
struct Mismatch<'a> {
    locked: &'a LockedResult,
    actual_artifact: Digest,
    /// The stages whose output differs, each before those that depend on it.
    changes: Vec<Change<'a>>,
}

/// The run's artifact for each locked result. Fails if a result is on only one side.
fn match_results(lock: &Lock, run: &RunRecord) -> Result<Vec<Digest>> {
    let actual_results = run.list_results();
    let mut artifacts = Vec::new();
    let mut locked_labels = BTreeSet::new();
    for LockedResult { label, .. } in &lock.results {
        ensure!(
            locked_labels.insert(label),
            "the lock has two results with the label {label}; write it again"
        );
        let actual = actual_results.iter().find(|result| result.label == *label);
        artifacts
            .push(actual.with_context(|| format!("the lock has {label}, and this run has not"))?.artifact);
    }
    for result in actual_results.iter().filter(|result| !result.is_intermediate) {
        ensure!(locked_labels.contains(&result.label), "this run has {}, and the lock has not", result.label);
    }
    Ok(artifacts)
}

fn find_mismatches<'a>(lock: &'a Lock, artifacts: &[Digest], stages: &'a [Record]) -> Vec<Mismatch<'a>> {
    let mut mismatches = Vec::new();
    for (locked, &actual_artifact) in lock.results.iter().zip(artifacts) {
        if locked.artifact != actual_artifact {
            let mut changes = diff_ancestries(&lock.stages, stages, &[[locked.artifact, actual_artifact]]);
            changes.retain(|change| !change.has_same_output());
            mismatches.push(Mismatch { locked, actual_artifact, changes });
        }
    }
    mismatches
}

fn describe_change(change: &Change<'_>) -> String {
    format!(
        "{}, {} in the lock and {} here: {}",
        change.new.action.stage,
        change.old.output.abbreviate(),
        change.new.output.abbreviate(),
        change.describe_causes()
    )
}

impl Mismatch<'_> {
    /// Whether the stage has the same settings, and either is machine-dependent itself or has inputs that
    /// differ, all of them outputs of other stages in `self.changes`.
    fn is_attributable_to_rounding(&self, change: &Change<'_>, options: &CheckOptions<'_>) -> bool {
        let is_traced = |role: &&str| {
            let inputs = [change.old, change.new].map(|record| record.action.inputs.get(*role));
            self.changes.iter().any(|other| inputs == [Some(&other.old.output), Some(&other.new.output)])
        };
        let has_source = (options.is_machine_dependent)(&change.new.action) || !change.inputs.is_empty();
        change.settings.is_empty() && change.inputs.iter().all(is_traced) && has_source
    }

    /// Fails unless rounding can account for every stage that differs, or only the notes of a table differ.
    fn select_tolerances(&self, options: &CheckOptions<'_>) -> Result<Tolerances> {
        let label = &self.locked.label;
        ensure!(!self.changes.is_empty(), "{label} differs, and the stage that computed it is not recorded");
        let unexplained =
            self.changes.iter().find(|change| !self.is_attributable_to_rounding(change, options));
        let Some(change) = unexplained else {
            // With unchanged code, an integer can differ only because it is derived from rounded numbers.
            let has_same_code = self.changes.iter().all(|change| change.code.is_empty());
            let integer = if has_same_code { options.tolerance } else { 0.0 };
            return Ok(Tolerances { real: options.tolerance, integer });
        };
        let is_last_stage = change.new.output == self.actual_artifact;
        ensure!(
            is_last_stage
                && self.locked.table.is_some()
                && change.settings.is_empty()
                && change.inputs.is_empty(),
            "the first stage that differs is {}",
            describe_change(change)
        );
        Ok(Tolerances::default())
    }
}

/// The outputs of `stages` from which `roots` derive, excluding a root that is no stage's input.
fn collect_inputs(stages: &[Record], roots: &BTreeSet<Digest>) -> BTreeSet<Digest> {
    let mut inputs = BTreeSet::new();
    // An ancestry lists a stage after its inputs.
    for record in stages.iter().rev() {
        if roots.contains(&record.output) || inputs.contains(&record.output) {
            inputs.extend(record.action.inputs.values());
        }
    }
    inputs
}

/// Describes how `run` agrees with `lock`, or fails with the first stage and the first cell that differ.
pub fn check_run(store: &Store, lock: &Lock, run: &RunRecord, options: &CheckOptions<'_>) -> Result<String> {
    run.ensure_complete()?;
    let artifacts = match_results(lock, run)?;
    let stages = store.collect_ancestry(artifacts.iter().copied());
    let mismatches = find_mismatches(lock, &artifacts, &stages);
    if mismatches.is_empty() {
        return Ok(format!("All {} results have the bytes that the lock has.", artifacts.len()));
    }
    let tolerances =
        mismatches.iter().map(|mismatch| mismatch.select_tolerances(options)).collect::<Result<Vec<_>>>()?;

    let has_cells = |locked: &LockedResult| locked.table.as_ref().is_some_and(|table| !table.rows.is_empty());
    let compared_tables = lock.results.iter().zip(&artifacts).filter(|(locked, _)| has_cells(locked));
    let inputs_of_tables = collect_inputs(&stages, &compared_tables.map(|(_, artifact)| *artifact).collect());
    for (mismatch, tolerances) in mismatches.iter().zip(tolerances) {
        let label = &mismatch.locked.label;
        let summary = format!("the first stage that differs is {}", describe_change(&mismatch.changes[0]));
        let actual_table = LockedTable::open(store, mismatch.actual_artifact)?;
        if let (Some(expected), Some(actual)) = (&mismatch.locked.table, &actual_table)
            && let Err(difference) = compare_tables(expected, actual, tolerances)
        {
            bail!("{summary}; in {label}, {difference}");
        }
        let is_compared = has_cells(mismatch.locked) && actual_table.is_some();
        ensure!(
            is_compared || inputs_of_tables.contains(&mismatch.actual_artifact),
            "{summary}; {label} has another hash, and the lock has no table cells by which to compare it \
             (a lock of version 0.1.0 has none; write it again with `make lock`)"
        );
    }
    Ok(format!(
        "The first stage that differs is {}. Every cell agrees with the lock, within {} where it depends on the machine.",
        describe_change(&mismatches[0].changes[0]),
        options.tolerance
    ))
}
