//! Collecting tokens under provisional ids, and writing them under their final ids once all are counted.

use super::{
    tokenizer::{BLOCK_BYTES, TextBlock, TextBlockReader, TokenBlock},
    word_counts::{WordCounts, add_word},
};
use crate::input::{
    create_spool_file,
    text::{decode_text, quote_bytes},
};
use analogon_model::{
    WordList,
    corpus::{self, DOCUMENT_END, Metadata},
    words::MAX_WORDS,
};
use analogon_runtime::map_parallel_ordered;
use analogon_stage::StageParams;
use analogon_store::{BuildContext, Store};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use std::{
    cmp::Reverse,
    fs::File,
    io::{Read, Write},
    os::unix::fs::FileExt,
};

#[derive(Debug, Clone, StageParams)]
pub struct CorpusParams {
    /// Fewest occurrences of a word of the vocabulary
    #[param(default = 5, range = 1.., variable = "MIN_COUNT")]
    pub min_count: usize,
    /// Also split lines every N tokens; 0 leaves them whole
    #[param(value_name = "N", variable = "CHUNK")]
    pub chunk: usize,
    /// Lower-case the text
    #[param(variable = "LOWERCASE")]
    pub lowercase: bool,
}

/// A [`TokenBlock`] in the spool file: the provisional id of each local id, and then its tokens.
struct SpooledBlock {
    offset: u64,
    word_count: usize,
    token_count: usize,
}

/// The derived order is the corpus's: by descending count, then by bytes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedWord<'a> {
    count: Reverse<u64>,
    sort_prefix: u64,
    bytes: &'a [u8],
    provisional_id: u32,
}

/// Builds a corpus artifact from text or from tokenized documents. Memory holds only the distinct words.
pub struct CorpusBuilder {
    params: CorpusParams,
    word_counts: WordCounts<u64>,
    spool_file: File,
    spool_length: u64,
    spooled_blocks: Vec<SpooledBlock>,
    /// The file and line of the first text that is not UTF-8.
    invalid_utf8_location: Option<String>,
}

impl CorpusBuilder {
    pub fn new(store: &Store, params: &CorpusParams) -> Result<Self> {
        Ok(Self {
            params: params.clone(),
            word_counts: WordCounts::default(),
            spool_file: create_spool_file(store)?,
            spool_length: 0,
            spooled_blocks: Vec::new(),
            invalid_utf8_location: None,
        })
    }

    /// Adds text in which each line is a document. `name` is for messages.
    pub fn add_text(&mut self, name: &str, reader: impl Read) -> Result<()> {
        let is_lowercased = self.params.lowercase;
        let tokenize = |block: TextBlock| {
            let invalid_utf8_line = block.find_invalid_utf8_line();
            let text = if is_lowercased { block.text.to_lowercase() } else { block.text };
            (TokenBlock::from_text(text), invalid_utf8_line)
        };
        let blocks = TextBlockReader::new(name, decode_text(reader));
        map_parallel_ordered(
            blocks,
            |block| block.map(tokenize),
            |result| {
                let (block, invalid_utf8_line) = result?;
                if let Some(line_number) = invalid_utf8_line {
                    self.invalid_utf8_location.get_or_insert_with(|| format!("{name}:{line_number}"));
                }
                self.add_block(block)
            },
        )
    }

    /// Adds documents that are already split into tokens. Messages number them from `first_index`.
    pub fn add_documents<Token: AsRef<[u8]>>(
        &mut self,
        first_index: usize,
        documents: impl IntoIterator<Item = impl IntoIterator<Item = Token>>,
    ) -> Result<()> {
        let mut block = TokenBlock::default();
        for (document_index, document) in (first_index..).zip(documents) {
            for token in document {
                let token = token.as_ref();
                block
                    .push_token(if self.params.lowercase { token.to_lowercase() } else { token.to_vec() })
                    .with_context(|| {
                    format!("document {document_index}: invalid token {}", quote_bytes(token))
                })?;
                if size_of_val(&block.tokens[..]) >= BLOCK_BYTES {
                    self.add_block(std::mem::take(&mut block))?;
                }
            }
            block.tokens.push(DOCUMENT_END);
        }
        self.add_block(block)
    }

    fn add_block(&mut self, block: TokenBlock) -> Result<()> {
        let mut provisional_ids = vec![0; block.word_counts.len()];
        for (word, entry) in block.word_counts {
            provisional_ids[entry.id as usize] = add_word(&mut self.word_counts, word, entry.count.into());
        }
        ensure!(self.word_counts.len() <= MAX_WORDS, "the corpus has more than {MAX_WORDS} distinct words");
        self.spooled_blocks.push(SpooledBlock {
            offset: self.spool_length,
            word_count: provisional_ids.len(),
            token_count: block.tokens.len(),
        });
        for ids in [&provisional_ids, &block.tokens] {
            let bytes: &[u8] = bytemuck::cast_slice(ids);
            self.spool_file.write_all(bytes).context("cannot spool tokens to the store's disk")?;
            self.spool_length += bytes.len() as u64;
        }
        Ok(())
    }

    /// A block's tokens under `final_ids`, which is indexed by provisional id.
    fn read_spooled_tokens(&self, block: &SpooledBlock, final_ids: &[u32]) -> Result<Vec<u32>> {
        let mut buffer = vec![0u32; block.word_count + block.token_count];
        self.spool_file.read_exact_at(bytemuck::cast_slice_mut(&mut buffer), block.offset)?;
        let final_ids_by_local_id: Vec<u32> = buffer
            .drain(..block.word_count)
            .map(|provisional_id| final_ids[provisional_id as usize])
            .collect();
        for token in &mut buffer {
            *token = final_ids_by_local_id.get(*token as usize).copied().unwrap_or(DOCUMENT_END);
        }
        Ok(buffer)
    }

    fn rank_words(&self) -> Vec<RankedWord<'_>> {
        let mut words: Vec<_> = self
            .word_counts
            .iter()
            .map(|(word, entry)| RankedWord {
                count: Reverse(entry.count),
                sort_prefix: word.sort_prefix(),
                bytes: word.as_bytes(),
                provisional_id: entry.id,
            })
            .collect();
        words.par_sort_unstable();
        words
    }

    /// Writes the `tokens` array, and returns the number of documents.
    fn write_tokens(&self, words: &[RankedWord<'_>], context: &mut BuildContext<'_>) -> Result<u64> {
        let mut final_ids = vec![0; words.len()];
        for (final_id, word) in (0..).zip(words) {
            final_ids[word.provisional_id as usize] = final_id;
        }
        context.require_disk_space(self.spool_length)?;
        context.writer.begin_array::<u32>("tokens")?;
        let mut splitter = DocumentSplitter::new(self.params.chunk);
        map_parallel_ordered(
            &self.spooled_blocks,
            |block| self.read_spooled_tokens(block, &final_ids),
            |tokens| {
                context.progress.check_cancelled()?;
                context.writer.extend_array(splitter.split_block(&tokens?))
            },
        )?;
        Ok(splitter.document_count)
    }

    /// Writes the corpus to `context.writer`. `name` is for messages.
    pub fn write(self, name: &str, context: &mut BuildContext<'_>) -> Result<()> {
        let words = self.rank_words();
        ensure!(!words.is_empty(), "{name}: the corpus is empty");
        let min_count = self.params.min_count as u64;
        let counts = words.iter().map(|word| word.count.0);
        let vocab_counts: Vec<u64> = counts.clone().take_while(|count| *count >= min_count).collect();
        ensure!(!vocab_counts.is_empty(), "{name}: no word occurs {min_count} times; lower `min_count`");
        if let Some(location) = &self.invalid_utf8_location {
            let token_count: u64 =
                words.iter().filter(|word| !word.bytes.is_utf8()).map(|word| word.count.0).sum();
            context.add_note(format!(
                "{name}: {token_count} token(s) are not valid UTF-8, and are kept as bytes; first: {location}"
            ));
        }

        let document_count = self.write_tokens(&words, context)?;
        context.writer.write_array("counts", &vocab_counts)?;
        words.iter().map(|word| word.bytes).collect::<WordList>().as_words().write(&mut context.writer)?;
        let metadata =
            Metadata { tokens: counts.sum(), documents: document_count, words: vocab_counts.len() };
        context.writer.set_metadata(corpus::KIND, &metadata)
    }
}

/// Drops empty documents, and splits long ones.
struct DocumentSplitter {
    max_document_length: usize,
    /// Tokens of the current document so far, which may have begun in an earlier block.
    document_length: usize,
    document_count: u64,
    output: Vec<u32>,
}

impl DocumentSplitter {
    fn new(chunk: usize) -> Self {
        let max_document_length = if chunk == 0 { usize::MAX } else { chunk };
        Self { max_document_length, document_length: 0, document_count: 0, output: Vec::new() }
    }

    fn split_block(&mut self, mut tokens: &[u32]) -> &[u32] {
        self.output.clear();
        while !tokens.is_empty() {
            let candidates = &tokens[..tokens.len().min(self.max_document_length - self.document_length)];
            let end_marker_index = candidates.iter().position(|token| *token == DOCUMENT_END);
            let token_count = end_marker_index.unwrap_or(candidates.len());
            self.output.extend_from_slice(&candidates[..token_count]);
            self.document_length += token_count;
            let has_ended = end_marker_index.is_some();
            if self.document_length == self.max_document_length || (has_ended && self.document_length > 0) {
                self.output.push(DOCUMENT_END);
                self.document_length = 0;
                self.document_count += 1;
            }
            tokens = &tokens[token_count + usize::from(has_ended)..];
        }
        &self.output
    }
}
