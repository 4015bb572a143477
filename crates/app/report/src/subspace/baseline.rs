//! Table 1: analogies before any map.

use crate::{
    html_table::ColumnGroup,
    page::{Claim, Page},
    published::{self, BaselineFigures},
    results::ParsedTable,
};
use analogon_reltransform::BaselineRow;
use analogon_table::{Cell, Table, row};
use anyhow::Result;

const FIGURE_COLUMNS: [&str; 5] = ["pairs", "correct", "spares", "strict", "conventional"];

pub fn add_subsection(page: &mut Page, baseline: &ParsedTable<'_, BaselineRow>) -> Result<()> {
    let our_figures: Vec<BaselineFigures> = baseline.rows.iter().map(convert_row).collect();
    let has_paper_figures =
        baseline.rows.iter().any(|row| published::find_baseline_figures(&row.relation).is_some());
    let mut table = Table::new("baseline", "relation");
    table.columns.extend(FIGURE_COLUMNS.map(str::to_owned));
    let mut column_groups = Vec::new();
    if has_paper_figures {
        column_groups.push(ColumnGroup::new("ours", 1..table.columns.len(), ""));
        column_groups.push(ColumnGroup::append_to(&mut table, "paper", "paper_", FIGURE_COLUMNS));
    }
    for (row, figures) in baseline.rows.iter().zip(&our_figures) {
        let mut cells = row![&row.relation];
        cells.extend(list_cells(*figures));
        cells.extend(published::find_baseline_figures(&row.relation).into_iter().flat_map(list_cells));
        cells.resize(table.columns.len(), Cell::Missing);
        table.push_row(cells);
    }
    table.notes.extend(baseline.source.table.notes.first().cloned());
    table.add_note("correct counts analogies by the strict score. strict and conventional are accuracies.");

    page.add_subsection("Table 1: analogies before any map");
    let our_totals = Totals::from_relations(our_figures);
    page.add_claim(Claim {
        statement: "Without a map, most correct answers depend on excluding the question's own words: the \
                    strict score, which excludes none, is under half of the conventional score."
            .to_owned(),
        paper_figure: Some(Totals::from_relations(published::list_baseline_figures()).describe_scores()),
        our_figure: our_totals.describe_scores(),
        verdict: if our_totals.spare_count > our_totals.correct_count {
            "reproduced"
        } else {
            "not reproduced"
        }
        .to_owned(),
    });
    page.add_grouped_table("subspace-table-1", &table, &column_groups, &[baseline.source])
}

fn convert_row(row: &BaselineRow) -> BaselineFigures {
    BaselineFigures {
        pair_count: row.pair_count,
        correct_count: row.correct_count,
        spare_count: row.spare_count,
    }
}

/// In the order of [`FIGURE_COLUMNS`].
fn list_cells(figures: BaselineFigures) -> Vec<Cell> {
    let totals = Totals::from_relations([figures]);
    row![
        figures.pair_count,
        figures.correct_count,
        figures.spare_count,
        totals.strict_accuracy(),
        totals.conventional_accuracy()
    ]
}

/// Counts of analogies, summed over relations.
#[derive(Default)]
struct Totals {
    analogy_count: usize,
    correct_count: usize,
    spare_count: usize,
}

impl Totals {
    fn from_relations(relations: impl IntoIterator<Item = BaselineFigures>) -> Self {
        let mut totals = Self::default();
        for relation in relations {
            totals.analogy_count += relation.pair_count * relation.pair_count.saturating_sub(1);
            totals.correct_count += relation.correct_count;
            totals.spare_count += relation.spare_count;
        }
        totals
    }

    fn strict_accuracy(&self) -> f64 {
        self.correct_count as f64 / self.analogy_count as f64
    }

    fn conventional_accuracy(&self) -> f64 {
        (self.correct_count + self.spare_count) as f64 / self.analogy_count as f64
    }

    fn describe_scores(&self) -> String {
        format!("strict {:.2}, conventional {:.2}", self.strict_accuracy(), self.conventional_accuracy())
    }
}
