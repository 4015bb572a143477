//! Turning the step definitions of one cell (see `mk/graph.mk`) into tasks.

mod program;
mod stage_line;

use crate::{
    VariableCatalog,
    definitions::Definitions,
    program_command::{find_command, writes_output},
    task::{Source, Task, TaskGraph},
};
use analogon_external::OutputKind;
use analogon_pipeline::{Registry, Resolution, resolve_reference};
use analogon_store::Store;
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// In a program that replaces a step, `{original-STEP}` is the result of `step.STEP`.
const ORIGINAL_PREFIX: &str = "original-";
/// The step that the steps in `tables.with-context` read a context matrix from.
pub const VECTORS_STEP: &str = "vectors";
/// The input role and the array name of context vectors.
const CONTEXT_NAME: &str = "context";

#[derive(Debug, Clone, PartialEq)]
pub struct ResolvedStep {
    pub name: String,
    pub source: Source,
}

/// The steps of one cell.
#[derive(Debug, Clone, Default)]
pub struct CellSteps {
    /// In the order of `TABLES`.
    pub requested: Vec<ResolvedStep>,
    pub intermediate: Vec<ResolvedStep>,
    /// Requested steps that need a context matrix which the vectors lack.
    pub skipped_names: Vec<String>,
    /// The files that stand for empty variables, and are generated or downloaded.
    pub default_files: BTreeSet<PathBuf>,
}

pub struct StepResolver<'a> {
    registry: &'a Registry,
    catalog: &'a VariableCatalog,
    store: &'a Store,
    definitions: &'a Definitions,
    graph: &'a mut TaskGraph,
    resolved_steps: Vec<ResolvedStep>,
    /// The steps whose inputs are being resolved, outermost first.
    pending_names: Vec<String>,
    default_files: BTreeSet<PathBuf>,
}

/// `NAME`, if `word` is `{NAME}`.
fn parse_placeholder(word: &str) -> Option<&str> {
    word.strip_prefix('{')?.strip_suffix('}').filter(|name| !name.contains(['{', '}']))
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

impl<'a> StepResolver<'a> {
    pub fn new(
        registry: &'a Registry,
        catalog: &'a VariableCatalog,
        store: &'a Store,
        definitions: &'a Definitions,
        graph: &'a mut TaskGraph,
    ) -> Self {
        Self {
            registry,
            catalog,
            store,
            definitions,
            graph,
            resolved_steps: Vec::new(),
            pending_names: Vec::new(),
            default_files: BTreeSet::new(),
        }
    }

    /// Adds the tasks behind `TABLES`, or else behind the default tables of `goal`, to the graph.
    pub fn resolve_tables(mut self, goal: &str) -> Result<CellSteps> {
        let context_step_names = self.definitions.list_words("tables.with-context");
        let mut steps = CellSteps::default();
        for name in self.list_requested_names(goal)? {
            if context_step_names.contains(&name) && !self.has_context_matrix()? {
                steps.skipped_names.push(name);
            } else if steps.requested.iter().all(|step| step.name != name) {
                steps.requested.push(ResolvedStep { source: self.resolve_step(&name)?, name });
            }
        }
        ensure!(
            !steps.requested.is_empty(),
            "{} cannot run: the vectors have no context matrix",
            steps.skipped_names.join(" ")
        );
        steps.intermediate = self.resolved_steps;
        steps.intermediate.retain(|step| !steps.requested.contains(step));
        steps.default_files = self.default_files;
        Ok(steps)
    }

    fn list_requested_names(&self, goal: &str) -> Result<Vec<String>> {
        let mut names = self.definitions.list_words("TABLES");
        if names.is_empty() {
            names = self.definitions.list_words(&format!("tables.{goal}"));
        }
        let format_step_names = || self.definitions.step_names().collect::<Vec<_>>().join(" ");
        ensure!(!names.is_empty(), "{goal} needs TABLES; the steps are {}", format_step_names());
        if let Some(unknown_name) = names.iter().find(|name| !self.definitions.defines_step(name)) {
            bail!("TABLES has {unknown_name}, which is no step; the steps are {}", format_step_names());
        }
        Ok(names)
    }

    fn has_context_matrix(&mut self) -> Result<bool> {
        let task = match self.resolve_step(VECTORS_STEP)? {
            Source::Task(index) => self.graph.get_task(index),
            Source::Stored(digest) => return Ok(self.store.open_artifact(digest)?.has_array(CONTEXT_NAME)),
            Source::File(_) => return Ok(false),
        };
        if let Some(command) = find_command(task) {
            return Ok(writes_output(command, OutputKind::Context));
        }
        let is_import = task.find_stage(self.registry)?.inputs.iter().any(|input| input.role == CONTEXT_NAME);
        Ok(!is_import || task.inputs.iter().any(|input| input.role == CONTEXT_NAME))
    }

    /// Resolves the step `name` once, and lists it among the cell's steps.
    fn resolve_step(&mut self, name: &str) -> Result<Source> {
        if let Some(step) = self.resolved_steps.iter().find(|step| step.name == name) {
            return Ok(step.source.clone());
        }
        let source = self.resolve_definition(name)?;
        self.resolved_steps.push(ResolvedStep { name: name.to_owned(), source: source.clone() });
        Ok(source)
    }

    fn resolve_definition(&mut self, name: &str) -> Result<Source> {
        ensure!(
            self.pending_names.iter().all(|pending_name| pending_name != name),
            "the step {name} depends on itself ({} -> {name}); a program that replaces a step reads {{{ORIGINAL_PREFIX}STEP}}",
            self.pending_names.join(" -> ")
        );
        self.pending_names.push(name.to_owned());
        let definitions = self.definitions;
        let source = if let Some(command) = definitions.find_text(&format!("program.{name}")) {
            self.resolve_program(name, command)?
        } else {
            let original_name = name.strip_prefix(ORIGINAL_PREFIX).unwrap_or(name);
            let line = definitions
                .find_text(&format!("step.{original_name}"))
                .with_context(|| format!("there is no step {name}"))?;
            match parse_placeholder(line) {
                // An alias takes over its target's result, which then has no second name.
                Some(target_name) => self.resolve_definition(target_name)?,
                None => self.resolve_stage_line(name, line)?,
            }
        };
        self.pending_names.pop();
        Ok(source)
    }

    /// Resolves a word that gives an input. `None` if it is a variable that has neither value nor default.
    fn resolve_argument(&mut self, word: &str) -> Result<Option<Source>> {
        match parse_placeholder(word) {
            Some(name) if is_variable_name(name) => self.resolve_input_variable(name),
            Some(name) => self.resolve_step(name).map(Some),
            None if word.is_empty() => Ok(None),
            None => self.resolve_path(Path::new(word)).map(Some),
        }
    }

    fn resolve_input_variable(&mut self, name: &str) -> Result<Option<Source>> {
        if let Some(path) = self.definitions.find_path(name) {
            return self.resolve_path(&path).with_context(|| name.to_owned()).map(Some);
        }
        Ok(self.request_default_file(name).map(Source::File))
    }

    fn request_default_file(&mut self, variable_name: &str) -> Option<PathBuf> {
        let path = self.definitions.find_path(&format!("default.{variable_name}"))?;
        self.default_files.insert(path.clone());
        Some(path)
    }

    fn resolve_path(&self, path: &Path) -> Result<Source> {
        ensure!(path != Path::new("-"), "make cannot read standard input; give a file");
        Ok(match resolve_reference(self.store, path)? {
            Resolution::Stored(digest) => Source::Stored(digest),
            Resolution::File => Source::File(path.to_owned()),
        })
    }

    /// Adds `task` to the graph as a step that only the step `parent_name` reads.
    fn add_shard_step(&mut self, parent_name: &str, shard_number: usize, task: Task) -> Source {
        let source = self.graph.intern_task(task);
        self.resolved_steps
            .push(ResolvedStep { name: format!("{parent_name}.{shard_number}"), source: source.clone() });
        source
    }
}
