//! Conversion between row structs and cells.

use crate::Cell;

/// A stored table does not match the row type that it is parsed into.
#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("the table has no column {0:?}")]
    MissingColumn(String),
    #[error("column {column:?} holds the unexpected value {cell:?}")]
    UnexpectedValue { column: String, cell: Cell },
}

/// The type of a field of a [`TableRow`]. An undefined `f64` is NaN, and is stored as a missing cell.
pub trait CellValue: Sized {
    fn to_cell(&self) -> Cell;

    fn from_cell(cell: &Cell) -> Option<Self>;
}

macro_rules! impl_cell_values {
    ($($value_type:ty: $pattern:pat => $parsed:expr;)*) => {$(
        impl CellValue for $value_type {
            fn to_cell(&self) -> Cell {
                Cell::from(self.to_owned())
            }

            fn from_cell(cell: &Cell) -> Option<Self> {
                if let $pattern = cell { $parsed } else { None }
            }
        }
    )*};
}
impl_cell_values! {
    usize: Cell::Int(value) => (*value).try_into().ok();
    u64: Cell::Int(value) => (*value).try_into().ok();
    bool: Cell::Int(value) => Some(*value != 0);
    String: Cell::Text(text) => Some(text.clone());
    f64: cell @ (Cell::Real(_) | Cell::Int(_) | Cell::Missing) => Some(cell.as_number().unwrap_or(f64::NAN));
}

impl CellValue for Cell {
    fn to_cell(&self) -> Cell {
        self.clone()
    }

    fn from_cell(cell: &Cell) -> Option<Self> {
        Some(cell.clone())
    }
}

impl<T: CellValue> CellValue for Option<T> {
    fn to_cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Missing, T::to_cell)
    }

    fn from_cell(cell: &Cell) -> Option<Self> {
        if *cell == Cell::Missing { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// Stores enums that derive `analogon_stage::Choice` as their names.
#[macro_export]
macro_rules! impl_cell_value_for_choices {
    ($($choice_type:ty),*) => {$(
        impl $crate::CellValue for $choice_type {
            fn to_cell(&self) -> $crate::Cell {
                ::analogon_stage::Choice::name(self).into()
            }

            fn from_cell(cell: &$crate::Cell) -> Option<Self> {
                ::analogon_stage::Choice::from_name(cell.as_text())
            }
        }
    )*};
}

#[derive(Debug, Clone)]
pub struct ColumnSpec {
    pub name: String,
    /// Whether a stored table may lack the column, whose cells then read as missing.
    pub is_optional: bool,
}

impl ColumnSpec {
    #[doc(hidden)]
    pub fn to_nested_column(self, prefix: &str, is_optional: bool) -> Self {
        Self { name: format!("{prefix}{}", self.name), is_optional: self.is_optional || is_optional }
    }
}

/// Reads one stored row in the order of [`TableRow::list_columns`].
pub struct CellReader<'a> {
    /// Each remaining column, and its index in `cells`.
    pub(crate) columns: std::slice::Iter<'a, (ColumnSpec, Option<usize>)>,
    pub(crate) cells: &'a [Cell],
}

impl CellReader<'_> {
    pub fn read_value<T: CellValue>(&mut self) -> Result<T, SchemaError> {
        let (column, index) = self.columns.next().expect("a row reads one value per column");
        let cell = index.map_or(&Cell::Missing, |index| &self.cells[index]);
        T::from_cell(cell)
            .ok_or_else(|| SchemaError::UnexpectedValue { column: column.name.clone(), cell: cell.clone() })
    }
}

/// A struct in which each field is a column.
///
/// With `#[derive(TableRow)]`, `#[column(...)]` on a field takes `name = "..."`; `flatten`, optionally with
/// `prefix = "..."`, for a nested row; and `optional` for a column that stored tables may lack.
/// `#[row(topic = "...")]` on the struct also implements [`ResultRow`].
pub trait TableRow: Sized {
    fn list_columns() -> Vec<ColumnSpec>;

    fn write_cells(&self, cells: &mut Vec<Cell>);

    fn read_cells(reader: &mut CellReader<'_>) -> Result<Self, SchemaError>;
}

/// The row type of a whole table.
pub trait ResultRow: TableRow {
    /// Identifies the schema of a stored table, such as `paraerr norms`.
    const TOPIC: &'static str;
}
