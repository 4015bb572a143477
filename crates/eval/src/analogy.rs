//! The `eval analogy` stage.

use crate::{
    accuracy::build_accuracy_table,
    inputs::RelationInputs,
    method::{AnalogyMethod, MethodParams},
    solver::{AnalogySolver, Question, RankedAnswer, list_questions},
    vocabulary_params::VocabularyParams,
};
use analogon_model::{CaseRule, Relations, Vectors, Words};
use analogon_runtime::Progress;
use analogon_stage::{Portability, Stage, StageContext, StageParams};
use analogon_table::{Table, TableRow};
use anyhow::{Result, bail};
use bstr::ByteSlice;

#[derive(Debug, Clone, StageParams)]
pub struct AnalogyParams {
    #[param(flatten)]
    pub solver: MethodParams,
    #[param(flatten)]
    pub vocabulary: VocabularyParams,
    /// One row per question, with the predicted word and the rank of the correct answer
    #[param(no_variable)]
    pub each: bool,
}

/// One question. The fields after `answerable` are missing if it is not answerable.
#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval analogy each")]
pub struct QuestionRow {
    pub relation: String,
    /// Missing for a leave-one-out method, as is `a_star`.
    pub a: Option<String>,
    pub a_star: Option<String>,
    pub b: String,
    /// The correct answers, separated by `/`.
    pub b_star: String,
    pub answerable: bool,
    /// The best word that is not excluded.
    pub answer: Option<String>,
    pub correct: Option<bool>,
    pub strict: Option<bool>,
    pub rank: Option<usize>,
}

pub struct EvalAnalogy;

impl Stage for EvalAnalogy {
    const NAME: &'static str = "eval analogy";
    const FUNCTION_NAME: &'static str = "evaluate_analogy";
    const DESCRIPTION: &'static str = "Accuracy on analogies, per relation, per group and overall";
    const EXAMPLES: &'static [&'static str] =
        &["eval analogy glove.txt questions-words.txt", "eval analogy sgns svd BATS_3.0 --method lrcos"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = AnalogyParams;
    type Inputs = RelationInputs;
    type Output = Table;

    fn compute_output(
        inputs: &RelationInputs,
        params: &AnalogyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.vectors.open(context.store)?;
        let vectors = Vectors::open_prefix(&artifact, params.vocabulary.limit)?;
        let relations = Relations::open(&inputs.relations.open(context.store)?)?;
        evaluate_analogy(vectors, &relations, params, context.progress)?.write(&mut context.writer)
    }
}

/// A table of [`crate::AccuracyRow`], or with `each` of [`QuestionRow`]. `vectors` are already truncated to `limit`.
pub fn evaluate_analogy(
    vectors: Vectors<'_>,
    relations: &Relations,
    params: &AnalogyParams,
    progress: &Progress,
) -> Result<Table> {
    let method = params.solver.method;
    let lookup = params.vocabulary.create_lookup(vectors.words, CaseRule::Fold);
    let solver = AnalogySolver::new(vectors.matrix, &lookup, relations, &params.solver, progress);
    let questions = list_questions(relations, method);
    let answerable_count;
    let mut table;
    if params.each {
        let answers = solver.compute_ranked_answers(&questions)?;
        answerable_count = answers.iter().flatten().count();
        table = Table::from_rows::<QuestionRow>([]);
        // Converting row by row avoids holding every row twice.
        for (question, answer) in questions.iter().zip(answers) {
            let mut cells = Vec::with_capacity(table.columns.len());
            build_question_row(vectors.words, relations, method, *question, answer).write_cells(&mut cells);
            table.push_row(cells);
        }
    } else {
        let outcomes = solver.compute_outcomes(&questions)?;
        answerable_count = outcomes.iter().flatten().count();
        table = build_accuracy_table(relations, &questions, &outcomes);
    }
    if answerable_count == 0 {
        let diagnosis = params.vocabulary.diagnose_missing_words(&lookup, relations.iter_question_words());
        bail!(
            "none of the {} questions can be answered: {}",
            questions.len(),
            diagnosis.as_deref().unwrap_or("each relation needs at least two pairs")
        );
    }
    table.add_note(format!(
        "{method}. {} {answerable_count} of {} questions are answerable. correct excludes the question's \
         words; strict excludes nothing.",
        params.vocabulary.describe_lookup(&lookup),
        questions.len()
    ));
    table.notes.extend(lookup.diagnose_merged_pairs(relations));
    Ok(table)
}

fn build_question_row(
    words: Words<'_>,
    relations: &Relations,
    method: AnalogyMethod,
    question: Question,
    answer: Option<RankedAnswer>,
) -> QuestionRow {
    let relation = &relations.0[question.relation as usize];
    let example = (!method.is_leave_one_out()).then(|| &relation.pairs[question.example as usize]);
    let target = &relation.pairs[question.target as usize];
    QuestionRow {
        relation: relation.name.clone(),
        a: example.map(|pair| pair.word.to_string()),
        a_star: example.map(|pair| pair.answers[0].to_string()),
        b: target.word.to_string(),
        b_star: bstr::join("/", &target.answers).as_bstr().to_string(),
        answerable: answer.is_some(),
        answer: answer.and_then(|answer| answer.predicted_word).map(|word| words.get(word).to_string()),
        correct: answer.map(|answer| answer.outcome.is_correct),
        strict: answer.map(|answer| answer.outcome.is_strictly_correct),
        rank: answer.and_then(|answer| answer.rank),
    }
}
