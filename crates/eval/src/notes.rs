//! Notes that several result tables share.

use analogon_statistics::{Interval, OmissionReason};
use analogon_table::abbreviate_list;
use std::collections::BTreeMap;

/// The most row names that one note lists.
pub const MAX_LISTED_NAME_COUNT: usize = 8;

/// One sentence for each reason why an interval is left out, naming the rows that it applies to.
pub fn describe_omitted_intervals<'a>(
    intervals: impl IntoIterator<Item = (&'a str, Interval)>,
) -> Vec<String> {
    let mut row_names_by_reason: BTreeMap<OmissionReason, Vec<&str>> = BTreeMap::new();
    for (row_name, interval) in intervals {
        if let Some(reason) = interval.omission_reason() {
            row_names_by_reason.entry(reason).or_default().push(row_name);
        }
    }
    let describe_reason = |(reason, row_names): (OmissionReason, Vec<&str>)| {
        format!("No interval for {}: {reason}.", abbreviate_list(&row_names, MAX_LISTED_NAME_COUNT))
    };
    row_names_by_reason.into_iter().map(describe_reason).collect()
}
