//! Result tables. A stage declares its rows as a struct, and readers parse a stored table back into it.

// Lets the derive macro name this crate in its own tests.
#[cfg(test)]
extern crate self as analogon_table;

mod cell;
mod notes;
mod row;
mod table;
#[cfg(test)]
mod tests;

pub use analogon_derive::TableRow;
pub use cell::Cell;
pub use notes::abbreviate_list;
pub use row::{CellReader, CellValue, ColumnSpec, ResultRow, SchemaError, TableRow};
pub use table::{KIND, SummaryMetric, Table};
