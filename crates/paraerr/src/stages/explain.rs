//! The `paraerr explain` stage: one analogy in full, or why it is undefined.

use super::single_analogy::{AnalogyLookup, AnalogyParams, TripleInputs};
use crate::{
    analogy::{PerSet, SetCounts, WordSet, format_word_set},
    error_terms::ErrorTerms,
    hellinger::RootDistribution,
    rank_search::{search_ranks, visit_column},
};
use analogon_model::{Counts, counts, rows::Row};
use analogon_runtime::Progress;
use analogon_stage::{Stage, StageContext, StageParams};
use analogon_store::Store;
use analogon_table::{Cell, Table, TableRow};
use anyhow::Result;
use rayon::prelude::*;

#[derive(Debug, Clone, StageParams)]
pub struct ExplainParams {
    #[param(flatten)]
    pub analogy: AnalogyParams,
    /// Contexts and paraphrases to list in each section
    #[param(default = 10, range = 1..=10_000, no_variable)]
    pub count: usize,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "paraerr explain")]
pub struct ExplanationRow {
    pub section: String,
    pub item: String,
    pub value: Cell,
    pub detail: String,
}

pub struct ParaerrExplain;

impl Stage for ParaerrExplain {
    const NAME: &'static str = "paraerr explain";
    const FUNCTION_NAME: &'static str = "explain_analogy";
    const DESCRIPTION: &'static str = "One analogy a : a* :: b : b* in full, or why it is undefined";
    const EXAMPLES: &'static [&'static str] = &["paraerr explain triples man king woman queen"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = ExplainParams;
    type Inputs = TripleInputs;
    type Output = Table;

    fn prepare_execution(_: &mut TripleInputs, params: &mut ExplainParams, _: &Store) -> Result<()> {
        params.analogy.terms.resolve_epsilon();
        Ok(())
    }

    fn compute_output(
        inputs: &TripleInputs,
        params: &ExplainParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.triples.open(context.store)?;
        let triples = Counts::open(&artifact, counts::TRIPLES_KIND)?;
        let mut table = Table::from_rows(&explain_analogy(&triples, params, context.progress)?);
        table.add_note(params.analogy.describe_rules());
        table.write(&mut context.writer)
    }
}

pub fn explain_analogy(
    triples: &Counts<'_>,
    params: &ExplainParams,
    progress: &Progress,
) -> Result<Vec<ExplanationRow>> {
    let mut builder =
        ExplanationBuilder { triples, max_item_count: params.count, progress, rows: Vec::new() };
    match params.analogy.look_up_counts(triples)? {
        AnalogyLookup::Undefined(missing) => {
            for cause in missing {
                builder.add_row("undefined", cause.item, Cell::Missing, cause.reason);
            }
        }
        AnalogyLookup::Defined(counts) => {
            let mut distribution = RootDistribution::new(triples.metadata.words);
            distribution.load_row(counts.rows.original);
            builder.add_counts("W", counts.sets.original, counts.rows.original)?;
            builder.add_counts("W*", counts.sets.paraphrase, counts.rows.paraphrase)?;
            builder
                .add_norms(params.analogy.compute_error_vectors(triples, &counts, progress)?.compute_norms());
            builder.add_distances_and_ranks(counts, &distribution)?;
            builder.add_contexts("shared context", &counts, |probability| {
                (probability.original * probability.paraphrase).sqrt()
            });
            builder.add_contexts("context more of W", &counts, |probability| {
                probability.original - probability.paraphrase
            });
            builder.add_contexts("context more of W*", &counts, |probability| {
                probability.paraphrase - probability.original
            });
            let column_distance = create_column_distance(counts.rows.original, triples.metadata.words);
            builder.add_nearest_pairs("nearest to W by columns", counts.sets.original, column_distance)?;
            builder.add_nearest_pairs("nearest to W by hellinger", counts.sets.original, |row| {
                distribution.compute_distance(row)
            })?;
        }
    }
    Ok(builder.rows)
}

/// A function that returns the distance of a pair's column from that of `reference_row`.
fn create_column_distance(
    reference_row: Row<'_>,
    context_count: usize,
) -> impl Fn(Row<'_>) -> f64 + Sync + use<> {
    let mut column = vec![0.0; context_count];
    let reference_squared_norm =
        visit_column(reference_row, |context, value| column[context as usize] = value);
    move |row| {
        let mut dot_product = 0.0;
        let squared_norm =
            visit_column(row, |context, value| dot_product += column[context as usize] * value);
        (reference_squared_norm + squared_norm - 2.0 * dot_product).max(0.0).sqrt()
    }
}

#[derive(Clone, Copy)]
struct Neighbour {
    distance: f64,
    set: WordSet,
    count: u64,
}

/// The `max_count` nearest of `neighbours`, in order. Ties are broken by word id.
fn select_nearest(mut neighbours: Vec<Neighbour>, max_count: usize) -> Vec<Neighbour> {
    let compare = |left: &Neighbour, right: &Neighbour| {
        left.distance.total_cmp(&right.distance).then(left.set.cmp(&right.set))
    };
    if neighbours.len() > max_count {
        neighbours.select_nth_unstable_by(max_count, compare);
        neighbours.truncate(max_count);
    }
    neighbours.sort_by(compare);
    neighbours
}

struct ExplanationBuilder<'a> {
    triples: &'a Counts<'a>,
    /// The most rows in a section that lists contexts or pairs.
    max_item_count: usize,
    progress: &'a Progress,
    rows: Vec<ExplanationRow>,
}

impl ExplanationBuilder<'_> {
    fn add_row(
        &mut self,
        section: &str,
        item: impl ToString,
        value: impl Into<Cell>,
        detail: impl Into<String>,
    ) {
        self.rows.push(ExplanationRow {
            section: section.to_owned(),
            item: item.to_string(),
            value: value.into(),
            detail: detail.into(),
        });
    }

    fn add_counts(&mut self, symbol: &str, set: WordSet, row: Row<'_>) -> Result<()> {
        self.add_row(
            "count",
            format_word_set(self.triples, set),
            row.total,
            format!("{symbol}, in {} contexts", row.len()),
        );
        for word in set {
            self.add_row(
                "count",
                self.triples.words.get(word),
                self.triples.read_word_row(word)?.total,
                "in all triples",
            );
        }
        Ok(())
    }

    fn add_norms(&mut self, norms: ErrorTerms) {
        let mut cells = Vec::new();
        norms.write_cells(&mut cells);
        for (column, cell) in ErrorTerms::list_columns().into_iter().zip(cells) {
            self.add_row("error norm", column.name, cell, "");
        }
    }

    fn add_distances_and_ranks(
        &mut self,
        counts: SetCounts<'_>,
        distribution: &RootDistribution<'_>,
    ) -> Result<()> {
        let statistics = search_ranks(self.triples, &[counts], self.progress)?[0];
        self.add_row(
            "distance",
            "hellinger",
            distribution.compute_distance(counts.rows.paraphrase),
            "from W to W*",
        );
        self.add_row("distance", "columns", statistics.distance, "from W to W*");
        self.add_row(
            "rank",
            "all pairs",
            statistics.rank(),
            format!("of {}", self.triples.metadata.rows - 1),
        );
        self.add_row(
            "rank",
            "restricted",
            statistics.restricted_rank(),
            format!("of {}", statistics.sharing_count),
        );
        Ok(())
    }

    /// Lists the contexts with the highest positive score, which is a function of p(c|W) and p(c|W*).
    fn add_contexts(&mut self, section: &str, counts: &SetCounts<'_>, compute_score: fn(PerSet<f64>) -> f64) {
        let mut scored_contexts = Vec::new();
        for (context, set_counts) in counts.join_by_context() {
            let score = compute_score(PerSet {
                original: set_counts.original as f64 / counts.rows.original.total as f64,
                paraphrase: set_counts.paraphrase as f64 / counts.rows.paraphrase.total as f64,
            });
            if score > 0.0 {
                scored_contexts.push((score, context, set_counts));
            }
        }
        scored_contexts.sort_by(|(left_score, ..), (right_score, ..)| right_score.total_cmp(left_score));
        for (score, context, set_counts) in scored_contexts.into_iter().take(self.max_item_count) {
            let detail = format!("{} with W, {} with W*", set_counts.original, set_counts.paraphrase);
            self.add_row(section, self.triples.words.get(context), score, detail);
        }
    }

    /// Lists the attested pairs other than `excluded_set` with the lowest distance.
    fn add_nearest_pairs(
        &mut self,
        section: &str,
        excluded_set: WordSet,
        compute_distance: impl Fn(Row<'_>) -> f64 + Sync,
    ) -> Result<()> {
        let search_group = |group: u32| -> Result<Vec<Neighbour>> {
            self.progress.check_cancelled()?;
            let other_pairs = self.triples.read_pair_rows(group)?.filter(|(set, _)| *set != excluded_set);
            let neighbours = other_pairs.map(|(set, row)| Neighbour {
                distance: compute_distance(row),
                set,
                count: row.total,
            });
            Ok(select_nearest(neighbours.collect(), self.max_item_count))
        };
        let nearest = (0..self.triples.group_count())
            .into_par_iter()
            .map(search_group)
            .try_reduce(Vec::new, |left, right| {
                Ok(select_nearest([left, right].concat(), self.max_item_count))
            })?;
        for Neighbour { distance, set, count } in nearest {
            self.add_row(section, format_word_set(self.triples, set), distance, format!("count {count}"));
        }
        Ok(())
    }
}
