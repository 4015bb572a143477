//! An outside program as a stage: its inputs are exported, and its output is imported.
//!
//! `docs/programs.md` describes the placeholders and what enters the cache key.

mod command_references;
mod file_dependencies;
mod placeholder;
mod process;
mod shell_script;
mod shell_syntax;
mod stage;
#[cfg(test)]
mod tests;

pub use placeholder::{OutputKind, Placeholder, PlaceholderTarget, find_placeholders};
pub use shell_syntax::{Quoting, escape_text, get_quoting_after};
pub use stage::{External, ExternalInputs, ExternalParams};
