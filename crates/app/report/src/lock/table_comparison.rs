//! Cell-by-cell comparison of a locked table with an actual one.

use super::file::LockedTable;
use analogon_render::escape_control_characters;
use analogon_table::{Cell, SummaryMetric};
use anyhow::{Result, ensure};

/// How far a number may differ: absolute up to a magnitude of 1, and relative above it.
#[derive(Clone, Copy, Default)]
pub struct Tolerances {
    pub real: f64,
    pub integer: f64,
}

fn is_within_tolerance(expected: &Cell, actual: &Cell, tolerances: Tolerances) -> bool {
    let is_close = |expected: f64, actual: f64, tolerance: f64| {
        (actual - expected).abs() <= tolerance * expected.abs().max(1.0)
    };
    match (expected, actual) {
        (Cell::Real(expected), Cell::Real(actual)) => is_close(*expected, *actual, tolerances.real),
        (Cell::Int(expected), Cell::Int(actual)) if tolerances.integer > 0.0 => {
            is_close(*expected as f64, *actual as f64, tolerances.integer)
        }
        _ => expected == actual,
    }
}

fn describe_cell(cell: &Cell) -> String {
    match cell {
        Cell::Missing => "missing".to_owned(),
        Cell::Int(value) => value.to_string(),
        Cell::Real(value) => value.to_string(),
        Cell::Text(text) => format!("{text:?}"),
    }
}

/// `row 3 (gender, solved)`: the row's number, counted from 1, and its leading text cells.
fn describe_row(row_index: usize, row: &[Cell]) -> String {
    let keys: Vec<&str> = row.iter().map(Cell::as_text).take_while(|text| !text.is_empty()).collect();
    let number = row_index + 1;
    if keys.is_empty() {
        format!("row {number}")
    } else {
        format!("row {number} ({})", escape_control_characters(&keys.join(", ")))
    }
}

fn compare_cells(
    expected: &Cell,
    actual: &Cell,
    tolerances: Tolerances,
    describe_position: impl Fn() -> String,
) -> Result<()> {
    ensure!(
        is_within_tolerance(expected, actual, tolerances),
        "{} is {}, not {}",
        describe_position(),
        describe_cell(actual),
        describe_cell(expected)
    );
    Ok(())
}

fn compare_metrics(
    expected: &[SummaryMetric],
    actual: &[SummaryMetric],
    tolerances: Tolerances,
) -> Result<()> {
    let [expected_names, actual_names] =
        [expected, actual].map(|metrics| metrics.iter().map(|metric| &metric.name).collect::<Vec<_>>());
    ensure!(expected_names == actual_names, "the metrics are {actual_names:?}, not {expected_names:?}");
    for (expected, actual) in expected.iter().zip(actual) {
        let name = &expected.name;
        compare_cells(&expected.value, &actual.value, tolerances, || format!("the metric {name}"))?;
        for (index, side) in ["lower", "upper"].into_iter().enumerate() {
            let get_bound = |metric: &SummaryMetric| Cell::from(metric.interval.map(|bounds| bounds[index]));
            let describe_position = || format!("the {side} bound of {name}");
            compare_cells(&get_bound(expected), &get_bound(actual), tolerances, describe_position)?;
        }
    }
    Ok(())
}

/// Fails with the first difference.
pub fn compare_tables(expected: &LockedTable, actual: &LockedTable, tolerances: Tolerances) -> Result<()> {
    ensure!(
        expected.columns == actual.columns,
        "the columns are {:?}, not {:?}",
        actual.columns,
        expected.columns
    );
    ensure!(
        expected.rows.len() == actual.rows.len(),
        "the row count is {}, not {}",
        actual.rows.len(),
        expected.rows.len()
    );
    for (row_index, (expected_row, actual_row)) in expected.rows.iter().zip(&actual.rows).enumerate() {
        for (column_index, column) in expected.columns.iter().enumerate() {
            let describe_position = || format!("{column} in {}", describe_row(row_index, expected_row));
            compare_cells(
                &expected_row[column_index],
                &actual_row[column_index],
                tolerances,
                describe_position,
            )?;
        }
    }
    compare_metrics(&expected.metrics, &actual.metrics, tolerances)
}
