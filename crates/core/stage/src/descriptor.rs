//! A stage with its types erased, for interfaces that select one at run time.

use crate::{
    ArtifactKind, InputArguments, InputSpec, KindSpec, ParamSpec, ParamValues, ParameterError, Portability,
    Stage, StageError, StageInputs, StageParams, execute_stage,
    stage::{collect_dependencies, derive_action},
};
use analogon_store::{Action, Digest, Store};

/// The constants and specifications of a [`Stage`], and its entry points on dynamic values.
#[derive(Debug, Clone)]
pub struct StageDescriptor {
    pub name: &'static str,
    pub function_name: &'static str,
    pub description: &'static str,
    pub examples: &'static [&'static str],
    pub aliases: &'static [&'static str],
    pub source_hash: &'static str,
    pub is_internal: bool,
    pub portability: Portability,
    pub inputs: Vec<InputSpec>,
    pub params: Vec<ParamSpec>,
    pub output: KindSpec,
    /// Fills in the defaults, and validates the result.
    pub resolve_params: fn(&ParamValues) -> Result<ParamValues, ParameterError>,
    /// The action without its files, and without what [`Stage::prepare_execution`] and
    /// [`Stage::extend_dependencies`] add.
    pub derive_action: fn(&InputArguments, &ParamValues) -> Result<Action, ParameterError>,
    pub execute: fn(&Store, &InputArguments, &ParamValues) -> Result<Digest, StageError>,
}

impl StageDescriptor {
    pub fn new<S: Stage>() -> Self {
        Self {
            name: S::NAME,
            function_name: S::FUNCTION_NAME,
            description: S::DESCRIPTION,
            examples: S::EXAMPLES,
            aliases: S::ALIASES,
            source_hash: S::SOURCE_HASH,
            is_internal: S::IS_INTERNAL,
            portability: S::PORTABILITY,
            inputs: S::Inputs::list_specs(),
            params: S::Params::default().list_specs(),
            output: S::Output::SPEC,
            resolve_params: |values| Ok(S::Params::from_values(values)?.to_values()),
            derive_action: |arguments, values| {
                let inputs = S::Inputs::from_arguments(arguments)?;
                Ok(derive_action::<S>(&collect_dependencies(&inputs), &S::Params::from_values(values)?))
            },
            execute: |store, arguments, values| {
                let inputs = S::Inputs::from_arguments(arguments)?;
                Ok(execute_stage::<S>(store, inputs, S::Params::from_values(values)?)?.digest())
            },
        }
    }
}
