//! Splitting text on ASCII white space, in blocks that threads process independently.

use super::word_counts::{INLINE_KEY_BYTES, WordCounts, WordKey, add_word};
use crate::input::{format_read_error, text::format_nul_error};
use analogon_model::corpus::DOCUMENT_END;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use foldhash::HashMapExt;
use std::io::Read;

pub const BLOCK_BYTES: usize = 1 << 21;
const MAX_TOKEN_BYTES: usize = 1 << 20;

/// ASCII white space, the vertical tab included.
fn is_separator(byte: u8) -> bool {
    (byte == b' ') | (b'\t'..=b'\r').contains(&byte)
}

/// Consecutive tokens of a corpus, under ids that are local to the block.
#[derive(Default)]
pub struct TokenBlock {
    pub word_counts: WordCounts<u32>,
    /// Ids and [`DOCUMENT_END`] markers.
    pub tokens: Vec<u32>,
}

impl TokenBlock {
    /// `text` ends in white space.
    pub fn from_text(mut text: Vec<u8>) -> Self {
        let length = text.len();
        text.extend([0; INLINE_KEY_BYTES]);
        let mut word_counts = WordCounts::with_capacity(length / 64);
        let mut tokens = Vec::with_capacity(length / 5);
        let mut token_start = 0;
        for (chunk_offset, chunk) in (0..).step_by(64).zip(text[..length].chunks(64)) {
            let mut separator_mask = chunk
                .iter()
                .enumerate()
                .fold(0u64, |mask, (index, byte)| mask | u64::from(is_separator(*byte)) << index);
            while separator_mask != 0 {
                let token_end = chunk_offset + separator_mask.trailing_zeros() as usize;
                separator_mask &= separator_mask - 1;
                if token_end > token_start {
                    let word = WordKey::new(&text[token_start..], token_end - token_start);
                    tokens.push(add_word(&mut word_counts, word, 1));
                }
                if matches!(text[token_end], b'\n' | b'\r') {
                    tokens.push(DOCUMENT_END);
                }
                token_start = token_end + 1;
            }
        }
        Self { word_counts, tokens }
    }

    /// Appends one token, which must be what [`Self::from_text`] could produce.
    pub fn push_token(&mut self, mut token: Vec<u8>) -> Result<()> {
        let length = token.len();
        ensure!(
            (1..=MAX_TOKEN_BYTES).contains(&length)
                && !token.iter().any(|byte| *byte == 0 || is_separator(*byte)),
            "a token must have 1 to {MAX_TOKEN_BYTES} bytes, and no NUL or ASCII white space"
        );
        token.resize(length.max(INLINE_KEY_BYTES), 0);
        self.tokens.push(add_word(&mut self.word_counts, WordKey::new(&token, length), 1));
        Ok(())
    }
}

/// Text that ends in white space.
pub struct TextBlock {
    pub text: Vec<u8>,
    first_line_number: usize,
}

impl TextBlock {
    fn find_line_number(&self, offset: usize) -> usize {
        self.first_line_number + self.text[..offset].find_iter("\n").count()
    }

    /// The line of the first byte that is not valid UTF-8.
    pub fn find_invalid_utf8_line(&self) -> Option<usize> {
        str::from_utf8(&self.text).err().map(|error| self.find_line_number(error.valid_up_to()))
    }

    /// An offset within a token longer than [`MAX_TOKEN_BYTES`]. Each such token spans a probed offset.
    fn find_oversized_token(&self) -> Option<usize> {
        (0..self.text.len()).step_by(MAX_TOKEN_BYTES / 2).find(|offset| {
            let (before, after) = self.text.split_at(*offset);
            let length_before = before.iter().rev().take_while(|byte| !is_separator(**byte)).count();
            let length_after = after.iter().take_while(|byte| !is_separator(**byte)).count();
            length_before + length_after > MAX_TOKEN_BYTES
        })
    }
}

/// Iterates the blocks of one file. The last ends with a line break.
pub struct TextBlockReader<'a, R> {
    name: &'a str,
    reader: R,
    /// The start of the token that the previous read split.
    partial_token: Vec<u8>,
    line_number: usize,
    is_finished: bool,
}

impl<'a, R: Read> TextBlockReader<'a, R> {
    pub fn new(name: &'a str, reader: R) -> Self {
        Self { name, reader, partial_token: Vec::new(), line_number: 1, is_finished: false }
    }

    fn read_block(&mut self) -> Result<TextBlock> {
        let name = self.name;
        let mut block =
            TextBlock { text: std::mem::take(&mut self.partial_token), first_line_number: self.line_number };
        block.text.reserve(BLOCK_BYTES + 1 + INLINE_KEY_BYTES);
        let result = self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block.text);
        self.line_number = block.find_line_number(block.text.len());
        let byte_count =
            result.with_context(|| format_read_error(&format!("{name}:{}", self.line_number)))?;
        if let Some(offset) = block.text.find_byte(0) {
            bail!(format_nul_error(name, block.find_line_number(offset)));
        }
        if let Some(offset) = block.find_oversized_token() {
            bail!(
                "{name}:{}: a token is longer than {MAX_TOKEN_BYTES} bytes; separate words with spaces",
                block.find_line_number(offset)
            );
        }
        self.is_finished = byte_count < BLOCK_BYTES;
        if self.is_finished {
            block.text.push(b'\n');
        }
        let last_separator = block.text.iter().rposition(|byte| is_separator(*byte));
        self.partial_token = block.text.split_off(last_separator.map_or(0, |offset| offset + 1));
        Ok(block)
    }
}

impl<R: Read> Iterator for TextBlockReader<'_, R> {
    type Item = Result<TextBlock>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_finished {
            return None;
        }
        Some(self.read_block().inspect_err(|_| self.is_finished = true))
    }
}
