//! The commands `runs` and `diff`.

use crate::{
    output::{print_table, print_text},
    result_sources::resolve_unlabeled_source,
};
use analogon_experiment::{CellRecord, ResultSource, RunRecord, StepRecord, list_runs};
use analogon_render::{TableFormat, escape_control_characters};
use analogon_report::diff_runs;
use analogon_store::{Digest, Store};
use analogon_table::{Cell, Table, row};
use anyhow::{Result, ensure};
use bytesize::ByteSize;
use std::{
    collections::BTreeSet,
    fs,
    time::{Duration, UNIX_EPOCH},
};

#[derive(clap::Subcommand)]
pub enum RunCommands {
    /// List the runs, with their dates, sizes and settings
    #[command(after_help = example!("runs"))]
    Runs {
        /// How the list is printed
        #[arg(long, default_value = "table")]
        format: TableFormat,
    },
    /// The settings that differ between two runs, the first stage that differs, and the metrics that moved
    #[command(after_help = example!("diff sgns-scores svd-scores"))]
    Diff {
        /// A run, a cell RUN/LABEL, a name or a hash
        a: String,
        /// Another, of the same form
        b: String,
    },
}

/// The total size of the run's results and of every artifact that they derive from.
fn measure_run_size(store: &Store, run: &RunRecord) -> u64 {
    let mut artifacts: BTreeSet<Digest> = run.collect_artifacts().into_values().collect();
    artifacts.extend(store.collect_ancestry(artifacts.clone()).iter().map(|record| record.output));
    let paths = artifacts.into_iter().filter_map(|digest| store.locate_artifact(digest));
    paths.filter_map(|path| fs::metadata(path).ok()).map(|metadata| metadata.len()).sum()
}

/// The settings as arguments of make.
fn format_settings(run: &RunRecord) -> String {
    let format_setting = |(name, value): (&String, &String)| {
        format!("{name}={}", shlex::try_quote(value).unwrap_or_else(|_| value.into()))
    };
    run.settings.iter().map(format_setting).collect::<Vec<_>>().join(" ")
}

fn print_runs(store: &Store, format: TableFormat) -> Result<()> {
    ensure!(
        format != TableFormat::Hash,
        "a run has several hashes; `analogon ls RUN/ --format hash` lists them"
    );
    let mut runs = list_runs(store)?;
    runs.sort_by_key(|run| run.unix_time);
    let size_column = if format.includes_notes() { "size" } else { "bytes" };
    let mut table = Table::new("runs", &format!("run date goal cells failed {size_column} settings"));
    for run in &runs {
        let date = run.unix_time.map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds));
        let byte_count = measure_run_size(store, run);
        let size: Cell = if format.includes_notes() {
            ByteSize(byte_count).display().si().to_string().into()
        } else {
            byte_count.into()
        };
        table.push_row(row![
            &run.name,
            date.map(|date| humantime::format_rfc3339_seconds(date).to_string()),
            Some(&run.goal).filter(|goal| !goal.is_empty()),
            run.cells.len(),
            run.cells.iter().filter(|cell| cell.failure.is_some()).count(),
            size,
            format_settings(run),
        ]);
    }
    print_table(store, &table, format)
}

/// A single artifact is a run with one unnamed step.
fn resolve_run(store: &Store, reference: &str) -> Result<RunRecord> {
    Ok(match resolve_unlabeled_source(store, reference)? {
        ResultSource::Run(run) => run,
        ResultSource::Artifact { label, digest } => {
            let step = StepRecord { name: String::new(), artifact: digest, is_intermediate: false };
            let cell = CellRecord { steps: vec![step], ..CellRecord::default() };
            RunRecord { name: label, cells: vec![cell], ..RunRecord::default() }
        }
    })
}

/// Removes the columns in which every cell is missing or empty, unless they are in `required_columns`.
fn remove_blank_columns(table: &mut Table, required_columns: &[&str]) {
    for index in (0..table.columns.len()).rev() {
        let is_blank =
            table.rows.iter().all(|row| row[index].as_number().is_none() && row[index].as_text().is_empty());
        if is_blank && !required_columns.contains(&table.columns[index].as_str()) {
            table.columns.remove(index);
            table.rows.iter_mut().for_each(|row| _ = row.remove(index));
        }
    }
}

fn print_diff(store: &Store, first_reference: &str, second_reference: &str) -> Result<()> {
    let first = resolve_run(store, first_reference)?;
    let second = resolve_run(store, second_reference)?;
    let mut diff = diff_runs(store, &first, &second)?;
    print_text(&format!("a: {}\nb: {}\n\n", first.name, second.name))?;

    if first.unix_time.is_none() || second.unix_time.is_none() {
        print_text("Settings are not compared: only a run of make records them.\n")?;
    } else if diff.settings.rows.is_empty() {
        print_text("The command lines have the same settings.\n")?;
    } else {
        print_table(store, &diff.settings, TableFormat::Table)?;
    }

    print_text(&match (&diff.first_stage, diff.shared_result_count) {
        (Some(stage), _) => {
            format!("\nThe first stage that differs is {}.\n\n", escape_control_characters(stage))
        }
        (None, 0) => "\nNo result is in both runs.\n\n".to_owned(),
        (None, count) => format!("\nAll {count} results that are in both runs have the same bytes.\n\n"),
    })?;

    let notes = std::mem::take(&mut diff.metrics.notes);
    if !diff.metrics.rows.is_empty() {
        remove_blank_columns(&mut diff.metrics, &["a", "b"]);
        print_table(store, &diff.metrics, TableFormat::Table)?;
    }
    print_text(&format!(
        "Metrics: {} changed, {} unchanged.\n",
        diff.metrics.rows.len(),
        diff.unchanged_metric_count
    ))?;
    notes.iter().try_for_each(|note| print_text(&format!("{}\n", escape_control_characters(note))))
}

impl RunCommands {
    pub fn run(self, store: &Store) -> Result<()> {
        match self {
            Self::Runs { format } => print_runs(store, format),
            Self::Diff { a, b } => print_diff(store, &a, &b),
        }
    }
}
