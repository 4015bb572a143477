//! The inputs and parameters of the stages that examine one analogy, given as four words.

use crate::{
    analogy::{PerSet, SetCounts, format_word_set},
    error_terms::{ErrorVectors, Marginals},
    params::{CaseParams, TermParams},
};
use analogon_model::{CaseRule, Counts, WordLookup, kinds};
use analogon_runtime::Progress;
use analogon_stage::{ArtifactId, StageInputs, StageParams};
use anyhow::Result;

#[derive(StageInputs)]
pub struct TripleInputs {
    /// A result of `count triples`
    pub triples: ArtifactId<kinds::Triples>,
}

#[derive(Debug, Clone, StageParams)]
pub struct AnalogyParams {
    /// The first word of a : a* :: b : b*
    #[param(positional)]
    pub a: String,
    /// The second word
    #[param(positional)]
    pub a_star: String,
    /// The third word
    #[param(positional)]
    pub b: String,
    /// The fourth word
    #[param(positional)]
    pub b_star: String,
    #[param(flatten)]
    pub terms: TermParams,
    #[param(flatten)]
    pub case: CaseParams,
}

/// Why a word or a word set has no counts.
pub(crate) struct MissingCounts {
    pub item: String,
    pub reason: String,
}

pub(crate) enum AnalogyLookup<'a> {
    Defined(SetCounts<'a>),
    Undefined(Vec<MissingCounts>),
}

impl AnalogyParams {
    pub(crate) fn case_rule(&self) -> CaseRule {
        CaseRule::ExactFirst.unless_case_kept(self.case.keep_case)
    }

    pub(crate) fn look_up_counts<'a>(&self, triples: &Counts<'a>) -> Result<AnalogyLookup<'a>> {
        let lookup = WordLookup::new(triples.words, self.case_rule());
        let top_word_count = triples.group_count();
        let mut word_ids = Vec::new();
        let mut missing = Vec::new();
        for word in [&self.a, &self.a_star, &self.b, &self.b_star] {
            let reason = match lookup.find_id(word.as_bytes()) {
                None => "not in the corpus's vocabulary".to_owned(),
                Some(id) if id >= top_word_count => {
                    format!("word {} by frequency, and only the top {top_word_count} are paired", id + 1)
                }
                Some(id) => {
                    word_ids.push(id);
                    continue;
                }
            };
            missing.push(MissingCounts { item: word.clone(), reason });
        }
        let Ok(word_ids) = word_ids.try_into() else { return Ok(AnalogyLookup::Undefined(missing)) };

        let counts = SetCounts::read(triples, PerSet::from_words(word_ids))?;
        for (set, row) in counts.sets.to_array().into_iter().zip(counts.rows.to_array()) {
            if row.is_empty() {
                let reason = format!(
                    "not attested: no context has both words within {} tokens",
                    triples.metadata.window
                );
                missing.push(MissingCounts { item: format_word_set(triples, set), reason });
            }
        }
        Ok(if missing.is_empty() {
            AnalogyLookup::Defined(counts)
        } else {
            AnalogyLookup::Undefined(missing)
        })
    }

    pub(crate) fn compute_error_vectors(
        &self,
        triples: &Counts<'_>,
        counts: &SetCounts<'_>,
        progress: &Progress,
    ) -> Result<ErrorVectors> {
        let marginals = Marginals::read(triples, counts.sets.to_array().into_iter().flatten(), progress)?;
        Ok(marginals.compute_error_vectors(counts, self.terms.to_rules()))
    }

    /// Sentences for a table's notes.
    pub(crate) fn describe_rules(&self) -> String {
        format!("{} {}", self.terms.to_rules().describe_rules(), self.case_rule().describe())
    }
}
