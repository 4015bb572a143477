//! The `reltransform sweep` stage, the paper's Table 2: the gain on held-out pairs, over hold-outs and
//! numbers of pins.

use crate::{
    dataset::{Dataset, DatasetInputs, DatasetParams, IndexedRelation},
    estimates::{GainColumns, HeldOutSample, INTERVAL_NOTE, PairedOutcomes},
    scoring::{Score, UnmappedOutcomes, score_analogies},
    solver::collect_fit_results,
    training::{MapTrainer, Method, PIN_COUNT_RANGE, PinKind, TrainingParams},
    trial::{AnalogyGroup, HOLDOUT_RANGE, REPEAT_COUNT_RANGE, SplitParams, Trial, explain_too_few_pairs},
};
use analogon_runtime::Progress;
use analogon_stage::{Portability, Stage, StageContext, StageParams};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::Result;
use rayon::prelude::*;

#[derive(Debug, Clone, StageParams)]
pub struct SweepParams {
    /// The kind of map
    #[param(default = Method::Ridge, variable = "METHOD")]
    pub method: Method,
    #[param(flatten)]
    pub dataset: DatasetParams,
    /// Numbers of pairs to hold out
    #[param(default = vec![2, 4, 6, 8, 10, 12, 14, 16], range = HOLDOUT_RANGE, variable = "SWEEP_HOLDOUT")]
    pub holdout: Vec<usize>,
    /// Numbers of pins
    #[param(default = vec![0, 10, 50, 100, 200, 500], range = PIN_COUNT_RANGE, variable = "SWEEP_PINS")]
    pub pins: Vec<usize>,
    /// Runs to average
    #[param(default = 1, range = REPEAT_COUNT_RANGE, variable = "REPEATS")]
    pub repeats: usize,
    #[param(flatten)]
    pub split: SplitParams,
    // The paper's Table 2 pins words.
    #[param(flatten, default = TrainingParams { pin: PinKind::Words, ..TrainingParams::default() })]
    pub training: TrainingParams,
}

/// Accuracies on held-out pairs before and after the map. An undefined value is NaN.
#[derive(Debug, Clone, Copy, TableRow)]
pub struct AccuracyChange {
    pub before: f64,
    pub after: f64,
    #[column(flatten)]
    pub change: GainColumns,
}

impl AccuracyChange {
    fn without_map(before: f64) -> Self {
        Self { before, after: f64::NAN, change: GainColumns::without_interval(f64::NAN) }
    }
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "reltransform sweep")]
pub struct SweepRow {
    pub relation: String,
    pub holdout: usize,
    #[column(name = "pins")]
    pub pin_count: usize,
    /// In one run.
    #[column(name = "analogies")]
    pub analogy_count: usize,
    #[column(flatten)]
    pub strict: AccuracyChange,
    /// Empty, or a keyword, a colon and the reason why the cell has no gain.
    pub note: String,
    #[column(flatten, prefix = "conventional_", optional)]
    pub conventional: AccuracyChange,
}

pub struct SweepTransform;

impl Stage for SweepTransform {
    const NAME: &'static str = "reltransform sweep";
    const FUNCTION_NAME: &'static str = "sweep_transform";
    const DESCRIPTION: &'static str = "Table 2: the gain over hold-outs and numbers of pins";
    const EXAMPLES: &'static [&'static str] =
        &["reltransform sweep vectors.bin questions-words.txt --repeats 20"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = SweepParams;
    type Inputs = DatasetInputs;
    type Output = Table;

    fn prepare_execution(
        _inputs: &mut DatasetInputs,
        params: &mut SweepParams,
        _store: &Store,
    ) -> Result<()> {
        params.split.resolve_defaults(params.repeats);
        params.training.solver.resolve_defaults();
        Ok(())
    }

    fn compute_output(
        inputs: &DatasetInputs,
        params: &SweepParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        inputs.with_dataset(context.store, &params.dataset, context.progress, |dataset| {
            compute_sweep(dataset, params, context.progress)?.write(&mut context.writer)
        })
    }
}

/// One relation and hold-out. Every pin count is run on the same trials.
struct HoldoutTrials<'a> {
    relation: &'a IndexedRelation,
    holdout: usize,
    /// Empty if the relation is too small.
    trials: Vec<Trial<'a>>,
}

/// A table of [`SweepRow`]s.
pub fn compute_sweep(dataset: &Dataset<'_>, params: &SweepParams, progress: &Progress) -> Result<Table> {
    let create_trainer = |pin_count: &usize| MapTrainer {
        dataset,
        params: &params.training,
        method: params.method,
        pin_count: *pin_count,
    };
    let trainers: Vec<MapTrainer<'_>> = params.pins.iter().map(create_trainer).collect();
    trainers.iter().try_for_each(MapTrainer::check_limits)?;

    let mut grid_rows = Vec::new();
    for relation in dataset.list_featured_relations() {
        for &holdout in &params.holdout {
            let trials = match explain_too_few_pairs(relation, holdout) {
                Some(_) => Vec::new(),
                None => params.split.create_trials(relation, holdout, params.repeats),
            };
            grid_rows.push(HoldoutTrials { relation, holdout, trials });
        }
    }
    let all_trials = grid_rows.iter().flat_map(|grid_row| &grid_row.trials);
    let all_analogies = all_trials.flat_map(|trial| trial.list_analogies(AnalogyGroup::HeldHeld));
    let unmapped = UnmappedOutcomes::compute(dataset, all_analogies, progress)?;

    progress.start_phase("sweep", grid_rows.len() * trainers.len());
    let cells =
        grid_rows.iter().flat_map(|grid_row| trainers.iter().map(move |trainer| (grid_row, *trainer)));
    let rows = collect_fit_results(cells.map(|(grid_row, trainer)| {
        let row = compute_cell(grid_row, trainer, &unmapped, progress);
        progress.advance_by(1);
        row
    }))?;

    let mut table = Table::from_rows(&rows);
    table.add_note(format!("{} {}", dataset.describe_vectors(), params.split.describe_runs(params.repeats)));
    table.add_note(format!(
        "{} before, after and gain are strict accuracies on analogies between held-out pairs.",
        Score::DEFINITIONS
    ));
    table.add_note(INTERVAL_NOTE);
    // The best cell is selected on the held-out pairs, so its own interval would be too optimistic.
    let best_row = rows
        .iter()
        .filter(|row| !row.strict.change.gain.is_nan())
        .max_by(|left, right| left.strict.change.gain.total_cmp(&right.strict.change.gain));
    table.add_metric("best strict gain", best_row.map(|row| row.strict.change.gain), -1.0..=1.0);
    table.add_metric(
        "conventional gain in that cell",
        best_row.map(|row| row.conventional.change.gain),
        -1.0..=1.0,
    );
    Ok(table)
}

fn compute_cell(
    HoldoutTrials { relation, holdout, trials }: &HoldoutTrials<'_>,
    trainer: MapTrainer<'_>,
    unmapped: &UnmappedOutcomes,
    progress: &Progress,
) -> Result<SweepRow> {
    let skip_note = explain_too_few_pairs(relation, *holdout).map(|reason| format!("skipped: {reason}"));
    let note = skip_note.or_else(|| trainer.explain_undefined().map(str::to_owned));
    let run_trial = |trial: &Trial<'_>| {
        progress.check_cancelled()?;
        let analogies = trial.list_analogies(AnalogyGroup::HeldHeld);
        let mut after = Vec::new();
        if note.is_none() {
            let map = trainer.fit_map(trial)?.search_map;
            after = score_analogies(trainer.dataset, Some(&map), &analogies, &progress.without_listener())?;
        }
        Ok(PairedOutcomes { before: unmapped.get_outcomes(&analogies), analogies, after })
    };
    let results = collect_fit_results(trials.par_iter().map(run_trial).collect::<Vec<_>>())?;
    let outcomes = PairedOutcomes::from_parts(&results);
    let sample = HeldOutSample::new(&outcomes.analogies);
    let summarize_score = |score: Score| {
        let before = score.compute_accuracy(&outcomes.before);
        if note.is_some() {
            return AccuracyChange::without_map(before);
        }
        let after = score.compute_accuracy(&outcomes.after);
        AccuracyChange { before, after, change: outcomes.estimate_gain(&sample, score) }
    };
    Ok(SweepRow {
        relation: relation.name.clone(),
        holdout: *holdout,
        pin_count: trainer.pin_count,
        analogy_count: holdout * (holdout - 1),
        strict: summarize_score(Score::Strict),
        conventional: summarize_score(Score::Conventional),
        note: note.unwrap_or_default(),
    })
}
