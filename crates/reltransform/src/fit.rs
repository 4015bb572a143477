//! The `reltransform fit` stage, the paper's Figs. 2 and 3: one map per relation, scored on trained and
//! held-out pairs before and after.

use crate::{
    dataset::{Dataset, DatasetInputs, DatasetParams},
    estimates::{GainColumns, HeldOutSample, INTERVAL_NOTE, PairedOutcomes},
    fitted_map::FittedMap,
    scoring::{Outcome, Score, UnmappedOutcomes, score_analogies},
    solver::collect_fit_results,
    training::{MapTrainer, Method, PIN_COUNT_RANGE, TrainingParams},
    trial::{AnalogyGroup, HOLDOUT_RANGE, REPEAT_COUNT_RANGE, SplitParams, Trial, UsableRelations},
};
use analogon_model::{Transform, kinds, transform};
use analogon_runtime::Progress;
use analogon_stage::{Choice, ParameterError, Portability, Stage, StageContext, StageParams};
use analogon_statistics::{compute_mean, compute_standard_deviation};
use analogon_store::Store;
use analogon_table::{Cell, CellValue, Table, TableRow};
use anyhow::{Result, bail};
use rayon::prelude::*;

/// The most values in the matrices of one transform, which take 4 GiB.
const MAX_TRANSFORM_SIZE: usize = 1 << 30;

#[derive(Debug, Clone, StageParams)]
pub struct FitParams {
    /// The kind of map
    #[param(default = Method::Ridge, variable = "METHOD")]
    pub method: Method,
    #[param(flatten)]
    pub dataset: DatasetParams,
    /// Pairs of each relation that are not trained on
    #[param(default = 8, range = HOLDOUT_RANGE, variable = "HOLDOUT")]
    pub holdout: usize,
    /// Random vectors that the map should leave unchanged
    #[param(default = 50, range = PIN_COUNT_RANGE, variable = "PINS")]
    pub pins: usize,
    /// Runs to average
    #[param(default = 1, range = REPEAT_COUNT_RANGE, no_variable)]
    pub repeats: usize,
    #[param(flatten)]
    pub split: SplitParams,
    #[param(flatten)]
    pub training: TrainingParams,
}

/// The mean of a count over the repeats. A single run's count is stored as an integer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MeanCount {
    pub value: f64,
    is_single_run: bool,
}

impl CellValue for MeanCount {
    fn to_cell(&self) -> Cell {
        if self.is_single_run { Cell::Int(self.value as i64) } else { self.value.into() }
    }

    fn from_cell(cell: &Cell) -> Option<Self> {
        Some(Self { value: f64::from_cell(cell)?, is_single_run: matches!(cell, Cell::Int(_)) })
    }
}

analogon_table::impl_cell_value_for_choices!(AnalogyGroup);

#[derive(Debug, Clone, TableRow)]
#[row(topic = "reltransform fit")]
pub struct FitRow {
    pub relation: String,
    pub group: AnalogyGroup,
    /// In one run.
    #[column(name = "analogies")]
    pub analogy_count: usize,
    /// By the strict score.
    #[column(name = "before")]
    pub correct_before: MeanCount,
    #[column(name = "after")]
    pub correct_after: MeanCount,
    pub spares_before: MeanCount,
    pub spares_after: MeanCount,
    /// The standard deviation of `correct_after` over the repeats.
    #[column(name = "after_sd")]
    pub correct_after_deviation: f64,
    #[column(flatten)]
    pub strict: GainColumns,
    #[column(flatten, prefix = "conventional_", optional)]
    pub conventional: GainColumns,
}

pub struct FitOutput {
    /// A table of [`FitRow`]s.
    pub table: Table,
    /// The relations that were large enough to fit.
    pub relation_names: Vec<String>,
    /// The matrix C of each of them from the first run, row-major.
    pub matrices: Vec<f32>,
}

pub struct FitTransform;

impl Stage for FitTransform {
    const NAME: &'static str = "reltransform fit";
    const FUNCTION_NAME: &'static str = "fit_transform";
    const DESCRIPTION: &'static str =
        "Figs. 2 and 3: fit a map for each relation, and score it; the result is also a transform";
    const EXAMPLES: &'static [&'static str] =
        &["reltransform fit vectors.bin questions-words.txt --relation family --save family"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = FitParams;
    type Inputs = DatasetInputs;
    type Output = kinds::Transform;

    fn prepare_execution(_inputs: &mut DatasetInputs, params: &mut FitParams, _store: &Store) -> Result<()> {
        params.split.resolve_defaults(params.repeats);
        params.training.solver.resolve_defaults();
        Ok(())
    }

    fn compute_output(
        inputs: &DatasetInputs,
        params: &FitParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        inputs.with_dataset(context.store, &params.dataset, context.progress, |dataset| {
            let output = compute_fit(dataset, params, context.progress)?;
            let metadata = transform::Metadata {
                dim: dataset.dim,
                relations: output.relation_names,
                preparation: dataset.preparation,
            };
            Transform { metadata, mean: &dataset.mean, maps: &output.matrices }.write(&mut context.writer)?;
            context.writer.write_value(analogon_table::KIND, &output.table)
        })
    }
}

/// The outcomes of one group in one trial, counted.
struct GroupCounts {
    analogy_count: usize,
    correct_before: usize,
    correct_after: usize,
    spares_before: usize,
    spares_after: usize,
}

struct TrialResult {
    /// In the order of `AnalogyGroup::VARIANTS`.
    group_counts: Vec<GroupCounts>,
    held_out: PairedOutcomes,
    /// Kept only for the first repeat.
    map: Option<FittedMap>,
}

pub fn compute_fit(dataset: &Dataset<'_>, params: &FitParams, progress: &Progress) -> Result<FitOutput> {
    let trainer =
        MapTrainer { dataset, params: &params.training, method: params.method, pin_count: params.pins };
    if let Some(reason) = trainer.explain_undefined() {
        bail!("{reason}");
    }
    let UsableRelations { relations, skip_notes } = UsableRelations::for_holdout(dataset, params.holdout)?;
    check_transform_size(relations.len(), dataset.dim)?;
    trainer.check_limits()?;
    let all_analogies = relations.iter().flat_map(|relation| relation.list_analogies());
    let unmapped = UnmappedOutcomes::compute(dataset, all_analogies, progress)?;

    progress.start_phase("fit", relations.len() * params.repeats);
    let mut matrices = Vec::with_capacity(relations.len() * dataset.dim * dataset.dim);
    let mut rows = Vec::new();
    let held_out_by_relation = collect_fit_results(relations.iter().map(|relation| {
        let trials = params.split.create_trials(relation, params.holdout, params.repeats);
        let run_repeat = |(index, trial)| run_trial(trainer, trial, &unmapped, index == 0, progress);
        let results = collect_fit_results(trials.par_iter().enumerate().map(run_repeat).collect::<Vec<_>>())?;
        results[0].map.as_ref().expect("the first map is kept").append_entries(&mut matrices, progress)?;
        let held_out = PairedOutcomes::from_parts(results.iter().map(|result| &result.held_out));
        rows.extend(summarize_relation(&relation.name, &results, &held_out));
        Ok(held_out)
    }))?;

    let mut table = Table::from_rows(&rows);
    table.add_note(format!("{} {}", dataset.describe_vectors(), params.split.describe_runs(params.repeats)));
    table.add_note(format!(
        "A group is named for its source pair and its target pair. {} before and after are numbers correct \
         by the strict score, and spares are correct only by the conventional score. gain is the change in \
         strict accuracy.",
        Score::DEFINITIONS
    ));
    table
        .add_note(format!("{INTERVAL_NOTE} Other groups have none, since the map is fitted to their pairs."));
    table.notes.extend(skip_notes);
    add_summary_metrics(&mut table, &PairedOutcomes::from_parts(&held_out_by_relation));
    let relation_names = relations.iter().map(|relation| relation.name.clone()).collect();
    Ok(FitOutput { table, relation_names, matrices })
}

fn check_transform_size(relation_count: usize, dim: usize) -> Result<()> {
    let max_relation_count = MAX_TRANSFORM_SIZE / (dim * dim);
    if relation_count <= max_relation_count {
        return Ok(());
    }
    let reason = format!(
        "a transform is limited to 4 GiB, which is {max_relation_count} matrices of {dim} × {dim}, and \
         this needs {relation_count}; the stages reltransform controls and sweep score maps without storing them"
    );
    if max_relation_count == 0 {
        bail!("the vectors have too many dimensions: {reason}");
    }
    Err(ParameterError::new("relation", format!("select fewer: {reason}")).into())
}

fn run_trial(
    trainer: MapTrainer<'_>,
    trial: &Trial<'_>,
    unmapped: &UnmappedOutcomes,
    keeps_map: bool,
    progress: &Progress,
) -> Result<TrialResult> {
    progress.check_cancelled()?;
    let map = trainer.fit_map(trial)?;
    let analogies_by_group: Vec<_> =
        AnalogyGroup::VARIANTS.iter().map(|group| trial.list_analogies(*group)).collect();
    let all_outcomes = score_analogies(
        trainer.dataset,
        Some(&map.search_map),
        &analogies_by_group.concat(),
        &progress.without_listener(),
    )?;

    let mut remaining_outcomes = all_outcomes.as_slice();
    let mut group_counts = Vec::new();
    let mut held_out = PairedOutcomes::default();
    for (group, analogies) in AnalogyGroup::VARIANTS.iter().zip(analogies_by_group) {
        let before = unmapped.get_outcomes(&analogies);
        let after = remaining_outcomes.split_off(..analogies.len()).expect("every analogy has an outcome");
        group_counts.push(GroupCounts {
            analogy_count: analogies.len(),
            correct_before: Outcome::Correct.count_in(&before),
            correct_after: Outcome::Correct.count_in(after),
            spares_before: Outcome::Spare.count_in(&before),
            spares_after: Outcome::Spare.count_in(after),
        });
        if *group == AnalogyGroup::HeldHeld {
            held_out = PairedOutcomes { analogies, before, after: after.to_vec() };
        }
    }
    progress.advance_by(1);
    Ok(TrialResult { group_counts, held_out, map: keeps_map.then_some(map) })
}

/// One row for each group.
fn summarize_relation(
    relation_name: &str,
    results: &[TrialResult],
    held_out: &PairedOutcomes,
) -> Vec<FitRow> {
    let sample = HeldOutSample::new(&held_out.analogies);
    let summarize_group = |(group_index, group): (usize, &AnalogyGroup)| {
        let list_counts = |get_count: fn(&GroupCounts) -> usize| -> Vec<f64> {
            results.iter().map(|result| get_count(&result.group_counts[group_index]) as f64).collect()
        };
        let average_counts = |get_count| MeanCount {
            value: compute_mean(&list_counts(get_count)),
            is_single_run: results.len() == 1,
        };
        let analogy_count = results[0].group_counts[group_index].analogy_count;
        let correct_before = average_counts(|counts| counts.correct_before);
        let correct_after = average_counts(|counts| counts.correct_after);
        let spares_before = average_counts(|counts| counts.spares_before);
        let spares_after = average_counts(|counts| counts.spares_after);
        let estimate_gain = |score: Score| {
            if *group == AnalogyGroup::HeldHeld {
                return held_out.estimate_gain(&sample, score);
            }
            let mut count_change = correct_after.value - correct_before.value;
            if score == Score::Conventional {
                count_change += spares_after.value - spares_before.value;
            }
            GainColumns::without_interval(count_change / analogy_count as f64)
        };
        FitRow {
            relation: relation_name.to_owned(),
            group: *group,
            analogy_count,
            correct_before,
            correct_after,
            spares_before,
            spares_after,
            correct_after_deviation: compute_standard_deviation(&list_counts(|counts| counts.correct_after)),
            strict: estimate_gain(Score::Strict),
            conventional: estimate_gain(Score::Conventional),
        }
    };
    AnalogyGroup::VARIANTS.iter().enumerate().map(summarize_group).collect()
}

fn add_summary_metrics(table: &mut Table, held_out: &PairedOutcomes) {
    let sample = HeldOutSample::new(&held_out.analogies);
    for (score_name, score) in [("strict", Score::Strict), ("conventional", Score::Conventional)] {
        for (phase, accuracy) in [
            ("before", sample.estimate_accuracy(&held_out.before, score, false)),
            ("after", sample.estimate_accuracy(&held_out.after, score, true)),
        ] {
            let name = format!("{score_name} held-out accuracy {phase}");
            table.add_metric_with_interval(&name, accuracy.value, accuracy.interval.to_bounds(), 0.0..=1.0);
        }
    }
}
