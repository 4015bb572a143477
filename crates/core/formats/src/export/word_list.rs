//! The words that a format can hold, and the word list beside a bare matrix.

use analogon_model::Words;
use analogon_store::OutputFiles;
use anyhow::{Result, bail};
use bstr::BStr;
use std::{io::Write, path::Path};

/// Refuses the first word that is empty, starts or ends with white space, or has one of `forbidden_bytes`.
pub fn check_words<'a>(
    mut words: impl Iterator<Item = &'a BStr>,
    format_name: &str,
    forbidden_bytes: &[u8],
) -> Result<()> {
    let is_invalid = |word: &&BStr| {
        word.is_empty()
            || word.trim_ascii() != *word
            || word.iter().any(|byte| forbidden_bytes.contains(byte))
    };
    match words.find(is_invalid) {
        Some(word) => bail!("{format_name} cannot hold the word {word:?}, so nothing was written"),
        None => Ok(()),
    }
}

/// Stages `<matrix_path>.vocab`, with one word per line.
pub fn export_word_list(matrix_path: &Path, words: Words<'_>, outputs: &mut OutputFiles<'_>) -> Result<()> {
    check_words(words.iter(), "a word list", b"\n\r\0")?;
    outputs.add_file(matrix_path.with_added_extension("vocab"), |writer| {
        for word in words.iter() {
            writer.write_all(word)?;
            writer.write_all(b"\n")?;
        }
        Ok(())
    })
}
