//! A step that is an `analogon` command line, such as `eval analogy {vectors} {BATS} --method=lrcos`.

use super::{StepResolver, is_variable_name, parse_placeholder};
use crate::task::{Source, Task};
use analogon_pipeline::OfferedParam;
use analogon_stage::{Cardinality, InputPosition, InputSpec, StageDescriptor, Value};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::collections::BTreeMap;

/// The parameter with which a count computes one part, and the stage that joins the parts.
const SHARD_PARAM: &str = "shard";
const MERGE_STAGE: &str = "count merge";
const MAX_SHARD_COUNT: usize = 4096;

/// The words of a line, by the input role or parameter name that they belong to.
type Arguments = BTreeMap<String, Vec<String>>;

fn get_bare_flag_value(stage: &StageDescriptor, flag: &str) -> &'static str {
    let spec = stage.params.iter().find(|spec| spec.name == flag.replace('-', "_"));
    spec.and_then(|spec| spec.bare_flag_value).unwrap_or("yes")
}

fn parse_arguments(stage: &StageDescriptor, words: &[String]) -> Result<Arguments> {
    let positional_inputs = stage.inputs.iter().filter(|input| input.position == InputPosition::Positional);
    let positional_params = stage.params.iter().filter(|spec| spec.is_positional);
    let positional_count = words.iter().filter(|word| !word.starts_with("--")).count();
    let surplus_count = positional_count
        .saturating_sub(positional_inputs.clone().count() + positional_params.clone().count());
    let mut positional_names = Vec::new();
    for input in positional_inputs {
        let is_repeatable = input.cardinality == Cardinality::Many || input.is_side_by_side;
        positional_names
            .extend(std::iter::repeat_n(input.role, if is_repeatable { 1 + surplus_count } else { 1 }));
    }
    let mut positional_names = positional_names.into_iter().chain(positional_params.map(|spec| spec.name));

    let mut arguments = Arguments::new();
    for word in words {
        let (name, value) = match word.strip_prefix("--") {
            Some(flag) => flag.split_once('=').unwrap_or_else(|| (flag, get_bare_flag_value(stage, flag))),
            None => {
                let name = positional_names.next();
                (
                    name.with_context(|| {
                        format!("unexpected argument {word:?}; write a flag as --name=value")
                    })?,
                    word.as_str(),
                )
            }
        };
        arguments.entry(name.replace('-', "_")).or_default().push(value.to_owned());
    }
    Ok(arguments)
}

fn find_variable_name(word: &str) -> Option<&str> {
    parse_placeholder(word).filter(|name| is_variable_name(name))
}

impl<'a> StepResolver<'a> {
    pub(super) fn resolve_stage_line(&mut self, step_name: &str, line: &str) -> Result<Source> {
        let (stage, mut arguments) = self.parse_line(line).with_context(|| format!("step.{step_name}"))?;
        let mut task = Task { stage_name: stage.name.to_owned(), ..Task::default() };
        let mut stored_input = None;
        for input in stage
            .inputs
            .iter()
            .filter(|input| matches!(input.position, InputPosition::Positional | InputPosition::Flag))
        {
            // With an input that is already imported, the other arguments have no effect.
            if stored_input.is_none() {
                self.add_input(
                    &mut task,
                    step_name,
                    input,
                    &arguments.remove(input.role).unwrap_or_default(),
                )?;
                stored_input = self.find_imported_input(stage, &task)?;
            }
        }
        if let Some(source) = stored_input {
            return Ok(source);
        }
        for param in self.registry.list_offered_params(stage) {
            let words = arguments.remove(param.spec.name);
            if words.is_some() || self.is_applicable(stage, &task, param) {
                self.add_param(&mut task, param, words)?;
            }
        }
        task.validate_params(stage)?;

        let is_shardable = stage.params.iter().any(|spec| spec.name == SHARD_PARAM);
        match self.definitions.parse_count("COUNT_SHARDS", MAX_SHARD_COUNT)? {
            Some(shard_count) if is_shardable => self.split_into_shards(step_name, &task, shard_count),
            _ => Ok(self.graph.intern_task(task)),
        }
    }

    fn parse_line(&self, line: &str) -> Result<(&'a StageDescriptor, Arguments)> {
        let words = shlex::split(line).context("a quote is not closed")?;
        let (stage, name_length) = (1..=words.len().min(2))
            .find_map(|name_length| {
                Some((self.registry.find_stage(&words[..name_length].join(" "))?, name_length))
            })
            .with_context(|| format!("{line:?} does not start with a stage; `analogon --help` lists them"))?;
        let arguments = parse_arguments(stage, &words[name_length..])?;
        let offered_params = self.registry.list_offered_params(stage);
        for name in arguments.keys() {
            let is_input = stage.inputs.iter().any(|input| input.role == name);
            let is_param = offered_params.iter().any(|param| param.spec.name == name);
            ensure!(is_input || is_param, "{} has no flag --{}", stage.name, name.replace('_', "-"));
        }
        Ok((stage, arguments))
    }

    fn add_input(
        &mut self,
        task: &mut Task,
        step_name: &str,
        input: &InputSpec,
        words: &[String],
    ) -> Result<()> {
        for word in words {
            if let Some(variable_name) = find_variable_name(word) {
                task.variable_names.insert(input.role.to_owned(), variable_name.to_owned());
            }
            if let Some(source) = self.resolve_argument(word)? {
                task.add_input(input.role, source);
            }
        }
        let is_required = input.cardinality == Cardinality::One
            || (input.position == InputPosition::Positional && input.cardinality == Cardinality::Many);
        if is_required && task.inputs.iter().all(|given| given.role != input.role) {
            bail!(
                "the step {step_name} needs {}",
                task.variable_names.get(input.role).map_or(input.role, String::as_str)
            );
        }
        Ok(())
    }

    /// The input of an importer, if it is an artifact in place of a file.
    fn find_imported_input(&self, stage: &StageDescriptor, task: &Task) -> Result<Option<Source>> {
        let [input] = task.inputs.as_slice() else { return Ok(None) };
        let expects_files = stage.inputs.iter().any(|spec| spec.role == input.role && spec.kind.is_none());
        match (&input.source, stage.output.name) {
            (Source::File(_), _) => return Ok(None),
            _ if !expects_files => return Ok(None),
            (Source::Stored(digest), Some(kind)) => {
                let name = task.variable_names.get(&input.role).unwrap_or(&input.role);
                self.store.open_artifact(*digest)?.check_kind(kind).with_context(|| name.clone())?;
            }
            _ => {}
        }
        Ok(Some(input.source.clone()))
    }

    /// An importer's option applies only if the task gives that importer a file.
    fn is_applicable(&self, stage: &StageDescriptor, task: &Task, param: OfferedParam<'_>) -> bool {
        let is_owner = |other: &StageDescriptor| other.name == param.owner.name;
        let is_file_input = |role: &str| {
            task.inputs.iter().any(|input| input.role == role && matches!(input.source, Source::File(_)))
        };
        is_owner(stage)
            || stage.inputs.iter().any(|input| {
                self.registry.find_input_stage(input).is_some_and(is_owner)
                    || (is_file_input(input.role) && self.registry.find_importer(input).is_some_and(is_owner))
            })
    }

    /// `words` are the line's values for the parameter. Without them, its variable gives the value.
    pub(super) fn add_param(
        &self,
        task: &mut Task,
        param: OfferedParam<'_>,
        words: Option<Vec<String>>,
    ) -> Result<()> {
        let spec = param.spec;
        let literal_text = words.map(|words| words.join(","));
        let variable_name = match &literal_text {
            Some(text) => find_variable_name(text).map(str::to_owned),
            None => param.variable_name(),
        };
        let text = match &variable_name {
            Some(name) => self.definitions.get_text(name),
            None => literal_text.as_deref().unwrap_or_default(),
        };
        // `--flag={VARIABLE}` with an empty variable is the bare flag, if the flag can stand alone.
        let bare_value = spec.bare_flag_value.filter(|_| literal_text.is_some() && variable_name.is_some());
        task.variable_names.extend(variable_name.clone().map(|name| (spec.name.to_owned(), name)));
        if let Some(text) = Some(text).filter(|text| !text.is_empty()).or(bare_value) {
            let value = spec
                .parse_value(&Value::from(text))
                .map_err(|error| anyhow!(task.respell_message(&error.to_string())))?;
            if value != spec.default {
                task.params.insert(spec.name.to_owned(), value);
            }
        }
        Ok(())
    }

    fn split_into_shards(&mut self, step_name: &str, task: &Task, shard_count: usize) -> Result<Source> {
        let mut merge_task = Task { stage_name: MERGE_STAGE.to_owned(), ..Task::default() };
        let shard_role = merge_task.find_stage(self.registry)?.inputs[0].role;
        for shard_number in 1..=shard_count {
            let mut shard_task = task.clone();
            shard_task.params.insert(SHARD_PARAM.to_owned(), format!("{shard_number}/{shard_count}").into());
            merge_task.add_input(shard_role, self.add_shard_step(step_name, shard_number, shard_task));
        }
        Ok(self.graph.intern_task(merge_task))
    }
}
