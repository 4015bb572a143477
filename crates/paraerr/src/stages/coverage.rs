//! The `paraerr coverage` stage: how many of the word sets occur in the corpus.

use crate::{
    params::SelectionParams,
    relation_pairs::{PairSelection, WellDefinedSets, WordPair, diagnose_lookup, select_pairs},
    rows::ALL_RELATIONS,
};
use analogon_model::{Counts, Relations, WordLookup, counts, kinds};
use analogon_runtime::Progress;
use analogon_stage::{ArtifactId, Stage, StageContext, StageInputs};
use analogon_table::{Table, TableRow};
use anyhow::{Result, bail};

pub const COVERAGE_METRIC: &str = "coverage";

#[derive(StageInputs)]
pub struct CoverageInputs {
    /// A result of `count pairs`
    pub pairs: ArtifactId<kinds::Pairs>,
    /// BATS, the Google set, or files of pairs
    pub relations: ArtifactId<kinds::Relations>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr coverage")]
pub struct CoverageRow {
    pub relation: String,
    /// Two per analogy.
    #[column(name = "sets")]
    pub set_count: usize,
    #[column(name = "well_defined")]
    pub well_defined_count: usize,
    #[column(name = "share")]
    pub well_defined_fraction: f64,
    #[column(name = "analogies")]
    pub analogy_count: usize,
    /// Analogies whose two sets are well defined.
    #[column(name = "both_defined")]
    pub both_defined_count: usize,
}

impl CoverageRow {
    fn new(relation: &str, set_count: usize, well_defined_count: usize, both_defined_count: usize) -> Self {
        Self {
            relation: relation.to_owned(),
            set_count,
            well_defined_count,
            well_defined_fraction: well_defined_count as f64 / set_count as f64,
            analogy_count: set_count / 2,
            both_defined_count,
        }
    }
}

pub struct ParaerrCoverage;

impl Stage for ParaerrCoverage {
    const NAME: &'static str = "paraerr coverage";
    const FUNCTION_NAME: &'static str = "measure_coverage";
    const DESCRIPTION: &'static str = "How many of the sets {a, b*} and {a*, b} occur in the corpus";
    const EXAMPLES: &'static [&'static str] = &["paraerr coverage pairs BATS_3.0"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = SelectionParams;
    type Inputs = CoverageInputs;
    type Output = Table;

    fn compute_output(
        inputs: &CoverageInputs,
        params: &SelectionParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.pairs.open(context.store)?;
        let pair_counts = Counts::open(&artifact, counts::PAIRS_KIND)?;
        let relations = Relations::open(&inputs.relations.open(context.store)?)?;
        tabulate_coverage(&pair_counts, &relations, params.to_selection(), context.progress)?
            .write(&mut context.writer)
    }
}

/// Whether the corpus has the first word of one pair and the second word of another.
fn has_known_set(pairs: &[WordPair<'_>]) -> bool {
    let known_second_count = pairs.iter().filter_map(|pair| pair.second.id).count();
    pairs
        .iter()
        .any(|pair| pair.first.id.is_some() && known_second_count > usize::from(pair.second.id.is_some()))
}

pub fn tabulate_coverage(
    pair_counts: &Counts<'_>,
    relations: &Relations,
    selection: PairSelection,
    progress: &Progress,
) -> Result<Table> {
    let lookup = WordLookup::for_relations(pair_counts.words, relations, selection.keep_case);
    let pairs_by_relation = select_pairs(relations, &lookup, selection.shuffle_seed);
    if !pairs_by_relation.iter().any(|pairs| has_known_set(pairs)) {
        let cause =
            diagnose_lookup(relations, &lookup).unwrap_or_else(|| "no relation has two pairs".to_owned());
        bail!("the corpus has both words of no set: {cause}");
    }
    let mut rows = Vec::new();
    for (relation, pairs) in relations.0.iter().zip(&pairs_by_relation) {
        let well_defined = WellDefinedSets::from_pairs(pair_counts, pairs, progress)?;
        let set_count = pairs.len() * pairs.len().saturating_sub(1);
        rows.push(CoverageRow::new(
            &relation.name,
            set_count,
            well_defined.count_sets(),
            well_defined.iter_analogies().count(),
        ));
    }
    let overall = CoverageRow::new(
        ALL_RELATIONS,
        rows.iter().map(|row| row.set_count).sum(),
        rows.iter().map(|row| row.well_defined_count).sum(),
        rows.iter().map(|row| row.both_defined_count).sum(),
    );

    let window = pair_counts.metadata.window;
    let mut table = Table::from_rows(rows.iter().chain([&overall]));
    table.add_metric(COVERAGE_METRIC, overall.well_defined_fraction, 0.0..=1.0);
    table.add_note(format!(
        "A set is well defined if its two words occur within {window} tokens of each other."
    ));
    table.add_note(selection.format_note(lookup.rule()));
    table.notes.extend(lookup.diagnose_merged_pairs(relations));
    if overall.well_defined_count == 0 {
        let missing_words = lookup.diagnose_missing_words(relations.iter_question_words(), None);
        table.add_note(format!(
            "The coverage is 0: no set's two words occur within {window} tokens of each other{}.",
            missing_words.map(|cause| format!(", and {cause}")).unwrap_or_default()
        ));
    }
    Ok(table)
}
