//! The registry of stages, and the resolution of names, hashes and files into a stage's inputs.
//!
//! The command line, make's variables and the parameter reference are all derived from [`Registry`].

mod invocation;
mod param_text;
mod reference;
mod registry;
mod side_by_side;
#[cfg(test)]
mod tests;

pub use invocation::{InputReference, Invocation};
pub use param_text::format_param_value;
pub use reference::{Resolution, resolve_reference, resolve_stored_artifact};
pub use registry::{ArgumentStyle, OfferedParam, REGISTRY, Registry};
