//! Relations in JSON or JSON Lines: lists of pairs, and multiple-choice analogies.

use super::{builder::RelationsBuilder, text::RelationsText};
use analogon_model::Relation;
use anyhow::{Context, Result};
use bstr::BString;
use serde::Deserialize;
use serde_json::Value;

const EXPECTED_LAYOUTS: &str = "expected {\"input\", \"output\"}, {\"subject\", \"object\"}, {\"stem\", \"choice\", \"answer\"} or a list of words";

#[derive(Deserialize)]
#[serde(untagged)]
enum Word {
    Text(String),
    Number(serde_json::Number),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Words(Vec<Word>),
    Pair {
        #[serde(alias = "subject")]
        input: Word,
        #[serde(alias = "object")]
        output: Word,
    },
    MultipleChoice {
        stem: [Word; 2],
        choice: Vec<[Word; 2]>,
        answer: usize,
    },
}

impl Entry {
    fn into_words(self) -> Result<Vec<BString>> {
        let words = match self {
            Self::Words(words) => words,
            Self::Pair { input, output } => vec![input, output],
            Self::MultipleChoice { stem, choice, answer } => {
                let correct_pair =
                    choice.into_iter().nth(answer).with_context(|| format!("there is no choice {answer}"))?;
                stem.into_iter().chain(correct_pair).collect()
            }
        };
        let convert_word = |word| match word {
            Word::Text(text) => BString::from(text.trim_ascii()),
            Word::Number(number) => BString::from(number.to_string()),
        };
        Ok(words.into_iter().map(convert_word).collect())
    }
}

/// Parses a list of entries, an object with such a list in `samples`, or one entry on each line.
pub fn parse_json_relations(source: &RelationsText<'_>, notes: &mut Vec<String>) -> Result<Vec<Relation>> {
    let name = source.name;
    let mut builder = RelationsBuilder::new(false);
    let mut record_number = 0;
    let mut has_choices = false;
    for value in serde_json::Deserializer::from_slice(source.text).into_iter::<Value>() {
        let value = value.with_context(|| format!("{name}: malformed JSON"))?;
        let (relation_name, records) = match (&value, &value["samples"]) {
            (_, Value::Array(samples)) => (value["name"].as_str(), &samples[..]),
            (Value::Array(records), _) if !value[0].is_string() => (None, &records[..]),
            _ => (None, std::slice::from_ref(&value)),
        };
        for record in records {
            record_number += 1;
            let mut add_record = || {
                let entry = Entry::deserialize(record).ok().context(EXPECTED_LAYOUTS)?;
                has_choices |= matches!(entry, Entry::MultipleChoice { .. });
                builder.add_entry(relation_name.unwrap_or(source.default_relation_name), &entry.into_words()?)
            };
            add_record().with_context(|| format!("{name}: JSON record {record_number}"))?;
        }
    }
    if has_choices {
        notes.push(format!("{name}: each stem and its correct choice were read as one analogy; the other choices are not used"));
    }
    builder.finish(name, notes)
}
