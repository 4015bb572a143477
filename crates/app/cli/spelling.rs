//! How the command line spells the parameter names in a library's message.

use analogon_pipeline::{ArgumentStyle, REGISTRY};
use analogon_stage::{StageDescriptor, respell_parameters};

pub fn format_flag(name: &str) -> String {
    name.replace('_', "-")
}

pub fn spell_argument(name: &str, style: ArgumentStyle) -> String {
    match style {
        ArgumentStyle::Positional => name.to_uppercase(),
        ArgumentStyle::Keyword => format!("--{}", format_flag(name)),
    }
}

/// `stage` is the stage that ran, if there is one.
pub fn respell_as_flags(message: &str, stage: Option<&StageDescriptor>) -> String {
    respell_parameters(message, |name| {
        // `force` belongs to the commands that write files, which are not stages.
        let style = if name == "force" {
            ArgumentStyle::Keyword
        } else {
            REGISTRY.find_argument_style(stage, name)?
        };
        Some(spell_argument(name, style))
    })
}
