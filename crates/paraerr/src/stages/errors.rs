//! The `paraerr errors` stage: the error vectors of one analogy.

use super::single_analogy::{AnalogyLookup, AnalogyParams, TripleInputs};
use crate::{analogy::format_word_set, error_terms::ErrorTerms};
use analogon_model::{Counts, counts};
use analogon_runtime::Progress;
use analogon_stage::{Stage, StageContext};
use analogon_store::Store;
use analogon_table::{Table, TableRow};
use anyhow::{Result, bail};

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr errors")]
pub struct ContextErrorRow {
    pub context: String,
    #[column(flatten)]
    pub terms: ErrorTerms,
}

pub struct ParaerrErrors;

impl Stage for ParaerrErrors {
    const NAME: &'static str = "paraerr errors";
    const FUNCTION_NAME: &'static str = "compute_error_vectors";
    const DESCRIPTION: &'static str =
        "The error terms of one analogy a : a* :: b : b*, with one row per context word";
    const EXAMPLES: &'static [&'static str] = &["paraerr errors triples man king woman queen --format tsv"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = AnalogyParams;
    type Inputs = TripleInputs;
    type Output = Table;

    fn prepare_execution(_: &mut TripleInputs, params: &mut AnalogyParams, _: &Store) -> Result<()> {
        params.terms.resolve_epsilon();
        Ok(())
    }

    fn compute_output(
        inputs: &TripleInputs,
        params: &AnalogyParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.triples.open(context.store)?;
        let triples = Counts::open(&artifact, counts::TRIPLES_KIND)?;
        tabulate_error_vectors(&triples, params, context.progress)?.write(&mut context.writer)
    }
}

/// One row for each word of the vocabulary, in its order.
pub fn tabulate_error_vectors(
    triples: &Counts<'_>,
    params: &AnalogyParams,
    progress: &Progress,
) -> Result<Table> {
    let counts = match params.look_up_counts(triples)? {
        AnalogyLookup::Defined(counts) => counts,
        AnalogyLookup::Undefined(missing) => {
            let causes: Vec<String> =
                missing.iter().map(|cause| format!("{:?} is {}", cause.item, cause.reason)).collect();
            bail!("the error terms are undefined: {}", causes.join("; "));
        }
    };
    let errors = params.compute_error_vectors(triples, &counts, progress)?;
    let contexts = triples.words.iter().zip(0..);
    let rows: Vec<ContextErrorRow> = contexts
        .map(|(word, id)| ContextErrorRow { context: word.to_string(), terms: errors.get_terms(id) })
        .collect();
    let mut table = Table::from_rows(&rows);
    let set_names = counts.sets.map(|set| format_word_set(triples, set));
    table.add_note(format!("W = {} and W* = {}.", set_names.original, set_names.paraphrase));
    table.add_note(params.describe_rules());
    Ok(table)
}
