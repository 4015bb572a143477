//! The `eval neighbours` stage: the words nearest to a word, or to a sum such as `king - man + woman`.

use crate::vocabulary_params::VocabularyParams;
use analogon_model::{CaseRule, Vectors, WordLookup, Words, kinds};
use analogon_runtime::Progress;
use analogon_search::{ProbeSet, Query, ScoreFormula, SearchSpace};
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs, StageParams};
use analogon_table::{Table, TableRow};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;

const OPERATORS: [char; 3] = ['+', '-', '−'];
/// A sum of unit vectors that is shorter than this is zero to rounding.
const MIN_QUERY_NORM: f64 = 1e-5;
const MAX_SUGGESTION_COUNT: usize = 5;
/// Words whose length in bytes differs by more than this are not tested as spelling suggestions.
const MAX_SUGGESTION_LENGTH_DIFFERENCE: usize = 6;

#[derive(Debug, Clone, StageParams)]
pub struct NeighboursParams {
    /// Words joined by + and -
    #[param(positional)]
    pub expression: String,
    #[param(flatten)]
    pub vocabulary: VocabularyParams,
    /// The number of words to list
    #[param(default = 10, range = 1..=10_000)]
    pub count: usize,
    /// List the expression's own words too
    pub strict: bool,
}

#[derive(StageInputs)]
pub struct NeighboursInputs {
    /// Word vectors; several sets are shown side by side
    #[input(side_by_side, forward_param = "limit")]
    pub vectors: ArtifactId<kinds::Vectors>,
}

#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval neighbours")]
pub struct NeighbourRow {
    pub rank: usize,
    pub word: String,
    pub cosine: f64,
}

pub struct EvalNeighbours;

impl Stage for EvalNeighbours {
    const NAME: &'static str = "eval neighbours";
    const FUNCTION_NAME: &'static str = "find_neighbours";
    const DESCRIPTION: &'static str = "The words nearest to a word, or to a sum of words";
    const EXAMPLES: &'static [&'static str] = &["eval neighbours glove.txt 'king - man + woman'"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = NeighboursParams;
    type Inputs = NeighboursInputs;
    type Output = Table;

    fn compute_output(
        inputs: &NeighboursInputs,
        params: &NeighboursParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.vectors.open(context.store)?;
        let vectors = Vectors::open_prefix(&artifact, params.vocabulary.limit)?;
        find_neighbours(vectors, params, context.progress)?.write(&mut context.writer)
    }
}

/// One word of an expression.
struct Term<'a> {
    text: &'a str,
    id: u32,
    /// 1 or −1.
    sign: f32,
}

/// A table of [`NeighbourRow`]. `vectors` are cut to `limit` already.
pub fn find_neighbours(
    vectors: Vectors<'_>,
    params: &NeighboursParams,
    progress: &Progress,
) -> Result<Table> {
    let lookup = params.vocabulary.create_lookup(vectors.words, CaseRule::ExactFirst);
    let terms = parse_expression(&params.expression, &lookup, &params.vocabulary)?;
    let excluded =
        if params.strict { Vec::new() } else { lookup.list_case_forms(terms.iter().map(|term| term.id)) };
    let mut probes = ProbeSet::new(vectors.matrix, true);
    let probe = probes.add_weighted_sum(terms.iter().map(|term| (term.id, term.sign)));
    let space = SearchSpace::new(vectors.matrix);
    let query_norm = space.compute_gram(&probes)[(0, 0)].sqrt();
    ensure!(
        query_norm > MIN_QUERY_NORM,
        "{:?} is the zero vector, which has no neighbours",
        params.expression
    );

    let query = Query { probes: [probe; 3], formula: ScoreFormula::Cosine, excluded };
    let hits = space.find_nearest(&probes, &[query], params.count, progress)?.remove(0).allowed;
    let mut rows = Vec::new();
    for (rank, hit) in (1..).zip(hits) {
        rows.push(NeighbourRow {
            rank,
            word: vectors.words.get(hit.word).to_string(),
            cosine: f64::from(hit.score) / query_norm,
        });
    }
    let mut table = Table::from_rows(&rows);
    table.add_note(params.vocabulary.describe_lookup(&lookup));
    for term in terms.iter().filter(|term| lookup.find_own_row(term.text.as_bytes()).is_none()) {
        table.add_note(format!(
            "{:?} has no row of its own, and gets that of {:?}.",
            term.text,
            vectors.words.get(term.id)
        ));
    }
    Ok(table)
}

/// Operators need no spaces around them, unless the whole token is a word, as `e-mail` may be.
fn parse_expression<'a>(
    expression: &'a str,
    lookup: &WordLookup<'_>,
    params: &VocabularyParams,
) -> Result<Vec<Term<'a>>> {
    let expression = expression.trim_ascii();
    if let Some(id) = lookup.find_id(expression.as_bytes()) {
        return Ok(vec![Term { text: expression, id, sign: 1.0 }]);
    }
    let mut terms = Vec::new();
    let mut pending_sign = None;
    for token in expression.split_ascii_whitespace() {
        let is_whole_word =
            lookup.find_id(token.as_bytes()).is_some() && !token.trim_matches(OPERATORS).is_empty();
        for segment in token.split_inclusive(|character| !is_whole_word && OPERATORS.contains(&character)) {
            let text = if is_whole_word { segment } else { segment.trim_end_matches(OPERATORS) };
            if !text.is_empty() {
                let id = lookup
                    .find_id(text.as_bytes())
                    .with_context(|| describe_unknown_word(text, lookup, params))?;
                terms.push(Term { text, id, sign: pending_sign.take().unwrap_or(1.0) });
            }
            if text.len() < segment.len() {
                let operator_sign = if segment.ends_with('+') { 1.0 } else { -1.0 };
                pending_sign = Some(pending_sign.unwrap_or(1.0) * operator_sign);
            }
        }
    }
    ensure!(
        !terms.is_empty() && pending_sign.is_none(),
        "expected words joined by + and -, such as \"king - man + woman\""
    );
    Ok(terms)
}

fn describe_unknown_word(word: &str, lookup: &WordLookup<'_>, params: &VocabularyParams) -> String {
    let words = lookup.vocabulary();
    let limit_hint = if words.len() == params.limit { " (see `limit`)" } else { "" };
    let suggestions = suggest_words(word, words);
    let advice = if suggestions.is_empty() {
        format!(", which include {:?}", lookup.sample_vocabulary())
    } else {
        format!("; did you mean {}?", suggestions.join(", "))
    };
    format!("{word:?} is not among the {} words{limit_hint}{advice}", words.len())
}

/// The entries that are `word` with a prefix or a tag, such as `/c/en/word` or `word_NOUN`, and then those
/// within a small edit distance of it.
fn suggest_words(word: &str, words: Words<'_>) -> Vec<String> {
    let lowercase_word = word.to_lowercase();
    let max_distance = 1 + lowercase_word.chars().count() / 4;
    let compute_distance = |id: u32| {
        let entry = words.get(id).to_str_lossy().to_lowercase();
        if entry.split(|character: char| !character.is_alphanumeric()).any(|part| part == lowercase_word) {
            return Some(0);
        }
        let has_similar_length = entry.len().abs_diff(word.len()) <= MAX_SUGGESTION_LENGTH_DIFFERENCE;
        has_similar_length
            .then(|| strsim::osa_distance(&lowercase_word, &entry))
            .filter(|distance| *distance <= max_distance)
    };
    let mut matches: Vec<(usize, u32)> =
        (0..words.len() as u32).into_par_iter().filter_map(|id| Some((compute_distance(id)?, id))).collect();
    matches.sort_unstable();
    matches.iter().take(MAX_SUGGESTION_COUNT).map(|(_, id)| words.get(*id).to_string()).collect()
}
