//! Verdicts from paired comparisons.

use crate::{Estimate, Interval, interval::format_number};
use std::fmt;

/// No verdict states equality: an interval that contains 0 also contains differences.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Higher,
    Lower,
    NotShownToDiffer,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Higher => "higher",
            Self::Lower => "lower",
            Self::NotShownToDiffer => "not shown to differ",
        })
    }
}

/// A subject compared with a baseline on the same sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    /// The subject minus the baseline.
    pub difference: Estimate,
}

impl Comparison {
    /// Compares an estimate with a constant, such as the chance level.
    pub fn from_reference(estimate: Estimate, reference: f64) -> Self {
        let interval = match estimate.interval {
            Interval::Bounds { low, high } => {
                Interval::Bounds { low: low - reference, high: high - reference }
            }
            omitted => omitted,
        };
        Self { difference: Estimate { value: estimate.value - reference, interval, ..estimate } }
    }

    pub fn verdict(&self) -> Verdict {
        match self.difference.interval {
            Interval::Bounds { low, .. } if low > 0.0 => Verdict::Higher,
            Interval::Bounds { high, .. } if high < 0.0 => Verdict::Lower,
            _ => Verdict::NotShownToDiffer,
        }
    }

    /// The words that follow "the subject is", such as
    /// `higher than ridge (difference +0.23; 95% interval 0.10 to 0.36; 10 repeats)`.
    pub fn describe_against(&self, baseline: &str) -> String {
        let verdict = self.verdict();
        let preposition = if verdict == Verdict::NotShownToDiffer { "from" } else { "than" };
        let sign = if self.difference.value > 0.0 { "+" } else { "" };
        format!(
            "{verdict} {preposition} {baseline} (difference {sign}{}; {})",
            format_number(self.difference.value),
            self.difference.describe_uncertainty()
        )
    }
}
