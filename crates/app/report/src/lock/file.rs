//! The content of a lock file, and its JSON form.

use analogon_experiment::{LabeledResult, RunRecord, Settings};
use analogon_store::{Digest, Record, Store};
use analogon_table::{Cell, SummaryMetric, Table};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{fs, path::Path};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LockedTable {
    pub columns: Vec<String>,
    pub metrics: Vec<SummaryMetric>,
    pub rows: Vec<Vec<Cell>>,
}

impl LockedTable {
    /// `None` if the artifact holds no table.
    pub fn open(store: &Store, digest: Digest) -> Result<Option<Self>> {
        let artifact = store.open_artifact(digest)?;
        if !artifact.has_array(analogon_table::KIND) {
            return Ok(None);
        }
        let table = Table::open(&artifact)?;
        Ok(Some(Self { columns: table.columns, metrics: table.summary_metrics, rows: table.rows }))
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct LockedResult {
    pub label: String,
    pub artifact: Digest,
    /// `None` for an artifact that holds no table, and in a lock file of version 0.1.
    pub table: Option<LockedTable>,
}

impl LockedResult {
    fn to_json(&self) -> Result<String> {
        let identity = format!("\"label\": {}, \"artifact\": \"{}\"", to_json(&self.label)?, self.artifact);
        let Some(LockedTable { columns, metrics, rows }) = &self.table else {
            return Ok(format!("{{{identity}}}"));
        };
        Ok(format!(
            "{{{identity}, \"table\": {{\"columns\": {}, \"metrics\": {}, \"rows\": {}}}}}",
            to_json(columns)?,
            to_json(metrics)?,
            format_multiline_array(rows, to_json)?
        ))
    }
}

#[derive(Debug, Deserialize)]
pub struct Lock {
    /// The make target. Empty if the results are not one run of make, and in a lock file of version 0.1.
    #[serde(default)]
    pub goal: String,
    /// The make variables with which `goal` gave these results.
    #[serde(default)]
    pub settings: Settings,
    pub(super) results: Vec<LockedResult>,
    pub(super) stages: Vec<Record>,
}

fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

fn format_multiline_array<T>(items: &[T], format_item: impl Fn(&T) -> Result<String>) -> Result<String> {
    let lines = items.iter().map(format_item).collect::<Result<Vec<_>>>()?;
    Ok(format!("[\n{}\n]", lines.join(",\n")))
}

impl Lock {
    /// Locks the requested results of `run`. Its intermediate results are covered by their ancestry.
    pub fn from_run(store: &Store, run: &RunRecord) -> Result<Self> {
        run.ensure_complete()?;
        // A run that is only a prefix of names does not record which of them were requested.
        let includes_intermediates = run.unix_time.is_none();
        let mut results = Vec::new();
        for LabeledResult { label, artifact, is_intermediate } in run.list_results() {
            if includes_intermediates || !is_intermediate {
                results.push(LockedResult { label, artifact, table: LockedTable::open(store, artifact)? });
            }
        }
        ensure!(!results.is_empty(), "the run {} has no results to lock", run.name);
        let stages = store.collect_ancestry(results.iter().map(|result| result.artifact));
        Ok(Self { goal: run.goal.clone(), settings: run.settings.clone(), results, stages })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read_lock = || {
            let lock: Self = serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
            ensure!(!lock.results.is_empty(), "it lists no results");
            for LockedResult { label, table, .. } in &lock.results {
                let is_rectangular =
                    table.iter().all(|table| table.rows.iter().all(|row| row.len() == table.columns.len()));
                ensure!(is_rectangular, "a row of {label} does not have one cell per column");
            }
            Ok(lock)
        };
        read_lock().with_context(|| format!("cannot read the lock file {}", path.display()))
    }

    /// JSON with one table row or stage per line, so that a line-based diff is readable.
    pub fn to_json(&self) -> Result<String> {
        Ok(format!(
            "{{\"results\": {}, \"stages\": {},\n\"goal\": {},\n\"settings\": {}}}\n",
            format_multiline_array(&self.results, LockedResult::to_json)?,
            format_multiline_array(&self.stages, to_json)?,
            to_json(&self.goal)?,
            to_json(&self.settings)?
        ))
    }
}
