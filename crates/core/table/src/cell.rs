//! The dynamically typed value of one table cell.

use bstr::BStr;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// Undefined. A table never holds NaN, or 0 as a substitute.
    Missing,
    Int(i64),
    Real(f64),
    Text(String),
}

impl Cell {
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Real(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

macro_rules! impl_cell_conversions {
    ($($type:ty: |$value:ident| $cell:expr;)*) => {
        $(impl From<$type> for Cell { fn from($value: $type) -> Self { $cell } })*
    };
}
impl_cell_conversions! {
    f64: |value| if value.is_finite() { Self::Real(value) } else { Self::Missing };
    f32: |value| f64::from(value).into();
    usize: |value| Self::Int(value as i64);
    u64: |value| Self::Int(value as i64);
    bool: |value| Self::Int(value.into());
    String: |value| Self::Text(value);
    &String: |value| Self::Text(value.clone());
    &str: |value| Self::Text(value.to_owned());
    &BStr: |value| Self::Text(value.to_string());
    &bstr::BString: |value| Self::Text(value.to_string());
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A row of cells from values of mixed types, for a table that is only rendered.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}
