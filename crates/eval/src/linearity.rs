//! The `eval linearity` stage: how well C†·PMI predicts each word's vector (Fournier and Dunbar, Fig. 1).

use crate::reference_matrix::name_reference_matrix;
use analogon_model::{CaseRule, Vectors, WordList, WordLookup, kinds};
use analogon_stage::{ArtifactId, ParameterError, Stage, StageContext, StageInputs, StageParams};
use analogon_statistics::{compute_mean, compute_median, compute_pearson, compute_population_variance};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::{Context, Result, ensure};
use bstr::BStr;
use rayon::prelude::*;

/// The word of the paper's Fig. 1b.
const DEFAULT_WORD: &str = "king";
/// The summary metric of a table of [`LinearityDimensionRow`], before the matrix's name.
pub const WORD_CORRELATION_METRIC: &str = "correlation";

/// The name of the mean correlation's summary metric. It holds the name of the matrix, so that figures
/// for different matrices never share a column.
pub fn format_linearity_metric(matrix: &str) -> String {
    format!("linearity ({matrix})")
}

#[derive(Debug, Clone, StageParams)]
#[param(validate = validate_table_choice)]
pub struct LinearityParams {
    /// One row per word
    #[param(no_variable)]
    pub each: bool,
    /// One row per dimension of this word's two vectors [without a value: king, or else the first word]
    #[param(bare_flag_value = "", variable = "WORD")]
    pub word: Option<String>,
    /// The name of the matrix that was projected
    #[param(internal)]
    pub matrix: String,
}

fn validate_table_choice(params: &LinearityParams) -> Result<(), ParameterError> {
    if params.each && params.word.is_some() {
        return Err(ParameterError::new("word", "cannot be used with `each`"));
    }
    Ok(())
}

#[derive(StageInputs)]
pub struct LinearityInputs {
    /// Word vectors
    pub vectors: ArtifactId<kinds::Vectors>,
    /// A result of `pinv project`
    pub projected: ArtifactId<kinds::Vectors>,
}

/// The distribution of the words' correlations.
#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval linearity")]
pub struct LinearityRow {
    pub words: usize,
    pub mean: f64,
    pub variance: f64,
    pub median: f64,
    /// The matrix that was projected, such as `PMI` or `PPMI shift=5`.
    #[column(optional)]
    pub matrix: Option<String>,
}

#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval linearity each")]
pub struct LinearityWordRow {
    pub word: String,
    pub correlation: f64,
    #[column(optional)]
    pub matrix: Option<String>,
}

/// One dimension of one word's two vectors.
#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval linearity word")]
pub struct LinearityDimensionRow {
    pub word: String,
    pub dimension: usize,
    pub trained: f64,
    pub projected: f64,
    #[column(optional)]
    pub matrix: Option<String>,
}

pub struct EvalLinearity;

impl Stage for EvalLinearity {
    const NAME: &'static str = "eval linearity";
    const FUNCTION_NAME: &'static str = "evaluate_linearity";
    const DESCRIPTION: &'static str = "Correlation of each word's vector with the one that C†·PMI predicts";
    const EXAMPLES: &'static [&'static str] =
        &["eval linearity sgns projected", "eval linearity sgns projected --word king"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = LinearityParams;
    type Inputs = LinearityInputs;
    type Output = Table;

    fn prepare_execution(
        inputs: &mut LinearityInputs,
        params: &mut LinearityParams,
        store: &Store,
    ) -> Result<()> {
        params.matrix = name_reference_matrix(store, inputs.projected.digest());
        Ok(())
    }

    fn compute_output(
        inputs: &LinearityInputs,
        params: &LinearityParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let vectors_artifact = inputs.vectors.open(context.store)?;
        let projected_artifact = inputs.projected.open(context.store)?;
        let table = evaluate_linearity(
            Vectors::open(&vectors_artifact)?,
            Vectors::open(&projected_artifact)?,
            params,
        )?;
        table.write(&mut context.writer)
    }
}

/// A word that has both a trained and a projected vector.
struct JoinedWord<'a> {
    word: &'a BStr,
    trained: &'a [f32],
    projected: &'a [f32],
}

impl JoinedWord<'_> {
    fn compute_correlation(&self) -> f64 {
        let convert_to_f64 = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
        compute_pearson(&convert_to_f64(self.trained), &convert_to_f64(self.projected))
    }
}

/// A table of [`LinearityRow`]; with `each`, of [`LinearityWordRow`]; with `word`, of [`LinearityDimensionRow`].
pub fn evaluate_linearity(
    vectors: Vectors<'_>,
    projected: Vectors<'_>,
    params: &LinearityParams,
) -> Result<Table> {
    let joined_words = join_by_word(vectors, projected)?;
    let mut table = match &params.word {
        Some(word) => build_dimension_table(select_word(&joined_words, word)?, &params.matrix),
        None if params.each => build_word_table(&joined_words, &params.matrix),
        None => build_summary_table(&joined_words, projected.words.len(), &params.matrix),
    };
    table.add_note(format!("Linearity is measured against {}.", params.matrix));
    Ok(table)
}

fn join_by_word<'a>(vectors: Vectors<'a>, projected: Vectors<'a>) -> Result<Vec<JoinedWord<'a>>> {
    let trained_matrix = vectors.as_dense()?;
    let projected_matrix = projected.as_dense()?;
    ensure!(
        trained_matrix.dim == projected_matrix.dim,
        "the vectors have {} dimensions and the projected ones {}",
        trained_matrix.dim,
        projected_matrix.dim
    );
    let mut joined_words = Vec::new();
    for (projected_id, trained_id) in (0..).zip(projected.words.map_ids_into(vectors.words)) {
        joined_words.extend(trained_id.map(|trained_id| JoinedWord {
            word: vectors.words.get(trained_id),
            trained: trained_matrix.row(trained_id),
            projected: projected_matrix.row(projected_id),
        }));
    }
    ensure!(!joined_words.is_empty(), "the vectors and the projected ones have no word in common");
    Ok(joined_words)
}

/// An empty `word` selects [`DEFAULT_WORD`], or else the first word.
fn select_word<'a>(joined_words: &'a [JoinedWord<'a>], word: &str) -> Result<&'a JoinedWord<'a>> {
    let words: WordList = joined_words.iter().map(|joined| joined.word).collect();
    let lookup = WordLookup::new(words.as_words(), CaseRule::ExactFirst);
    let id = if word.is_empty() {
        lookup.find_id(DEFAULT_WORD.as_bytes()).or(Some(0))
    } else {
        lookup.find_id(word.as_bytes())
    };
    let id = id.with_context(|| {
        format!("{word:?} is not among the {} projected words; check it, or raise `top`", joined_words.len())
    })?;
    Ok(&joined_words[id as usize])
}

fn build_dimension_table(joined: &JoinedWord<'_>, matrix: &str) -> Table {
    let build_row = |dimension: usize| LinearityDimensionRow {
        word: joined.word.to_string(),
        dimension,
        trained: joined.trained[dimension].into(),
        projected: joined.projected[dimension].into(),
        matrix: Some(matrix.to_owned()),
    };
    let mut table = Table::from_rows(&(0..joined.trained.len()).map(build_row).collect::<Vec<_>>());
    let correlation = joined.compute_correlation();
    table.add_note(format!("The correlation for {} is {correlation:.3}.", joined.word));
    table.add_metric(&format!("{WORD_CORRELATION_METRIC} ({matrix})"), correlation, -1.0..=1.0);
    table
}

fn build_word_table(joined_words: &[JoinedWord<'_>], matrix: &str) -> Table {
    let build_row = |joined: &JoinedWord<'_>| LinearityWordRow {
        word: joined.word.to_string(),
        correlation: joined.compute_correlation(),
        matrix: Some(matrix.to_owned()),
    };
    Table::from_rows(&joined_words.par_iter().map(build_row).collect::<Vec<_>>())
}

fn build_summary_table(joined_words: &[JoinedWord<'_>], projected_word_count: usize, matrix: &str) -> Table {
    let mut correlations: Vec<f64> = joined_words.par_iter().map(JoinedWord::compute_correlation).collect();
    correlations.retain(|correlation| !correlation.is_nan());
    let row = LinearityRow {
        words: correlations.len(),
        mean: compute_mean(&correlations),
        variance: compute_population_variance(&correlations),
        median: compute_median(&correlations),
        matrix: Some(matrix.to_owned()),
    };
    let mut table = Table::from_rows([&row]);
    if row.words < projected_word_count {
        table.add_note(format!(
            "{} projected words are left out: the vectors lack them, or a row is constant.",
            projected_word_count - row.words
        ));
    }
    table.add_metric(&format_linearity_metric(matrix), row.mean, -1.0..=1.0);
    table
}
