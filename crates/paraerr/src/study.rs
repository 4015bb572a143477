//! The usable analogies of a set of relations, and which of them given vectors solve.

use crate::{
    analogy::{PerSet, SetCounts, WordSet},
    relation_pairs::{PairSelection, WellDefinedSets, WordPair, diagnose_lookup, select_pairs},
};
use analogon_model::{CaseRule, Counts, Relations, Vectors, WordLookup, rows::Row};
use analogon_runtime::Progress;
use analogon_search::{ProbeSet, SearchSpace};
use analogon_statistics::AnalogyPairs;
use anyhow::{Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Every stage holds a few hundred bytes for each analogy.
const MAX_ANALOGY_COUNT: usize = 5_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Analogy {
    /// Its relation, and the indices of its two pairs.
    pub origin: AnalogyPairs,
    /// The ids of a, a*, b and b* in the corpus's vocabulary.
    pub words: [u32; 4],
}

impl Analogy {
    pub fn word_sets(&self) -> PerSet<WordSet> {
        PerSet::from_words(self.words)
    }
}

/// Which analogies 3CosAdd solves by the conventional score, which excludes a, a* and b as answers.
pub struct Outcomes {
    /// `None` for an analogy with a word that the vectors lack.
    pub is_solved: Vec<Option<bool>>,
    /// The rule of the lookup in the vectors' vocabulary.
    pub case_rule: CaseRule,
}

/// The usable analogies: all four words are top words, and both sets are well defined and attested.
pub struct Study<'a> {
    pub triples: &'a Counts<'a>,
    pub relations: &'a Relations,
    /// Sorted by relation.
    pub analogies: Vec<Analogy>,
    /// Set by [`Self::solve_analogies`].
    pub outcomes: Option<Outcomes>,
    /// The rule of the lookup in the corpus's vocabulary.
    pub case_rule: CaseRule,
    pub selection: PairSelection,
    pairs_by_relation: Vec<Vec<WordPair<'a>>>,
    rows_by_set: HashMap<WordSet, Row<'a>>,
}

impl<'a> Study<'a> {
    pub fn new(
        pair_counts: &Counts<'_>,
        triples: &'a Counts<'a>,
        relations: &'a Relations,
        selection: PairSelection,
        progress: &Progress,
    ) -> Result<Self> {
        pair_counts.check_compatible(triples)?;
        let lookup = WordLookup::for_relations(triples.words, relations, selection.keep_case);
        let mut pairs_by_relation = select_pairs(relations, &lookup, selection.shuffle_seed);
        let top_word_count = triples.group_count();
        for pair in pairs_by_relation.iter_mut().flatten() {
            if get_top_word_ids(pair, top_word_count).is_none() {
                pair.first.id = None;
                pair.second.id = None;
            }
        }
        let count_top_pairs = |pairs: &[WordPair<'_>]| pairs.iter().filter_map(|pair| pair.first.id).count();
        if pairs_by_relation.iter().all(|pairs| count_top_pairs(pairs) < 2) {
            let cause =
                diagnose_lookup(relations, &lookup).map(|cause| format!(": {cause}")).unwrap_or_default();
            bail!(
                "no analogy has all four words among the corpus's top {top_word_count}, which is set when the \
                 triples are counted{cause}"
            );
        }

        let mut analogies = list_well_defined_analogies(pair_counts, &pairs_by_relation, progress)?;
        let rows_by_set = read_attested_rows(triples, &analogies, progress)?;
        analogies
            .retain(|analogy| analogy.word_sets().to_array().iter().all(|set| rows_by_set.contains_key(set)));
        let case_rule = lookup.rule();
        Ok(Self {
            triples,
            relations,
            analogies,
            outcomes: None,
            case_rule,
            selection,
            pairs_by_relation,
            rows_by_set,
        })
    }

    pub fn get_set_counts(&self, analogy: &Analogy) -> SetCounts<'a> {
        let sets = analogy.word_sets();
        SetCounts { sets, rows: sets.map(|set| self.rows_by_set[&set]) }
    }

    /// The id of each word of each analogy, with repeats.
    pub fn iter_words(&self) -> impl Iterator<Item = u32> {
        self.analogies.iter().flat_map(|analogy| analogy.words)
    }

    /// `None` without vectors, or if they lack a word of the analogy.
    pub fn is_solved(&self, analogy_index: usize) -> Option<bool> {
        self.outcomes.as_ref()?.is_solved[analogy_index]
    }

    /// The same kind of lookup as for the corpus, in the vocabulary of `vectors`.
    pub fn create_lookup<'v>(&self, vectors: Vectors<'v>) -> WordLookup<'v> {
        WordLookup::for_relations(vectors.words, self.relations, self.selection.keep_case)
    }

    /// The ids of each analogy's a, a*, b and b* under `lookup`, or `None` if one is missing.
    pub fn look_up_analogies(&self, lookup: &WordLookup<'_>) -> Result<Vec<Option<[u32; 4]>>> {
        let look_up_pair = |pair: &WordPair<'_>| {
            Some([lookup.find_id(pair.first.spelling)?, lookup.find_id(pair.second.spelling)?])
        };
        let ids_by_relation: Vec<Vec<Option<[u32; 2]>>> =
            self.pairs_by_relation.iter().map(|pairs| pairs.iter().map(look_up_pair).collect()).collect();
        let look_up_analogy = |analogy: &Analogy| {
            let AnalogyPairs { relation, pairs: [source, target] } = analogy.origin;
            let [a, a_star] = ids_by_relation[relation][source as usize]?;
            let [b, b_star] = ids_by_relation[relation][target as usize]?;
            Some([a, a_star, b, b_star])
        };
        let word_ids: Vec<_> = self.analogies.iter().map(look_up_analogy).collect();
        if !word_ids.is_empty() && word_ids.iter().all(Option::is_none) {
            let cause = diagnose_lookup(self.relations, lookup).unwrap_or_default();
            bail!("the vectors have the four words of no usable analogy: {cause}");
        }
        Ok(word_ids)
    }

    /// Sets [`Self::outcomes`]. Every word of `vectors` is a candidate answer.
    pub fn solve_analogies(&mut self, vectors: Vectors<'_>, progress: &Progress) -> Result<()> {
        let lookup = self.create_lookup(vectors);
        let word_ids = self.look_up_analogies(&lookup)?;
        let mut probes = ProbeSet::new(vectors.matrix, true);
        let mut queries = Vec::new();
        for &[a, a_star, b, _] in word_ids.iter().flatten() {
            progress.check_cancelled()?;
            queries.push(probes.build_analogy_query([a, a_star, b], lookup.list_forms([a, a_star, b])));
        }
        let mut results =
            SearchSpace::new(vectors.matrix).find_nearest(&probes, &queries, 1, progress)?.into_iter();
        let check_answer = |words: Option<[u32; 4]>| {
            let [.., b_star] = words?;
            Some(results.next()?.check_answers(&lookup.list_forms([b_star])).is_correct)
        };
        let is_solved = word_ids.into_iter().map(check_answer).collect();
        self.outcomes = Some(Outcomes { is_solved, case_rule: lookup.rule() });
        Ok(())
    }
}

fn get_top_word_ids(pair: &WordPair<'_>, top_word_count: u32) -> Option<[u32; 2]> {
    let ids = [pair.first.id?, pair.second.id?];
    ids.iter().all(|id| *id < top_word_count).then_some(ids)
}

fn list_well_defined_analogies(
    pair_counts: &Counts<'_>,
    pairs_by_relation: &[Vec<WordPair<'_>>],
    progress: &Progress,
) -> Result<Vec<Analogy>> {
    let mut analogies = Vec::new();
    for (relation, pairs) in pairs_by_relation.iter().enumerate() {
        for [source, target] in WellDefinedSets::from_pairs(pair_counts, pairs, progress)?.iter_analogies() {
            ensure!(
                analogies.len() < MAX_ANALOGY_COUNT,
                "more than {MAX_ANALOGY_COUNT} analogies are well defined, which is the limit; use fewer pairs"
            );
            let words =
                [pairs[source].first, pairs[source].second, pairs[target].first, pairs[target].second];
            analogies.push(Analogy {
                origin: AnalogyPairs { relation, pairs: [source as u32, target as u32] },
                words: words.map(|word| word.id.expect("the words of a well-defined set have ids")),
            });
        }
    }
    Ok(analogies)
}

/// The row of each attested set of `analogies`. Each group of the triples is read at most once.
fn read_attested_rows<'a>(
    triples: &Counts<'a>,
    analogies: &[Analogy],
    progress: &Progress,
) -> Result<HashMap<WordSet, Row<'a>>> {
    let mut partners_by_group: BTreeMap<u32, HashSet<u32>> = BTreeMap::new();
    for [frequent_word, rare_word] in analogies.iter().flat_map(|analogy| analogy.word_sets().to_array()) {
        partners_by_group.entry(rare_word).or_default().insert(frequent_word);
    }
    let read_group = |(rare_word, partners): (&u32, &HashSet<u32>)| {
        progress.check_cancelled()?;
        let rows = triples.read_pair_rows(*rare_word)?;
        Ok(rows
            .filter(|([frequent_word, _], _)| partners.contains(frequent_word))
            .take(partners.len())
            .collect())
    };
    let rows_by_group: Vec<Vec<_>> = partners_by_group.par_iter().map(read_group).collect::<Result<_>>()?;
    Ok(rows_by_group.into_iter().flatten().collect())
}
