//! The pseudo-inverse C† of a context matrix, and the vectors C†·PMI that it predicts.

mod invert;
mod project;
#[cfg(test)]
mod tests;

pub use invert::{InvertInputs, InvertParams, PinvInvert, PseudoInverse, compute_pseudo_inverse};
pub use project::{PinvProject, ProjectInputs, ProjectParams};
