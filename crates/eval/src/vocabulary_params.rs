//! The parameters that select the words of an evaluation.

use analogon_model::{CaseRule, WordLookup, Words, ranges};
use analogon_stage::StageParams;
use bstr::BStr;

#[derive(Debug, Clone, StageParams)]
pub struct VocabularyParams {
    /// Use only the first N words
    #[param(default = 300_000, range = ranges::WORD_COUNT, value_name = "N", variable = "EVAL_LIMIT")]
    pub limit: usize,
    /// Match words only in the case in which they are written
    #[param(variable = "KEEP_CASE")]
    pub keep_case: bool,
}

impl VocabularyParams {
    /// A lookup with `default_rule`, or with the exact rule if `keep_case` is set.
    pub(crate) fn create_lookup<'a>(&self, words: Words<'a>, default_rule: CaseRule) -> WordLookup<'a> {
        WordLookup::new(words, default_rule.unless_case_kept(self.keep_case))
    }

    /// The case rule and the vocabulary size, as sentences for a table's notes.
    pub(crate) fn describe_lookup(&self, lookup: &WordLookup<'_>) -> String {
        format!(
            "{} {} words, with a limit of {}.",
            lookup.describe_rule(),
            lookup.vocabulary().len(),
            self.limit
        )
    }

    /// Why `lookup` lacks some of `words`; `None` if it has them all.
    pub(crate) fn diagnose_missing_words<'w>(
        &self,
        lookup: &WordLookup<'_>,
        words: impl IntoIterator<Item = &'w BStr>,
    ) -> Option<String> {
        let is_truncated = lookup.vocabulary().len() == self.limit;
        let limit_parameter = is_truncated.then_some("limit");
        lookup.diagnose_missing_words(words, limit_parameter)
    }
}
