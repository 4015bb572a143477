//! How a stage is declared, keyed and executed. `docs/new-stage.md` has a complete example.
//!
//! Nothing in this crate can change a result, so it is outside every source hash.

// Lets the derive macros name this crate in its own tests.
#[cfg(test)]
extern crate self as analogon_stage;

mod artifact_id;
mod descriptor;
mod error;
mod inputs;
mod param_value;
mod params;
mod portability;
mod range;
mod source_files;
mod stage;
#[cfg(test)]
mod tests;

pub use analogon_derive::{Choice, StageInputs, StageParams};
pub use artifact_id::{AnyArtifact, ArtifactId, ArtifactKind, KindSpec};
pub use descriptor::StageDescriptor;
pub use error::{ComputationError, ParameterError, StageError, respell_parameters};
pub use inputs::{
    Cardinality, Dependencies, InputArgument, InputArguments, InputPosition, InputSpec, InputValue,
    StageInputs, read_input,
};
pub use param_value::{Choice, ChoiceSpec, ParamType, ParamValue, ValueKind};
pub use params::{MakeVariable, NoParams, ParamSpec, ParamValues, StageParams, read_param};
pub use portability::Portability;
pub use range::{FRACTION, NON_NEGATIVE, NumberRange, OPEN_FRACTION, POSITIVE};
#[doc(hidden)]
pub use serde;
pub use serde_json::Value;
pub use source_files::{SourceFile, SourceFiles, is_hidden_path};
pub use stage::{Stage, StageContext, execute_stage};
