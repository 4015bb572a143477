//! GloVe's binary output: 64-bit floats with no header. Each word has a row of word parameters, and then
//! each has a row of context parameters. The last value of a row is its bias.

use super::{
    elements::push_listed_rows,
    sink::RowSink,
    word_list::{RowCountRule, WordListFiles},
};
use crate::input::format_read_error;
use anyhow::{Context, Result};
use std::io::Read;

const VALUE_BYTES: usize = size_of::<f64>();
/// The format is detected from this many bytes.
pub const DETECTION_BYTES: usize = 16 * VALUE_BYTES;

/// Whether `prefix` is floats of the magnitude of trained parameters, which text never is.
pub fn is_glove_binary(prefix: &[u8]) -> bool {
    let values = prefix.as_chunks().0;
    values.len() >= 4 && values.iter().all(|bytes| (1e-12..1e4).contains(&f64::from_le_bytes(*bytes).abs()))
}

/// A word's vector is the sum of its two rows without the bias, as in GloVe's default text output.
pub fn read_glove_binary(
    name: &str,
    mut reader: impl Read,
    word_lists: &mut WordListFiles<'_>,
    sink: &mut RowSink<'_>,
) -> Result<()> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).with_context(|| format_read_error(name))?;
    let words = word_lists
        .load_words(name, RowCountRule::DivisorOf(bytes.len() / (2 * VALUE_BYTES)))
        .with_context(|| format!("{name} is GloVe's binary format, which needs its vocab.txt"))?;
    let (word_rows, context_rows) =
        bytes.as_chunks::<VALUE_BYTES>().0.split_at(bytes.len() / (2 * VALUE_BYTES));
    let row_length = word_rows.len() / words.len();
    sink.set_shape(name, words.len(), row_length - 1)?;
    push_listed_rows(name, &words, sink, |index, row| {
        let get_value =
            |rows: &[[u8; VALUE_BYTES]], column: usize| f64::from_le_bytes(rows[index * row_length + column]);
        row.clear();
        row.extend(
            (0..row_length - 1)
                .map(|column| (get_value(word_rows, column) + get_value(context_rows, column)) as f32),
        );
        Ok(())
    })
}
