//! The columns that the study's tables share, with one row per analogy or one per relation.

use crate::{error_terms::ErrorTerms, study::Study};
use analogon_stage::Choice;
use analogon_statistics::{compute_mean, compute_median};
use analogon_table::{ResultRow, Table, TableRow, impl_cell_value_for_choices};

/// The `relation` of the rows that pool all relations. They come last.
pub const ALL_RELATIONS: &str = "all";
/// The columns that a table has only if vectors were given.
const OUTCOME_COLUMNS: [&str; 2] = ["subset", "solved"];

#[derive(Debug, Clone, TableRow)]
pub struct AnalogyKey {
    pub relation: String,
    pub a: String,
    pub a_star: String,
    pub b: String,
    pub b_star: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Subset {
    /// The analogies that the vectors solve
    Solved,
    /// Those that they answer wrongly
    Unsolved,
    /// Every usable analogy
    All,
}
impl_cell_value_for_choices!(Subset);

#[derive(Debug, Clone, TableRow)]
pub struct GroupKey {
    pub relation: String,
    /// `None` in a stored table that was computed without vectors.
    #[column(optional)]
    pub subset: Option<Subset>,
    #[column(name = "analogies")]
    pub analogy_count: usize,
}

impl GroupKey {
    /// Whether the group holds both the solved and the unsolved analogies.
    pub fn is_whole_relation(&self) -> bool {
        self.subset.is_none_or(|subset| subset == Subset::All)
    }
}

/// Over the analogies for which the measure is defined.
#[derive(Debug, Clone, Copy, Default, TableRow)]
pub struct MeanAndMedian {
    pub mean: f64,
    pub median: f64,
}

#[derive(Debug, Clone, Copy, Default, TableRow)]
pub struct TermSummaries {
    #[column(flatten, prefix = "paraphrase_")]
    pub paraphrase: MeanAndMedian,
    #[column(flatten, prefix = "dependence_")]
    pub dependence: MeanAndMedian,
    #[column(flatten, prefix = "total_")]
    pub total: MeanAndMedian,
    #[column(flatten, prefix = "sigma_")]
    pub sigma: MeanAndMedian,
    #[column(flatten, prefix = "sigma_star_")]
    pub sigma_star: MeanAndMedian,
    #[column(flatten, prefix = "tau_")]
    pub tau: MeanAndMedian,
    #[column(flatten, prefix = "tau_star_")]
    pub tau_star: MeanAndMedian,
}

/// The analogies behind one row of a summary. Its methods take a function of an analogy's index.
pub(crate) struct AnalogyGroup {
    pub key: GroupKey,
    pub analogy_indices: Vec<usize>,
}

impl AnalogyGroup {
    pub fn summarize_measure(&self, get_value: impl Fn(usize) -> f64) -> MeanAndMedian {
        let values = self.analogy_indices.iter().map(|index| get_value(*index));
        let defined_values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
        MeanAndMedian { mean: compute_mean(&defined_values), median: compute_median(&defined_values) }
    }

    pub fn summarize_terms(&self, get_terms: impl Fn(usize) -> ErrorTerms) -> TermSummaries {
        TermSummaries {
            paraphrase: self.summarize_measure(|index| get_terms(index).paraphrase),
            dependence: self.summarize_measure(|index| get_terms(index).dependence),
            total: self.summarize_measure(|index| get_terms(index).total),
            sigma: self.summarize_measure(|index| get_terms(index).sigma),
            sigma_star: self.summarize_measure(|index| get_terms(index).sigma_star),
            tau: self.summarize_measure(|index| get_terms(index).tau),
            tau_star: self.summarize_measure(|index| get_terms(index).tau_star),
        }
    }

    /// The text of the `note` column.
    pub fn create_note(&self) -> String {
        if self.analogy_indices.is_empty() { "no usable analogy".to_owned() } else { String::new() }
    }
}

/// The groups of each relation, then those of all relations. The last group holds every analogy.
pub(crate) fn list_groups(study: &Study<'_>) -> Vec<AnalogyGroup> {
    let subsets: &[Subset] = if study.outcomes.is_some() {
        &[Subset::Solved, Subset::Unsolved, Subset::All]
    } else {
        &[Subset::All]
    };
    let find_start = |relation| study.analogies.partition_point(|analogy| analogy.origin.relation < relation);
    let relation_ranges = study.relations.0.iter().enumerate();
    let relation_ranges =
        relation_ranges.map(|(index, relation)| (&*relation.name, find_start(index)..find_start(index + 1)));
    let mut groups = Vec::new();
    for (relation, index_range) in relation_ranges.chain([(ALL_RELATIONS, 0..study.analogies.len())]) {
        for &subset in subsets {
            let is_member = |index: &usize| match subset {
                Subset::Solved => study.is_solved(*index) == Some(true),
                Subset::Unsolved => study.is_solved(*index) == Some(false),
                Subset::All => true,
            };
            let analogy_indices: Vec<usize> = index_range.clone().filter(is_member).collect();
            let key = GroupKey {
                relation: relation.to_owned(),
                subset: Some(subset),
                analogy_count: analogy_indices.len(),
            };
            groups.push(AnalogyGroup { key, analogy_indices });
        }
    }
    groups
}

/// A table of `rows`. Without vectors, the columns about solved analogies are removed.
pub(crate) fn create_table<R: ResultRow>(study: &Study<'_>, rows: &[R]) -> Table {
    let mut table = Table::from_rows(rows);
    let outcome_column = table.columns.iter().position(|column| OUTCOME_COLUMNS.contains(&column.as_str()));
    if let (None, Some(column_index)) = (&study.outcomes, outcome_column) {
        table.columns.remove(column_index);
        for row in &mut table.rows {
            row.remove(column_index);
        }
    }
    table
}

/// A table with one row per analogy, which `create_row` builds from its key and index.
pub(crate) fn tabulate_analogies<R: ResultRow>(
    study: &Study<'_>,
    create_row: impl Fn(AnalogyKey, usize) -> R,
) -> Table {
    let mut rows = Vec::with_capacity(study.analogies.len());
    for (index, analogy) in study.analogies.iter().enumerate() {
        let relation = study.relations.0[analogy.origin.relation].name.clone();
        let [a, a_star, b, b_star] = analogy.words.map(|word| study.triples.words.get(word).to_string());
        rows.push(create_row(AnalogyKey { relation, a, a_star, b, b_star }, index));
    }
    create_table(study, &rows)
}
