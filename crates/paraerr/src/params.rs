//! Parameters that several stages share.

use crate::{
    error_terms::{Convention, TermRules},
    relation_pairs::PairSelection,
};
use analogon_stage::{OPEN_FRACTION, StageParams};

#[derive(Debug, Clone, StageParams)]
pub struct CaseParams {
    /// Match words only in their exact case
    #[param(variable = "KEEP_CASE")]
    pub keep_case: bool,
}

#[derive(Debug, Clone, StageParams)]
pub struct SelectionParams {
    #[param(flatten)]
    pub case: CaseParams,
    /// As a control, give each first word another pair's second word
    #[param(variable = "SHUFFLE")]
    pub shuffle: bool,
    /// Seed of shuffles, samples and resamples
    #[param(default = 1, variable = "SAMPLE_SEED")]
    pub seed: u64,
}

impl SelectionParams {
    pub fn to_selection(&self) -> PairSelection {
        PairSelection { keep_case: self.case.keep_case, shuffle_seed: self.shuffle.then_some(self.seed) }
    }
}

/// The parameters of a stage that measures each usable analogy.
#[derive(Debug, Clone, StageParams)]
pub struct StudyParams {
    #[param(flatten)]
    pub selection: SelectionParams,
    /// Output one row per analogy
    #[param(no_variable)]
    pub each: bool,
}

#[derive(Debug, Clone, StageParams)]
pub struct TermParams {
    /// Whose definitions to follow
    #[param(default = Convention::Definition, no_variable)]
    pub convention: Convention,
    /// The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10]
    #[param(range = OPEN_FRACTION, variable = "EPSILON")]
    pub epsilon: Option<f64>,
}

impl TermParams {
    pub fn to_rules(&self) -> TermRules {
        let epsilon = self.epsilon.unwrap_or(self.convention.default_epsilon());
        TermRules { convention: self.convention, epsilon }
    }

    /// Fills in `epsilon`, so that its default value and no value give the same cache key.
    pub(crate) fn resolve_epsilon(&mut self) {
        self.epsilon = Some(self.to_rules().epsilon);
    }
}

/// The parameters of a stage that measures the error terms of each usable analogy.
#[derive(Debug, Clone, StageParams)]
pub struct TermStudyParams {
    #[param(flatten)]
    pub terms: TermParams,
    #[param(flatten)]
    pub study: StudyParams,
}
