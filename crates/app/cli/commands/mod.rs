//! The commands, other than those of stages.

/// The end of a command's help.
macro_rules! example {
    ($($line:literal),+) => { concat!("Example:" $(, "\n  analogon ", $line)+) };
}

mod export;
mod maintenance;
mod make;
mod results;
mod runs;
mod setup;

pub use make::check_calling_makefile;

use crate::{
    options::GlobalOptions,
    output::{open_store, print_text},
    reference::render_parameter_reference,
    stage_commands::create_stage_commands,
};
use analogon_pipeline::REGISTRY;
use anyhow::Result;
use clap::{CommandFactory, Subcommand};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write an artifact in the format that the file's extension names
    #[command(after_help = example!("export sgns sgns.bin", "export pmi pmi.npz"))]
    Export(export::ExportCommand),
    #[command(flatten)]
    Results(results::Results),
    #[command(flatten)]
    Runs(runs::RunCommands),
    #[command(flatten)]
    Maintenance(maintenance::MaintenanceCommand),
    #[command(flatten)]
    Setup(setup::SetupCommand),
    /// Print the reference of stages and parameters, in Markdown
    #[command(after_help = example!("parameters"))]
    Parameters,
    /// The commands that the Makefile calls
    #[command(hide = true)]
    Make(make::MakeCommand),
}

pub fn create_root_command() -> clap::Command {
    let root = GlobalOptions::command().next_help_heading(None).subcommands(create_stage_commands(&REGISTRY));
    Command::augment_subcommands(root).subcommand_required(true).arg_required_else_help(true)
}

impl Command {
    pub fn run(self, options: &GlobalOptions) -> Result<()> {
        match self {
            Self::Export(command) => command.run(&open_store(options)?),
            Self::Runs(command) => command.run(&open_store(options)?),
            Self::Results(command) => command.run(&open_store(options)?),
            Self::Maintenance(command) => command.run(&open_store(options)?),
            Self::Setup(command) => command.run(options, create_root_command()),
            Self::Parameters => print_text(&render_parameter_reference(&REGISTRY)),
            Self::Make(command) => command.run(options),
        }
    }
}
