//! Collecting the pairs and questions of one file into relations.

use crate::{input::text::quote_bytes, notes::OccurrenceCounter};
use analogon_model::{Pair, Relation};
use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};
use indexmap::{IndexMap, IndexSet};

/// Every two pairs of a relation make a question, so the work grows with the square of this.
pub const MAX_PAIRS: usize = 2000;

#[derive(Default)]
struct RelationEntries {
    pairs: IndexSet<Pair>,
    /// Indices into `pairs`. Empty if the file lists pairs.
    questions: Vec<[u32; 2]>,
}

impl RelationEntries {
    /// 2 for pairs and 4 for questions; `None` before the first entry.
    fn word_count(&self) -> Option<usize> {
        (!self.pairs.is_empty()).then_some(if self.questions.is_empty() { 2 } else { 4 })
    }

    fn insert_pair(&mut self, word: &BString, answers: Vec<BString>) -> Result<u32> {
        let (index, _) = self.pairs.insert_full(Pair { word: word.clone(), answers });
        ensure!(
            self.pairs.len() <= MAX_PAIRS,
            "the relation has more than {MAX_PAIRS} pairs, which is the limit; split it"
        );
        Ok(index as u32)
    }
}

pub struct RelationsBuilder {
    /// Whether `/` separates the alternatives of a pair's answer, as in BATS.
    has_alternatives: bool,
    entries_by_name: IndexMap<String, RelationEntries>,
    repeated_pairs: OccurrenceCounter,
}

impl RelationsBuilder {
    pub fn new(has_alternatives: bool) -> Self {
        Self {
            has_alternatives,
            entries_by_name: IndexMap::new(),
            repeated_pairs: OccurrenceCounter::default(),
        }
    }

    /// Whether `relation_name` lists pairs, and not questions.
    pub fn has_pairs(&self, relation_name: &str) -> bool {
        self.entries_by_name.get(relation_name).is_some_and(|entries| entries.word_count() == Some(2))
    }

    /// Adds a pair of 2 `words`, or a question of 4. One relation cannot have both.
    pub fn add_entry(&mut self, relation_name: &str, words: &[BString]) -> Result<()> {
        let entries = self.entries_by_name.entry(relation_name.to_owned()).or_default();
        let word_count = words.iter().filter(|word| !word.is_empty()).count();
        match (entries.word_count().unwrap_or(words.len()), words) {
            (2, [word, answer]) if word_count == 2 => {
                let alternatives = answer.split(|byte| self.has_alternatives && *byte == b'/');
                let answers: IndexSet<&[u8]> =
                    alternatives.map(<[u8]>::trim_ascii).filter(|answer| !answer.is_empty()).collect();
                ensure!(!answers.is_empty(), "{} has no answer", quote_bytes(word));
                let pair_count = entries.pairs.len();
                entries.insert_pair(word, answers.into_iter().map(BString::from).collect())?;
                if entries.pairs.len() == pair_count {
                    self.repeated_pairs
                        .record_occurrence(|| format!("{:?} {:?}", word.as_bstr(), answer.as_bstr()));
                }
            }
            (4, [a, a_star, b, b_star]) if word_count == 4 => {
                let question = [
                    entries.insert_pair(a, vec![a_star.clone()])?,
                    entries.insert_pair(b, vec![b_star.clone()])?,
                ];
                entries.questions.push(question);
            }
            (2, _) => bail!("expected 2 words, found {word_count}; write each pair as \"king<tab>queen\""),
            (4, _) => {
                bail!("expected 4 words, found {word_count}; write each analogy as \"man king woman queen\"")
            }
            (column_count, _) => {
                bail!(
                    "expected a pair or an analogy of 4 words, found {column_count} columns; set `columns` or `delimiter` to select them"
                )
            }
        }
        Ok(())
    }

    /// `name` is the file's, for messages.
    pub fn finish(self, name: &str, notes: &mut Vec<String>) -> Result<Vec<Relation>> {
        ensure!(!self.entries_by_name.is_empty(), "{name}: there are no pairs or questions");
        notes.extend(self.repeated_pairs.format_note(name, "repeated pair(s) count once"));
        let create_relation = |(name, entries): (String, RelationEntries)| Relation {
            name,
            group: None,
            pairs: entries.pairs.into_iter().collect(),
            listed: Some(entries.questions).filter(|questions| !questions.is_empty()),
        };
        Ok(self.entries_by_name.into_iter().map(create_relation).collect())
    }
}
