//! The variables that make accepts: those declared in `mk/variables.mk`, and the registry's parameters.

use analogon_pipeline::{Registry, format_param_value};
use analogon_stage::{ParamSpec, ValueKind};
use anyhow::{Context, Result, bail};
use std::fs;

const DECLARATIONS_PATH: &str = "mk/variables.mk";
/// The variables under the heading that ends with this text do not enter a run's name or settings.
const NEUTRAL_HEADING_SUFFIX: &str = "change no result";
/// The Jaro-Winkler similarity above which a known name is suggested for an unknown one.
const SUGGESTION_THRESHOLD: f64 = 0.8;

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub heading: String,
    pub help: String,
    /// The stage parameter that the variable sets, if any.
    pub param_name: Option<&'static str>,
    /// That parameter's default, as it would be typed.
    pub stage_default: Option<String>,
    pub changes_results: bool,
}

#[derive(Debug, Clone)]
pub struct VariableCatalog {
    variables: Vec<Variable>,
}

fn format_param_help(spec: &ParamSpec) -> String {
    let ValueKind::Choice(choices) = spec.param_type.kind else { return spec.help.to_owned() };
    let choice_names: Vec<&str> = choices.iter().map(|choice| choice.name).collect();
    format!("{} [{}]", spec.help, choice_names.join(", "))
}

/// Reads the lines `## Heading` and `NAME = default## Help`.
fn parse_declarations(text: &str) -> Vec<Variable> {
    let mut heading = "";
    let mut variables = Vec::new();
    for line in text.lines() {
        if let Some(next_heading) = line.strip_prefix("## ") {
            heading = next_heading.trim_end();
        } else if line.starts_with(|character: char| character.is_ascii_uppercase())
            && let Some((assignment, help)) = line.split_once("##")
            && let Some((name, _)) = assignment.split_once('=')
        {
            variables.push(Variable {
                name: name.trim_end_matches([' ', ':', '?']).to_owned(),
                heading: heading.to_owned(),
                help: help.trim().to_owned(),
                param_name: None,
                stage_default: None,
                changes_results: !heading.ends_with(NEUTRAL_HEADING_SUFFIX),
            });
        }
    }
    variables
}

impl VariableCatalog {
    pub fn load(registry: &Registry) -> Result<Self> {
        let text = fs::read_to_string(DECLARATIONS_PATH)
            .with_context(|| format!("cannot read {DECLARATIONS_PATH}"))?;
        let mut catalog = Self { variables: parse_declarations(&text) };
        for param in registry.public_stages().flat_map(|stage| registry.list_offered_params(stage)) {
            let Some(name) = param.variable_name() else { continue };
            let stage_default = format_param_value(&param.spec.default);
            if let Some(variable) = catalog.variables.iter_mut().find(|variable| variable.name == name) {
                if variable.param_name.is_none() {
                    variable.param_name = Some(param.spec.name);
                    variable.stage_default = stage_default;
                }
                continue;
            }
            let group = param.owner.name.split(' ').next().unwrap_or_default();
            let description = registry.find_group_description(group).unwrap_or(param.owner.description);
            catalog.variables.push(Variable {
                name,
                heading: format!("{group}: {description}"),
                help: format_param_help(param.spec),
                param_name: Some(param.spec.name),
                stage_default,
                changes_results: param.spec.is_in_key,
            });
        }
        Ok(catalog)
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn find_variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// True for an experiment's own variables, which the catalog does not list.
    pub fn changes_results(&self, name: &str) -> bool {
        self.find_variable(name).is_none_or(|variable| variable.changes_results)
    }

    /// Fails unless `name` is in the catalog or in `own_variables`.
    pub fn check_name(&self, name: &str, own_variables: &[String]) -> Result<()> {
        let known_names = self.variables.iter().map(|variable| &variable.name).chain(own_variables);
        if known_names.clone().any(|known_name| known_name == name) {
            return Ok(());
        }
        let compute_similarity = |known_name: &str| strsim::jaro_winkler(known_name, &name.to_uppercase());
        let nearest_name =
            known_names.max_by(|left, right| compute_similarity(left).total_cmp(&compute_similarity(right)));
        let suggestion = nearest_name
            .filter(|nearest_name| compute_similarity(nearest_name) > SUGGESTION_THRESHOLD)
            .map_or_default(|nearest_name| format!(" did you mean {nearest_name}?"));
        bail!(
            "unknown variable {name};{suggestion} `make help` lists the variables, and an experiment declares its own in VARIABLES"
        )
    }

    /// One line per variable, grouped by heading. `get_make_default` returns its value in `mk/variables.mk`.
    pub fn format_help<'a>(&self, get_make_default: impl Fn(&str) -> &'a str) -> String {
        let mut headings: Vec<&str> = Vec::new();
        for variable in &self.variables {
            if !headings.contains(&variable.heading.as_str()) {
                headings.push(&variable.heading);
            }
        }
        let mut help = String::new();
        for heading in headings {
            help += &format!("\n{heading}\n");
            for variable in self.variables.iter().filter(|variable| variable.heading == heading) {
                let assignment = match (get_make_default(&variable.name), &variable.stage_default) {
                    ("", None) => variable.name.clone(),
                    ("", Some(stage_default)) => format!("{}={stage_default}", variable.name),
                    (make_default, _) => format!("{}={make_default}", variable.name),
                };
                help += &format!("  {assignment:<25} {}\n", variable.help);
            }
        }
        help
    }
}
