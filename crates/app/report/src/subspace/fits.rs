//! Figs. 2 and 3: accuracy before and after the map, for trained and held-out pairs.

use crate::{
    figures::{BarGroup, StackedBar, render_stacked_bars},
    html_table::ColumnGroup,
    page::{Figure, Page},
    published::FIGURE_RELATIONS,
    results::{ParsedTable, StoredTable},
};
use analogon_reltransform::{AnalogyGroup, FitRow};
use analogon_table::{Cell, Table, row};
use anyhow::Result;

/// The bar chart has three fills: one for "before", and two for fits.
const MAX_PLOTTED_SERIES_COUNT: usize = 3;

/// The accuracies of one fit, either before or after its map.
struct Series<'a> {
    label: String,
    rows: &'a [FitRow],
    is_after_map: bool,
}

impl Series<'_> {
    fn find_accuracy(&self, relation: &str, group: AnalogyGroup) -> Option<StackedBar> {
        let row = self.rows.iter().find(|row| row.relation == relation && row.group == group)?;
        let correct_count = if self.is_after_map { row.correct_after } else { row.correct_before };
        let spare_count = if self.is_after_map { row.spares_after } else { row.spares_before };
        Some(StackedBar {
            accuracy: correct_count.value / row.analogy_count as f64,
            spare_fraction: spare_count.value / row.analogy_count as f64,
        })
    }
}

fn describe_map(fit: &StoredTable) -> String {
    let method = fit.get_param::<String>("method").filter(|method| method != "ridge");
    let decay = fit.get_param::<f64>("decay").map(|decay| format!("decay {decay}"));
    let penalty = fit.get_param::<f64>("penalty").map(|penalty| format!("λ = {penalty}"));
    method.or(decay).or(penalty).unwrap_or_else(|| fit.label.clone())
}

pub fn add_subsection(page: &mut Page, fits: &[ParsedTable<'_, FitRow>]) -> Result<()> {
    let Some(first_fit) = fits.first() else { return Ok(()) };
    let sources: Vec<&StoredTable> = fits.iter().map(|fit| fit.source).collect();
    let mut all_series =
        vec![Series { label: "before".to_owned(), rows: &first_fit.rows, is_after_map: false }];
    all_series.extend(fits.iter().map(|fit| Series {
        label: format!("after, {}", describe_map(fit.source)),
        rows: &fit.rows,
        is_after_map: true,
    }));
    let relations = first_fit.list_distinct(|row| row.relation.as_str());
    let groups = first_fit.list_distinct(|row| row.group);

    let mut plotted_relations = relations.clone();
    plotted_relations.sort_by_key(|relation| !FIGURE_RELATIONS.contains(relation));
    let plotted_series = &all_series[..all_series.len().min(MAX_PLOTTED_SERIES_COUNT)];
    let figures = plotted_relations
        .into_iter()
        .zip([2, 3])
        .map(|(relation, number)| draw_figure(number, relation, &groups, plotted_series));
    page.add_subsection("Figs. 2 and 3: trained and held-out pairs, before and after");
    page.add_figures(figures.collect(), &sources);

    let mut table = Table::new("held-held", "relation");
    let labels = || all_series.iter().map(|series| &series.label);
    let column_groups = [
        ColumnGroup::append_to(&mut table, "strict score", "strict_", labels()),
        ColumnGroup::append_to(&mut table, "conventional score", "conventional_", labels()),
    ];
    for relation in relations {
        let bars = || all_series.iter().map(|series| series.find_accuracy(relation, AnalogyGroup::HeldHeld));
        let mut cells = row![relation];
        cells.extend(bars().map(|bar| Cell::from(bar.map(|bar| bar.accuracy))));
        cells.extend(bars().map(|bar| Cell::from(bar.map(|bar| bar.accuracy + bar.spare_fraction))));
        table.push_row(cells);
    }
    table.add_note("Accuracy on analogies between held-out pairs.");
    let stored_notes = &first_fit.source.table.notes;
    table.notes.extend(stored_notes.first().cloned());
    table.notes.extend(stored_notes.iter().filter(|note| note.starts_with("Skipped")).cloned());
    page.add_grouped_table("subspace-held-out", &table, &column_groups, &sources)
}

fn draw_figure(number: usize, relation: &str, groups: &[AnalogyGroup], all_series: &[Series<'_>]) -> Figure {
    let create_bar_group = |group: &AnalogyGroup| BarGroup {
        label: group.to_string(),
        bars: all_series
            .iter()
            .map(|series| series.find_accuracy(relation, *group).unwrap_or_default())
            .collect(),
    };
    let bar_groups: Vec<BarGroup> = groups.iter().map(create_bar_group).collect();
    let labels: Vec<String> = all_series.iter().map(|series| series.label.clone()).collect();
    Figure {
        name: format!("subspace-figure-{number}"),
        caption: format!(
            "Fig. {number}. {relation}. The filled part of a bar is the strict score, and the whole bar the \
             conventional score."
        ),
        svg: render_stacked_bars(&bar_groups, &labels),
    }
}
