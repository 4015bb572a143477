//! The `reltransform controls` stage: the paper's map and its controls on the same splits, compared in
//! accuracy, in parallelism and in the neighbours that they preserve.

use crate::{
    control_trial::{ControlMethod, ControlTrialRunner, MethodResult, TrialResults},
    dataset::{Dataset, DatasetInputs, DatasetParams},
    estimates::{ComparisonColumns, HeldOutSample, INTERVAL_NOTE},
    neighbours::{NEIGHBOUR_COUNT, NeighbourSample},
    scoring::{Outcome, Score, UnmappedOutcomes},
    solver::collect_fit_results,
    training::{MapTrainer, Method, PIN_COUNT_RANGE, TrainingParams},
    trial::{AnalogyGroup, HOLDOUT_RANGE, REPEAT_COUNT_RANGE, SplitParams, UsableRelations},
};
use analogon_runtime::Progress;
use analogon_stage::{Choice, Portability, Stage, StageContext, StageParams};
use analogon_statistics::compute_mean;
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::Result;
use rayon::prelude::*;

/// The `relation` of the last rows, which pool every relation.
pub const ALL_RELATIONS: &str = "all";

#[derive(Debug, Clone, StageParams)]
pub struct ControlsParams {
    #[param(flatten)]
    pub dataset: DatasetParams,
    /// Pairs of each relation that are not trained on
    #[param(default = 8, range = HOLDOUT_RANGE, variable = "HOLDOUT")]
    pub holdout: usize,
    /// Random vectors that the map should leave unchanged
    #[param(default = 50, range = PIN_COUNT_RANGE, variable = "PINS")]
    pub pins: usize,
    /// Runs to average
    #[param(default = 1, range = REPEAT_COUNT_RANGE, variable = "REPEATS")]
    pub repeats: usize,
    #[param(flatten)]
    pub split: SplitParams,
    #[param(flatten)]
    pub training: TrainingParams,
    /// Random words outside the relations whose ten nearest neighbours are compared before and after
    #[param(default = 200, range = 1..=100_000, variable = "WITNESSES")]
    pub witnesses: usize,
}

/// One method on the held-out pairs of one relation. An undefined value is NaN.
#[derive(Debug, Clone, TableRow)]
#[row(topic = "reltransform controls")]
pub struct ControlsRow {
    pub relation: String,
    pub method: ControlMethod,
    #[column(name = "accuracy")]
    pub strict_accuracy: f64,
    #[column(name = "low")]
    pub strict_low: f64,
    #[column(name = "high")]
    pub strict_high: f64,
    #[column(name = "with_spares")]
    pub conventional_accuracy: f64,
    /// The mean cosine of the training pairs' offsets.
    pub parallel_trained: f64,
    /// The mean cosine of the held-out pairs' offsets.
    pub parallel_held: f64,
    pub neighbours_kept: f64,
    #[column(optional)]
    pub conventional_low: f64,
    #[column(optional)]
    pub conventional_high: f64,
    /// The sample size: distinct pairs held out in any repeat. `None` in a table whose intervals are over
    /// repeats, as in store format 1.
    #[column(name = "pairs", optional)]
    pub held_out_pair_count: Option<usize>,
    /// The method that the comparisons subtract.
    #[column(optional)]
    pub reference: Option<ControlMethod>,
    #[column(flatten, prefix = "strict_", optional)]
    pub strict_comparison: ComparisonColumns,
    #[column(flatten, prefix = "conventional_", optional)]
    pub conventional_comparison: ComparisonColumns,
}

pub struct CompareMaps;

impl Stage for CompareMaps {
    const NAME: &'static str = "reltransform controls";
    const FUNCTION_NAME: &'static str = "compare_maps";
    const DESCRIPTION: &'static str =
        "The paper's map beside its controls: accuracy, parallelism, and the neighbours that are kept";
    const EXAMPLES: &'static [&'static str] =
        &["reltransform controls vectors.bin questions-words.txt --repeats 5"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = ControlsParams;
    type Inputs = DatasetInputs;
    type Output = Table;

    fn prepare_execution(
        _inputs: &mut DatasetInputs,
        params: &mut ControlsParams,
        _store: &Store,
    ) -> Result<()> {
        params.split.resolve_defaults(params.repeats);
        params.training.solver.resolve_defaults();
        Ok(())
    }

    fn compute_output(
        inputs: &DatasetInputs,
        params: &ControlsParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        inputs.with_dataset(context.store, &params.dataset, context.progress, |dataset| {
            compute_controls(dataset, params, context.progress)?.write(&mut context.writer)
        })
    }
}

/// A table of [`ControlsRow`]s.
pub fn compute_controls(
    dataset: &Dataset<'_>,
    params: &ControlsParams,
    progress: &Progress,
) -> Result<Table> {
    let UsableRelations { relations, skip_notes } = UsableRelations::for_holdout(dataset, params.holdout)?;
    let mut trainers = Vec::new();
    let mut undefined_notes = Vec::new();
    for &method in Method::VARIANTS {
        let trainer = MapTrainer { dataset, params: &params.training, method, pin_count: params.pins };
        trainer.check_limits()?;
        match trainer.explain_undefined() {
            Some(reason) => undefined_notes.push(format!("{method} is {reason}.")),
            None => trainers.push(trainer),
        }
    }
    let trials: Vec<_> = relations
        .iter()
        .flat_map(|relation| params.split.create_trials(relation, params.holdout, params.repeats))
        .collect();
    let held_out_analogies = trials.iter().flat_map(|trial| trial.list_analogies(AnalogyGroup::HeldHeld));
    let runner = ControlTrialRunner {
        dataset,
        trainers,
        unmapped_outcomes: UnmappedOutcomes::compute(dataset, held_out_analogies, progress)?,
        neighbour_sample: NeighbourSample::draw_words(
            dataset,
            params.witnesses,
            params.split.seed,
            progress,
        )?,
    };

    progress.start_phase("controls", trials.len());
    let results = trials.par_iter().with_max_len(1).map(|trial| {
        let results = runner.run_trial(trial, &progress.without_listener());
        progress.advance_by(1);
        results
    });
    let results = collect_fit_results(results.collect::<Vec<_>>())?;

    let mut rows = Vec::new();
    for (relation, relation_results) in relations.iter().zip(results.chunks(params.repeats)) {
        progress.check_cancelled()?;
        rows.extend(summarize_trials(&relation.name, relation_results));
    }
    let pooled_rows = summarize_trials(ALL_RELATIONS, &results);
    let mut table = Table::from_rows(rows.iter().chain(&pooled_rows));
    add_summary_metrics(&mut table, &pooled_rows);
    table.add_note(format!("{} {}", dataset.describe_vectors(), params.split.describe_runs(params.repeats)));
    table.add_note(format!(
        "{} On held-out pairs, accuracy is the strict score and with_spares the conventional score. Each \
         difference is from the reference method on the same analogies, and pairs is its sample size.",
        Score::DEFINITIONS
    ));
    table.add_note(INTERVAL_NOTE);
    table.add_note(format!(
        "parallel is the mean cosine of offsets. neighbours_kept is the share of the {NEIGHBOUR_COUNT} nearest \
         neighbours of {} words outside the relations that the map preserves.",
        runner.neighbour_sample.words.len()
    ));
    table.notes.extend(undefined_notes);
    table.notes.extend(skip_notes);
    Ok(table)
}

/// The results of `method` in each trial. Empty if the method is undefined.
fn select_method_results(trials: &[TrialResults], method: ControlMethod) -> Vec<&MethodResult> {
    trials.iter().flat_map(|trial| &trial.method_results).filter(|result| result.method == method).collect()
}

fn concatenate_outcomes(results: &[&MethodResult]) -> Vec<Outcome> {
    results.iter().flat_map(|result| &result.outcomes).copied().collect()
}

/// The paper's map and the map along an unrelated direction are compared with no map, and the other
/// methods with the paper's map, if that is defined.
fn choose_reference(method: ControlMethod, trials: &[TrialResults]) -> Option<ControlMethod> {
    let ridge = ControlMethod::Map(Method::Ridge);
    match method {
        ControlMethod::NoMap => None,
        ControlMethod::Map(Method::Ridge | Method::Unrelated) => Some(ControlMethod::NoMap),
        _ if select_method_results(trials, ridge).is_empty() => Some(ControlMethod::NoMap),
        _ => Some(ridge),
    }
}

/// One row for each method, pooled over `trials`.
fn summarize_trials(relation_name: &str, trials: &[TrialResults]) -> Vec<ControlsRow> {
    let analogies: Vec<_> = trials.iter().flat_map(|trial| &trial.analogies).copied().collect();
    let sample = HeldOutSample::new(&analogies);
    let summarize_method = |method: ControlMethod| {
        let results = select_method_results(trials, method);
        let outcomes = concatenate_outcomes(&results);
        let reference = choose_reference(method, trials).filter(|_| !results.is_empty());
        let compute_bounds = |score| match outcomes.as_slice() {
            [] => [f64::NAN; 2],
            outcomes => {
                sample.estimate_accuracy(outcomes, score, method != ControlMethod::NoMap).interval.to_bounds()
            }
        };
        let compare_with_reference = |score| {
            let Some(reference) = reference else { return ComparisonColumns::default() };
            let reference_outcomes = concatenate_outcomes(&select_method_results(trials, reference));
            ComparisonColumns::from_comparison(sample.compare_accuracies(
                &outcomes,
                &reference_outcomes,
                score,
            ))
        };
        let average_field = |get_field: fn(&MethodResult) -> f64| {
            compute_mean(&results.iter().map(|result| get_field(result)).collect::<Vec<_>>())
        };
        let [strict_low, strict_high] = compute_bounds(Score::Strict);
        let [conventional_low, conventional_high] = compute_bounds(Score::Conventional);
        ControlsRow {
            relation: relation_name.to_owned(),
            method,
            strict_accuracy: Score::Strict.compute_accuracy(&outcomes),
            strict_low,
            strict_high,
            conventional_accuracy: Score::Conventional.compute_accuracy(&outcomes),
            parallel_trained: average_field(|result| result.parallel_trained),
            parallel_held: average_field(|result| result.parallel_held),
            neighbours_kept: average_field(|result| result.neighbours_kept),
            conventional_low,
            conventional_high,
            held_out_pair_count: Some(sample.pair_count),
            reference,
            strict_comparison: compare_with_reference(Score::Strict),
            conventional_comparison: compare_with_reference(Score::Conventional),
        }
    };
    ControlMethod::list_all().map(summarize_method).collect()
}

fn add_summary_metrics(table: &mut Table, pooled_rows: &[ControlsRow]) {
    for row in pooled_rows {
        if matches!(row.method, ControlMethod::NoMap | ControlMethod::Map(Method::Ridge | Method::Stretch)) {
            table.add_metric_with_interval(
                &format!("strict held-out accuracy, {}", row.method),
                row.strict_accuracy,
                [row.strict_low, row.strict_high],
                0.0..=1.0,
            );
            table.add_metric_with_interval(
                &format!("conventional held-out accuracy, {}", row.method),
                row.conventional_accuracy,
                [row.conventional_low, row.conventional_high],
                0.0..=1.0,
            );
        }
    }
}
