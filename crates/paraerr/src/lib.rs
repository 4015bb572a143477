//! Fournier and Dunbar's test of the paraphrase theory of analogies, and controls for it.
//!
//! For a : a* :: b : b*, the theory says that the word sets W = {a, b*} and W* = {a*, b} have the same
//! contexts. `docs/paraphrase.md` has the definitions.

pub mod analogy;
pub mod error_terms;
pub mod hellinger;
pub mod matched_controls;
pub mod params;
pub mod projection;
pub mod rank_search;
pub mod relation_pairs;
pub mod rows;
mod stages;
pub mod study;
#[cfg(test)]
mod tests;

pub use stages::{
    AnalogyParams, CountInputs, StudyInputs, TripleInputs, controls::*, coverage::*, errors::*, explain::*,
    norms::*, ranks::*, residual::*, search::*,
};
