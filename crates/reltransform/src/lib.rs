//! Taylor and Brychcín's per-relation linear maps, and controls for them. `docs/subspace.md` has the method.
//!
//! Every analogy is scored in two ways. The *strict* score excludes no word from the answers, as in the
//! paper. The *conventional* score excludes the words of the question.

mod apply;
mod baseline;
mod control_trial;
mod controls;
mod dataset;
mod estimates;
mod fit;
mod fitted_map;
mod neighbours;
mod preprocessing;
mod rosette;
mod scoring;
mod solver;
mod sweep;
#[cfg(test)]
mod tests;
mod training;
mod trial;

pub use apply::{ApplyInputs, ApplyParams, ApplyTransform};
pub use baseline::{BaselineRow, ScoreBaseline, compute_baseline};
pub use control_trial::ControlMethod;
pub use controls::{ALL_RELATIONS, CompareMaps, ControlsParams, ControlsRow, compute_controls};
pub use dataset::{Dataset, DatasetInputs, DatasetParams};
pub use estimates::{ComparisonColumns, GainColumns};
pub use fit::{FitOutput, FitParams, FitRow, FitTransform, MeanCount, compute_fit};
pub use rosette::{ProjectOffsets, RosetteInputs, RosetteRow, compute_rosette};
pub use solver::{Solver, SolverParams};
pub use sweep::{AccuracyChange, SweepParams, SweepRow, SweepTransform, compute_sweep};
pub use training::{Method, PinKind, TrainingParams, TrainingRows};
pub use trial::{AnalogyGroup, Split, SplitParams};
