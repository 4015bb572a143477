//! A stage's inputs by role, described once for every interface.

use crate::{ArtifactId, ArtifactKind, KindSpec, ParameterError, SourceFiles};
use analogon_store::Digest;
use std::{collections::BTreeMap, path::PathBuf};

/// How many arguments an input takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cardinality {
    One,
    Optional,
    Many,
    /// Any number, each written `LABEL=ARTIFACT`.
    Labeled,
}

/// How an interface offers an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum InputPosition {
    Positional,
    Flag,
    /// Not offered: [`Stage::prepare_execution`](crate::Stage::prepare_execution) sets it.
    Internal,
    /// Not offered: it is the output of the named stage, which is run on this stage's inputs of the same
    /// roles, and whose parameters are offered with this stage's.
    ComputedBy(&'static str),
}

/// One input. Each builder method is an option of `#[input(...)]`.
#[derive(Debug, Clone)]
pub struct InputSpec {
    pub role: &'static str,
    pub help: &'static str,
    /// `None` for files outside the store.
    pub kind: Option<KindSpec>,
    pub cardinality: Cardinality,
    pub position: InputPosition,
    pub is_side_by_side: bool,
    pub forwarded_param: Option<&'static str>,
    pub labels_param: Option<&'static str>,
    pub importer_params: &'static [(&'static str, &'static str)],
}

impl InputSpec {
    pub fn new<T: InputValue>(role: &'static str, help: &'static str) -> Self {
        Self {
            role,
            help,
            kind: T::KIND,
            cardinality: T::CARDINALITY,
            position: InputPosition::Positional,
            is_side_by_side: false,
            forwarded_param: None,
            labels_param: None,
            importer_params: &[],
        }
    }

    /// Whether users give this input.
    pub fn is_offered(&self) -> bool {
        matches!(self.position, InputPosition::Positional | InputPosition::Flag)
    }

    pub fn flag(self) -> Self {
        Self { position: InputPosition::Flag, ..self }
    }

    pub fn internal(self) -> Self {
        Self { position: InputPosition::Internal, ..self }
    }

    pub fn computed_by(self, stage_name: &'static str) -> Self {
        Self { position: InputPosition::ComputedBy(stage_name), ..self }
    }

    /// Lets [`SourceFiles`] come from several paths.
    pub fn many(self) -> Self {
        Self { cardinality: Cardinality::Many, ..self }
    }

    /// Accepts several artifacts: the stage runs on each, and the tables are joined.
    pub fn side_by_side(self) -> Self {
        Self { is_side_by_side: true, ..self }
    }

    /// Passes this stage's parameter `name` to the importer of a file.
    pub fn forward_param(self, name: &'static str) -> Self {
        Self { forwarded_param: Some(name), ..self }
    }

    /// Sets this stage's internal parameter `name` to the label of each argument, which defaults to its text.
    pub fn labels_param(self, name: &'static str) -> Self {
        Self { labels_param: Some(name), ..self }
    }

    /// Fixed parameters, as name and text, for the importer of a file.
    pub fn importer_params(self, importer_params: &'static [(&'static str, &'static str)]) -> Self {
        Self { importer_params, ..self }
    }
}

/// The resolved value of one role.
#[derive(Debug, Clone)]
pub enum InputArgument {
    Artifacts(Vec<Digest>),
    LabeledArtifacts(BTreeMap<String, Digest>),
    Files(SourceFiles),
}

pub type InputArguments = BTreeMap<String, InputArgument>;

/// What enters a stage's cache key besides its parameters and its source.
#[derive(Debug, Default)]
pub struct Dependencies {
    pub artifacts: BTreeMap<String, Digest>,
    /// Each file's label and path.
    pub files: Vec<(String, PathBuf)>,
    /// The hashes of code outside Analogon, by name.
    pub code: BTreeMap<String, String>,
    /// The values of environment variables, by name.
    pub environment: BTreeMap<String, String>,
    /// Whether the stage has dependencies that it cannot list, so that it runs every time.
    pub is_volatile: bool,
}

/// The type of a field of [`StageInputs`].
pub trait InputValue: Sized {
    const KIND: Option<KindSpec>;
    const CARDINALITY: Cardinality;

    /// `None` if `argument` is missing or has another shape.
    fn from_argument(argument: Option<&InputArgument>) -> Option<Self>;

    fn record_dependency(&self, role: &str, dependencies: &mut Dependencies);
}

impl<K: ArtifactKind> InputValue for ArtifactId<K> {
    const KIND: Option<KindSpec> = Some(K::SPEC);
    const CARDINALITY: Cardinality = Cardinality::One;

    fn from_argument(argument: Option<&InputArgument>) -> Option<Self> {
        let [artifact] = Vec::<Self>::from_argument(argument)?[..] else { return None };
        Some(artifact)
    }

    fn record_dependency(&self, role: &str, dependencies: &mut Dependencies) {
        dependencies.artifacts.insert(role.to_owned(), self.digest());
    }
}

impl<K: ArtifactKind> InputValue for Vec<ArtifactId<K>> {
    const KIND: Option<KindSpec> = Some(K::SPEC);
    const CARDINALITY: Cardinality = Cardinality::Many;

    fn from_argument(argument: Option<&InputArgument>) -> Option<Self> {
        let Some(InputArgument::Artifacts(digests)) = argument else { return None };
        Some(digests.iter().copied().map(ArtifactId::from_digest).collect())
    }

    fn record_dependency(&self, role: &str, dependencies: &mut Dependencies) {
        for (number, artifact) in (1..).zip(self) {
            artifact.record_dependency(&format!("{role} {number}"), dependencies);
        }
    }
}

impl<K: ArtifactKind> InputValue for BTreeMap<String, ArtifactId<K>> {
    const KIND: Option<KindSpec> = Some(K::SPEC);
    const CARDINALITY: Cardinality = Cardinality::Labeled;

    fn from_argument(argument: Option<&InputArgument>) -> Option<Self> {
        match argument {
            None => Some(Self::new()),
            Some(InputArgument::LabeledArtifacts(digests)) => Some(
                digests
                    .iter()
                    .map(|(label, digest)| (label.clone(), ArtifactId::from_digest(*digest)))
                    .collect(),
            ),
            Some(_) => None,
        }
    }

    fn record_dependency(&self, _role: &str, dependencies: &mut Dependencies) {
        for (label, artifact) in self {
            artifact.record_dependency(label, dependencies);
        }
    }
}

impl InputValue for SourceFiles {
    const KIND: Option<KindSpec> = None;
    const CARDINALITY: Cardinality = Cardinality::One;

    fn from_argument(argument: Option<&InputArgument>) -> Option<Self> {
        let Some(InputArgument::Files(files)) = argument else { return None };
        Some(files.clone())
    }

    /// Labels are prefixed by their role, except for the main input, `file` or `files`.
    fn record_dependency(&self, role: &str, dependencies: &mut Dependencies) {
        let prefix = if ["file", "files"].contains(&role) { String::new() } else { format!("{role}: ") };
        dependencies
            .files
            .extend(self.0.iter().map(|file| (format!("{prefix}{}", file.label), file.path.clone())));
    }
}

impl<T: InputValue> InputValue for Option<T> {
    const KIND: Option<KindSpec> = T::KIND;
    const CARDINALITY: Cardinality = Cardinality::Optional;

    fn from_argument(argument: Option<&InputArgument>) -> Option<Self> {
        if argument.is_none() { Some(None) } else { T::from_argument(argument).map(Some) }
    }

    fn record_dependency(&self, role: &str, dependencies: &mut Dependencies) {
        if let Some(value) = self {
            value.record_dependency(role, dependencies);
        }
    }
}

/// A struct with one field per role, each an [`InputValue`].
///
/// With `#[derive(StageInputs)]`, a field's doc comment is its help, and `#[input(...)]` takes `flatten`
/// for a nested struct, and the builder methods of [`InputSpec`].
pub trait StageInputs: Sized {
    fn list_specs() -> Vec<InputSpec>;

    fn from_arguments(arguments: &InputArguments) -> Result<Self, ParameterError>;

    fn record_dependencies(&self, dependencies: &mut Dependencies);
}

#[doc(hidden)]
pub fn read_input<T: InputValue>(arguments: &InputArguments, role: &str) -> Result<T, ParameterError> {
    let argument = arguments.get(role);
    T::from_argument(argument).ok_or_else(|| {
        ParameterError::new(
            role,
            if argument.is_none() { "this input is required" } else { "expected one input" },
        )
    })
}
