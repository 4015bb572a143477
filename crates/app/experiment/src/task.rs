//! A task is one call of a stage. Equal tasks of different cells are one task, so shared work runs once.

use analogon_pipeline::{InputReference, Invocation, Registry};
use analogon_stage::{ParamValues, StageDescriptor, respell_parameters};
use analogon_store::Digest;
use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

/// Where an input or a step's result comes from.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    File(PathBuf),
    Stored(Digest),
    /// An index into [`TaskGraph`].
    Task(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TaskInput {
    pub role: String,
    pub label: Option<String>,
    pub source: Source,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Task {
    pub stage_name: String,
    pub inputs: Vec<TaskInput>,
    /// Canonical values, without those that equal the stage's default.
    pub params: ParamValues,
    /// The make variable behind each parameter or input, for messages.
    pub variable_names: BTreeMap<String, String>,
}

impl Task {
    pub fn add_input(&mut self, role: &str, source: Source) {
        self.inputs.push(TaskInput { role: role.to_owned(), label: None, source });
    }

    pub fn find_stage<'a>(&self, registry: &'a Registry) -> Result<&'a StageDescriptor> {
        registry.find_stage(&self.stage_name).with_context(|| format!("unknown stage {:?}", self.stage_name))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|input| match input.source {
            Source::Task(index) => Some(index),
            _ => None,
        })
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter_map(|input| match &input.source {
            Source::File(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// Replaces each dependency for which `find_output` returns a result by that result.
    pub fn substitute_outputs(&mut self, find_output: impl Fn(usize) -> Option<Digest>) {
        for input in &mut self.inputs {
            if let Source::Task(index) = input.source
                && let Some(digest) = find_output(index)
            {
                input.source = Source::Stored(digest);
            }
        }
    }

    /// `None` while the task has dependencies.
    pub fn create_invocation(&self) -> Option<Invocation> {
        let mut invocation = Invocation { params: self.params.clone(), ..Invocation::default() };
        for TaskInput { role, label, source } in &self.inputs {
            let target = match source {
                Source::File(path) => path.clone(),
                Source::Stored(digest) => digest.to_string().into(),
                Source::Task(_) => return None,
            };
            invocation
                .inputs
                .entry(role.clone())
                .or_default()
                .push(InputReference { target, label: label.clone() });
        }
        Some(invocation)
    }

    /// Checks the combination of the parameters that `stage` itself declares.
    pub fn validate_params(&self, stage: &StageDescriptor) -> Result<()> {
        let mut own_params = self.params.clone();
        own_params.retain(|name, _| stage.params.iter().any(|spec| spec.name == name));
        (stage.resolve_params)(&own_params)
            .map(drop)
            .map_err(|error| anyhow!(self.respell_message(&error.to_string())))
    }

    /// Rewrites the parameter names in a stage's message as make variables.
    pub fn respell_message(&self, message: &str) -> String {
        respell_parameters(message, |name| self.variable_names.get(name).cloned())
    }
}

/// Distinct tasks, each after its dependencies.
#[derive(Debug, Default)]
pub struct TaskGraph {
    tasks: Vec<Task>,
    /// The keys have no `variable_names`, which do not affect the result.
    indices: HashMap<Task, usize>,
}

impl TaskGraph {
    /// Adds `task`, unless an equal one is present.
    pub fn intern_task(&mut self, task: Task) -> Source {
        let key = Task { variable_names: BTreeMap::new(), ..task.clone() };
        Source::Task(*self.indices.entry(key).or_insert_with(|| {
            self.tasks.push(task);
            self.tasks.len() - 1
        }))
    }

    pub fn get_task(&self, index: usize) -> &Task {
        &self.tasks[index]
    }
}
