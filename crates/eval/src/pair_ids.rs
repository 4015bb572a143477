//! A relation's word pairs as ids in one vocabulary.

use analogon_model::{Pair, Relation, WordLookup};

pub struct PairIds {
    /// `None` if the vocabulary lacks the word.
    pub word: Option<u32>,
    pub first_answer: Option<u32>,
    /// Every form of `word`.
    pub word_forms: Vec<u32>,
    /// Every form of `first_answer`.
    pub first_answer_forms: Vec<u32>,
    /// Every form of every answer.
    pub answer_forms: Vec<u32>,
}

impl PairIds {
    pub fn look_up_relation(relation: &Relation, lookup: &WordLookup<'_>) -> Vec<Self> {
        relation.pairs.iter().map(|pair| Self::look_up_pair(pair, lookup)).collect()
    }

    fn look_up_pair(pair: &Pair, lookup: &WordLookup<'_>) -> Self {
        let word = lookup.find_id(&pair.word);
        let first_answer = lookup.find_id(&pair.answers[0]);
        Self {
            word,
            first_answer,
            word_forms: lookup.list_forms(word),
            first_answer_forms: lookup.list_forms(first_answer),
            answer_forms: lookup.list_forms(pair.answers.iter().filter_map(|answer| lookup.find_id(answer))),
        }
    }

    /// The words a and a*, if the pair can serve as a question's example.
    pub fn as_example(&self) -> Option<[u32; 2]> {
        Some([self.word?, self.first_answer?])
    }

    /// The word b, if the pair can serve as a question's target.
    pub fn as_target(&self) -> Option<u32> {
        self.word.filter(|_| !self.answer_forms.is_empty())
    }
}
