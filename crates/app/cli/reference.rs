//! `docs/parameters.md`, generated from the registry.

use crate::spelling::spell_argument;
use analogon_pipeline::{OfferedParam, Registry, format_param_value};
use analogon_stage::{StageDescriptor, ValueKind};
use std::fmt::Write;

const INTRODUCTION: &str = "# Stages and parameters

`make generated-files` writes this page from the registry of stages. A flag `--keep-case` is the Python \
keyword `keep_case`. The defaults are those of the command and of Python; `make help` shows where make's differ.
";

fn describe_values(param: &OfferedParam<'_>) -> String {
    let description = match param.spec.param_type.kind {
        ValueKind::Boolean => "yes, no".to_owned(),
        ValueKind::Integer => "whole number".to_owned(),
        ValueKind::Real => "number".to_owned(),
        ValueKind::Text => "text".to_owned(),
        ValueKind::Choice(choices) => {
            choices.iter().map(|choice| format!("`{}`", choice.name)).collect::<Vec<_>>().join(", ")
        }
    };
    let range = param.spec.range.map(|range| format!(" {range}")).unwrap_or_default();
    format!("{}{description}{range}", if param.spec.param_type.is_list { "list of: " } else { "" })
}

fn write_stage_section(page: &mut String, registry: &Registry, stage: &StageDescriptor) -> std::fmt::Result {
    writeln!(page, "\n## {}\n\n{}. In Python, `{}`.\n", stage.name, stage.description, stage.function_name)?;
    writeln!(page, "| Argument | Variable | Values | Default | Meaning |\n|---|---|---|---|---|")?;
    let escape_help = |help: &str| help.replace('|', "\\|").replace('*', "\\*");
    for input in stage.inputs.iter().filter(|input| input.is_offered()) {
        let argument = spell_argument(input.role, input.into());
        let values = input.kind.map_or("path", |kind| kind.name.unwrap_or("any artifact"));
        writeln!(page, "| `{argument}` | | {values} | | {} |", escape_help(input.help))?;
    }
    for param in registry.list_offered_params(stage) {
        let argument = spell_argument(param.spec.name, param.spec.into());
        let variable = param.variable_name().map(|name| format!("`{name}`")).unwrap_or_default();
        let default = format_param_value(&param.spec.default).unwrap_or_default();
        let help = escape_help(param.spec.help);
        writeln!(page, "| `{argument}` | {variable} | {} | {default} | {help} |", describe_values(&param))?;
    }
    Ok(())
}

pub fn render_parameter_reference(registry: &Registry) -> String {
    let mut page = INTRODUCTION.to_owned();
    for stage in registry.public_stages() {
        write_stage_section(&mut page, registry, stage).expect("writing to a string cannot fail");
    }
    page
}
