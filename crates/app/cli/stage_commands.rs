//! The command of each registered stage, built from its descriptor.

use crate::{output::OutputOptions, spelling::format_flag};
use analogon_pipeline::{InputReference, Invocation, Registry, format_param_value};
use analogon_stage::{Cardinality, InputPosition, InputSpec, ParamSpec, StageDescriptor, Value, ValueKind};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command,
    builder::{PossibleValue, PossibleValuesParser},
    parser::ValueSource,
    value_parser,
};
use std::path::PathBuf;

fn format_examples(examples: &[&str]) -> String {
    examples.iter().fold("Example:".to_owned(), |text, example| format!("{text}\n  analogon {example}"))
}

fn create_input_argument(input: &InputSpec) -> Arg {
    let is_repeatable =
        input.is_side_by_side || matches!(input.cardinality, Cardinality::Many | Cardinality::Labeled);
    let argument = Arg::new(input.role)
        .help(input.help)
        .value_name(input.role.to_uppercase())
        .value_parser(value_parser!(PathBuf))
        .action(if is_repeatable { ArgAction::Append } else { ArgAction::Set });
    match (input.position, input.cardinality) {
        (InputPosition::Positional, cardinality) => argument.required(cardinality != Cardinality::Optional),
        (_, Cardinality::Labeled) => argument.long(format_flag(input.role)).value_name("ROLE=ARTIFACT"),
        (_, cardinality) => argument.long(format_flag(input.role)).required(cardinality == Cardinality::One),
    }
}

/// Values stay text here; the registry parses and validates them.
fn create_param_argument(spec: &ParamSpec) -> Arg {
    let argument = Arg::new(spec.name).help(spec.help);
    let value_name = spec.value_name.map_or_else(|| spec.name.to_uppercase(), str::to_owned);
    if spec.is_positional {
        return argument.value_name(value_name).required(true);
    }
    let argument = argument.long(format_flag(spec.name)).aliases(spec.alias);
    let is_switch = spec.param_type.kind == ValueKind::Boolean && spec.default == Value::Bool(false);
    if is_switch {
        return argument.action(ArgAction::Set).num_args(0).default_missing_value("yes");
    }
    let mut argument = argument
        .value_name(value_name)
        .default_values(format_param_value(&spec.default))
        .allow_negative_numbers(true);
    if let ValueKind::Choice(choices) = spec.param_type.kind {
        let values = choices.iter().map(|choice| {
            let help = Some(choice.help).filter(|help| !help.is_empty());
            help.into_iter()
                .fold(PossibleValue::new(choice.name).aliases(choice.aliases), PossibleValue::help)
        });
        argument = argument.value_parser(PossibleValuesParser::new(values)).ignore_case(true);
    }
    if spec.param_type.is_list {
        argument = argument.action(ArgAction::Append).value_delimiter(',');
    }
    match spec.bare_flag_value {
        Some(value) => argument.num_args(0..=1).default_missing_value(value),
        None => argument,
    }
}

fn create_stage_command(registry: &Registry, stage: &StageDescriptor, name: &'static str) -> Command {
    Command::new(name)
        .about(stage.description)
        .after_help(format_examples(stage.examples))
        .args(stage.inputs.iter().filter(|input| input.is_offered()).map(create_input_argument))
        .args(registry.list_offered_params(stage).iter().map(|param| create_param_argument(param.spec)))
}

/// One command per first word of the stages' names, with a subcommand per second word.
pub fn create_stage_commands(registry: &Registry) -> Vec<Command> {
    let names = registry.public_stages().map(|stage| (stage.name, stage));
    let aliases =
        registry.public_stages().flat_map(|stage| stage.aliases.iter().map(move |alias| (*alias, stage)));
    let mut commands: Vec<Command> = Vec::new();
    for (name, stage) in names.chain(aliases) {
        let Some((group, subcommand)) = name.split_once(' ') else {
            commands.push(create_stage_command(registry, stage, name));
            continue;
        };
        let group_index =
            commands.iter().position(|command| command.get_name() == group).unwrap_or_else(|| {
                let group_command = Command::new(group)
                    .about(registry.find_group_description(group).unwrap_or(stage.description))
                    .after_help(format_examples(stage.examples))
                    .subcommand_required(true)
                    .arg_required_else_help(true);
                commands.push(group_command);
                commands.len() - 1
            });
        let group_command = std::mem::take(&mut commands[group_index]);
        commands[group_index] = group_command.subcommand(create_stage_command(registry, stage, subcommand));
    }
    commands.into_iter().map(OutputOptions::augment_args).collect()
}

/// The stage that the parsed command line selects, and its own arguments.
pub fn find_selected_stage<'a>(
    registry: &'a Registry,
    matches: &'a ArgMatches,
) -> Option<(&'a StageDescriptor, &'a ArgMatches)> {
    let (command, command_matches) = matches.subcommand()?;
    match command_matches.subcommand() {
        Some((subcommand, matches)) => {
            Some((registry.find_stage(&format!("{command} {subcommand}"))?, matches))
        }
        None => Some((registry.find_stage(command)?, command_matches)),
    }
}

pub fn read_invocation(registry: &Registry, stage: &StageDescriptor, matches: &ArgMatches) -> Invocation {
    let mut invocation = Invocation::default();
    for input in stage.inputs.iter().filter(|input| input.is_offered()) {
        let parse_reference = |argument: &PathBuf| {
            let labeled = argument.to_str().and_then(|text| text.split_once('='));
            match labeled.filter(|_| input.cardinality == Cardinality::Labeled) {
                Some((label, target)) => {
                    InputReference { target: target.into(), label: Some(label.to_owned()) }
                }
                None => argument.into(),
            }
        };
        let references = matches.get_many(input.role).into_iter().flatten().map(parse_reference);
        invocation.inputs.insert(input.role.to_owned(), references.collect());
    }
    for spec in registry.list_offered_params(stage).iter().map(|param| param.spec) {
        if matches.value_source(spec.name) == Some(ValueSource::CommandLine) {
            let mut texts = matches.get_many::<String>(spec.name).into_iter().flatten().cloned();
            let value = if spec.param_type.is_list { texts.collect() } else { texts.next().into() };
            invocation.params.insert(spec.name.to_owned(), value);
        }
    }
    invocation
}
