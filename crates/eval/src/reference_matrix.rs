//! Names the matrix that projected vectors were computed from, by their ancestry in the store.

use analogon_stage::Value;
use analogon_store::{Action, Digest, Store};

/// A short name for the matrix that `pinv project` multiplied by C† to give `projected`, such as `PMI` or
/// `PPMI shift=5`. It identifies the definition of the matrix, and not the corpus or the window.
pub fn name_reference_matrix(store: &Store, projected: Digest) -> String {
    let projection = store.find_origin(projected).filter(|record| record.action.stage == "pinv project");
    match projection.and_then(|record| record.action.inputs.get("pmi").copied()) {
        Some(matrix) => name_matrix(store, matrix, 0),
        None => format!("unknown matrix of vectors {}", projected.abbreviate()),
    }
}

/// An action whose output equals its input is its own ancestor, so the recursion needs a bound.
const MAX_ANCESTRY_DEPTH: usize = 8;

fn name_matrix(store: &Store, matrix: Digest, depth: usize) -> String {
    let Some(record) = store.find_origin(matrix).filter(|_| depth < MAX_ANCESTRY_DEPTH) else {
        return format!("matrix {}", matrix.abbreviate());
    };
    let action = record.action;
    if action.stage == "pmi matrix" {
        return name_pmi_variant(&action);
    }
    if action.stage.starts_with("import") || action.inputs.is_empty() {
        return format!("imported matrix {}", matrix.abbreviate());
    }
    // The program and its parameters identify the matrix; of its inputs, only matrices enter the name.
    let program = Action { code: Default::default(), inputs: Default::default(), ..action.clone() };
    let mut name = format!("{} {}", action.stage, program.compute_key().abbreviate());
    for input in action.inputs.values() {
        if store.open_artifact(*input).is_ok_and(|artifact| artifact.has_array("row_starts")) {
            name += &format!(" of {}", name_matrix(store, *input, depth + 1));
        }
    }
    name
}

/// `PMI` or `PPMI`, then `shift` and `smoothing` where they differ from their neutral value of 1.
fn name_pmi_variant(action: &Action) -> String {
    let is_positive = action.params.get("positive").and_then(Value::as_bool) == Some(true);
    let mut name = if is_positive { "PPMI" } else { "PMI" }.to_owned();
    for parameter in ["shift", "smoothing"] {
        if let Some(value) =
            action.params.get(parameter).and_then(Value::as_f64).filter(|value| *value != 1.0)
        {
            name += &format!(" {parameter}={value}");
        }
    }
    name
}
