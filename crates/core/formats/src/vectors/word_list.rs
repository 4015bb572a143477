//! The words of a matrix that has none of its own: a list with one line per row, or a tokenizer.

use super::tokenizer::parse_tokenizer;
use crate::{
    delimited::{is_unsigned_integer, parse_number},
    input::{FileType, read_single_text, text::split_lines},
    notes::OccurrenceCounter,
};
use analogon_stage::{SourceFile, SourceFiles};
use analogon_store::Store;
use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};

const MAX_FILE_MEBIBYTES: usize = 4096;
/// Models pad their embeddings to a multiple of at most this many rows.
const MAX_ROW_ALIGNMENT: usize = 128;
/// A tokenizer may end in this many special tokens that the model has no row for.
const MAX_TOKENS_WITHOUT_ROWS: usize = 8;

/// The numbers of words that fit a matrix.
#[derive(Debug, Clone, Copy)]
pub enum RowCountRule {
    Exact(usize),
    /// The last rows may be padding, and a tokenizer's last tokens may have no row.
    ModelEmbeddings(usize),
    /// The matrix has this many values, and its shape is unknown.
    DivisorOf(usize),
}

struct WordListFile {
    name: String,
    /// Empty for a blank line.
    words: Vec<BString>,
    is_tokenizer: bool,
    notes: Vec<String>,
}

/// The line without its last field, and that field, if it is an integer or follows a tab as a number.
fn split_numeric_suffix(line: &[u8]) -> Option<(&[u8], f64)> {
    let separator_index = line.rfind_byteset(b" \t")?;
    let suffix = &line[separator_index + 1..];
    let number =
        parse_number(suffix).filter(|_| line[separator_index] == b'\t' || is_unsigned_integer(suffix))?;
    Some((line[..separator_index].trim_ascii_end(), number))
}

/// The words of `lines` if each starts with its index, counted from 0 or from 1.
fn strip_index_column(lines: &[&[u8]]) -> Option<Vec<BString>> {
    let lines = &lines[..=lines.iter().rposition(|line| !line.is_empty())?];
    let first_index = usize::from(lines[0].starts_with(b"1"));
    let strip_index = |(index, line): (usize, &&[u8])| {
        let remainder = line.strip_prefix(index.to_string().as_bytes())?;
        remainder.first()?.is_ascii_whitespace().then(|| remainder.trim_ascii().into())
    };
    (first_index..).zip(lines).map(strip_index).collect()
}

/// The words of `lines` if each ends in a number. Numbers that are a permutation of the row indices give
/// the order; any others are counts or scores.
fn strip_numeric_column(lines: &[&[u8]]) -> Option<Vec<BString>> {
    // A line of only a number is the entry of a blank word.
    let split_line = |line: &&[u8]| match split_numeric_suffix(line) {
        Some((word, number)) => Some((BString::from(word), Some(number))),
        None => {
            (line.is_empty() || is_unsigned_integer(line)).then(|| (BString::default(), parse_number(line)))
        }
    };
    let mut entries: Vec<(BString, Option<f64>)> = lines.iter().map(split_line).collect::<Option<_>>()?;
    if 2 * entries.iter().filter(|(word, _)| !word.is_empty()).count() <= entries.len() {
        return None;
    }
    let mut numbers: Vec<f64> = entries.iter().filter_map(|(_, number)| *number).collect();
    numbers.sort_by(f64::total_cmp);
    if numbers.into_iter().eq((0..entries.len()).map(|index| index as f64)) {
        entries.sort_by_key(|(_, number)| number.map(|index| index as usize));
    }
    Some(entries.into_iter().map(|(word, _)| word).collect())
}

impl WordListFile {
    fn read(file: &SourceFile, store: &Store) -> Result<Self> {
        let files = SourceFiles(vec![file.clone()]);
        let text_file =
            read_single_text(&files, store, "a word list", &[FileType::Json], MAX_FILE_MEBIBYTES)?;
        let name = text_file.name;
        if file.label.contains(".json")
            || FileType::detect_from_prefix(&text_file.text) == Some(FileType::Json)
        {
            let words = parse_tokenizer(&text_file.text)
                .with_context(|| format!("{name}: not a tokenizer's vocabulary"))?;
            return Ok(Self { name, words, is_tokenizer: true, notes: Vec::new() });
        }
        let lines: Vec<&[u8]> = split_lines(&text_file.text).map(<[u8]>::trim_ascii).collect();
        let stripped_words = strip_index_column(&lines).or_else(|| strip_numeric_column(&lines));
        let note = stripped_words
            .as_ref()
            .map(|_| format!("{name}: the number on each line is not part of its word"));
        let words = stripped_words.unwrap_or_else(|| lines.into_iter().map(BString::from).collect());
        Ok(Self { name, words, is_tokenizer: false, notes: note.into_iter().collect() })
    }

    /// Makes `words` one per row, except for rows of padding at the end.
    fn fit_to_rows(mut self, matrix_name: &str, rule: RowCountRule) -> Result<Self> {
        let name = self.name.clone();
        let filled_count = self.words.iter().filter(|word| !word.is_empty()).count();
        let (RowCountRule::Exact(row_count) | RowCountRule::ModelEmbeddings(row_count)) = rule else {
            self.words.retain(|word| !word.is_empty());
            let is_divisor = matches!(rule, RowCountRule::DivisorOf(count) if filled_count > 0 && count.is_multiple_of(filled_count));
            ensure!(is_divisor, "{matrix_name}: its size does not fit the {filled_count} words of {name}");
            return Ok(self);
        };
        // A blank line is a row, unless the other lines alone account for every row.
        if filled_count == row_count {
            self.words.retain(|word| !word.is_empty());
        }
        while self.words.len() > row_count && self.words.pop_if(|word| word.is_empty()).is_some() {}

        let word_count = self.words.len();
        let is_model = matches!(rule, RowCountRule::ModelEmbeddings(_));
        let max_padding = if self.is_tokenizer { word_count.max(MAX_ROW_ALIGNMENT) } else { word_count / 50 };
        let is_aligned = row_count.is_multiple_of(8)
            && row_count < word_count + MAX_ROW_ALIGNMENT
            && row_count <= 2 * word_count;
        if is_model && word_count < row_count && (row_count - word_count <= max_padding || is_aligned) {
            let padding_count = row_count - word_count;
            self.notes.push(format!("{matrix_name}: the last {padding_count} of {row_count} rows have no word, and were skipped as padding"));
        } else if is_model
            && self.is_tokenizer
            && (row_count + 1..=row_count + MAX_TOKENS_WITHOUT_ROWS).contains(&word_count)
        {
            let tokens = self.words.split_off(row_count);
            self.notes.push(format!(
                "{name}: the last {} token(s) have no row, and were skipped: {tokens:?}",
                tokens.len()
            ));
        } else {
            ensure!(
                word_count == row_count,
                "{matrix_name}: the matrix has {row_count} rows, but {name} has {word_count} words"
            );
        }
        let mut blank_lines = OccurrenceCounter::default();
        for (line_number, _) in (1..).zip(&self.words).filter(|(_, word)| word.is_empty()) {
            blank_lines.record_occurrence(|| format!("line {line_number}"));
        }
        self.notes.extend(blank_lines.format_note(&name, "blank line(s), whose rows were skipped"));
        Ok(self)
    }
}

/// The files that may list a matrix's words, in order of preference.
pub struct WordListFiles<'a> {
    pub candidates: &'a [SourceFile],
    pub store: &'a Store,
    /// Which list was used, and how.
    pub notes: Vec<String>,
}

impl WordListFiles<'_> {
    /// The word of each row. All candidates that fit `rule` must agree.
    pub fn load_words(&mut self, matrix_name: &str, rule: RowCountRule) -> Result<Vec<BString>> {
        let mut lists = Vec::new();
        let mut first_error = None;
        for candidate in self.candidates {
            match WordListFile::read(candidate, self.store)
                .and_then(|list| list.fit_to_rows(matrix_name, rule))
            {
                Ok(list) => lists.push(list),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let mut lists = lists.into_iter();
        let Some(selected) = lists.next() else {
            return Err(first_error.unwrap_or_else(|| {
                anyhow::anyhow!("{matrix_name} holds no words, and there is no word list or tokenizer beside it; set `words` of `import vectors`")
            }));
        };
        for other in lists {
            if let Some(index) =
                selected.words.iter().zip(&other.words).position(|(left, right)| left != right)
            {
                bail!(
                    "{matrix_name}: the word lists {} and {} disagree: row {} is {:?} in one and {:?} in the other; remove one, or set `words` of `import vectors`",
                    selected.name,
                    other.name,
                    index + 1,
                    selected.words[index],
                    other.words[index]
                );
            }
        }
        self.notes.push(format!("{matrix_name}: the words are from {}", selected.name));
        self.notes.extend(selected.notes);
        Ok(selected.words)
    }
}
