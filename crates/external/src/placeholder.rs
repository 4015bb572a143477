//! The placeholders of a command, such as `{corpus}`, `{in.vectors.npy}` and `{out.table}`.

use analogon_stage::ParameterError;
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputKind {
    Vectors,
    /// The context vectors that accompany [`Self::Vectors`].
    Context,
    Corpus,
    /// A sparse matrix.
    Matrix,
    Table,
}

impl OutputKind {
    const ALL: [Self; 5] = [Self::Vectors, Self::Context, Self::Corpus, Self::Matrix, Self::Table];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vectors => "vectors",
            Self::Context => "context",
            Self::Corpus => "corpus",
            Self::Matrix => "matrix",
            Self::Table => "table",
        }
    }

    pub(crate) fn default_extension(self) -> &'static str {
        match self {
            Self::Vectors | Self::Context | Self::Corpus => "txt",
            Self::Matrix => "npz",
            Self::Table => "tsv",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PlaceholderTarget<'a> {
    /// `{ROLE}` or `{in.ROLE}`. The first form is literal text if there is no such input.
    Input { role: &'a str, is_explicit: bool },
    /// `{out.KIND}`, `{vectors}` or `{context}`.
    Output(OutputKind),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Placeholder<'a> {
    /// Its bytes in the command, with the braces.
    pub range: Range<usize>,
    pub target: PlaceholderTarget<'a>,
    pub extension: Option<&'a str>,
}

fn split_first_segment(text: &str) -> (&str, Option<&str>) {
    text.split_once('.').map_or((text, None), |(first, rest)| (first, Some(rest)))
}

fn parse_output_kind(name: &str) -> Result<OutputKind, ParameterError> {
    OutputKind::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
        let names = OutputKind::ALL.map(OutputKind::name).join(", ");
        ParameterError::new("command", format!("{{out.{name}}} is not an output; the kinds are {names}"))
    })
}

fn parse_placeholder(text: &str, range: Range<usize>) -> Result<Placeholder<'_>, ParameterError> {
    let (target, extension) = match split_first_segment(text) {
        ("out", Some(rest)) => {
            let (name, extension) = split_first_segment(rest);
            (PlaceholderTarget::Output(parse_output_kind(name)?), extension)
        }
        ("in", Some(rest)) => {
            let (role, extension) = split_first_segment(rest);
            (PlaceholderTarget::Input { role, is_explicit: true }, extension)
        }
        (name @ ("vectors" | "context"), extension) => {
            (PlaceholderTarget::Output(parse_output_kind(name)?), extension)
        }
        (role, extension) => (PlaceholderTarget::Input { role, is_explicit: false }, extension),
    };
    Ok(Placeholder { range, target, extension })
}

/// Every placeholder of `command`, in order. `${NAME}` is a shell variable, and not a placeholder.
pub fn find_placeholders(command: &str) -> Result<Vec<Placeholder<'_>>, ParameterError> {
    let is_name_character = |character: char| character.is_alphanumeric() || "._-".contains(character);
    let mut placeholders = Vec::new();
    for (start, _) in command.match_indices('{').filter(|(start, _)| !command[..*start].ends_with('$')) {
        if let Some((text, _)) = command[start + 1..].split_once('}')
            && !text.is_empty()
            && text.chars().all(is_name_character)
        {
            placeholders.push(parse_placeholder(text, start..start + text.len() + 2)?);
        }
    }
    Ok(placeholders)
}
