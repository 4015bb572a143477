//! A step that is a shell command, which the `external` stage runs.

use super::{ORIGINAL_PREFIX, StepResolver, VECTORS_STEP, is_variable_name};
use crate::{
    grid::split_values,
    program_command::{COMMAND_PARAM, writes_output},
    task::{Source, Task, TaskInput},
};
use analogon_external::{
    External, OutputKind, PlaceholderTarget, Quoting, escape_text, find_placeholders, get_quoting_after,
};
use analogon_stage::Stage;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

const ARTIFACT_ROLE: &str = "input";
const FILE_ROLE: &str = "file";

/// The makefile variable that defines `prefix.STEP`, for messages.
fn format_variable_name(prefix: &str, step_name: &str) -> String {
    if step_name == "program" { prefix.to_uppercase() } else { format!("{prefix}.{step_name}") }
}

impl StepResolver<'_> {
    pub(super) fn resolve_program(&mut self, step_name: &str, command: &str) -> Result<Source> {
        let mut task = Task { stage_name: External::NAME.to_owned(), ..Task::default() };
        let command_variable = format_variable_name("program", step_name);
        let files_variable = format_variable_name("program_files", step_name);
        let command = self.substitute_variables(command).with_context(|| command_variable.clone())?;
        self.add_step_inputs(&mut task, step_name, &command)?;
        for file_name in split_values(self.definitions.get_text(&format!("program_files.{step_name}")))? {
            let path = PathBuf::from(file_name);
            ensure!(path.exists(), "{files_variable}: {}: no such file", path.display());
            task.add_input(FILE_ROLE, Source::File(path));
        }
        let stage = task.find_stage(self.registry)?;
        // The stage's other parameters describe how a corpus is read.
        if writes_output(&command, OutputKind::Corpus) {
            for param in self.registry.list_offered_params(stage) {
                self.add_param(&mut task, param, None)?;
            }
        }
        task.params.insert(COMMAND_PARAM.to_owned(), command.into());
        task.variable_names
            .extend([(COMMAND_PARAM.to_owned(), command_variable), (FILE_ROLE.to_owned(), files_variable)]);
        task.validate_params(stage)?;
        Ok(self.graph.intern_task(task))
    }

    /// Replaces each `{VARIABLE}` by its value, escaped for the shell.
    fn substitute_variables(&mut self, command: &str) -> Result<String> {
        let mut substituted = String::new();
        let mut copied_length = 0;
        for placeholder in find_placeholders(command).map_err(|error| anyhow::anyhow!(error.reason))? {
            if let PlaceholderTarget::Input { role, is_explicit: false } = placeholder.target
                && placeholder.extension.is_none()
                && let Some(value) = self.find_variable_value(role)
            {
                substituted += &command[copied_length..placeholder.range.start];
                substituted += &match get_quoting_after(&substituted) {
                    Quoting::None if value.is_empty() => "''".to_owned(),
                    quoting => escape_text(&value, quoting),
                };
                copied_length = placeholder.range.end;
            }
        }
        Ok(substituted + &command[copied_length..])
    }

    /// An empty variable stands for its default file or the stage's default. `None` if `name` is no variable.
    fn find_variable_value(&mut self, name: &str) -> Option<String> {
        let variable = self.catalog.find_variable(name);
        let is_own_variable =
            self.definitions.list_words("VARIABLES").iter().any(|own_name| own_name == name);
        if !is_variable_name(name) || (variable.is_none() && !is_own_variable) {
            return None;
        }
        let path = self.definitions.find_path(name).or_else(|| self.request_default_file(name));
        let value = path.map(|path| path.display().to_string()).or_else(|| variable?.stage_default.clone());
        Some(value.unwrap_or_default())
    }

    /// Adds each step that `command` names. The name `step_name` itself stands for the step that it replaces.
    fn add_step_inputs(&mut self, task: &mut Task, step_name: &str, command: &str) -> Result<()> {
        for placeholder in find_placeholders(command)? {
            let PlaceholderTarget::Input { role, is_explicit } = placeholder.target else { continue };
            let role = if role == OutputKind::Context.name() { VECTORS_STEP } else { role };
            let is_step =
                is_explicit || self.definitions.defines_step(role.trim_start_matches(ORIGINAL_PREFIX));
            if is_step && task.inputs.iter().all(|input| input.label.as_deref() != Some(role)) {
                let input_name =
                    if role == step_name { format!("{ORIGINAL_PREFIX}{role}") } else { role.to_owned() };
                let source = self.resolve_step(&input_name)?;
                task.inputs.push(TaskInput {
                    role: ARTIFACT_ROLE.to_owned(),
                    label: Some(role.to_owned()),
                    source,
                });
            }
        }
        Ok(())
    }
}
