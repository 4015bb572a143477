//! Commands over several results: reports, comparisons and lock files.

use crate::{
    output::{print_table, print_text},
    report_directory::write_report_files,
    result_sources::ResultArguments,
};
use analogon_experiment::RunRecord;
use analogon_pipeline::REGISTRY;
use analogon_render::TableFormat;
use analogon_report::{
    Report, ReportOptions, build_comparison, build_run_report,
    lock::{CheckOptions, Lock, check_run},
};
use analogon_store::{Action, OutputFiles, Store};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// How far a number may differ from a lock's by default, if it depends on a machine-dependent stage.
pub const DEFAULT_TOLERANCE: f64 = 0.005;

#[derive(clap::Args)]
pub struct ReportArguments {
    #[command(flatten)]
    results: ResultArguments,
    /// The directory for index.html, its figures and its tables
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The page's title [default: the experiment's question, or a description of the results]
    #[arg(long)]
    title: Option<String>,
    /// A remark for the top of the page
    #[arg(long)]
    note: Vec<String>,
    /// The command that the page gives for reproducing it [default: the run's]
    #[arg(long)]
    command: Option<String>,
    /// Replace files that Analogon did not write, or that were edited
    #[arg(long)]
    force: bool,
}

type ReportBuilder = fn(&Store, &RunRecord, &ReportOptions) -> Result<Report>;

impl ReportArguments {
    fn write_report(self, store: &Store, build_report: ReportBuilder) -> Result<()> {
        let run = self.results.resolve_run(store)?;
        let defaults = ReportOptions::from_run(&run);
        let options = ReportOptions {
            title: self.title.or(defaults.title),
            notices: [defaults.notices, self.note].concat(),
            reproduction_command: self.command.or(defaults.reproduction_command),
        };
        write_and_print_report(store, build_report(store, &run, &options)?, &self.out, self.force)
    }
}

/// Writes the files of `report`, and prints its summary and findings.
pub fn write_and_print_report(store: &Store, report: Report, directory: &Path, force: bool) -> Result<()> {
    write_report_files(directory, &report.files, force)?;
    print_table(store, &report.summary, TableFormat::Table)?;
    print_text(&format!("The report is {}\n", directory.join("index.html").display()))
}

/// Whether a file is a lock with exactly the layout that this version or version 0.1 writes.
fn is_generated_lock(path: &Path) -> bool {
    let (Ok(text), Ok(lock)) = (fs::read_to_string(path), Lock::read(path)) else { return false };
    let entry_lines = text.lines().filter(|line| line.starts_with("{\"") && !line.ends_with('['));
    let has_one_entry_per_line = text.starts_with("{\"results\": [\n")
        && text.ends_with("\n]}\n")
        && entry_lines.count() + 3 == text.lines().filter(|line| !line.is_empty()).count();
    has_one_entry_per_line || lock.to_json().is_ok_and(|json| json == text)
}

pub fn write_lock(store: &Store, run: &RunRecord, path: &Path, force: bool) -> Result<()> {
    let mut outputs = OutputFiles::recorded_in_store(store).force(force);
    outputs.adopt_file(path, is_generated_lock);
    outputs.add_bytes(path, Lock::from_run(store, run)?.to_json()?)?;
    outputs.commit()?;
    print_text(&format!("The lock is {}\n", path.display()))
}

pub fn check_lock(store: &Store, run: &RunRecord, path: &Path, tolerance: f64) -> Result<()> {
    ensure!(tolerance.is_finite() && tolerance >= 0.0, "the tolerance must be 0 or more, not {tolerance}");
    let is_machine_dependent = |action: &Action| {
        REGISTRY.find_stage(&action.stage).is_some_and(|stage| stage.portability.is_machine_dependent(action))
    };
    let options = CheckOptions { tolerance, is_machine_dependent: &is_machine_dependent };
    let verdict =
        check_run(store, &Lock::read(path)?, run, &options).with_context(|| path.display().to_string())?;
    print_text(&format!("{}: {verdict}\n", path.display()))
}

#[derive(clap::Subcommand)]
pub enum Results {
    /// One HTML page with the papers' tables and figures beside ours, each also as a file
    #[command(after_help = example!("report paper --out reports/paper"))]
    Report(ReportArguments),
    /// The metrics of a grid or of several runs, as tables and a plot
    #[command(after_help = example!("compare sgns=sgns-scores svd=svd-scores --out reports/comparison"))]
    Compare(ReportArguments),
    /// Write the settings, hashes and tables of results, and the stages that computed them
    #[command(after_help = example!("lock paper --out paper.lock"))]
    Lock {
        #[command(flatten)]
        results: ResultArguments,
        /// The lock file
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Replace files that Analogon did not write, or that were edited
        #[arg(long)]
        force: bool,
    },
    /// Compare results with a lock file cell by cell, and name the first stage that differs
    #[command(after_help = example!("check paper.lock paper"))]
    Check {
        /// A file that `lock` wrote
        lock: PathBuf,
        #[command(flatten)]
        results: ResultArguments,
        /// How far a machine-dependent number may differ; relative for numbers above 1
        #[arg(long, default_value_t = DEFAULT_TOLERANCE)]
        tolerance: f64,
    },
}

impl Results {
    pub fn run(self, store: &Store) -> Result<()> {
        match self {
            Self::Report(arguments) => arguments.write_report(store, build_run_report),
            Self::Compare(arguments) => arguments.write_report(store, build_comparison),
            Self::Lock { results, out, force } => {
                write_lock(store, &results.resolve_run(store)?, &out, force)
            }
            Self::Check { lock, results, tolerance } => {
                check_lock(store, &results.resolve_run(store)?, &lock, tolerance)
            }
        }
    }
}
