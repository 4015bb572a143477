use crate::*;
use analogon_stage::{
    Cardinality, InputArgument, InputArguments, ParamSpec, ParamValues, SourceFiles, StageDescriptor, Value,
    ValueKind,
};
use analogon_store::Digest;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// An argument for every role. Only `changed_role` gets an artifact that differs from the others'.
fn create_arguments(stage: &StageDescriptor, changed_role: &str) -> InputArguments {
    let mut arguments = InputArguments::new();
    for input in &stage.inputs {
        let digest = Digest::hash_bytes(&[u8::from(input.role == changed_role)]);
        let argument = match (input.kind, input.cardinality) {
            (None, _) => InputArgument::Files(SourceFiles::default()),
            (_, Cardinality::Labeled) => {
                InputArgument::LabeledArtifacts([("label".to_owned(), digest)].into())
            }
            _ => InputArgument::Artifacts(vec![digest]),
        };
        arguments.insert(input.role.to_owned(), argument);
    }
    arguments
}

/// Values of the parameter's type, some of which should be valid and differ from the default.
fn list_candidate_values(spec: &ParamSpec) -> Vec<Value> {
    match spec.param_type.kind {
        ValueKind::Boolean => vec![json!(true), json!(false)],
        ValueKind::Integer => [3, 7, 2000, 50_000].map(Value::from).to_vec(),
        ValueKind::Real => [0.0003, 0.3, 3.0].map(Value::from).to_vec(),
        ValueKind::Text => ["x", ";", "1/2", "1,2", "1G", "x {vectors}"].map(Value::from).to_vec(),
        ValueKind::Choice(choices) => choices.iter().map(|choice| choice.name.into()).collect(),
    }
}

#[test]
fn changing_any_one_parameter_or_input_changes_the_key() {
    let mut excluded_params = BTreeSet::new();
    for stage in Registry::default().stages() {
        // A positional parameter has no default. This text is also a valid command for `external`.
        let positional_specs = stage.params.iter().filter(|spec| spec.is_positional);
        let required_values: ParamValues =
            positional_specs.map(|spec| (spec.name.to_owned(), json!("{vectors}"))).collect();
        let compute_key = |changed_role, changed_values: &ParamValues| {
            let mut values = required_values.clone();
            values.extend(changed_values.clone());
            (stage.derive_action)(&create_arguments(stage, changed_role), &values)
                .map(|action| action.compute_key())
        };
        let default_key = compute_key("", &ParamValues::new()).unwrap();
        for spec in &stage.params {
            let keys: Vec<Digest> = list_candidate_values(spec)
                .into_iter()
                .filter(|value| spec.parse_value(value).is_ok_and(|canonical| canonical != spec.default))
                .filter_map(|value| compute_key("", &[(spec.name.to_owned(), value)].into()).ok())
                .collect();
            assert!(!keys.is_empty(), "{}: no candidate value of {} is valid", stage.name, spec.name);
            if keys.contains(&default_key) {
                excluded_params.insert(spec.name);
            }
        }
        for input in stage.inputs.iter().filter(|input| input.kind.is_some()) {
            assert_ne!(compute_key(input.role, &ParamValues::new()).unwrap(), default_key, "{}", input.role);
        }
    }
    // The end-to-end tests check that these two change no output.
    assert_eq!(Vec::from_iter(excluded_params), ["checkpoint_seconds", "memory"]);
}

#[test]
fn declarations_are_complete_and_unambiguous() {
    let registry = Registry::default();
    let mut function_names = BTreeSet::new();
    let mut variable_kinds = BTreeMap::new();
    for stage in registry.public_stages() {
        assert_eq!(registry.find_stage(stage.name).unwrap().function_name, stage.function_name);
        assert!(function_names.insert(stage.function_name), "{} is used twice", stage.function_name);
        assert!(stage.examples.iter().any(|example| example.starts_with(stage.name)), "{}", stage.name);
        let params = registry.list_offered_params(stage);
        let mut names =
            BTreeSet::from(["save", "format", "store", "shared_store", "threads", "quiet", "parents"]);
        let offered_inputs = stage.inputs.iter().filter(|input| input.is_offered());
        let documented_names = offered_inputs
            .map(|input| (input.role, input.help))
            .chain(params.iter().map(|param| (param.spec.name, param.spec.help)));
        for (name, help) in documented_names {
            assert!(
                names.insert(name) && !help.is_empty(),
                "{}: {name} is reserved, repeated or has no help",
                stage.name
            );
        }
        for (variable, kind) in
            params.iter().filter_map(|param| Some((param.variable_name()?, param.spec.param_type.kind)))
        {
            assert_eq!(*variable_kinds.entry(variable.clone()).or_insert(kind), kind, "{variable}");
        }
    }
}

#[test]
fn statistics_tables_and_the_store_are_outside_the_source_hash_of_training() {
    let registry = Registry::default();
    let entries = registry.find_stage("sgns train").unwrap().source_hash.split(',');
    let crates: Vec<&str> = entries.map(|entry| entry.split_once(':').unwrap().0).collect();
    assert_eq!(crates, ["analogon-model", "analogon-numeric", "analogon-sgns"]);
}
