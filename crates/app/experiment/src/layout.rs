//! Writing the Makefile and its files into a study directory, and upgrading them.

use analogon_store::{Digest, OutputFiles, StoreError};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The Makefile passes this number to the tool. It changes when one no longer works with the other.
pub const LAYOUT_VERSION: u32 = 2;

const MANIFEST_OWNER: &str = "init";
/// Every layout has this file.
const MARKER_PATH: &str = "mk/variables.mk";
/// The output of `sha256sum` for the files that version 0.1 wrote, which kept no manifest.
const VERSION_0_1_CHECKSUMS: &str = include_str!("layout-0.1.sha256");

/// A file of the layout, by its path relative to the study directory.
pub struct LayoutFile {
    pub path: PathBuf,
    pub content: &'static [u8],
}

/// A file that works in its edited form with any version of the Makefile.
fn is_user_editable(path: &Path) -> bool {
    path.starts_with("experiments") || path == "mk/sources.tsv"
}

fn list_version_0_1_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    VERSION_0_1_CHECKSUMS.lines().filter_map(|line| line.split_once("  "))
}

fn is_conflict(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(StoreError::OutputExists { .. }))
}

/// Renames `path` to the first of `PATH.orig`, `PATH.2.orig` and so on that does not exist.
fn move_to_backup(path: &Path) -> Result<PathBuf> {
    let mut backup_path = path.with_added_extension("orig");
    for number in 2.. {
        if backup_path.symlink_metadata().is_err() {
            break;
        }
        backup_path = path.with_added_extension(format!("{number}.orig"));
    }
    fs::rename(path, &backup_path).with_context(|| format!("cannot rename {}", path.display()))?;
    Ok(backup_path)
}

/// Writes `files`, or none of them if one would replace a file that Analogon did not write.
pub fn write_layout(directory: &Path, files: &[LayoutFile], is_forced: bool) -> Result<()> {
    let mut outputs = OutputFiles::recorded_in_directory(directory, MANIFEST_OWNER).force(is_forced);
    for file in files {
        let result = outputs.add_bytes(&file.path, file.content);
        ensure!(
            !(result.as_ref().is_err_and(is_conflict) && directory.join(MARKER_PATH).exists()),
            "{} differs from this version's; `analogon init --upgrade` updates the directory and keeps edited files",
            directory.join(&file.path).display()
        );
        result?;
    }
    outputs.commit()
}

/// Replaces an earlier layout by `files`, and returns a message for each file that the user had edited.
/// Such a file stays in place if it can still work, and is otherwise renamed.
pub fn upgrade_layout(directory: &Path, files: &[LayoutFile]) -> Result<Vec<String>> {
    ensure!(
        directory.join(MARKER_PATH).exists(),
        "{} has no {MARKER_PATH}, so there is nothing to upgrade; `analogon init` lays out a new directory",
        directory.display()
    );
    let mut outputs = OutputFiles::recorded_in_directory(directory, MANIFEST_OWNER);
    for (checksum, path) in list_version_0_1_files() {
        outputs.adopt_file(path, |full_path| {
            fs::read(full_path).is_ok_and(|content| Digest::hash_bytes(&content).to_string() == checksum)
        });
    }
    let mut messages = Vec::new();
    for LayoutFile { path, content } in files {
        let full_path = directory.join(path);
        match outputs.add_bytes(path, content) {
            Err(error) if is_conflict(&error) && is_user_editable(path) => {
                messages.push(format!("{} was edited, and is kept.", full_path.display()));
            }
            Err(error) if is_conflict(&error) => {
                let backup_path = move_to_backup(&full_path)?;
                outputs.add_bytes(path, content)?;
                messages.push(format!(
                    "{} was edited, and is now {}; repeat the edits in the new file.",
                    full_path.display(),
                    backup_path.display()
                ));
            }
            result => result?,
        }
    }
    outputs.remove_unstaged_files();
    outputs.commit()?;
    for (_, path) in list_version_0_1_files().filter(|(_, path)| files.iter().all(|file| file.path != **path))
    {
        let full_path = directory.join(path);
        if full_path.exists() {
            messages.push(format!(
                "{} was edited, and is kept, but make no longer reads it.",
                full_path.display()
            ));
        }
    }
    Ok(messages)
}
