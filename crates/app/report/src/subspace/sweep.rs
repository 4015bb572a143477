//! Table 2: the gain on held-out pairs, over hold-outs and numbers of pins.

use crate::{html_table::ColumnGroup, page::Page, published, results::ParsedTable};
use analogon_reltransform::SweepRow;
use analogon_table::{Cell, Table, row};
use anyhow::Result;

/// The rows of one relation, as a grid.
struct SweepGrid<'a> {
    rows: Vec<&'a SweepRow>,
    holdouts: Vec<usize>,
    pin_counts: Vec<usize>,
}

impl SweepGrid<'_> {
    /// A table with a row for each hold-out, and no other column yet.
    fn create_table(&self) -> Table {
        let rows = self.holdouts.iter().map(|holdout| row![*holdout]).collect();
        Table { rows, ..Table::new("sweep", "held_out") }
    }

    /// Appends a column for each pin count.
    fn append_columns(
        &self,
        table: &mut Table,
        title: &str,
        name_prefix: &str,
        get_cell: impl Fn(&SweepRow) -> Cell,
    ) -> ColumnGroup {
        for (cells, holdout) in table.rows.iter_mut().zip(&self.holdouts) {
            for pin_count in &self.pin_counts {
                let row = self.rows.iter().find(|row| row.holdout == *holdout && row.pin_count == *pin_count);
                cells.push(row.map_or(Cell::Missing, |row| get_cell(row)));
            }
        }
        let column_names = self.pin_counts.iter().map(|pin_count| format!("{pin_count}_pins"));
        ColumnGroup::append_to(table, title, name_prefix, column_names)
    }
}

/// `gain`, or else the keyword of the reason why the row has none.
fn create_gain_cell(row: &SweepRow, gain: f64) -> Cell {
    if row.note.is_empty() { gain.into() } else { row.note.split(':').next().into() }
}

pub fn add_subsections(page: &mut Page, sweep: &ParsedTable<'_, SweepRow>) -> Result<()> {
    for relation in sweep.list_distinct(|row| row.relation.as_str()) {
        let grid = SweepGrid {
            rows: sweep.rows.iter().filter(|row| row.relation == relation).collect(),
            holdouts: sweep.list_distinct(|row| row.holdout),
            pin_counts: sweep.list_distinct(|row| row.pin_count),
        };
        let file_stem = format!("subspace-table-2-{relation}");
        page.add_subsection(&format!("Table 2: hold-outs and pins, on {relation}"));
        page.add_paragraph("The gain is the accuracy on held-out pairs after the map, minus that before.");

        let mut table = grid.create_table();
        let mut column_groups = vec![grid.append_columns(&mut table, "strict gain", "", |row| {
            create_gain_cell(row, row.strict.change.gain)
        })];
        if relation == published::SWEEP_RELATION {
            column_groups.push(grid.append_columns(
                &mut table,
                "strict gain in the paper",
                "paper_",
                |row| published::find_sweep_gain(relation, row.holdout, row.pin_count).into(),
            ));
        }
        table.notes.extend(sweep.source.table.notes.first().cloned());
        for note in sweep.list_distinct(|row| row.note.as_str()) {
            if !note.is_empty() && grid.rows.iter().any(|row| row.note == note) {
                table.add_note(format!("{note}."));
            }
        }
        page.add_grouped_table(&file_stem, &table, &column_groups, &[sweep.source])?;

        if grid.rows.iter().any(|row| row.conventional.before.is_finite()) {
            let mut table = grid.create_table();
            let column_group = grid.append_columns(&mut table, "conventional gain", "", |row| {
                create_gain_cell(row, row.conventional.change.gain)
            });
            page.add_grouped_table(
                &format!("{file_stem}-conventional"),
                &table,
                &[column_group],
                &[sweep.source],
            )?;
        } else if grid.rows.iter().any(|row| row.strict.before.is_finite()) {
            page.add_paragraph(
                "The stored table has no conventional score. Run reltransform sweep again for it.",
            );
        }
    }
    Ok(())
}
