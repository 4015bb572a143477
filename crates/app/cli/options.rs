//! The options that every command has.

use clap::Parser;
use std::path::PathBuf;

/// A workbench for finding out why word analogies work.
///
/// An input is a hash, a unique prefix of one, a name given with --save, or a file or directory, which is
/// imported first. Every result is cached in the store.
#[derive(Parser)]
#[command(
    name = "analogon",
    version,
    after_help = "Example:\n  analogon eval analogy vectors.bin questions-words.txt",
    next_help_heading = "Options of every command"
)]
pub struct GlobalOptions {
    /// The store's directory
    #[arg(long, global = true, value_name = "DIR", env = "ANALOGON_STORE", default_value = "artifacts")]
    pub store: PathBuf,
    /// A second store, which is searched before computing and never written
    #[arg(long, global = true, value_name = "DIR", env = "ANALOGON_SHARED_STORE")]
    pub shared_store: Option<PathBuf>,
    /// Threads to use, at most one per core; it never changes a result [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Print only errors on standard error
    #[arg(long, short, global = true)]
    pub quiet: bool,
}
