//! The `paraerr controls` stage: is the error small for the sets' count, and does it predict success?

use super::{norms::compute_error_norms, search::RankInputs};
use crate::{
    matched_controls::{MatchedComparison, compare_with_matched_controls},
    params::TermStudyParams,
    rank_search::RankStatistics,
    rows::{AnalogyKey, tabulate_analogies},
    study::Study,
};
use analogon_runtime::Progress;
use analogon_stage::{Choice, Portability, Stage, StageContext, StageParams};
use analogon_statistics::{
    AnalogySample, DEFAULT_RESAMPLE_COUNT, Estimate, Interval, OmissionReason, SampleSize, ValueRange,
};
use analogon_store::Store;
use analogon_table::{Table, TableRow, impl_cell_value_for_choices};
use anyhow::Result;

pub const HELLINGER_METRIC: &str = "Hellinger distance";
pub const PERCENTILE_METRIC: &str = "count-matched percentile";
pub const PERCENTILE_AUC_METRIC: &str = "AUC of the percentile";

#[derive(Debug, Clone, StageParams)]
pub struct ControlParams {
    #[param(flatten)]
    pub common: TermStudyParams,
    /// The most count-matched pairs that each W* is compared with
    #[param(default = 200, range = 1..=1_000_000, variable = "RIVALS")]
    pub rivals: usize,
    /// Bootstrap resamples of the word pairs, for each interval
    #[param(default = DEFAULT_RESAMPLE_COUNT, range = 1..=1_000_000, variable = "RESAMPLES")]
    pub resamples: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum ControlStatistic {
    /// The mean over the analogies
    Mean,
    /// The rank correlation with N(W) + N(W*)
    #[choice(name = "count_spearman")]
    CountSpearman,
    /// The probability that an unsolved analogy has a larger value than a solved one
    Auc,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum ControlMeasure {
    /// The norm of rho
    Paraphrase,
    /// The norm of the dependence error
    Dependence,
    /// The norm of the total error
    Total,
    /// The rank of W*, from the nearest
    Rank,
    /// The Hellinger distance from W to W*
    Hellinger,
    /// Its percentile among count-matched pairs
    Percentile,
    /// Its percentile among those that share a word with W*
    #[choice(name = "percentile_shared")]
    PercentileShared,
    /// N(W) + N(W*)
    Count,
}
impl_cell_value_for_choices!(ControlStatistic, ControlMeasure);

impl ControlMeasure {
    fn value_range(self) -> ValueRange {
        match self {
            Self::Paraphrase | Self::Dependence | Self::Total => ValueRange::NON_NEGATIVE,
            Self::Hellinger | Self::Percentile | Self::PercentileShared => ValueRange::PROPORTION,
            Self::Rank | Self::Count => ValueRange { min: 1.0, max: f64::INFINITY },
        }
    }
}

/// Each [`ControlMeasure`] of one analogy.
#[derive(Debug, Clone, Copy, TableRow)]
pub struct ControlMeasures {
    pub paraphrase: f64,
    pub dependence: f64,
    pub total: f64,
    pub rank: u64,
    #[column(flatten)]
    pub matched: MatchedComparison,
    pub count: u64,
}

impl ControlMeasures {
    fn get_value(&self, measure: ControlMeasure) -> f64 {
        match measure {
            ControlMeasure::Paraphrase => self.paraphrase,
            ControlMeasure::Dependence => self.dependence,
            ControlMeasure::Total => self.total,
            ControlMeasure::Rank => self.rank as f64,
            ControlMeasure::Hellinger => self.matched.hellinger,
            ControlMeasure::Percentile => self.matched.percentile,
            ControlMeasure::PercentileShared => self.matched.percentile_shared,
            ControlMeasure::Count => self.count as f64,
        }
    }
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr controls each")]
pub struct AnalogyControlRow {
    #[column(flatten)]
    pub key: AnalogyKey,
    #[column(flatten)]
    pub measures: ControlMeasures,
    #[column(name = "solved", optional)]
    pub is_solved: Option<bool>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr controls")]
pub struct ControlRow {
    pub statistic: ControlStatistic,
    pub measure: ControlMeasure,
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// The analogies for which the statistic is defined.
    #[column(name = "analogies")]
    pub analogy_count: usize,
    /// Why the interval is omitted.
    #[column(optional)]
    pub note: Option<String>,
}

impl ControlRow {
    pub fn new(statistic: ControlStatistic, measure: ControlMeasure, estimate: Estimate) -> Self {
        let [low, high] = estimate.interval.to_bounds();
        let analogy_count = estimate.sample_size.count();
        let note = Some(estimate.interval.describe_omission());
        Self { statistic, measure, value: estimate.value, low, high, analogy_count, note }
    }

    pub fn to_estimate(&self) -> Estimate {
        let omission_reason = self.note.as_deref().and_then(OmissionReason::find_in_note);
        let interval = omission_reason.map_or(Interval::from_bounds(self.low, self.high), Interval::Omitted);
        Estimate { value: self.value, interval, sample_size: SampleSize::Analogies(self.analogy_count) }
    }
}

pub struct ParaerrControls;

impl Stage for ParaerrControls {
    const NAME: &'static str = "paraerr controls";
    const FUNCTION_NAME: &'static str = "compute_paraphrase_controls";
    const DESCRIPTION: &'static str = "Hellinger distances, count-matched percentiles, and what they predict";
    const EXAMPLES: &'static [&'static str] = &["paraerr controls pairs triples BATS_3.0 --vectors sgns"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependentWithInput("vectors");

    type Params = ControlParams;
    type Inputs = RankInputs;
    type Output = Table;

    fn prepare_execution(inputs: &mut RankInputs, params: &mut ControlParams, store: &Store) -> Result<()> {
        params.common.terms.resolve_epsilon();
        inputs.execute_search(params.common.study.selection.to_selection(), store)
    }

    fn compute_output(
        inputs: &RankInputs,
        params: &ControlParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let ranks = inputs.read_rank_statistics(context.store)?;
        let table = inputs.study.tabulate_study(context, params.common.study.selection.to_selection(), |study| {
            let measures = compute_control_measures(study, &ranks, params, context.progress)?;
            let mut table = if params.common.study.each {
                tabulate_analogies(study, |key, index| AnalogyControlRow { key, measures: measures[index], is_solved: study.is_solved(index) })
            } else {
                summarize_controls(study, &measures, params, context.progress)?
            };
            table.add_note(format!(
                "percentile is the fraction of up to {} pairs as frequent as W* that are closer to W by \
                 Hellinger distance; 0.5 is chance. percentile_shared takes only those that share a word with W*.",
                params.rivals
            ));
            table.add_note(params.common.terms.to_rules().describe_rules());
            Ok(table)
        })?;
        table.write(&mut context.writer)
    }
}

/// `ranks` has one entry per analogy of `study`.
pub fn compute_control_measures(
    study: &Study<'_>,
    ranks: &[RankStatistics],
    params: &ControlParams,
    progress: &Progress,
) -> Result<Vec<ControlMeasures>> {
    let norms = compute_error_norms(study, params.common.terms.to_rules(), progress)?;
    let matched =
        compare_with_matched_controls(study, params.rivals, params.common.study.selection.seed, progress)?;
    let collect_measures = |index: usize| {
        let rows = study.get_set_counts(&study.analogies[index]).rows;
        ControlMeasures {
            paraphrase: norms[index].paraphrase,
            dependence: norms[index].dependence,
            total: norms[index].total,
            rank: ranks[index].rank(),
            matched: matched[index],
            count: rows.original.total + rows.paraphrase.total,
        }
    };
    Ok((0..study.analogies.len()).map(collect_measures).collect())
}

fn summarize_controls(
    study: &Study<'_>,
    measures: &[ControlMeasures],
    params: &ControlParams,
    progress: &Progress,
) -> Result<Table> {
    let estimate_statistic = |statistic: ControlStatistic, measure: ControlMeasure| {
        let is_defined = |index: &usize| {
            let lacks_outcome = statistic == ControlStatistic::Auc && study.is_solved(*index).is_none();
            !lacks_outcome && !measures[*index].get_value(measure).is_nan()
        };
        let indices: Vec<usize> = (0..measures.len()).filter(is_defined).collect();
        let gather_values = |measure| -> Vec<f64> {
            indices.iter().map(|index| measures[*index].get_value(measure)).collect()
        };
        let origins: Vec<_> = indices.iter().map(|index| study.analogies[*index].origin).collect();
        let sample = AnalogySample::new(&origins)
            .with_bootstrap(params.resamples, params.common.study.selection.seed)
            .with_cancellation(progress.cancellation_token());
        let values = gather_values(measure);
        match statistic {
            ControlStatistic::Mean => sample.estimate_mean(&values, measure.value_range()),
            ControlStatistic::CountSpearman => {
                sample.estimate_spearman(&values, &gather_values(ControlMeasure::Count))
            }
            ControlStatistic::Auc => {
                let is_unsolved: Vec<bool> =
                    indices.iter().map(|index| study.is_solved(*index) == Some(false)).collect();
                sample.estimate_auc(&values, &is_unsolved)
            }
        }
    };
    let mut rows = Vec::new();
    for &statistic in ControlStatistic::VARIANTS {
        for &measure in ControlMeasure::VARIANTS {
            let is_applicable = match statistic {
                ControlStatistic::Mean => true,
                ControlStatistic::CountSpearman => measure != ControlMeasure::Count,
                ControlStatistic::Auc => study.outcomes.is_some(),
            };
            if is_applicable {
                rows.push(ControlRow::new(statistic, measure, estimate_statistic(statistic, measure)));
                progress.check_cancelled()?;
            }
        }
    }
    Ok(tabulate_control_rows(&rows, params.resamples))
}

fn tabulate_control_rows(rows: &[ControlRow], resample_count: usize) -> Table {
    let mut table = Table::from_rows(rows);
    for row in rows {
        let metric_name = match (row.statistic, row.measure) {
            (ControlStatistic::Mean, ControlMeasure::Hellinger) => HELLINGER_METRIC,
            (ControlStatistic::Mean, ControlMeasure::Percentile) => PERCENTILE_METRIC,
            (ControlStatistic::Auc, ControlMeasure::Percentile) => PERCENTILE_AUC_METRIC,
            _ => continue,
        };
        table.add_metric_with_interval(metric_name, row.value, [row.low, row.high], 0.0..=1.0);
    }
    table.add_note(
        "count_spearman is the rank correlation with N(W) + N(W*). auc is the probability that an unsolved \
         analogy has a larger value than a solved one; 0.5 is chance.",
    );
    table.add_note(format!(
        "low and high bound a 95% interval that allows for shared word pairs, with {resample_count} \
         bootstrap resamples."
    ));
    table
}
