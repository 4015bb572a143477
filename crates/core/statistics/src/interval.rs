//! Estimates, their 95% intervals, and the formulas that turn a standard error into bounds.

use std::fmt;

/// The values that a quantity can take. An interval never leaves them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ValueRange {
    pub min: f64,
    pub max: f64,
}

impl ValueRange {
    pub const UNBOUNDED: Self = Self { min: f64::NEG_INFINITY, max: f64::INFINITY };
    pub const NON_NEGATIVE: Self = Self { min: 0.0, max: f64::INFINITY };
    /// An accuracy, an AUC or another proportion.
    pub const PROPORTION: Self = Self { min: 0.0, max: 1.0 };
    /// A correlation, a cosine or a difference of proportions.
    pub const SIGNED_UNIT: Self = Self { min: -1.0, max: 1.0 };

    /// The range of the difference of two values of this range.
    pub fn to_difference_range(self) -> Self {
        Self { min: self.min - self.max, max: self.max - self.min }
    }
}

/// Why an estimate has no interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OmissionReason {
    UndefinedValue,
    TooFewRepeats,
    TooFewWordPairs,
    TooFewInClass,
    NoVariation,
    NotRecorded,
}

impl OmissionReason {
    /// The inverse of [`Interval::describe_omission`].
    pub fn find_in_note(note: &str) -> Option<Self> {
        [
            Self::UndefinedValue,
            Self::TooFewRepeats,
            Self::TooFewWordPairs,
            Self::TooFewInClass,
            Self::NoVariation,
        ]
        .into_iter()
        .find(|reason| note.contains(&reason.to_string()))
    }
}

impl fmt::Display for OmissionReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UndefinedValue => "the statistic is undefined",
            Self::TooFewRepeats => "fewer than 2 repeats",
            Self::TooFewWordPairs => "too few word pairs",
            Self::TooFewInClass => "too few solved or too few unsolved analogies with distinct word pairs",
            Self::NoVariation => "the sample has no variation",
            Self::NotRecorded => "none is recorded",
        })
    }
}

/// A 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Interval {
    Bounds { low: f64, high: f64 },
    Omitted(OmissionReason),
}

impl Interval {
    /// From a table's `low` and `high` cells, which are NaN if missing.
    pub fn from_bounds(low: f64, high: f64) -> Self {
        if low.is_finite() && high.is_finite() {
            Self::Bounds { low, high }
        } else {
            Self::Omitted(OmissionReason::NotRecorded)
        }
    }

    /// Student's interval, `value ± t · standard_error`, clipped to `range`.
    pub fn from_standard_error(
        value: f64,
        standard_error: f64,
        degrees_of_freedom: f64,
        range: ValueRange,
    ) -> Self {
        Self::from_margin(value, compute_t_critical_value(degrees_of_freedom) * standard_error, range)
    }

    pub(crate) fn from_margin(value: f64, margin: f64, range: ValueRange) -> Self {
        if !value.is_finite() || !margin.is_finite() {
            return Self::Omitted(OmissionReason::UndefinedValue);
        }
        let [low, high] = [value - margin, value + margin].map(|bound| bound.clamp(range.min, range.max));
        Self::Bounds { low, high }
    }

    /// Wilson's score interval of a proportion, at the sample size for which a binomial proportion would
    /// have the same `margin` of error (Korn and Graubard, 1998).
    pub(crate) fn from_proportion_margin(proportion: f64, margin: f64) -> Self {
        let unit_variance = proportion * (1.0 - proportion);
        if unit_variance <= 0.0 {
            return Self::Bounds { low: proportion, high: proportion };
        }
        let shrinkage = margin * margin / unit_variance;
        let centre = (proportion + shrinkage / 2.0) / (1.0 + shrinkage);
        let margin =
            (shrinkage * (proportion * (1.0 - proportion) + shrinkage / 4.0)).sqrt() / (1.0 + shrinkage);
        Self::Bounds {
            low: (centre - margin).clamp(0.0, proportion),
            high: (centre + margin).clamp(proportion, 1.0),
        }
    }

    /// The interval of a correlation, which is symmetric after Fisher's transformation.
    pub(crate) fn from_fisher_margin(correlation: f64, transformed_margin: f64) -> Self {
        if correlation.abs() > 1.0 - 1e-12 {
            return Self::Omitted(OmissionReason::NoVariation);
        }
        match Self::from_margin(libm::atanh(correlation), transformed_margin, ValueRange::UNBOUNDED) {
            Self::Bounds { low, high } => Self::Bounds { low: libm::tanh(low), high: libm::tanh(high) },
            omitted => omitted,
        }
    }

    /// Equal values do not show that the variance is 0, so only a finite `range` gives bounds.
    pub(crate) fn from_constant_sample(value: f64, unit_count: f64, range: ValueRange) -> Self {
        if (range.max - range.min).is_finite() {
            Self::from_margin(value, 0.0, range).widen_for_unsampled_units(value, unit_count, range)
        } else {
            Self::Omitted(OmissionReason::NoVariation)
        }
    }

    /// Widens the interval to allow for units at either end of `range` that are rare enough for a sample
    /// of `unit_count` to miss them all with probability 5%. This is the rule of three.
    pub(crate) fn widen_for_unsampled_units(self, value: f64, unit_count: f64, range: ValueRange) -> Self {
        let Self::Bounds { low, high } = self else { return self };
        let unsampled_fraction = 1.0 - libm::pow(0.05, 1.0 / unit_count);
        Self::Bounds {
            low: low.min(value - unsampled_fraction * (value - range.min)),
            high: high.max(value + unsampled_fraction * (range.max - value)),
        }
    }

    /// `[low, high]` for a table, in which an omitted interval is NaN.
    pub fn to_bounds(self) -> [f64; 2] {
        match self {
            Self::Bounds { low, high } => [low, high],
            Self::Omitted(_) => [f64::NAN; 2],
        }
    }

    /// The text of a table's `note` cell: empty, or the reason why the interval is omitted.
    pub fn describe_omission(self) -> String {
        self.omission_reason().map(|reason| format!("no interval: {reason}")).unwrap_or_default()
    }

    pub fn omission_reason(self) -> Option<OmissionReason> {
        match self {
            Self::Bounds { .. } => None,
            Self::Omitted(reason) => Some(reason),
        }
    }
}

/// The two-sided 95% critical value of Student's t distribution.
pub(crate) fn compute_t_critical_value(degrees_of_freedom: f64) -> f64 {
    distrs::StudentsT::ppf(0.975, degrees_of_freedom)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SampleSize {
    Repeats(usize),
    Relations(usize),
    Words(usize),
    WordPairs(usize),
    Analogies(usize),
}

impl SampleSize {
    pub fn count(self) -> usize {
        let (Self::Repeats(count)
        | Self::Relations(count)
        | Self::Words(count)
        | Self::WordPairs(count)
        | Self::Analogies(count)) = self;
        count
    }
}

impl fmt::Display for SampleSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (singular, plural) = match self {
            Self::Repeats(_) => ("repeat", "repeats"),
            Self::Relations(_) => ("relation", "relations"),
            Self::Words(_) => ("word", "words"),
            Self::WordPairs(_) => ("word pair", "word pairs"),
            Self::Analogies(_) => ("analogy", "analogies"),
        };
        write!(formatter, "{} {}", self.count(), if self.count() == 1 { singular } else { plural })
    }
}

/// A statistic of a sample, with its interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Interval,
    pub sample_size: SampleSize,
}

impl Estimate {
    /// `95% interval 0.32 to 0.37; 2700 analogies`. A bound that is not 0 is never printed as 0.
    pub(crate) fn describe_uncertainty(&self) -> String {
        match self.interval {
            Interval::Bounds { low, high } => {
                format!(
                    "95% interval {} to {}; {}",
                    format_number(low),
                    format_number(high),
                    self.sample_size
                )
            }
            omitted => format!("{}; {}", omitted.describe_omission(), self.sample_size),
        }
    }
}

/// `0.35 (95% interval 0.32 to 0.37; 2700 analogies)`
impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", format_number(self.value), self.describe_uncertainty())
    }
}

/// Two decimals, or as many as show the first significant digit; none from 100 on.
pub(crate) fn format_number(value: f64) -> String {
    if value.is_nan() {
        return "undefined".to_owned();
    }
    if value.abs() >= 100.0 {
        return format!("{value:.0}").replace('-', "−");
    }
    if value != 0.0 && value.abs() < 1e-6 {
        return format!("{value:.0e}").replace('-', "−");
    }
    let decimals = if value == 0.0 { 2.0 } else { (-libm::log10(value.abs())).ceil().max(2.0) };
    format!("{value:.*}", decimals as usize).replace('-', "−")
}
