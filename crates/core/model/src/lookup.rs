//! The word lookup that every stage uses to find the row of a word.
//!
//! Under every rule, canonically equivalent spellings (NFC and NFD) match.

use crate::{
    relations::Relations,
    spelling::{to_canonical_key, to_lowercase_key, to_uppercase_key},
    words::Words,
};
use bstr::{BStr, ByteSlice};
use foldhash::{HashMap, HashMapExt};
use std::{borrow::Cow, iter};

/// A test set is cased like a vocabulary only if this share of its matching words have their own row.
const MIN_EXACT_MATCH_SHARE: f64 = 0.95;
/// The number of vocabulary words that a diagnosis quotes.
const SAMPLE_WORD_COUNT: usize = 3;

/// How letter case affects a lookup.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CaseRule {
    /// A word matches only its own row.
    Exact,
    /// A word gets its own row if it has one, and otherwise its first form in another case.
    ExactFirst,
    /// gensim's rule: a word gets its first form in any case, and all its forms count as that word.
    Fold,
}

impl CaseRule {
    /// [`Self::Exact`] if `keep_case` is set, and otherwise this rule.
    pub fn unless_case_kept(self, keep_case: bool) -> Self {
        if keep_case { Self::Exact } else { self }
    }

    /// A sentence for a table's notes.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Exact => "Case kept: a word matches only its own row.",
            Self::ExactFirst => {
                "Exact match first: a word with no row of its own gets its first form in another case."
            }
            Self::Fold => "Case folded as in gensim: a word gets its first form in any case.",
        }
    }
}

/// An index from words to their ids in one vocabulary.
pub struct WordLookup<'a> {
    vocabulary: Words<'a>,
    rule: CaseRule,
    /// The key of `first_ids`. Words that match under `rule` have equal keys.
    to_key: fn(&[u8]) -> Cow<'_, [u8]>,
    first_ids: HashMap<Cow<'a, [u8]>, u32>,
    /// For each word, the next word with the same key.
    next_ids: Vec<Option<u32>>,
}

impl<'a> WordLookup<'a> {
    pub fn new(vocabulary: Words<'a>, rule: CaseRule) -> Self {
        let to_key = if rule == CaseRule::Exact { to_canonical_key } else { to_uppercase_key };
        let mut first_ids = HashMap::with_capacity(vocabulary.len());
        let mut next_ids = vec![None; vocabulary.len()];
        for id in (0..vocabulary.len() as u32).rev() {
            next_ids[id as usize] = first_ids.insert(to_key(vocabulary.get(id)), id);
        }
        Self { vocabulary, rule, to_key, first_ids, next_ids }
    }

    /// The default lookup for the words of `relations`, which suits cased and uncased vocabularies.
    ///
    /// The rule is [`CaseRule::ExactFirst`], unless `keep_case` is set or the relations are cased like the
    /// vocabulary. Then it is [`CaseRule::Exact`]: where both sides distinguish case, `anchorage` is
    /// a different word from a missing `Anchorage`.
    pub fn for_relations(vocabulary: Words<'a>, relations: &Relations, keep_case: bool) -> Self {
        let mut lookup = Self::new(vocabulary, CaseRule::ExactFirst.unless_case_kept(keep_case));
        if !keep_case && lookup.is_cased_like(relations.iter_question_words()) {
            lookup.rule = CaseRule::Exact;
        }
        lookup
    }

    /// Whether most of the capitalised `words`, and nearly all `words`, have their own row.
    /// Words that match in no case are ignored.
    fn is_cased_like<'w>(&self, words: impl Iterator<Item = &'w BStr>) -> bool {
        let matching_words: Vec<&BStr> = words.filter(|word| self.find_id(word).is_some()).collect();
        let mut capitalised_words = matching_words.clone();
        capitalised_words.retain(|word| word.chars().any(char::is_uppercase));
        let compute_exact_share = |words: &[&BStr]| {
            let exact_count = words.iter().filter(|word| self.find_own_row(word).is_some()).count();
            exact_count as f64 / words.len().max(1) as f64
        };
        compute_exact_share(&capitalised_words) > 0.5
            && compute_exact_share(&matching_words) >= MIN_EXACT_MATCH_SHARE
    }

    pub fn vocabulary(&self) -> Words<'a> {
        self.vocabulary
    }

    /// The rule that this lookup applies.
    pub fn rule(&self) -> CaseRule {
        self.rule
    }

    /// The rule that this lookup applies, as a sentence for a table's notes.
    pub fn describe_rule(&self) -> &'static str {
        self.rule.describe()
    }

    /// The id of the row that stands for `word`.
    pub fn find_id(&self, word: &[u8]) -> Option<u32> {
        match self.rule {
            CaseRule::Exact => self.find_own_row(word),
            CaseRule::ExactFirst => self.find_own_row(word).or_else(|| self.find_first_form(word)),
            CaseRule::Fold => self.find_first_form(word),
        }
    }

    /// Every row that counts as the same word as one of `ids`: its canonically equivalent spellings,
    /// and under [`CaseRule::Fold`] its forms in any case. Use it for excluded words and for answers.
    pub fn list_forms(&self, ids: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let to_key = if self.rule == CaseRule::Fold { to_lowercase_key } else { to_canonical_key };
        self.list_equivalent_ids(ids, to_key)
    }

    /// Like [`Self::list_forms`], but with the forms in any case under every rule except [`CaseRule::Exact`].
    pub fn list_case_forms(&self, ids: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let to_key = if self.rule == CaseRule::Exact { to_canonical_key } else { to_lowercase_key };
        self.list_equivalent_ids(ids, to_key)
    }

    fn list_equivalent_ids(
        &self,
        ids: impl IntoIterator<Item = u32>,
        to_key: fn(&[u8]) -> Cow<'_, [u8]>,
    ) -> Vec<u32> {
        let list_word_forms = |id| self.iter_equivalent_ids(self.vocabulary.get(id), to_key);
        ids.into_iter().flat_map(list_word_forms).collect()
    }

    /// The ids of the words that have the same index key as `word`, in ascending order.
    fn iter_candidate_ids(&self, word: &[u8]) -> impl Iterator<Item = u32> {
        let first_id = self.first_ids.get(&*(self.to_key)(word)).copied();
        iter::successors(first_id, |id| self.next_ids[*id as usize])
    }

    /// The ids of the candidates that equal `word` under `to_key`, in ascending order.
    fn iter_equivalent_ids(
        &self,
        word: &[u8],
        to_key: fn(&[u8]) -> Cow<'_, [u8]>,
    ) -> impl Iterator<Item = u32> {
        let key = to_key(word);
        self.iter_candidate_ids(word).filter(move |id| to_key(self.vocabulary.get(*id)) == key)
    }

    /// The row with the same bytes as `word`, or else the first canonically equivalent one.
    pub fn find_own_row(&self, word: &[u8]) -> Option<u32> {
        let identical_id = self.iter_candidate_ids(word).find(|id| self.vocabulary.get(*id) == word);
        identical_id.or_else(|| self.iter_equivalent_ids(word, to_canonical_key).next())
    }

    /// The first row that differs from `word` only in case, or else the first with the same upper case.
    /// So `masse` gets the row of `maße` only if the vocabulary has `masse` in no case.
    fn find_first_form(&self, word: &[u8]) -> Option<u32> {
        let same_letters_id = self.iter_equivalent_ids(word, to_lowercase_key).next();
        same_letters_id.or_else(|| self.iter_candidate_ids(word).next())
    }

    /// Explains why `words` are missing, as a clause for an error message; `None` if none is missing.
    ///
    /// `limit_parameter` names the parameter that truncated the vocabulary, if one did.
    pub fn diagnose_missing_words<'w>(
        &self,
        words: impl IntoIterator<Item = &'w BStr>,
        limit_parameter: Option<&str>,
    ) -> Option<String> {
        let missing_words: Vec<&BStr> =
            words.into_iter().filter(|word| self.find_id(word).is_none()).collect();
        let first_missing = missing_words.first()?;
        if let Some(diagnosis) = self.diagnose_case_mismatch(&missing_words) {
            return Some(diagnosis);
        }
        let word_count = self.vocabulary.len();
        let samples = self.sample_vocabulary();
        Some(match limit_parameter {
            Some(parameter) => format!(
                "words such as {first_missing:?} are not within the limit of {word_count} words, which \
                 include {samples:?}; raise `{parameter}`, or check the language"
            ),
            None => format!(
                "the vocabulary lacks words such as {first_missing:?}, and has {samples:?}; check that the \
                 language is the same, and that the words carry no prefix or tag"
            ),
        })
    }

    /// Reports a case mismatch if it explains at least a tenth of `missing_words`.
    fn diagnose_case_mismatch(&self, missing_words: &[&BStr]) -> Option<String> {
        if self.rule != CaseRule::Exact {
            return None;
        }
        let folding_lookup = Self::new(self.vocabulary, CaseRule::Fold);
        let find_other_form = |word: &&BStr| folding_lookup.find_id(word).map(|id| self.vocabulary.get(id));
        if missing_words.iter().filter_map(find_other_form).count() * 10 < missing_words.len() {
            return None;
        }
        let word = missing_words.iter().find(|word| find_other_form(word).is_some())?;
        let other_form = find_other_form(word)?;
        // `for_relations` selects the exact rule on a case-folding index; `keep_case` on an exact one.
        let is_case_kept = (self.to_key)(b"A") != (self.to_key)(b"a");
        let advice = if is_case_kept { "drop `keep_case`" } else { "write the words as the vocabulary does" };
        Some(format!("the case differs: the vocabulary has {other_form:?} and not {word:?}; {advice}"))
    }

    /// A few words of the vocabulary. The first hundredth is skipped: it is often punctuation.
    pub fn sample_vocabulary(&self) -> Vec<&'a BStr> {
        self.vocabulary.iter().skip(self.vocabulary.len() / 100).take(SAMPLE_WORD_COUNT).collect()
    }

    /// Reports the pairs whose two words differ but get one row, as a sentence; `None` if there is none.
    pub fn diagnose_merged_pairs(&self, relations: &Relations) -> Option<String> {
        let mut merged_pairs = relations.0.iter().flat_map(|relation| &relation.pairs).filter(|pair| {
            let answer = &pair.answers[0];
            let word_id = self.find_id(&pair.word);
            to_canonical_key(&pair.word) != to_canonical_key(answer)
                && word_id.is_some()
                && word_id == self.find_id(answer)
        });
        let example = merged_pairs.next()?;
        let pair_count = 1 + merged_pairs.count();
        let advice = if self.rule == CaseRule::Fold { "; `keep_case` tells them apart" } else { "" };
        Some(format!(
            "Case folding gives both words of {pair_count} pairs the same row, such as {:?} and {:?}{advice}.",
            example.word, example.answers[0]
        ))
    }
}

impl Words<'_> {
    /// For each of these words, its id in `other`. Artifacts are joined by word, never by row order.
    ///
    /// Case is kept. A canonically equivalent spelling matches, unless its row is another word's own.
    pub fn map_ids_into(&self, other: Words<'_>) -> Vec<Option<u32>> {
        let lookup = WordLookup::new(other, CaseRule::Exact);
        let mut ids: Vec<Option<u32>> = self.iter().map(|word| lookup.find_id(word)).collect();
        let mut is_matched_exactly = vec![false; other.len()];
        for (word, id) in self.iter().zip(&ids) {
            if let Some(id) = *id {
                is_matched_exactly[id as usize] |= other.get(id) == word;
            }
        }
        for (word, id) in self.iter().zip(&mut ids) {
            id.take_if(|id| is_matched_exactly[*id as usize] && other.get(*id) != word);
        }
        ids
    }
}
