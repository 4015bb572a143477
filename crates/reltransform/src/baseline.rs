//! The `reltransform baseline` stage, the paper's Table 1: the analogies before any map.

use crate::{
    dataset::{Dataset, DatasetInputs, DatasetParams, IndexedRelation},
    scoring::{Outcome, Score, score_analogies},
};
use analogon_runtime::Progress;
use analogon_stage::{Portability, Stage, StageContext};
use analogon_table::{Table, TableRow};
use anyhow::Result;

#[derive(Debug, Clone, TableRow)]
#[row(topic = "reltransform baseline")]
pub struct BaselineRow {
    pub relation: String,
    #[column(name = "pairs")]
    pub pair_count: usize,
    #[column(name = "analogies")]
    pub analogy_count: usize,
    /// By the strict score.
    #[column(name = "correct")]
    pub correct_count: usize,
    #[column(name = "spares")]
    pub spare_count: usize,
    #[column(name = "accuracy")]
    pub strict_accuracy: f64,
    #[column(optional)]
    pub conventional_accuracy: f64,
}

pub struct ScoreBaseline;

impl Stage for ScoreBaseline {
    const NAME: &'static str = "reltransform baseline";
    const FUNCTION_NAME: &'static str = "score_baseline";
    const DESCRIPTION: &'static str = "Table 1: strict and conventional analogy accuracy before any map";
    const EXAMPLES: &'static [&'static str] = &["reltransform baseline vectors.bin questions-words.txt"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = DatasetParams;
    type Inputs = DatasetInputs;
    type Output = Table;

    fn compute_output(
        inputs: &DatasetInputs,
        params: &DatasetParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        inputs.with_dataset(context.store, params, context.progress, |dataset| {
            compute_baseline(dataset, context.progress)?.write(&mut context.writer)
        })
    }
}

/// A table of [`BaselineRow`]s.
pub fn compute_baseline(dataset: &Dataset<'_>, progress: &Progress) -> Result<Table> {
    let analogies: Vec<_> = dataset.selected_relations().flat_map(IndexedRelation::list_analogies).collect();
    let all_outcomes = score_analogies(dataset, None, &analogies, progress)?;

    let mut rows = Vec::new();
    let mut remaining_outcomes = all_outcomes.as_slice();
    for relation in dataset.selected_relations() {
        let pair_count = relation.pairs.len();
        let analogy_count = pair_count * pair_count.saturating_sub(1);
        let outcomes = remaining_outcomes.split_off(..analogy_count).expect("every analogy has an outcome");
        rows.push(BaselineRow {
            relation: relation.name.clone(),
            pair_count,
            analogy_count,
            correct_count: Outcome::Correct.count_in(outcomes),
            spare_count: Outcome::Spare.count_in(outcomes),
            strict_accuracy: Score::Strict.compute_accuracy(outcomes),
            conventional_accuracy: Score::Conventional.compute_accuracy(outcomes),
        });
    }
    let mut table = Table::from_rows(&rows);
    table.add_note(dataset.describe_vectors());
    table.add_note(format!(
        "{} correct and accuracy are strict. A spare is correct only by the conventional score.",
        Score::DEFINITIONS
    ));
    table.add_metric("strict accuracy", Score::Strict.compute_accuracy(&all_outcomes), 0.0..=1.0);
    table.add_metric("conventional accuracy", Score::Conventional.compute_accuracy(&all_outcomes), 0.0..=1.0);
    Ok(table)
}
