//! One goal's cells: their variables evaluated by make, and their steps resolved into tasks.

use crate::{
    Settings, VariableCatalog,
    definitions::{Definitions, MakeEvaluator},
    grid::{GridCell, expand_cells},
    steps::{CellSteps, StepResolver},
    task::TaskGraph,
};
use analogon_pipeline::Registry;
use analogon_store::Store;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::{fs, path::Path};

const CELL_VARIABLES: [&str; 3] = ["RUNS", "GRID", "SEEDS"];

/// What turns a cell's definitions into tasks.
pub struct Planner<'a> {
    pub registry: &'a Registry,
    pub catalog: &'a VariableCatalog,
    pub store: &'a Store,
    pub graph: TaskGraph,
}

/// A make target, with the command line's variables.
pub struct Goal {
    evaluator: MakeEvaluator,
    pub typed_settings: Settings,
    /// The variables outside any cell.
    pub definitions: Definitions,
    /// The names that `VARIABLES` declares.
    pub own_variables: Vec<String>,
}

pub struct Cell {
    pub grid_cell: GridCell,
    pub definitions: Definitions,
    /// An error if a value is invalid, or a file is missing.
    pub steps: Result<CellSteps>,
}

impl Goal {
    pub fn load(
        name: &str,
        typed_settings: Settings,
        make_program: &Path,
        catalog: &VariableCatalog,
    ) -> Result<Self> {
        let mut evaluator = MakeEvaluator {
            make_program: make_program.to_owned(),
            goal: name.to_owned(),
            variable_names: catalog.variables().iter().map(|variable| variable.name.clone()).collect(),
        };
        let mut definitions = evaluator.evaluate_definitions(&typed_settings)?;
        let own_variables = definitions.list_words("VARIABLES");
        if !own_variables.is_empty() {
            evaluator.variable_names.extend(own_variables.iter().cloned());
            definitions = evaluator.evaluate_definitions(&typed_settings)?;
        }
        for own_variable in &own_variables {
            ensure!(
                own_variable.starts_with(|character: char| character.is_ascii_uppercase()),
                "VARIABLES has {own_variable}, which does not start with an upper-case letter"
            );
        }
        Ok(Self { evaluator, typed_settings, definitions, own_variables })
    }

    pub fn name(&self) -> &str {
        &self.evaluator.goal
    }

    /// The command line's variables, overridden by those of `grid_cell`.
    pub fn collect_overrides(&self, grid_cell: &GridCell) -> Settings {
        let mut overrides = self.typed_settings.clone();
        overrides.extend(
            grid_cell.list_overrides().into_iter().map(|assignment| (assignment.variable, assignment.value)),
        );
        overrides
    }

    /// Fails if the makefiles assign an unknown variable.
    fn check_assigned_names(&self, definitions: &Definitions, catalog: &VariableCatalog) -> Result<()> {
        let mut assigned_names =
            definitions.variable_names().filter(|name| !self.typed_settings.contains_key(*name));
        assigned_names.try_for_each(|name| catalog.check_name(name, &self.own_variables))
    }

    pub fn resolve_cells(&self, planner: &mut Planner<'_>) -> Result<Vec<Cell>> {
        self.check_assigned_names(&self.definitions, planner.catalog)?;
        let [runs_text, grid_text, seeds_text] = CELL_VARIABLES.map(|name| self.definitions.get_text(name));
        let grid_cells = expand_cells(runs_text, grid_text, seeds_text)?;
        for assignment in grid_cells.iter().flat_map(|grid_cell| &grid_cell.assignments) {
            planner.catalog.check_name(&assignment.variable, &self.own_variables)?;
        }
        let evaluate_cell =
            |grid_cell| self.evaluator.evaluate_definitions(&self.collect_overrides(grid_cell));
        let cell_definitions: Vec<Definitions> =
            grid_cells.par_iter().map(evaluate_cell).collect::<Result<_>>()?;

        let mut cells = Vec::new();
        for (grid_cell, definitions) in grid_cells.into_iter().zip(cell_definitions) {
            self.check_assigned_names(&definitions, planner.catalog)
                .with_context(|| grid_cell.format_label())?;
            let dataset = definitions.get_text("DATASET");
            ensure!(
                ["papers", "example"].contains(&dataset),
                "DATASET: expected papers or example, found {dataset:?}"
            );
            cells.push(Cell { steps: self.resolve_steps(&definitions, planner), grid_cell, definitions });
        }
        Ok(cells)
    }

    fn resolve_steps(&self, definitions: &Definitions, planner: &mut Planner<'_>) -> Result<CellSteps> {
        StepResolver::new(planner.registry, planner.catalog, planner.store, definitions, &mut planner.graph)
            .resolve_tables(self.name())
    }

    /// Whether the typed value `other_value` for `variable` would give other cells.
    pub fn changes_cells(&self, variable: &str, other_value: String) -> bool {
        let mut overrides = self.typed_settings.clone();
        overrides.insert(variable.to_owned(), other_value);
        let Ok(other_definitions) = self.evaluator.evaluate_definitions(&overrides) else { return true };
        CELL_VARIABLES.iter().any(|name| other_definitions.get_text(name) != self.definitions.get_text(name))
    }

    pub fn get_file_path(&self) -> String {
        format!("experiments/{}.mk", self.name())
    }

    /// The upper-case variables that a line of the experiment's file assigns.
    pub fn list_file_variables(&self) -> Vec<&str> {
        let file_text = fs::read_to_string(self.get_file_path()).unwrap_or_default();
        let assigned_names: Vec<&str> = file_text
            .lines()
            .filter_map(|line| Some(line.split_once('=')?.0.trim_end_matches([' ', ':', '?', '+'])))
            .collect();
        self.definitions.variable_names().filter(|name| assigned_names.contains(name)).collect()
    }

    /// The steps that the variables `overrides` would give.
    pub fn resolve_overrides(&self, overrides: &Settings, planner: &mut Planner<'_>) -> Result<CellSteps> {
        self.resolve_steps(&self.evaluator.evaluate_definitions(overrides)?, planner)
    }
}
