//! The word pairs of each relation, looked up in the corpus's vocabulary.

use analogon_model::{CaseRule, Counts, Relation, Relations, WordLookup};
use analogon_numeric::random;
use analogon_runtime::Progress;
use analogon_stage::StageParams;
use anyhow::Result;
use bstr::{BStr, ByteSlice};
use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use rayon::prelude::*;

#[derive(Debug, Clone, Copy, StageParams)]
pub struct PairSelection {
    /// Match words only in their exact case
    #[param(no_variable)]
    pub keep_case: bool,
    /// Shuffle the second words with this seed
    #[param(no_variable)]
    pub shuffle_seed: Option<u64>,
}

impl PairSelection {
    /// Sentences for a table's notes, given the rule that the lookup applied.
    pub fn format_note(&self, case_rule: CaseRule) -> String {
        let shuffle_note = if self.shuffle_seed.is_some() { " The pairs are shuffled." } else { "" };
        format!("{}{shuffle_note}", case_rule.describe())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct RelationWord<'a> {
    /// As the relations file has it.
    pub spelling: &'a BStr,
    /// `None` outside the corpus's vocabulary.
    pub id: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub struct WordPair<'a> {
    pub first: RelationWord<'a>,
    pub second: RelationWord<'a>,
}

/// Equal for two spellings that count as the same word.
#[derive(Clone, PartialEq, Eq, Hash)]
enum WordIdentity {
    Known(u32),
    Unknown(Vec<u8>),
}

impl RelationWord<'_> {
    fn to_identity(self, case_rule: CaseRule) -> WordIdentity {
        match self.id {
            Some(id) => WordIdentity::Known(id),
            None if case_rule == CaseRule::Exact => WordIdentity::Unknown(self.spelling.to_vec()),
            None => WordIdentity::Unknown(self.spelling.to_lowercase()),
        }
    }
}

/// Each pair's word and first answer, without repeats and without words paired with themselves.
fn list_distinct_pairs<'a>(relation: &'a Relation, lookup: &WordLookup<'_>) -> Vec<WordPair<'a>> {
    let look_up_word = |spelling: &'a BStr| RelationWord { spelling, id: lookup.find_id(spelling) };
    let mut seen_pairs = HashSet::default();
    let mut pairs = Vec::new();
    for pair in &relation.pairs {
        let first = look_up_word(pair.word.as_bstr());
        let second = look_up_word(pair.answers[0].as_bstr());
        let identities = [first, second].map(|word| word.to_identity(lookup.rule()));
        if identities[0] != identities[1] && seen_pairs.insert(identities) {
            pairs.push(WordPair { first, second });
        }
    }
    pairs
}

/// The distinct pairs of each of `relations`. With `shuffle_seed`, each first word gets the second word of
/// another pair.
pub fn select_pairs<'a>(
    relations: &'a Relations,
    lookup: &WordLookup<'_>,
    shuffle_seed: Option<u64>,
) -> Vec<Vec<WordPair<'a>>> {
    let select_relation_pairs = |(relation_index, relation): (usize, &'a Relation)| {
        let pairs = list_distinct_pairs(relation, lookup);
        let Some(seed) = shuffle_seed.filter(|_| pairs.len() >= 2) else { return pairs };
        let mut rng = random::create_stream(seed, &[relation_index]);
        let permutation = random::sample_derangement(&mut rng, pairs.len());
        let shuffled = pairs.iter().zip(permutation);
        shuffled.map(|(pair, other_index)| WordPair { second: pairs[other_index].second, ..*pair }).collect()
    };
    relations.0.iter().enumerate().map(select_relation_pairs).collect()
}

/// Why the words of `relations` form no analogy under `lookup`, as a clause for an error message.
pub(crate) fn diagnose_lookup(relations: &Relations, lookup: &WordLookup<'_>) -> Option<String> {
    let merged_pairs = lookup.diagnose_merged_pairs(relations);
    merged_pairs.or_else(|| lookup.diagnose_missing_words(relations.iter_question_words(), None))
}

/// Which word sets of one relation are well defined: their two words have a pair count.
///
/// The analogy of pairs i and j has W = {first of i, second of j} and W* = {first of j, second of i}.
pub struct WellDefinedSets {
    /// Bit j of row i is for the first word of pair i and the second word of pair j. The diagonal is clear.
    rows: Vec<FixedBitSet>,
}

impl WellDefinedSets {
    pub fn from_pairs(pair_counts: &Counts<'_>, pairs: &[WordPair<'_>], progress: &Progress) -> Result<Self> {
        let compute_row = |(pair_index, pair): (usize, &WordPair<'_>)| {
            progress.check_cancelled()?;
            let Some(first_word) = pair.first.id else { return Ok(FixedBitSet::new()) };
            let mut contexts = FixedBitSet::with_capacity(pair_counts.metadata.words);
            pair_counts.read_word_row(first_word)?.for_each(|context, _| contexts.insert(context as usize));
            let mut row = FixedBitSet::with_capacity(pairs.len());
            for (other_index, other) in pairs.iter().enumerate() {
                row.set(other_index, other.second.id.is_some_and(|id| contexts.contains(id as usize)));
            }
            row.remove(pair_index);
            Ok(row)
        };
        Ok(Self { rows: pairs.par_iter().enumerate().map(compute_row).collect::<Result<_>>()? })
    }

    pub fn count_sets(&self) -> usize {
        self.rows.iter().map(|row| row.count_ones(..)).sum()
    }

    /// The pair indices i < j of each analogy whose sets are both well defined, in lexicographic order.
    pub fn iter_analogies(&self) -> impl Iterator<Item = [usize; 2]> {
        self.rows.iter().enumerate().flat_map(move |(source, row)| {
            let targets =
                row.ones().filter(move |target| *target > source && self.rows[*target].contains(source));
            targets.map(move |target| [source, target])
        })
    }
}
