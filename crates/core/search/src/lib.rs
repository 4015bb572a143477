//! Exact nearest-word search for many questions at once.
//!
//! Questions share words, so the search works on *probes*: the distinct vectors that candidates are
//! compared with. One matrix product gives the cosines of a batch of probes with a tile of the
//! vocabulary, and each query then combines up to three rows of that product.

mod collector;
mod formula;
mod linear_map;
mod logistic_regression;
mod norm;
mod offsets;
mod probes;
mod shortlist;
mod space;
#[cfg(test)]
mod tests;
mod trained_queries;

pub use collector::{AnalogyOutcome, Hit, NearestWords};
pub use formula::{Query, ScoreFormula};
pub use linear_map::LinearMap;
pub use norm::compute_row_norm;
pub use offsets::{compute_offset_cosines, for_each_offset_cosine, is_zero_offset};
pub use probes::ProbeSet;
pub use space::SearchSpace;
pub use trained_queries::{TrainingFold, build_3cosavg_queries, build_lrcos_queries};
