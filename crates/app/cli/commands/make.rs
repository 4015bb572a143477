//! The commands that the Makefile and its generated rules call.

use super::{
    results::{DEFAULT_TOLERANCE, check_lock, write_and_print_report, write_lock},
    setup::{DEFAULT_EXAMPLE_LINE_COUNT, DEFAULT_EXAMPLE_SEED, fetch_files, write_example},
};
use crate::{
    options::GlobalOptions,
    output::{open_store, print_text},
    progress::print_status_line,
};
use analogon_experiment::{
    DataRequest, Definitions, Goal, JobDirectory, LAYOUT_VERSION, Plan, RunRecord, Schedule, Settings,
    VariableCatalog, commit_run, execute_request, run_job,
};
use analogon_pipeline::REGISTRY;
use analogon_report::{ReportOptions, build_run_report, lock::Lock};
use analogon_stage::ParamValue;
use analogon_store::{Store, StoreError};
use anyhow::{Context, Result, anyhow, ensure};
use std::{
    env,
    path::{Path, PathBuf},
};

const UPGRADE_MESSAGE: &str = "this directory's Makefile is from another version of Analogon; run `analogon init --upgrade` here, which keeps your experiments";
/// The Makefile of version 0.1 exports this variable to every command.
const VERSION_0_1_VARIABLE: &str = "ANALOGON_WORK";

#[derive(clap::Args)]
pub struct MakeCommand {
    /// The version of the calling Makefile
    #[arg(long, default_value_t = LAYOUT_VERSION)]
    layout: u32,
    /// The make program
    #[arg(long = "make", value_name = "PROGRAM", default_value = "make")]
    make_program: PathBuf,
    #[command(subcommand)]
    action: MakeAction,
}

#[derive(clap::Args)]
struct GoalArguments {
    /// A variable of make's command line
    #[arg(long = "set", value_name = "NAME=VALUE")]
    assignments: Vec<String>,
    /// Studies or experiments
    #[arg(required = true)]
    goals: Vec<String>,
}

#[derive(clap::Subcommand)]
enum MakeAction {
    /// Run goals and write their reports
    Report(GoalArguments),
    /// Run goals and write their lock files
    Lock(GoalArguments),
    /// Run goals with the settings of their lock files, and compare the results
    Check(GoalArguments),
    /// List the variables
    Variables,
    /// Run one generated rule
    Job { directory: PathBuf, index: usize },
    /// Execute one stage for a job
    Execute {
        /// Only for process listings
        stage_name: String,
        request_json: String,
    },
}

/// What follows a run.
#[derive(Clone, Copy, PartialEq)]
enum FinalStep {
    Report,
    Lock,
    Check,
}

/// Fails if the Makefile of version 0.1 started this process.
pub fn check_calling_makefile() -> Result<()> {
    ensure!(env::var_os(VERSION_0_1_VARIABLE).is_none(), UPGRADE_MESSAGE);
    Ok(())
}

fn get_lock_path(goal_name: &str) -> PathBuf {
    format!("experiments/{goal_name}.lock").into()
}

/// Whether `DRY_RUN` is set, or make runs with `-n`, `-q` or `-t`, which still execute a recursive recipe.
fn is_dry_run(definitions: &Definitions) -> Result<bool> {
    let make_flags = env::var("MAKEFLAGS").unwrap_or_default();
    let mut options = make_flags.split_whitespace().take_while(|word| *word != "--");
    let is_short_option_group =
        |word: &str| word.trim_start_matches('-').bytes().all(|byte| b"BdeiknpqRrSstw".contains(&byte));
    let has_make_option = options.any(|word| is_short_option_group(word) && word.contains(['n', 'q', 't']));
    let is_requested = bool::from_value(&definitions.find_text("DRY_RUN").unwrap_or("no").into());
    Ok(is_requested.map_err(|expected| anyhow!("DRY_RUN: expected {expected}"))? || has_make_option)
}

fn parse_tolerance(definitions: &Definitions) -> Result<f64> {
    let Some(text) = definitions.find_text("TOLERANCE") else { return Ok(DEFAULT_TOLERANCE) };
    let tolerance = f64::from_value(&text.into()).ok().filter(|tolerance| *tolerance >= 0.0);
    tolerance.with_context(|| format!("TOLERANCE: expected a number of 0 or more, found {text:?}"))
}

fn supply_data(store: &Store, plan: &Plan) -> Result<()> {
    for request in plan.collect_data_requests()? {
        match request {
            DataRequest::Example { directory } => {
                write_example(&directory, DEFAULT_EXAMPLE_SEED, DEFAULT_EXAMPLE_LINE_COUNT, false)?
            }
            DataRequest::Download { sources_path, directory, file_names } => {
                fetch_files(store, &sources_path, &directory, &file_names)?
            }
        }
    }
    Ok(())
}

fn run_final_step(
    final_step: FinalStep,
    store: &Store,
    run: &RunRecord,
    definitions: &Definitions,
) -> Result<()> {
    let lock_path = get_lock_path(&run.goal);
    match final_step {
        FinalStep::Report => {
            let report = build_run_report(store, run, &ReportOptions::from_run(run))?;
            write_and_print_report(
                store,
                report,
                &definitions.require_path("REPORTS")?.join(&run.name),
                false,
            )
        }
        FinalStep::Lock => write_lock(store, run, &lock_path, false),
        FinalStep::Check => check_lock(store, run, &lock_path, parse_tolerance(definitions)?),
    }
}

/// One line for each cell of `run` that failed.
fn list_failures(run: &RunRecord) -> impl Iterator<Item = String> {
    run.cells.iter().filter_map(|cell| {
        let cell_name =
            if cell.label.is_empty() { run.name.clone() } else { format!("{}/{}", run.name, cell.label) };
        Some(format!("  {cell_name}: {}", cell.failure.as_ref()?))
    })
}

fn run_goals(
    arguments: &GoalArguments,
    final_step: FinalStep,
    make_program: &Path,
    options: &GlobalOptions,
) -> Result<()> {
    let assignments = arguments.assignments.iter().filter_map(|assignment| assignment.split_once('='));
    let typed_settings: Settings =
        assignments.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let catalog = VariableCatalog::load(&REGISTRY)?;
    let mut goals = Vec::new();
    for goal_name in &arguments.goals {
        let mut settings = if final_step == FinalStep::Check {
            Lock::read(&get_lock_path(goal_name))?.settings
        } else {
            Settings::new()
        };
        settings.extend(typed_settings.clone());
        goals.push(Goal::load(goal_name, settings, make_program, &catalog)?);
    }
    let definitions = goals[0].definitions.clone();
    let store = open_store(&GlobalOptions {
        store: definitions.require_path("STORE")?,
        shared_store: definitions.find_path("SHARED_STORE"),
        ..*options
    })?;
    let plan = Plan::create(goals, &typed_settings, &REGISTRY, &catalog, &store)?;
    for warning in &plan.warnings {
        print_status_line(&format!("warning: {warning}"));
    }
    for cell in plan.runs.iter().flat_map(|run| &run.cells) {
        if let Some(message) = &cell.record.failure {
            print_status_line(&format!("error: {}: {message}", cell.record.label));
        }
    }
    if is_dry_run(&definitions)? {
        return print_text(&Schedule::look_up_tasks(&plan, &REGISTRY, &store).format_dry_run());
    }
    supply_data(&store, &plan)?;
    let outcomes = Schedule::look_up_tasks(&plan, &REGISTRY, &store).execute_tasks(make_program)?;

    // Every run is recorded before a report or a check can fail.
    let runs: Vec<RunRecord> =
        plan.runs.iter().map(|run| commit_run(&store, run, &outcomes)).collect::<Result<_>>()?;
    for (run, planned_run) in runs.iter().zip(&plan.runs) {
        run.notes.iter().for_each(|note| store.progress().send_note(note));
        let is_complete = list_failures(run).next().is_none();
        if is_complete || (final_step == FinalStep::Report && run.has_results()) {
            run_final_step(final_step, &store, run, &planned_run.definitions)?;
        }
    }
    let failures: Vec<String> = runs.iter().flat_map(list_failures).collect();
    let cell_count: usize = runs.iter().map(|run| run.cells.len()).sum();
    ensure!(
        failures.is_empty(),
        "{} failed; the completed steps are cached\n{}",
        if cell_count == 1 {
            "the run".to_owned()
        } else {
            format!("{} of {cell_count} cells", failures.len())
        },
        failures.join("\n")
    );
    Ok(())
}

fn print_variables(make_program: &Path) -> Result<()> {
    let catalog = VariableCatalog::load(&REGISTRY)?;
    let goal = Goal::load("paper", Settings::new(), make_program, &catalog)?;
    print_text(&catalog.format_help(|name| goal.definitions.get_text(name)))
}

impl MakeCommand {
    pub fn run(self, options: &GlobalOptions) -> Result<()> {
        self.run_action(options).map_err(|error| match error.downcast_ref() {
            // make has no variable for the `--force` that the store's message offers.
            Some(StoreError::OutputExists { path, reason }) => {
                anyhow!("{} exists and {reason}, so nothing was written; move it away", path.display())
            }
            _ => error,
        })
    }

    fn run_action(&self, options: &GlobalOptions) -> Result<()> {
        ensure!(self.layout == LAYOUT_VERSION, UPGRADE_MESSAGE);
        let make_program = &self.make_program;
        match &self.action {
            MakeAction::Report(arguments) => run_goals(arguments, FinalStep::Report, make_program, options),
            MakeAction::Lock(arguments) => run_goals(arguments, FinalStep::Lock, make_program, options),
            MakeAction::Check(arguments) => run_goals(arguments, FinalStep::Check, make_program, options),
            MakeAction::Variables => print_variables(make_program),
            MakeAction::Job { directory, index } => {
                if let Some(message) = run_job(&JobDirectory(directory.clone()), *index)? {
                    print_status_line(&format!("error: {message}"));
                }
                Ok(())
            }
            MakeAction::Execute { request_json, .. } => {
                match execute_request(&REGISTRY, &open_store(options)?, request_json)? {
                    Some(outcome_json) => print_text(&format!("{outcome_json}\n")),
                    None => Ok(()),
                }
            }
        }
    }
}
