//! Corpora and test sets as text that the importers read back.

use super::word_list::check_words;
use analogon_model::{Corpus, Ratings, Relations, corpus::DOCUMENT_END};
use analogon_store::FileWriter;
use anyhow::Result;
use bstr::ByteSlice;
use std::io::Write;

/// One document per line, rare words included.
pub fn write_corpus(writer: &mut FileWriter<'_>, corpus: &Corpus<'_>) -> Result<()> {
    for &[token, next_token] in corpus.tokens.read_all()?.array_windows() {
        if token != DOCUMENT_END {
            writer.write_all(corpus.all_words.get(token))?;
            writer.write_all(if next_token == DOCUMENT_END { b"\n" } else { b" " })?;
        }
    }
    Ok(())
}

/// One section per relation, with its questions if it lists any, and otherwise with its pairs.
pub fn write_relations(writer: &mut FileWriter<'_>, relations: &Relations) -> Result<()> {
    let pairs = relations.0.iter().flat_map(|relation| &relation.pairs);
    let words = pairs.flat_map(|pair| pair.answers.iter().chain([&pair.word]));
    check_words(words.map(|word| word.as_bstr()), "a text file", b"\t")?;
    for relation in &relations.0 {
        let format_pair = |index: usize| {
            let pair = &relation.pairs[index];
            bstr::join("\t", [pair.word.to_vec(), bstr::join("/", &pair.answers)])
        };
        let format_question =
            |pair_indices: &[u32; 2]| bstr::join("\t", pair_indices.map(|index| format_pair(index as usize)));
        let lines: Vec<Vec<u8>> = match &relation.listed {
            Some(questions) => questions.iter().map(format_question).collect(),
            None => (0..relation.pairs.len()).map(format_pair).collect(),
        };
        writeln!(writer, ": {}", relation.name)?;
        for line in lines {
            writer.write_all(&line)?;
            writeln!(writer)?;
        }
    }
    Ok(())
}

pub fn write_ratings(writer: &mut FileWriter<'_>, ratings: &Ratings) -> Result<()> {
    let words = ratings.0.iter().flat_map(|rating| &rating.words);
    check_words(words.map(|word| word.as_bstr()), "a text file", b"\t")?;
    for rating in &ratings.0 {
        writer.write_all(&bstr::join("\t", &rating.words))?;
        writeln!(writer, "\t{}", rating.score)?;
    }
    Ok(())
}
