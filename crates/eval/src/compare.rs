//! The `eval compare` stage: several sets of vectors on the same questions and the same candidates.

use crate::{
    accuracy::{OutcomeColumns, RowSelection, count_true},
    method::MethodParams,
    notes::describe_omitted_intervals,
    shared_vocabulary::VectorSubset,
    solver::{AnalogySolver, Question, list_questions},
    vocabulary_params::VocabularyParams,
};
use analogon_model::{CaseRule, Relations, Vectors, WordLookup, kinds};
use analogon_runtime::Progress;
use analogon_search::AnalogyOutcome;
use analogon_stage::{
    ArtifactId, ParameterError, Portability, Stage, StageContext, StageInputs, StageParams,
};
use analogon_statistics::{AnalogySample, Comparison};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::{Context, Result, bail};

#[derive(Debug, Clone, StageParams)]
pub struct CompareParams {
    #[param(flatten)]
    pub solver: MethodParams,
    #[param(flatten)]
    pub vocabulary: VocabularyParams,
    /// The label of each set of vectors
    #[param(internal)]
    pub labels: Vec<String>,
}

#[derive(StageInputs)]
pub struct CompareInputs {
    /// Two or more sets of word vectors; each is compared with the first
    #[input(forward_param = "limit", labels_param = "labels")]
    pub vectors: Vec<ArtifactId<kinds::Vectors>>,
    /// The Google set, BATS, or files of pairs
    pub relations: ArtifactId<kinds::Relations>,
}

/// One set of vectors on one relation. Each difference is this set's accuracy minus the first set's.
#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval compare")]
pub struct CompareRow {
    pub vectors: String,
    pub relation: String,
    /// The number of questions that every set can answer.
    pub questions: usize,
    /// The conventional score, which excludes the question's words.
    #[column(flatten)]
    pub conventional: ScoreColumns,
    /// The strict score, which excludes nothing.
    #[column(flatten, prefix = "strict_")]
    pub strict: ScoreColumns,
}

#[derive(Debug, Clone, PartialEq, TableRow)]
pub struct ScoreColumns {
    pub accuracy: f64,
    pub difference: f64,
    pub low: f64,
    pub high: f64,
    /// `higher`, `lower` or `not shown to differ`; missing for the first set.
    pub verdict: Option<String>,
}

#[derive(Clone, Copy)]
pub struct LabeledVectors<'a> {
    pub label: &'a str,
    pub vectors: Vectors<'a>,
}

pub struct EvalCompare;

impl Stage for EvalCompare {
    const NAME: &'static str = "eval compare";
    const FUNCTION_NAME: &'static str = "compare_vectors";
    const DESCRIPTION: &'static str =
        "Paired differences in analogy accuracy, on shared questions and candidates";
    const EXAMPLES: &'static [&'static str] = &["eval compare glove.txt sgns svd BATS_3.0"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = CompareParams;
    type Inputs = CompareInputs;
    type Output = Table;

    /// A set that has no label is labelled by its abbreviated hash.
    fn prepare_execution(
        inputs: &mut CompareInputs,
        params: &mut CompareParams,
        _store: &Store,
    ) -> Result<()> {
        let unlabeled_sets = inputs.vectors.iter().skip(params.labels.len());
        params.labels.extend(unlabeled_sets.map(|vectors| vectors.digest().abbreviate()));
        Ok(())
    }

    fn compute_output(
        inputs: &CompareInputs,
        params: &CompareParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifacts =
            inputs.vectors.iter().map(|vectors| vectors.open(context.store)).collect::<Result<Vec<_>>>()?;
        let mut sets = Vec::new();
        for (label, artifact) in params.labels.iter().zip(&artifacts) {
            let vectors =
                Vectors::open_prefix(artifact, params.vocabulary.limit).with_context(|| label.clone())?;
            sets.push(LabeledVectors { label, vectors });
        }
        let relations = Relations::open(&inputs.relations.open(context.store)?)?;
        compare_vectors(&sets, &relations, params, context.progress)?.write(&mut context.writer)
    }
}

/// The result of one set of vectors on the shared candidates.
struct SetResult<'a> {
    label: &'a str,
    word_count: usize,
    candidate_count: usize,
    /// One per question; `None` if it is not answerable.
    outcomes: Vec<Option<AnalogyOutcome>>,
}

/// A table of [`CompareRow`]. Each set is cut to `limit` already.
pub fn compare_vectors(
    sets: &[LabeledVectors<'_>],
    relations: &Relations,
    params: &CompareParams,
    progress: &Progress,
) -> Result<Table> {
    if sets.len() < 2 {
        bail!(ParameterError::new("vectors", format!("expected at least 2 sets, found {}", sets.len())));
    }
    let lookups: Vec<WordLookup<'_>> =
        sets.iter().map(|set| params.vocabulary.create_lookup(set.vectors.words, CaseRule::Fold)).collect();
    let questions = list_questions(relations, params.solver.method);
    let mut results = Vec::new();
    for set in sets {
        let subset = VectorSubset::select_shared(set.vectors, &lookups);
        let vectors = subset.as_ref().map_or(set.vectors, VectorSubset::as_vectors);
        let lookup = params.vocabulary.create_lookup(vectors.words, CaseRule::Fold);
        let solver = AnalogySolver::new(vectors.matrix, &lookup, relations, &params.solver, progress);
        results.push(SetResult {
            label: set.label,
            word_count: set.vectors.words.len(),
            candidate_count: vectors.words.len(),
            outcomes: solver.compute_outcomes(&questions).with_context(|| set.label.to_owned())?,
        });
    }

    // The sets now have the same words under the case rule, so they answer the same questions.
    let shared_question_count = results[0].outcomes.iter().flatten().count();
    if shared_question_count == 0 {
        let count_known_words = |lookup: &WordLookup<'_>| {
            relations.iter_question_words().filter_map(|word| lookup.find_id(word)).count()
        };
        let labeled_lookups = sets.iter().map(|set| set.label).zip(&lookups);
        let (label, lookup) =
            labeled_lookups.min_by_key(|(_, lookup)| count_known_words(lookup)).expect("there are two sets");
        let diagnosis = params.vocabulary.diagnose_missing_words(lookup, relations.iter_question_words());
        let diagnosis = diagnosis.map(|diagnosis| format!("{label}: {diagnosis}"));
        bail!(
            "none of the {} questions can be answered by every set of vectors: {}",
            questions.len(),
            diagnosis.as_deref().unwrap_or("each relation needs at least two pairs")
        );
    }
    let mut table = build_comparison_table(relations, &questions, &results);
    let describe_candidates = |result: &SetResult<'_>| {
        format!("{} of {} in {}", result.candidate_count, result.word_count, result.label)
    };
    table.add_note(format!(
        "{}. {} Every set can answer {shared_question_count} of {} questions. The candidates are the words \
         that every set has, with a limit of {}: {}.",
        params.solver.method,
        lookups[0].describe_rule(),
        questions.len(),
        params.vocabulary.limit,
        results.iter().map(describe_candidates).collect::<Vec<_>>().join(", ")
    ));
    table.notes.extend(lookups.iter().find_map(|lookup| lookup.diagnose_merged_pairs(relations)));
    Ok(table)
}

/// The paired comparisons of one set with the first, under each score.
struct ScoreComparisons {
    conventional: Comparison,
    strict: Comparison,
}

impl ScoreComparisons {
    fn new(sample: &AnalogySample, subject: &OutcomeColumns, baseline: &OutcomeColumns) -> Self {
        Self {
            conventional: sample.compare_accuracies(&subject.is_correct, &baseline.is_correct),
            strict: sample.compare_accuracies(&subject.is_strictly_correct, &baseline.is_strictly_correct),
        }
    }
}

impl ScoreColumns {
    /// `comparison` is `None` for the first set, whose difference from itself is exactly 0.
    fn new(is_correct: &[bool], comparison: Option<Comparison>) -> Self {
        let accuracy = count_true(is_correct) as f64 / is_correct.len() as f64;
        let Some(comparison) = comparison.filter(|_| !is_correct.is_empty()) else {
            let difference = if is_correct.is_empty() { f64::NAN } else { 0.0 };
            return Self { accuracy, difference, low: difference, high: difference, verdict: None };
        };
        let [low, high] = comparison.difference.interval.to_bounds();
        Self {
            accuracy,
            difference: comparison.difference.value,
            low,
            high,
            verdict: Some(comparison.verdict().to_string()),
        }
    }
}

fn build_comparison_table(relations: &Relations, questions: &[Question], results: &[SetResult<'_>]) -> Table {
    let baseline = &results[0];
    let selections = RowSelection::list_selections(relations, questions, false);
    let mut rows = Vec::new();
    let mut intervals = Vec::new();
    let mut verdict_notes = Vec::new();
    for (selection_index, selection) in selections.iter().enumerate() {
        let sample = selection.create_sample(questions, &baseline.outcomes);
        let baseline_columns = selection.select_outcomes(&baseline.outcomes);
        for (set_index, result) in results.iter().enumerate() {
            let columns = selection.select_outcomes(&result.outcomes);
            let comparisons =
                (set_index > 0).then(|| ScoreComparisons::new(&sample, &columns, &baseline_columns));
            rows.push(CompareRow {
                vectors: result.label.to_owned(),
                relation: selection.name.to_owned(),
                questions: columns.is_correct.len(),
                conventional: ScoreColumns::new(
                    &columns.is_correct,
                    comparisons.as_ref().map(|scores| scores.conventional),
                ),
                strict: ScoreColumns::new(
                    &columns.is_strictly_correct,
                    comparisons.as_ref().map(|scores| scores.strict),
                ),
            });
            let Some(comparisons) = comparisons else { continue };
            // Whether an interval is omitted depends on the questions alone, so one set stands for all.
            if set_index == 1 {
                intervals.push((selection.name, comparisons.conventional.difference.interval));
            }
            if selection_index + 1 == selections.len() {
                verdict_notes.push(format!(
                    "Over all relations, {} is {} on the conventional score, and {} on the strict score.",
                    result.label,
                    comparisons.conventional.describe_against(baseline.label),
                    comparisons.strict.describe_against(baseline.label)
                ));
            }
        }
    }
    let mut table = Table::from_rows(&rows);
    table.notes = verdict_notes;
    table.add_note(format!(
        "accuracy is the conventional score, which excludes the question's words; strict_accuracy excludes \
         nothing. Each difference is from {}; low and high bound its 95% interval for other word pairs of the \
         same relations.",
        baseline.label
    ));
    table.notes.extend(describe_omitted_intervals(intervals));
    for row in &rows[rows.len() - (results.len() - 1)..] {
        for (score, columns) in [("accuracy", &row.conventional), ("strict accuracy", &row.strict)] {
            let name = format!("{score} difference ({})", row.vectors);
            table.add_metric_with_interval(
                &name,
                columns.difference,
                [columns.low, columns.high],
                -1.0..=1.0,
            );
        }
    }
    table
}
