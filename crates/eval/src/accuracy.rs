//! Accuracy per relation, per group and overall, under the conventional and the strict score.

use crate::{notes::describe_omitted_intervals, solver::Question};
use analogon_model::Relations;
use analogon_search::AnalogyOutcome;
use analogon_statistics::{AnalogyPairs, AnalogySample, Estimate};
use analogon_table::{Table, TableRow};
use std::ops::Range;

/// The conventional score over all relations.
pub const ACCURACY_METRIC: &str = "accuracy";
/// The strict score over all relations.
pub const STRICT_ACCURACY_METRIC: &str = "strict accuracy";
/// The name of the row that pools all relations.
pub const ALL_RELATIONS: &str = "all";

#[derive(Debug, Clone, PartialEq, TableRow)]
#[row(topic = "eval analogy")]
pub struct AccuracyRow {
    /// A relation, a group of relations, or `all`.
    pub relation: String,
    pub asked: usize,
    pub answerable: usize,
    /// Correct answers when the question's words are excluded.
    pub correct: usize,
    /// Correct answers when nothing is excluded.
    pub strict: usize,
    /// `correct / answerable`
    pub accuracy: f64,
    pub low: f64,
    pub high: f64,
    /// `strict / answerable`
    #[column(optional)]
    pub strict_accuracy: f64,
    #[column(optional)]
    pub strict_low: f64,
    #[column(optional)]
    pub strict_high: f64,
}

/// The questions that one row of a table pools.
pub struct RowSelection<'a> {
    pub name: &'a str,
    /// One range of question indices per relation.
    question_ranges: Vec<Range<usize>>,
}

impl<'a> RowSelection<'a> {
    /// One selection per relation, then one per group if `include_groups` is set, then one of all questions.
    pub fn list_selections(
        relations: &'a Relations,
        questions: &[Question],
        include_groups: bool,
    ) -> Vec<Self> {
        let find_start = |relation: u32| questions.partition_point(|question| question.relation < relation);
        let mut selections = Vec::new();
        let mut groups: Vec<Self> = Vec::new();
        let mut all_ranges = Vec::new();
        for (relation_index, relation) in (0..).zip(&relations.0) {
            let range = find_start(relation_index)..find_start(relation_index + 1);
            selections.push(Self { name: &relation.name, question_ranges: vec![range.clone()] });
            all_ranges.push(range.clone());
            let Some(name) = relation.group.as_deref().filter(|_| include_groups) else { continue };
            match groups.iter_mut().find(|group| group.name == name) {
                Some(group) => group.question_ranges.push(range),
                None => groups.push(Self { name, question_ranges: vec![range] }),
            }
        }
        selections.extend(groups);
        selections.push(Self { name: ALL_RELATIONS, question_ranges: all_ranges });
        selections
    }

    fn iter_question_indices(&self) -> impl Iterator<Item = usize> {
        self.question_ranges.iter().cloned().flatten()
    }

    /// The selected questions that have an outcome, as a sample for intervals.
    pub fn create_sample(
        &self,
        questions: &[Question],
        outcomes: &[Option<AnalogyOutcome>],
    ) -> AnalogySample {
        let describe_question = |index: usize| {
            let Question { relation, example, target } = questions[index];
            outcomes[index].map(|_| AnalogyPairs { relation: relation as usize, pairs: [example, target] })
        };
        AnalogySample::new(&self.iter_question_indices().filter_map(describe_question).collect::<Vec<_>>())
    }

    /// The outcomes of the selected questions that have one, in the order of [`Self::create_sample`].
    pub fn select_outcomes(&self, outcomes: &[Option<AnalogyOutcome>]) -> OutcomeColumns {
        let selected = self.iter_question_indices().filter_map(|index| outcomes[index]);
        let (is_correct, is_strictly_correct) =
            selected.map(|outcome| (outcome.is_correct, outcome.is_strictly_correct)).unzip();
        OutcomeColumns { is_correct, is_strictly_correct }
    }
}

/// One value per answerable question, under each score.
pub struct OutcomeColumns {
    pub is_correct: Vec<bool>,
    pub is_strictly_correct: Vec<bool>,
}

pub fn count_true(flags: &[bool]) -> usize {
    flags.iter().filter(|flag| **flag).count()
}

fn build_row(
    selection: &RowSelection<'_>,
    columns: &OutcomeColumns,
    conventional: Estimate,
    strict: Estimate,
) -> AccuracyRow {
    let [low, high] = conventional.interval.to_bounds();
    let [strict_low, strict_high] = strict.interval.to_bounds();
    AccuracyRow {
        relation: selection.name.to_owned(),
        asked: selection.iter_question_indices().count(),
        answerable: columns.is_correct.len(),
        correct: count_true(&columns.is_correct),
        strict: count_true(&columns.is_strictly_correct),
        accuracy: conventional.value,
        low,
        high,
        strict_accuracy: strict.value,
        strict_low,
        strict_high,
    }
}

pub fn build_accuracy_table(
    relations: &Relations,
    questions: &[Question],
    outcomes: &[Option<AnalogyOutcome>],
) -> Table {
    let mut rows = Vec::new();
    let mut intervals = Vec::new();
    for selection in RowSelection::list_selections(relations, questions, true) {
        let sample = selection.create_sample(questions, outcomes);
        let columns = selection.select_outcomes(outcomes);
        let conventional = sample.estimate_accuracy(&columns.is_correct);
        let strict = sample.estimate_accuracy(&columns.is_strictly_correct);
        rows.push(build_row(&selection, &columns, conventional, strict));
        intervals.push((selection.name, conventional.interval));
    }
    let mut table = Table::from_rows(&rows);
    table.add_note(
        "accuracy is the conventional score, correct / answerable; strict_accuracy is strict / answerable. \
         low and high bound a 95% interval for other word pairs of the same relations.",
    );
    table.notes.extend(describe_omitted_intervals(intervals));
    let total = rows.last().expect("the last row pools all relations");
    table.add_metric_with_interval(ACCURACY_METRIC, total.accuracy, [total.low, total.high], 0.0..=1.0);
    table.add_metric_with_interval(
        STRICT_ACCURACY_METRIC,
        total.strict_accuracy,
        [total.strict_low, total.strict_high],
        0.0..=1.0,
    );
    table
}
