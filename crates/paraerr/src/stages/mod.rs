//! One module for each stage, with its parameters and its rows.

pub mod controls;
pub mod coverage;
pub mod errors;
pub mod explain;
mod inputs;
pub mod norms;
pub mod ranks;
pub mod residual;
pub mod search;
mod single_analogy;

pub use inputs::{CountInputs, StudyInputs};
pub use single_analogy::{AnalogyParams, TripleInputs};
