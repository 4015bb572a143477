//! The registry as JSON, from which the Python package derives its methods.

use crate::errors::respell_as_keywords;
use analogon_pipeline::REGISTRY;
use analogon_stage::{Cardinality, InputPosition, InputSpec, ParamSpec, StageDescriptor, Value, ValueKind};
use pyo3::prelude::*;
use serde_json::json;

fn describe_input(input: &InputSpec) -> Value {
    let cardinality = match input.cardinality {
        _ if input.is_side_by_side => "many",
        Cardinality::One => "one",
        Cardinality::Optional => "optional",
        Cardinality::Many => "many",
        Cardinality::Labeled => "labeled",
    };
    json!({
        "role": input.role,
        "help": input.help,
        "cardinality": cardinality,
        "is_file": input.kind.is_none(),
        "is_positional": input.position == InputPosition::Positional,
        "importer": REGISTRY.find_importer(input).map(|importer| importer.name),
    })
}

fn describe_param(spec: &ParamSpec) -> Value {
    let (kind, choices) = match spec.param_type.kind {
        ValueKind::Boolean => ("boolean", &[][..]),
        ValueKind::Integer => ("integer", &[][..]),
        ValueKind::Real => ("real", &[][..]),
        ValueKind::Text => ("text", &[][..]),
        ValueKind::Choice(choices) => ("choice", choices),
    };
    json!({
        "name": spec.name,
        "help": respell_as_keywords(spec.help),
        "kind": kind,
        "choices": choices.iter().map(|choice| choice.name).collect::<Vec<_>>(),
        "default": spec.default,
        "range": spec.range.map(|range| range.to_string()),
        "is_list": spec.param_type.is_list,
        "is_optional": spec.param_type.is_optional,
        "is_positional": spec.is_positional,
    })
}

fn describe_stage(stage: &StageDescriptor) -> Value {
    json!({
        "name": stage.name,
        "function_name": stage.function_name,
        "description": stage.description,
        "output": stage.output.name,
        "inputs": stage.inputs.iter().filter(|input| input.is_offered()).map(describe_input).collect::<Value>(),
        "params": REGISTRY.list_offered_params(stage).iter().map(|param| describe_param(param.spec)).collect::<Value>(),
    })
}

#[pyfunction]
pub fn describe_stages() -> String {
    REGISTRY.public_stages().map(describe_stage).collect::<Value>().to_string()
}
