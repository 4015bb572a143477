//! The valid values of a numeric parameter.

use std::{
    fmt,
    ops::{
        Bound::{self, Excluded, Included, Unbounded},
        RangeBounds, RangeFrom, RangeInclusive,
    },
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NumberRange {
    pub start: Bound<f64>,
    pub end: Bound<f64>,
}

pub const POSITIVE: NumberRange = NumberRange { start: Excluded(0.0), end: Unbounded };
pub const NON_NEGATIVE: NumberRange = NumberRange { start: Included(0.0), end: Unbounded };
pub const FRACTION: NumberRange = NumberRange { start: Included(0.0), end: Included(1.0) };
pub const OPEN_FRACTION: NumberRange = NumberRange { start: Excluded(0.0), end: Excluded(1.0) };

impl NumberRange {
    pub fn contains(&self, value: f64) -> bool {
        (self.start, self.end).contains(&value)
    }
}

impl From<RangeInclusive<usize>> for NumberRange {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self { start: Included(*range.start() as f64), end: Included(*range.end() as f64) }
    }
}

impl From<RangeFrom<usize>> for NumberRange {
    fn from(range: RangeFrom<usize>) -> Self {
        Self { start: Included(range.start as f64), end: Unbounded }
    }
}

impl fmt::Display for NumberRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Included(start), Included(end)) = (self.start, self.end) {
            return write!(formatter, "from {start} to {end}");
        }
        let describe_bound = |bound, inclusive_text: &str, exclusive_text: &str| match bound {
            Included(limit) => Some(format!("{inclusive_text} {limit}")),
            Excluded(limit) => Some(format!("{exclusive_text} {limit}")),
            Unbounded => None,
        };
        let bounds = [
            describe_bound(self.start, "of at least", "above"),
            describe_bound(self.end, "at most", "below"),
        ];
        formatter.write_str(&bounds.into_iter().flatten().collect::<Vec<_>>().join(" and "))
    }
}
