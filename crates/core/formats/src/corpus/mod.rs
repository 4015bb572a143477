//! Text files to a vocabulary and a stream of word ids.

mod builder;
mod tokenizer;
mod word_counts;

pub use builder::{CorpusBuilder, CorpusParams};

use crate::input::for_each_stream;
use analogon_stage::SourceFiles;
use analogon_store::BuildContext;
use anyhow::Result;

/// Reads `files` in order, and writes the corpus to `context.writer`.
pub fn import_corpus(
    files: &SourceFiles,
    params: &CorpusParams,
    context: &mut BuildContext<'_>,
) -> Result<()> {
    let mut builder = CorpusBuilder::new(context.store, params)?;
    for_each_stream(files, context.store, context.progress, |mut stream| {
        stream.check_type(&[], "a plain text corpus")?;
        builder.add_text(&stream.name, stream.reader)
    })?;
    builder.write(&files.to_string(), context)
}
