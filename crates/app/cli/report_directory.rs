//! Writing a report's files into its directory.

use analogon_store::OutputFiles;
use anyhow::Result;
use std::{fs, path::Path, time::Duration};

const INDEX_FILE: &str = "index.html";
/// Version 0.1.0 listed a report's files here, without their hashes.
const LEGACY_MANIFEST_FILE: &str = ".files";
const LEGACY_PAGE_PREFIX: &str = r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,"><title>"#;
/// Copying a directory gives its files modification times within this interval.
const MODIFICATION_TIME_TOLERANCE: Duration = Duration::from_secs(2);

fn is_generated_page(page: &str) -> bool {
    page.starts_with(LEGACY_PAGE_PREFIX)
        && page.contains(" · Analogon</title>")
        && page.ends_with("</body></html>")
}

/// Adopts a report that has no hashes: its page, and the files that the page links to. The page was written
/// last, so a newer file has been edited.
fn adopt_legacy_report(directory: &Path, outputs: &mut OutputFiles<'_>) {
    let index_path = directory.join(INDEX_FILE);
    let read_modification_time =
        |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let page = index_path.is_file().then(|| fs::read_to_string(&index_path).ok()).flatten();
    let Some(page) = page.filter(|page| is_generated_page(page)) else { return };
    let latest_unedited_time =
        read_modification_time(&index_path).map(|time| time + MODIFICATION_TIME_TOLERANCE);
    outputs.adopt_file(INDEX_FILE, |_| true);
    let links = page.split(" href=\"").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0));
    for link in links.filter(|link| link.starts_with("tables/") || link.starts_with("figures/")) {
        outputs.adopt_file(link, |path| read_modification_time(path) <= latest_unedited_time);
    }
    outputs.adopt_file(LEGACY_MANIFEST_FILE, |path| {
        fs::read_to_string(path).is_ok_and(|names| names.lines().last() == Some(INDEX_FILE))
    });
}

/// Writes `files`, each a relative path and its content, and removes the unedited files of an earlier report.
pub fn write_report_files(directory: &Path, files: &[(String, String)], is_forced: bool) -> Result<()> {
    let mut outputs = OutputFiles::recorded_in_directory(directory, "report").force(is_forced);
    adopt_legacy_report(directory, &mut outputs);
    for (name, content) in files {
        outputs.add_bytes(name, content)?;
    }
    outputs.remove_unstaged_files();
    outputs.commit()
}
