//! The `analogon` command line: arguments, progress and printing. The other crates do the work.

mod commands;
mod inputs;
mod options;
mod output;
mod progress;
mod reference;
mod report_directory;
mod result_sources;
mod signals;
mod spelling;
mod stage_commands;

use analogon_pipeline::REGISTRY;
use analogon_stage::StageError;
use anyhow::{Result, anyhow};
use clap::{ArgMatches, FromArgMatches};
// A dependency only for its features; see Cargo.toml.
use once_cell as _;
use options::GlobalOptions;
use output::{OutputOptions, open_store};
use spelling::respell_as_flags;
use stage_commands::{find_selected_stage, read_invocation};
use std::{ffi::OsString, io};

const FAILURE_EXIT_CODE: u8 = 1;
const USAGE_EXIT_CODE: u8 = 2;

/// The CPUs that Slurm allocated to this task. A cluster without CPU binding leaves all cores visible.
fn find_allocated_core_count() -> Option<usize> {
    ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok())
}

fn run_selected_command(matches: &ArgMatches) -> Result<()> {
    commands::check_calling_makefile()?;
    let options = GlobalOptions::from_arg_matches(matches)?;
    analogon_numeric::simd::select_arch().map_err(|message| anyhow!(message))?;
    // With the main thread in the pool, `--threads` is the number of threads that compute.
    analogon_runtime::configure_thread_pool(
        options.threads.map(usize::from).or_else(find_allocated_core_count),
    )
    .use_current_thread()
    .build_global()?;
    let Some((stage, stage_matches)) = find_selected_stage(&REGISTRY, matches) else {
        return commands::Command::from_arg_matches(matches)?.run(&options);
    };
    let store = open_store(&options)?;
    let digest = REGISTRY.run_stage(&store, stage, &read_invocation(&REGISTRY, stage, stage_matches))?;
    OutputOptions::from_arg_matches(stage_matches)?.save_and_print(&store, digest)
}

/// Runs one command, and returns the exit code. `arguments` starts with the program's name.
pub fn run_command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = commands::create_root_command().get_matches_from(arguments);
    let Err(error) = run_selected_command(&matches) else { return 0 };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    let stage = find_selected_stage(&REGISTRY, &matches).map(|(stage, _)| stage);
    progress::print_status_line(&respell_as_flags(&format!("error: {error:#}"), stage));
    let is_usage_error = matches!(error.downcast_ref(), Some(StageError::InvalidParameter(_)));
    if is_usage_error { USAGE_EXIT_CODE } else { FAILURE_EXIT_CODE }
}
