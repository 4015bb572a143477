//! Refusing a variable that would have no effect.
//!
//! A variable can reach a stage through any make expression, such as `$(LR)` in a program's command. So the
//! test is differential: a variable reaches a stage if another value of it changes a requested step's task.

use crate::{
    SEED_VARIABLE, Settings,
    definitions::Definitions,
    goal::{Cell, Goal, Planner},
    grid::SEED_VARIABLES,
    steps::VECTORS_STEP,
};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;

/// These define the cells and the report, so they have an effect without reaching a stage.
const STRUCTURAL_VARIABLES: [&str; 6] = ["GRID", "QUESTION", "RUNS", "SEEDS", "TABLES", "VARIABLES"];
/// Inputs with the same role in the two studies.
const ANALOGOUS_VARIABLES: [[&str; 2]; 2] = [["VECTORS", "EMBEDDING"], ["QUESTIONS", "BATS"]];

/// A goal, and its cells.
pub struct ResolvedGoal {
    pub goal: Goal,
    pub cells: Vec<Cell>,
}

fn create_other_value(definitions: &Definitions, variable: &str) -> String {
    format!("{}1", definitions.get_text(variable))
}

/// Whether `RUNS`, `GRID` or `SEEDS` is computed from `variable`.
fn defines_cells(goal: &Goal, variable: &str) -> bool {
    goal.changes_cells(variable, create_other_value(&goal.definitions, variable))
}

fn needs_stage(variable: &str, planner: &Planner<'_>) -> bool {
    planner.catalog.changes_results(variable) && !STRUCTURAL_VARIABLES.contains(&variable)
}

/// The requested steps of `cell` whose tasks change if all of `variables` get other values.
fn list_affected_steps(
    goal: &Goal,
    cell: &Cell,
    variables: &[&str],
    planner: &mut Planner<'_>,
) -> Vec<String> {
    let Ok(steps) = &cell.steps else { return Vec::new() };
    let mut overrides: Settings = goal.collect_overrides(&cell.grid_cell);
    for variable in variables {
        overrides.insert((*variable).to_owned(), create_other_value(&cell.definitions, variable));
    }
    // An error shows that the other value was read.
    let other_steps = goal.resolve_overrides(&overrides, planner).unwrap_or_default();
    let affected_steps = steps.requested.iter().filter(|step| !other_steps.requested.contains(step));
    affected_steps.map(|step| step.name.clone()).collect()
}

/// An invalid cell counts as reached, since it fails with an error of its own.
fn reaches_stage(goal: &Goal, cell: &Cell, variable: &str, planner: &mut Planner<'_>) -> bool {
    cell.steps.is_err() || !list_affected_steps(goal, cell, &[variable], planner).is_empty()
}

/// A variable with a similar meaning that does reach a stage.
fn find_alternative(variable: &str, goal: &Goal, cell: &Cell, planner: &mut Planner<'_>) -> Option<String> {
    let catalog = planner.catalog;
    let param_name = catalog.find_variable(variable).and_then(|variable| variable.param_name);
    let same_param_variables =
        catalog.variables().iter().filter(|other| param_name.is_some() && other.param_name == param_name);
    let analogous_names = ANALOGOUS_VARIABLES.into_iter().filter(|pair| pair.contains(&variable)).flatten();
    let mut candidates = analogous_names.chain(same_param_variables.map(|other| other.name.as_str()));
    candidates
        .find(|candidate| *candidate != variable && reaches_stage(goal, cell, candidate, planner))
        .map(str::to_owned)
}

fn describe_unused_variable(
    variable: &str,
    goal_names: &str,
    goal: &Goal,
    cell: &Cell,
    planner: &mut Planner<'_>,
) -> String {
    let hint = match (find_alternative(variable, goal, cell, planner), variable) {
        (Some(alternative), _) => format!("did you mean {alternative}?"),
        (None, "CONTEXT") => "CONTEXT goes with a file of vectors in EMBEDDING".to_owned(),
        (None, "PROGRAM") if cell.definitions.get_text("EMBEDDING") != "program" => {
            "give PROGRAM or EMBEDDING, not both".to_owned()
        }
        (None, _) => {
            let step_names = list_step_names(cell);
            let step_list = format!("its steps are {}", step_names.join(" "));
            if step_names.contains(&VECTORS_STEP) {
                format!("with EMBEDDING={}, {step_list}", cell.definitions.get_text("EMBEDDING"))
            } else {
                step_list
            }
        }
    };
    format!("{variable} reaches no stage of {goal_names}, so it would have no effect; {hint}")
}

fn check_typed_variable(variable: &str, goals: &[ResolvedGoal], planner: &mut Planner<'_>) -> Result<()> {
    let goal_names = goals.iter().map(|resolved| resolved.goal.name()).collect::<Vec<_>>().join(", ");
    let mut first_candidate = None;
    for ResolvedGoal { goal, cells } in goals {
        for cell in cells.iter().filter(|cell| !cell.grid_cell.overrides_variable(variable)) {
            if reaches_stage(goal, cell, variable, planner) {
                return Ok(());
            }
            first_candidate.get_or_insert((goal, cell));
        }
    }
    if goals.iter().any(|resolved| defines_cells(&resolved.goal, variable)) {
        return Ok(());
    }
    let Some((goal, cell)) = first_candidate else {
        bail!(
            "{variable} is overridden in every run of {goal_names}, so it would have no effect; set GRID, RUNS or SEEDS to choose other values"
        );
    };
    bail!(describe_unused_variable(variable, &goal_names, goal, cell, planner))
}

fn list_step_names(cell: &Cell) -> Vec<&str> {
    let steps = cell.steps.iter().flat_map(|steps| steps.intermediate.iter().chain(&steps.requested));
    steps.map(|step| step.name.as_str()).collect()
}

fn check_varied_variables(
    ResolvedGoal { goal, cells }: &ResolvedGoal,
    planner: &mut Planner<'_>,
) -> Result<()> {
    let assignments = cells.iter().flat_map(|cell| &cell.grid_cell.assignments);
    for variable in assignments.map(|assignment| assignment.variable.as_str()).collect::<BTreeSet<_>>() {
        let setting_cells: Vec<&Cell> =
            cells.iter().filter(|cell| cell.grid_cell.overrides_variable(variable)).collect();
        if !setting_cells.iter().any(|cell| reaches_stage(goal, cell, variable, planner)) {
            ensure!(
                planner.catalog.changes_results(variable),
                "{variable} changes no result, so it cannot be varied"
            );
            bail!(describe_unused_variable(variable, goal.name(), goal, setting_cells[0], planner));
        }
    }
    Ok(())
}

/// Without a stage that takes `SEED`, the other seeds must reach some step, and every step in `TABLES` if the
/// goal has a `vectors` step, which `SEEDS` would seem to repeat. Otherwise the replicates would be copies.
fn check_seeds(ResolvedGoal { goal, cells }: &ResolvedGoal, planner: &mut Planner<'_>) -> Result<()> {
    let first_replicates: Vec<&Cell> = cells.iter().filter(|cell| cell.grid_cell.seed == Some(1)).collect();
    if first_replicates.is_empty()
        || first_replicates.iter().any(|cell| reaches_stage(goal, cell, SEED_VARIABLE, planner))
    {
        return Ok(());
    }
    let has_unseeded_vectors =
        first_replicates.iter().any(|cell| list_step_names(cell).contains(&VECTORS_STEP));
    let mut affected_names = Vec::new();
    for cell in first_replicates {
        affected_names.extend(list_affected_steps(goal, cell, &SEED_VARIABLES, planner));
    }
    let mut unaffected_names = goal.definitions.list_words("TABLES");
    unaffected_names.retain(|name| !affected_names.contains(name));
    ensure!(
        !affected_names.is_empty() && (unaffected_names.is_empty() || !has_unseeded_vectors),
        "SEED reaches no stage of {}, so SEEDS would repeat identical results{}; a program receives the seed as {{SEED}}",
        goal.name(),
        if unaffected_names.is_empty() {
            String::new()
        } else {
            format!(" of {}", unaffected_names.join(" "))
        }
    );
    Ok(())
}

/// Fails if one of `typed_settings` has no effect on any of `goals`, or a varied variable none on its goal.
pub fn check_variable_usage(
    goals: &[ResolvedGoal],
    typed_settings: &Settings,
    planner: &mut Planner<'_>,
) -> Result<()> {
    for resolved_goal in goals {
        check_varied_variables(resolved_goal, planner)?;
        check_seeds(resolved_goal, planner)?;
    }
    for variable in typed_settings.keys() {
        if needs_stage(variable, planner) {
            check_typed_variable(variable, goals, planner)?;
        }
    }
    Ok(())
}

/// A warning for each variable that the goal's file sets without effect. It is no error, since the command line
/// may have replaced the stage that the file's author had in mind.
pub fn list_file_warnings(
    ResolvedGoal { goal, cells }: &ResolvedGoal,
    planner: &mut Planner<'_>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for variable in goal.list_file_variables() {
        let candidate_cells: Vec<&Cell> =
            cells.iter().filter(|cell| !cell.grid_cell.overrides_variable(variable)).collect();
        if let Some(first_cell) = candidate_cells.first()
            && needs_stage(variable, planner)
            && !candidate_cells.iter().any(|cell| reaches_stage(goal, cell, variable, planner))
            && !defines_cells(goal, variable)
        {
            let description = describe_unused_variable(variable, goal.name(), goal, first_cell, planner);
            warnings.push(format!("{}: {description}", goal.get_file_path()));
        }
    }
    warnings
}
