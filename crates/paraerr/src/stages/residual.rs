//! The `paraerr residual` stage, the paper's equation 3.

use super::inputs::{CountInputs, StudyInputs};
use crate::{
    params::TermStudyParams,
    projection::{ResidualMeasures, measure_residuals},
    rows::{
        AnalogyGroup, AnalogyKey, GroupKey, MeanAndMedian, TermSummaries, create_table, list_groups,
        tabulate_analogies,
    },
    study::Study,
};
use analogon_model::{Pinv, Vectors, kinds};
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs};
use analogon_statistics::{
    AnalogySample, Comparison, DEFAULT_RESAMPLE_COUNT, Estimate, Interval, SampleSize, ValueRange,
};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::Result;

pub const RESIDUAL_COSINE_METRIC: &str = "cosine of error and residual";
pub const DIFFERENCE_INTERVAL_NOTE: &str =
    "difference_low and difference_high bound a 95% interval for remainder_mean − residual_mean.";

#[derive(StageInputs)]
pub struct ResidualInputs {
    #[input(flatten)]
    pub counts: CountInputs,
    /// Vectors with a context matrix
    #[input(flag)]
    pub vectors: ArtifactId<kinds::Vectors>,
    /// The pseudo-inverse of that context matrix
    #[input(computed_by = "pinv invert")]
    pub pinv: ArtifactId<kinds::Pinv>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr residual each")]
pub struct AnalogyResidualRow {
    #[column(flatten)]
    pub key: AnalogyKey,
    #[column(flatten)]
    pub measures: ResidualMeasures,
    #[column(name = "solved")]
    pub is_solved: Option<bool>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr residual")]
pub struct ResidualRow {
    #[column(flatten)]
    pub key: GroupKey,
    #[column(flatten, prefix = "residual_")]
    pub residual: MeanAndMedian,
    #[column(flatten)]
    pub terms: TermSummaries,
    #[column(flatten, prefix = "remainder_")]
    pub remainder: MeanAndMedian,
    #[column(flatten, prefix = "cosine_")]
    pub cosine: MeanAndMedian,
    pub note: String,
    /// The analogies whose words the vectors have.
    #[column(name = "measured", optional)]
    pub measured_count: Option<usize>,
    /// The interval of the remainder's mean norm minus the residual's.
    #[column(optional)]
    pub difference_low: f64,
    #[column(optional)]
    pub difference_high: f64,
}

impl ResidualRow {
    /// The remainder is lower than the residual if the error terms account for a part of it.
    pub fn compare_remainder_with_residual(&self) -> Comparison {
        let difference = Estimate {
            value: self.remainder.mean - self.residual.mean,
            interval: Interval::from_bounds(self.difference_low, self.difference_high),
            sample_size: SampleSize::Analogies(self.measured_count.unwrap_or(self.key.analogy_count)),
        };
        Comparison { difference }
    }
}

pub struct ParaerrResidual;

impl Stage for ParaerrResidual {
    const NAME: &'static str = "paraerr residual";
    const FUNCTION_NAME: &'static str = "measure_residuals";
    const DESCRIPTION: &'static str =
        "Equation 3: the error terms projected by C†, beside the vectors' own residual";
    const EXAMPLES: &'static [&'static str] = &["paraerr residual pairs triples BATS_3.0 --vectors sgns"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = TermStudyParams;
    type Inputs = ResidualInputs;
    type Output = Table;

    fn prepare_execution(_: &mut ResidualInputs, params: &mut TermStudyParams, _: &Store) -> Result<()> {
        params.terms.resolve_epsilon();
        Ok(())
    }

    fn compute_output(
        inputs: &ResidualInputs,
        params: &TermStudyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let vectors_artifact = inputs.vectors.open(context.store)?;
        let pinv_artifact = inputs.pinv.open(context.store)?;
        let vectors = Vectors::open(&vectors_artifact)?;
        let pinv = Pinv::open(&pinv_artifact)?;
        let rules = params.terms.to_rules();
        let study_inputs = StudyInputs { counts: inputs.counts, vectors: Some(inputs.vectors) };
        let table = study_inputs.tabulate_study(context, params.study.selection.to_selection(), |study| {
            let measures = measure_residuals(study, vectors, &pinv, rules, context.progress)?;
            let mut table = if params.study.each {
                tabulate_analogies(study, |key, index| AnalogyResidualRow {
                    key,
                    measures: measures[index],
                    is_solved: study.is_solved(index),
                })
            } else {
                summarize_residuals(study, &measures, params.study.selection.seed)
            };
            table.add_note(rules.describe_rules());
            table.add_note(
                "The residual is w(a*) + w(b) − w(a) − w(b*). The terms are L2 norms after projection by C†; \
                 the remainder and the cosine compare the total with the residual.",
            );
            Ok(table)
        })?;
        table.write(&mut context.writer)
    }
}

fn summarize_group(
    study: &Study<'_>,
    group: AnalogyGroup,
    measures: &[ResidualMeasures],
    seed: u64,
) -> ResidualRow {
    let mut origins = Vec::new();
    let mut remainders = Vec::new();
    let mut residuals = Vec::new();
    for &index in group.analogy_indices.iter().filter(|index| !measures[**index].residual.is_nan()) {
        origins.push(study.analogies[index].origin);
        remainders.push(measures[index].remainder);
        residuals.push(measures[index].residual);
    }
    let sample = AnalogySample::new(&origins).with_bootstrap(DEFAULT_RESAMPLE_COUNT, seed);
    let interval =
        sample.compare_means(&remainders, &residuals, ValueRange::NON_NEGATIVE).difference.interval;
    let [difference_low, difference_high] = interval.to_bounds();
    ResidualRow {
        residual: group.summarize_measure(|index| measures[index].residual),
        terms: group.summarize_terms(|index| measures[index].terms),
        remainder: group.summarize_measure(|index| measures[index].remainder),
        cosine: group.summarize_measure(|index| measures[index].cosine),
        note: if origins.is_empty() { group.create_note() } else { interval.describe_omission() },
        measured_count: Some(origins.len()),
        difference_low,
        difference_high,
        key: group.key,
    }
}

fn summarize_residuals(study: &Study<'_>, measures: &[ResidualMeasures], seed: u64) -> Table {
    let groups = list_groups(study).into_iter();
    let rows: Vec<ResidualRow> = groups.map(|group| summarize_group(study, group, measures, seed)).collect();
    let mut table = create_table(study, &rows);
    table.add_metric(RESIDUAL_COSINE_METRIC, rows[rows.len() - 1].cosine.mean, -1.0..=1.0);
    table.add_note(DIFFERENCE_INTERVAL_NOTE);
    table
}
