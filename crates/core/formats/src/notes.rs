//! Notes about what a reader skipped, merged or reinterpreted.

use analogon_stage::SourceFiles;
use analogon_table::abbreviate_list;

/// Counts the occurrences of one irregularity, and keeps a description of the first.
#[derive(Debug, Default)]
pub struct OccurrenceCounter {
    count: usize,
    first_occurrence: String,
}

impl OccurrenceCounter {
    pub fn record_occurrence(&mut self, describe_occurrence: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first_occurrence = describe_occurrence();
        }
        self.count += 1;
    }

    /// `None` if nothing was recorded. `description` follows the count.
    pub fn format_note(&self, name: &str, description: &str) -> Option<String> {
        let Self { count, first_occurrence } = self;
        (*count > 0).then(|| format!("{name}: {count} {description}; first: {first_occurrence}"))
    }
}

/// A note that lists the files of a directory or archive that were not read as `expected`; `None` if none.
pub fn format_skipped_files(files: &SourceFiles, labels: &[String], expected: &str) -> Option<String> {
    const MAX_LISTED_FILES: usize = 20;
    let first_file = files.0.first()?;
    let directory =
        first_file.display_name.strip_suffix(&first_file.label).filter(|_| first_file.is_from_directory);
    let container = directory.unwrap_or(&first_file.display_name);
    let listing = abbreviate_list(labels, MAX_LISTED_FILES);
    (!labels.is_empty()).then(|| {
        format!("{container}: skipped {} file(s) that cannot be read as {expected}: {listing}", labels.len())
    })
}
