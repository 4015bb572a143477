//! The list of stages, and what each offers to an interface.

use crate::side_by_side::JoinSideBySide;
use analogon_stage::{InputPosition, InputSpec, MakeVariable, ParamSpec, StageDescriptor};
use std::sync::LazyLock;

/// Every stage, in the order of the help.
fn list_builtin_stages() -> Vec<StageDescriptor> {
    vec![
        StageDescriptor::new::<analogon_import::CountCorpus>(),
        // count
        StageDescriptor::new::<analogon_count::CountPairs>(),
        StageDescriptor::new::<analogon_count::CountTriples>(),
        StageDescriptor::new::<analogon_count::CountMerge>(),
        // pmi
        StageDescriptor::new::<analogon_pmi::PmiMatrix>(),
        StageDescriptor::new::<analogon_pmi::PmiSvd>(),
        // sgns
        StageDescriptor::new::<analogon_sgns::SgnsTrain>(),
        // pinv
        StageDescriptor::new::<analogon_pinv::PinvInvert>(),
        StageDescriptor::new::<analogon_pinv::PinvProject>(),
        // paraerr
        StageDescriptor::new::<analogon_paraerr::ParaerrCoverage>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrNorms>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrRanks>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrSearch>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrResidual>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrControls>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrExplain>(),
        StageDescriptor::new::<analogon_paraerr::ParaerrErrors>(),
        // reltransform
        StageDescriptor::new::<analogon_reltransform::ScoreBaseline>(),
        StageDescriptor::new::<analogon_reltransform::FitTransform>(),
        StageDescriptor::new::<analogon_reltransform::SweepTransform>(),
        StageDescriptor::new::<analogon_reltransform::ProjectOffsets>(),
        StageDescriptor::new::<analogon_reltransform::CompareMaps>(),
        StageDescriptor::new::<analogon_reltransform::ApplyTransform>(),
        // eval
        StageDescriptor::new::<analogon_eval::EvalAnalogy>(),
        StageDescriptor::new::<analogon_eval::EvalCompare>(),
        StageDescriptor::new::<analogon_eval::EvalOffsets>(),
        StageDescriptor::new::<analogon_eval::EvalSimilarity>(),
        StageDescriptor::new::<analogon_eval::EvalLinearity>(),
        StageDescriptor::new::<analogon_eval::EvalNeighbours>(),
        StageDescriptor::new::<JoinSideBySide>(),
        StageDescriptor::new::<analogon_import::ImportVectors>(),
        StageDescriptor::new::<analogon_import::ImportRelations>(),
        StageDescriptor::new::<analogon_import::ImportSimilarity>(),
        StageDescriptor::new::<analogon_import::ImportTable>(),
        StageDescriptor::new::<analogon_external::External>(),
    ]
}

/// Help for the first word of several stages' names. Without an entry, the first stage's help is used.
const GROUP_DESCRIPTIONS: &[(&str, &str)] = &[
    ("count", "Count a corpus's words, pairs and triples"),
    ("pmi", "Pointwise mutual information, and its truncated SVD"),
    ("sgns", "Skip-gram with negative sampling"),
    ("pinv", "The pseudo-inverse of a context matrix, and the vectors that it predicts"),
    ("paraerr", "Fournier and Dunbar's test of the paraphrase theory"),
    ("reltransform", "Taylor and Brychcín's linear map for each relation"),
    ("eval", "Score word vectors"),
    ("import", "Read a file into the store"),
];

/// A parameter that an interface offers with a stage.
#[derive(Debug, Clone, Copy)]
pub struct OfferedParam<'a> {
    /// The stage that declares it: the offered stage, or one that computes or imports an input.
    pub owner: &'a StageDescriptor,
    pub spec: &'a ParamSpec,
}

impl OfferedParam<'_> {
    /// The make variable that sets this parameter.
    pub fn variable_name(&self) -> Option<String> {
        let prefix = self.owner.name.split(' ').next().unwrap_or_default();
        match self.spec.variable {
            MakeVariable::Prefixed => {
                Some(format!("{prefix}_{}", self.spec.name).replace('-', "_").to_uppercase())
            }
            MakeVariable::Named(name) => Some(name.to_owned()),
            MakeVariable::None => None,
        }
    }
}

/// How an interface takes a parameter or an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ArgumentStyle {
    Positional,
    /// A flag or a Python keyword.
    Keyword,
}

impl From<&ParamSpec> for ArgumentStyle {
    fn from(spec: &ParamSpec) -> Self {
        if spec.is_positional { Self::Positional } else { Self::Keyword }
    }
}

impl From<&InputSpec> for ArgumentStyle {
    fn from(spec: &InputSpec) -> Self {
        if spec.position == InputPosition::Positional { Self::Positional } else { Self::Keyword }
    }
}

/// The options of `export`, which is not a stage, that libraries name in their messages.
const EXPORT_OPTIONS: &[&str] = &["force"];

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::default);

#[derive(Debug, Clone)]
pub struct Registry {
    stages: Vec<StageDescriptor>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { stages: list_builtin_stages() }
    }
}

impl Registry {
    /// Every stage, including internal ones.
    pub fn stages(&self) -> &[StageDescriptor] {
        &self.stages
    }

    /// The stages that interfaces offer.
    pub fn public_stages(&self) -> impl Iterator<Item = &StageDescriptor> {
        self.stages.iter().filter(|stage| !stage.is_internal)
    }

    /// Looks a stage up by its name or an alias.
    pub fn find_stage(&self, name: &str) -> Option<&StageDescriptor> {
        self.stages.iter().find(|stage| stage.name == name || stage.aliases.contains(&name))
    }

    pub fn find_group_description(&self, group: &str) -> Option<&'static str> {
        GROUP_DESCRIPTIONS.iter().find(|(name, _)| *name == group).map(|(_, description)| *description)
    }

    /// The style of the parameter or input `name` of `stage`, or else of any stage.
    pub fn find_argument_style(&self, stage: Option<&StageDescriptor>, name: &str) -> Option<ArgumentStyle> {
        let find_in_stage = |stage: &StageDescriptor| {
            let param = stage.params.iter().find(|spec| spec.name == name);
            let input = stage.inputs.iter().find(|spec| spec.role == name && spec.is_offered());
            param.map(ArgumentStyle::from).or(input.map(ArgumentStyle::from))
        };
        let export_option = EXPORT_OPTIONS.contains(&name).then_some(ArgumentStyle::Keyword);
        stage.into_iter().chain(&self.stages).find_map(find_in_stage).or(export_option)
    }

    /// The stage that imports a file given for `input`.
    pub fn find_importer(&self, input: &InputSpec) -> Option<&StageDescriptor> {
        self.find_stage(input.kind.filter(|kind| kind.is_importable)?.producer)
    }

    /// The stage that computes `input`, if it is declared `computed_by`.
    pub fn find_input_stage(&self, input: &InputSpec) -> Option<&StageDescriptor> {
        let InputPosition::ComputedBy(name) = input.position else { return None };
        Some(self.find_stage(name).unwrap_or_else(|| panic!("the stage {name:?} is not registered")))
    }

    /// The parameters of `stage`, then those of the stages that compute its inputs, then the import options
    /// of the stages that import its inputs. A name appears once.
    pub fn list_offered_params<'a>(&'a self, stage: &'a StageDescriptor) -> Vec<OfferedParam<'a>> {
        let list_params =
            |owner: &'a StageDescriptor| owner.params.iter().map(move |spec| OfferedParam { owner, spec });
        let input_stages = stage.inputs.iter().filter_map(|input| self.find_input_stage(input));
        let importers = stage.inputs.iter().filter_map(|input| self.find_importer(input));
        let candidates = list_params(stage)
            .chain(input_stages.flat_map(list_params))
            .chain(importers.flat_map(list_params).filter(|param| param.spec.is_import_option));
        let mut offered: Vec<OfferedParam<'a>> = Vec::new();
        for candidate in candidates.filter(|param| !param.spec.is_internal) {
            if offered.iter().all(|param| param.spec.name != candidate.spec.name) {
                offered.push(candidate);
            }
        }
        offered
    }
}
