//! The `paraerr norms` stage, the paper's Table 1: the L2 norms of the error terms.

use super::inputs::StudyInputs;
use crate::{
    error_terms::{ErrorTerms, Marginals, TermRules},
    params::TermStudyParams,
    rows::{
        AnalogyGroup, AnalogyKey, GroupKey, TermSummaries, create_table, list_groups, tabulate_analogies,
    },
    study::{Analogy, Study},
};
use analogon_runtime::Progress;
use analogon_stage::{Portability, Stage, StageContext};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::Result;
use rayon::prelude::*;

pub const USABLE_ANALOGIES_METRIC: &str = "usable analogies";
pub const PARAPHRASE_ERROR_METRIC: &str = "paraphrase error";
pub const TOTAL_ERROR_METRIC: &str = "total error";

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr norms each")]
pub struct AnalogyNormsRow {
    #[column(flatten)]
    pub key: AnalogyKey,
    #[column(flatten)]
    pub norms: ErrorTerms,
    #[column(name = "solved", optional)]
    pub is_solved: Option<bool>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr norms")]
pub struct NormsRow {
    #[column(flatten)]
    pub key: GroupKey,
    #[column(flatten)]
    pub norms: TermSummaries,
    pub note: String,
}

pub struct ParaerrNorms;

impl Stage for ParaerrNorms {
    const NAME: &'static str = "paraerr norms";
    const FUNCTION_NAME: &'static str = "measure_error_norms";
    const DESCRIPTION: &'static str = "Table 1: the norms of the error terms";
    const EXAMPLES: &'static [&'static str] = &["paraerr norms pairs triples BATS_3.0 --convention authors"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependentWithInput("vectors");

    type Params = TermStudyParams;
    type Inputs = StudyInputs;
    type Output = Table;

    fn prepare_execution(_: &mut StudyInputs, params: &mut TermStudyParams, _: &Store) -> Result<()> {
        params.terms.resolve_epsilon();
        Ok(())
    }

    fn compute_output(
        inputs: &StudyInputs,
        params: &TermStudyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let rules = params.terms.to_rules();
        let table = inputs.tabulate_study(context, params.study.selection.to_selection(), |study| {
            let norms = compute_error_norms(study, rules, context.progress)?;
            let mut table = if params.study.each {
                tabulate_analogies(study, |key, index| AnalogyNormsRow {
                    key,
                    norms: norms[index],
                    is_solved: study.is_solved(index),
                })
            } else {
                summarize_norms(study, &norms)
            };
            table.add_note(format!(
                "{} L2 norms over {} contexts.",
                rules.describe_rules(),
                study.triples.metadata.words
            ));
            Ok(table)
        })?;
        table.write(&mut context.writer)
    }
}

/// The norms of each analogy's error terms.
pub fn compute_error_norms(
    study: &Study<'_>,
    rules: TermRules,
    progress: &Progress,
) -> Result<Vec<ErrorTerms>> {
    let marginals = Marginals::read(study.triples, study.iter_words(), progress)?;
    let compute_norms = |analogy: &Analogy| {
        progress.check_cancelled()?;
        Ok(marginals.compute_error_vectors(&study.get_set_counts(analogy), rules).compute_norms())
    };
    study.analogies.par_iter().map(compute_norms).collect()
}

fn summarize_norms(study: &Study<'_>, norms: &[ErrorTerms]) -> Table {
    let summarize_group = |group: AnalogyGroup| NormsRow {
        norms: group.summarize_terms(|index| norms[index]),
        note: group.create_note(),
        key: group.key,
    };
    let rows: Vec<NormsRow> = list_groups(study).into_par_iter().map(summarize_group).collect();
    let overall = &rows[rows.len() - 1];
    let mut table = create_table(study, &rows);
    table.add_metric(USABLE_ANALOGIES_METRIC, overall.key.analogy_count, 0.0..=f64::MAX);
    table.add_metric(PARAPHRASE_ERROR_METRIC, overall.norms.paraphrase.mean, 0.0..=f64::MAX);
    table.add_metric(TOTAL_ERROR_METRIC, overall.norms.total.mean, 0.0..=f64::MAX);
    table
}
