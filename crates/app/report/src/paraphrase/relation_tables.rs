//! Tables 1 and 2: error norms and ranks by relation, in each convention and beside the paper's.

use crate::{
    html_table::ColumnGroup,
    page::{Claim, Page},
    published::{self, ParaphraseFigures},
    results::{ParsedTable, StoredTable},
};
use analogon_paraerr::{
    NormsRow, RanksRow,
    error_terms::Convention,
    rows::{ALL_RELATIONS, GroupKey, Subset},
};
use analogon_stage::Choice;
use analogon_statistics::{SampleSize, ValueRange, compare_repeats, compute_mean};
use analogon_table::{Cell, Table, row};
use anyhow::Result;

/// A figure that both we and the paper give for each relation.
struct SharedColumn<R> {
    name: &'static str,
    get_ours: fn(&R) -> f64,
    get_published: fn(ParaphraseFigures) -> u64,
}

/// The scale on which figures are averaged and compared.
#[derive(Clone, Copy)]
enum Scale {
    Linear,
    /// For figures that span orders of magnitude. Their average is the geometric mean.
    Logarithmic,
}

impl Scale {
    fn transform_values(self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Linear => values.to_vec(),
            Self::Logarithmic => values.iter().map(|value| value.max(1.0).log10()).collect(),
        }
    }

    fn format_average(self, values: &[f64]) -> String {
        let mean = compute_mean(&self.transform_values(values));
        match self {
            _ if values.is_empty() => "undefined".to_owned(),
            Self::Linear => format!("{mean:.0}"),
            Self::Logarithmic => format!("{:.0}", 10f64.powf(mean)),
        }
    }

    fn describe_comparison(self, our_values: &[f64], paper_values: &[f64]) -> String {
        let [ours, paper] = [our_values, paper_values].map(|values| self.transform_values(values));
        let mut comparison = compare_repeats(&ours, &paper, ValueRange::NON_NEGATIVE);
        comparison.difference.sample_size = SampleSize::Relations(ours.len());
        comparison.describe_against(match self {
            Self::Linear => "the paper's",
            Self::Logarithmic => "the paper's, on a log10 scale",
        })
    }
}

/// One of the paper's tables, with our rows of the type `R`.
struct PaperTable<'a, R> {
    file_name: &'static str,
    /// The paper's claim, which is about the last of `columns`.
    statement: &'static str,
    scale: Scale,
    columns: &'a [SharedColumn<R>],
    get_key: fn(&R) -> &GroupKey,
    /// One for each convention that was run. Not empty.
    stored_tables: &'a [ParsedTable<'a, R>],
}

fn get_convention(table: &StoredTable) -> Option<Convention> {
    Convention::from_name(&table.get_param::<String>("convention")?)
}

impl<R> PaperTable<'_, R> {
    /// The rows that are not split by `solved`. The last is for all relations.
    fn list_relation_rows<'t>(&self, table: &'t ParsedTable<'_, R>) -> Vec<&'t R> {
        table.rows.iter().filter(|row| (self.get_key)(row).is_whole_relation()).collect()
    }

    fn add_table(&self, page: &mut Page) -> Result<()> {
        let rows_by_table: Vec<Vec<&R>> =
            self.stored_tables.iter().map(|table| self.list_relation_rows(table)).collect();
        let keys: Vec<&GroupKey> = rows_by_table[0].iter().map(|row| (self.get_key)(row)).collect();
        let has_paper_figures =
            keys.iter().any(|key| published::find_paraphrase_figures(&key.relation).is_some());
        let sources: Vec<&StoredTable> = self.stored_tables.iter().map(|table| table.source).collect();

        let mut table = Table::new(&sources[0].table.topic, "relation analogies");
        let conventions = sources
            .iter()
            .map(|source| get_convention(source).map_or("ours", |convention| convention.name()));
        let mut column_groups = Vec::new();
        for title in conventions.chain(has_paper_figures.then_some("paper")) {
            let names = self.columns.iter().map(|column| column.name);
            column_groups.push(ColumnGroup::append_to(&mut table, title, &format!("{title}_"), names));
        }
        for key in keys {
            let mut cells = row![&key.relation, key.analogy_count];
            for rows in &rows_by_table {
                let row = rows.iter().find(|row| (self.get_key)(row).relation == key.relation);
                cells.extend(
                    self.columns.iter().map(|column| Cell::from(row.map(|row| (column.get_ours)(row)))),
                );
            }
            if has_paper_figures {
                let figures = published::find_paraphrase_figures(&key.relation);
                cells.extend(self.columns.iter().map(|column| Cell::from(figures.map(column.get_published))));
            }
            table.push_row(cells);
        }
        table.add_note(
            "definition follows the paper's text. authors follows its code, which made the printed table. \
             A relation with no usable analogy has dashes.",
        );
        table.notes.extend(sources.iter().filter_map(|source| source.table.notes.first().cloned()));
        page.add_grouped_table(self.file_name, &table, &column_groups, &sources)
    }

    /// Compares the figures under the authors' convention with the printed ones, paired by relation.
    fn add_claim(&self, page: &mut Page) {
        let column = &self.columns[self.columns.len() - 1];
        let authors_table =
            self.stored_tables.iter().find(|table| get_convention(table.source) == Some(Convention::Authors));
        let table = authors_table.unwrap_or(&self.stored_tables[0]);
        let rows = self.list_relation_rows(table);
        let convention = if authors_table.is_some() { "the authors' code" } else { "the paper's text" };
        let mut our_values = Vec::new();
        let mut paper_values = Vec::new();
        for row in rows.iter().filter(|row| authors_table.is_some() && (column.get_ours)(row).is_finite()) {
            if let Some(figures) = published::find_paraphrase_figures(&(self.get_key)(row).relation) {
                our_values.push((column.get_ours)(row));
                paper_values.push((column.get_published)(figures) as f64);
            }
        }
        let verdict = if our_values.is_empty() {
            let relation_rows = &rows[..rows.len().saturating_sub(1)];
            our_values.extend(
                relation_rows.iter().map(|row| (column.get_ours)(row)).filter(|value| value.is_finite()),
            );
            paper_values.extend(
                published::list_paraphrase_figures().map(|figures| (column.get_published)(figures) as f64),
            );
            "not compared: that needs the BATS relations, following the authors' code".to_owned()
        } else {
            self.scale.describe_comparison(&our_values, &paper_values)
        };
        page.add_claim(Claim {
            statement: self.statement.to_owned(),
            paper_figure: Some(self.scale.format_average(&paper_values)),
            our_figure: format!("{}, following {convention}", self.scale.format_average(&our_values)),
            verdict,
        });
    }

    /// Adds the first table's rows for all relations, split by whether the analogy is solved.
    fn add_overall_table(
        &self,
        page: &mut Page,
        column_names: &str,
        list_cells: fn(&R) -> Vec<Cell>,
    ) -> Result<()> {
        let stored = &self.stored_tables[0];
        page.add_paragraph("The same over all relations, by whether the vectors solve the analogy:");
        let table = tabulate_overall_rows(stored, self.get_key, column_names, list_cells);
        page.add_table(&format!("{}-overall", self.file_name), &table, &[stored.source])
    }
}

/// The rows for all relations, with the columns `subset`, `analogies` and then `column_names`.
pub fn tabulate_overall_rows<R>(
    stored: &ParsedTable<'_, R>,
    get_key: fn(&R) -> &GroupKey,
    column_names: &str,
    list_cells: fn(&R) -> Vec<Cell>,
) -> Table {
    let mut table = Table::new(&stored.source.table.topic, &format!("subset analogies {column_names}"));
    for row in stored.rows.iter().filter(|row| get_key(row).relation == ALL_RELATIONS) {
        let key = get_key(row);
        let subset = key.subset.unwrap_or(Subset::All).name();
        table.push_row([row![subset, key.analogy_count], list_cells(row)].concat());
    }
    table.notes.clone_from(&stored.source.table.notes);
    table
}

pub fn add_norms_subsection(page: &mut Page, stored_tables: &[ParsedTable<'_, NormsRow>]) -> Result<()> {
    if stored_tables.is_empty() {
        return Ok(());
    }
    let paper_table: PaperTable<'_, NormsRow> = PaperTable {
        file_name: "paraphrase-table-1",
        scale: Scale::Linear,
        statement: "The theory's error terms are large, not near 0: the norm of their total, averaged over relations.",
        columns: &[
            SharedColumn {
                name: "paraphrase",
                get_ours: |row| row.norms.paraphrase.mean,
                get_published: |figures| figures.paraphrase_norm,
            },
            SharedColumn {
                name: "dependence",
                get_ours: |row| row.norms.dependence.mean,
                get_published: |figures| figures.dependence_norm,
            },
            SharedColumn {
                name: "total",
                get_ours: |row| row.norms.total.mean,
                get_published: |figures| figures.total_norm,
            },
        ],
        get_key: |row| &row.key,
        stored_tables,
    };
    page.add_subsection("Table 1: mean norms of the error terms");
    paper_table.add_claim(page);
    paper_table.add_table(page)?;
    paper_table.add_overall_table(page, "paraphrase_mean dependence_mean total_mean", |row| {
        row![row.norms.paraphrase.mean, row.norms.dependence.mean, row.norms.total.mean]
    })
}

pub fn add_ranks_subsection(page: &mut Page, stored_tables: &[ParsedTable<'_, RanksRow>]) -> Result<()> {
    if stored_tables.is_empty() {
        return Ok(());
    }
    let paper_table: PaperTable<'_, RanksRow> = PaperTable {
        file_name: "paraphrase-table-2",
        scale: Scale::Logarithmic,
        statement: "The supposed paraphrase is not the closest of all word pairs: its median rank, as a \
                    geometric mean over relations.",
        columns: &[
            SharedColumn {
                name: "mean",
                get_ours: |row| row.rank.mean,
                get_published: |figures| figures.mean_rank,
            },
            SharedColumn {
                name: "median",
                get_ours: |row| row.rank.median,
                get_published: |figures| figures.median_rank,
            },
        ],
        get_key: |row| &row.key,
        stored_tables,
    };
    page.add_subsection("Table 2: rank of W* by distance from W");
    page.add_paragraph(
        "Each word pair that occurs in the corpus is a vector of its log context probabilities. The paper's \
         text ranks W* from the pair nearest to W, and its code from the farthest.",
    );
    paper_table.add_claim(page);
    paper_table.add_table(page)?;
    paper_table.add_overall_table(page, "rank_median restricted_rank_median restricted_of_median", |row| {
        row![row.rank.median, row.restricted_rank.median, row.sharing_pair_count.median]
    })
}
