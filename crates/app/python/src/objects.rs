//! Validating a Python object's content, and storing it as the artifact that the same file would give.

use crate::artifact::PairBytes;
use analogon_formats::{corpus::CorpusBuilder, relations::MAX_PAIRS, table::complete_imported_table};
use analogon_model::{
    DenseMatrix, Matrix, Pair, Relation, Relations, SparseMatrix, Vectors, WordList,
    vectors::{MAX_DIM, Metadata, are_all_finite, write_sparse},
    words::{MAX_WORD_BYTES, MAX_WORDS},
};
use analogon_stage::{ParamValues, ParameterError};
use analogon_store::{Action, BuildContext, Digest, Store, Writer};
use analogon_table::Table;
use anyhow::Result;
use bstr::{BString, ByteSlice};
use indexmap::IndexSet;

pub struct DenseVectors {
    pub words: Vec<Vec<u8>>,
    pub row_count: usize,
    pub dim: usize,
    pub values: Vec<f32>,
    pub context: Option<Vec<f32>>,
}

/// A square matrix in compressed sparse row form.
pub struct SparseVectors {
    pub words: Vec<Vec<u8>>,
    pub row_starts: Vec<u64>,
    pub columns: Vec<u32>,
    pub values: Vec<f32>,
}

pub enum ObjectContent {
    DenseVectors(DenseVectors),
    SparseVectors(SparseVectors),
    Relations(Vec<(String, Vec<PairBytes>)>),
    Table(Table),
    Corpus(CorpusBuilder),
}

pub struct ImportedObject {
    /// The keyword that held the object, for error messages.
    pub keyword: String,
    pub params: ParamValues,
    pub content: ObjectContent,
}

/// Returns a [`ParameterError`] for `$keyword` unless `$condition` holds.
macro_rules! ensure_argument {
    ($condition:expr, $keyword:expr, $($reason:tt)+) => {
        anyhow::ensure!($condition, ParameterError::new($keyword, format!($($reason)+)))
    };
}

fn validate_words(words: &[Vec<u8>]) -> Result<WordList> {
    let word_count = words.len();
    ensure_argument!(
        (1..=MAX_WORDS).contains(&word_count),
        "words",
        "expected 1 to {MAX_WORDS} words, found {word_count}"
    );
    let mut distinct_words = IndexSet::with_capacity(word_count);
    for (index, word) in words.iter().enumerate() {
        let length = word.len();
        ensure_argument!(
            (1..=MAX_WORD_BYTES).contains(&length),
            "words",
            "word {index} has {length} bytes, not 1 to {MAX_WORD_BYTES}"
        );
        ensure_argument!(
            distinct_words.insert(word),
            "words",
            "{:?} occurs twice; each row needs its own word",
            word.as_bstr()
        );
    }
    Ok(words.iter().collect())
}

/// `locate_cell` maps an index of `values` to a row and a column.
fn validate_finite(
    keyword: &str,
    words: &[Vec<u8>],
    values: &[f32],
    locate_cell: impl Fn(usize) -> (usize, usize),
) -> Result<()> {
    if are_all_finite(values) {
        return Ok(());
    }
    let index = values.iter().position(|value| !value.is_finite()).expect("a value is not finite");
    let (row, column) = locate_cell(index);
    let reason =
        format!("row {row} ({:?}), column {column} is {} as a float32", words[row].as_bstr(), values[index]);
    Err(ParameterError::new(keyword, reason).into())
}

impl DenseVectors {
    fn write(&self, keyword: &str, writer: &mut Writer) -> Result<()> {
        let Self { words, row_count, dim, values, context } = self;
        ensure_argument!(
            words.len() == *row_count,
            "words",
            "found {} words for a matrix of {row_count} rows",
            words.len()
        );
        ensure_argument!(
            (1..=MAX_DIM).contains(dim),
            keyword,
            "expected 1 to {MAX_DIM} columns, found {dim}"
        );
        let word_list = validate_words(words)?;
        let locate_cell = |index| (index / dim, index % dim);
        validate_finite(keyword, words, values, locate_cell)?;
        validate_finite("context", words, context.as_deref().unwrap_or_default(), locate_cell)?;
        let vectors =
            Vectors { words: word_list.as_words(), matrix: Matrix::Dense(DenseMatrix { values, dim: *dim }) };
        vectors.write(context.as_deref(), Metadata::default(), writer)
    }
}

impl SparseVectors {
    fn write(&self, keyword: &str, writer: &mut Writer) -> Result<()> {
        let Self { words, row_starts, columns, values } = self;
        let word_list = validate_words(words)?;
        ensure_argument!(!values.is_empty(), keyword, "the matrix has no cells");
        SparseMatrix::try_new((words.len(), words.len()), row_starts, columns, values).map_err(
            |(.., error)| ParameterError::new(keyword, format!("malformed sparse matrix: {error}")),
        )?;
        let locate_cell = |index: usize| {
            let row = row_starts.partition_point(|start| *start <= index as u64) - 1;
            (row, columns[index] as usize)
        };
        validate_finite(keyword, words, values, locate_cell)?;
        let get_cell_range =
            |row: u32| row_starts[row as usize] as usize..row_starts[row as usize + 1] as usize;
        write_sparse(
            word_list.as_words(),
            row_starts,
            |row, output| output.extend(&columns[get_cell_range(row)]),
            |row, output| output.extend(&values[get_cell_range(row)]),
            writer,
        )
    }
}

/// As in a file, a repeated pair or answer counts once.
fn create_relation(keyword: &str, name: String, pairs: Vec<PairBytes>) -> Result<Relation> {
    let mut distinct_pairs = IndexSet::new();
    for (index, (word, answers)) in pairs.into_iter().enumerate() {
        let answers: IndexSet<BString> = answers.into_iter().map(BString::from).collect();
        let is_complete =
            !word.is_empty() && !answers.is_empty() && answers.iter().all(|answer| !answer.is_empty());
        ensure_argument!(is_complete, keyword, "pair {index} of {name:?} has an empty word or answer");
        distinct_pairs.insert(Pair { word: word.into(), answers: answers.into_iter().collect() });
    }
    ensure_argument!(!distinct_pairs.is_empty(), keyword, "the relation {name:?} has no pairs");
    ensure_argument!(
        distinct_pairs.len() <= MAX_PAIRS,
        keyword,
        "the relation {name:?} has more than {MAX_PAIRS} pairs"
    );
    Ok(Relation { name, pairs: distinct_pairs.into_iter().collect(), ..Relation::default() })
}

impl ObjectContent {
    fn write(self, keyword: &str, context: &mut BuildContext<'_>) -> Result<()> {
        match self {
            Self::DenseVectors(vectors) => vectors.write(keyword, &mut context.writer),
            Self::SparseVectors(vectors) => vectors.write(keyword, &mut context.writer),
            Self::Relations(relations) => {
                ensure_argument!(!relations.is_empty(), keyword, "there are no relations");
                let relations =
                    relations.into_iter().map(|(name, pairs)| create_relation(keyword, name, pairs));
                Relations(relations.collect::<Result<_>>()?).write(&mut context.writer)
            }
            Self::Table(table) => {
                let table =
                    complete_imported_table(table).map_err(|error| ParameterError::new(keyword, error))?;
                table.write(&mut context.writer)
            }
            Self::Corpus(builder) => builder.write(keyword, context),
        }
    }
}

impl ImportedObject {
    /// The code that computed the object is unknown, so the import is never a cache hit. Later stages are,
    /// whenever its content is unchanged.
    pub fn import(self, store: &Store, parents: &[Digest]) -> Result<Digest> {
        let Self { keyword, params, content } = self;
        let inputs =
            (1..).zip(parents).map(|(number, parent)| (format!("parent {number}"), *parent)).collect();
        let action = Action { params, inputs, is_volatile: true, ..Action::new("import object", "") };
        store.get_or_build(action, |context| content.write(&keyword, context))
    }
}
