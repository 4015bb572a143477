//! Inputs outside the store. Their labels and content hashes enter the cache key.

use analogon_store::Store;
use anyhow::{Context, Result, ensure};
use std::{
    fmt,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

#[derive(Debug, Clone)]
pub struct SourceFile {
    /// The path as the user gave it, for messages.
    pub display_name: String,
    /// The path relative to the given directory, or else the file name.
    pub label: String,
    pub path: PathBuf,
    /// Whether the file was found by listing a directory.
    pub is_from_directory: bool,
}

/// Regular files, in reading order.
#[derive(Debug, Clone, Default)]
pub struct SourceFiles(pub Vec<SourceFile>);

/// Whether a `/`-separated relative path is one that file managers and archivers add.
pub fn is_hidden_path(relative_path: &str) -> bool {
    relative_path.split('/').any(|component| {
        component == "__MACOSX" || (component.starts_with('.') && ![".", ".."].contains(&component))
    })
}

fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl SourceFiles {
    /// Lists directories recursively in name order. A pipe, or `-` for standard input, is first copied into
    /// the store, since its hash must be known before it is parsed.
    pub fn collect_files(store: &Store, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut files = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let display_name = path.display().to_string();
            if display_name == "-" {
                files.add_stream(store, "standard input".to_owned(), &mut io::stdin())?;
                continue;
            }
            let metadata = fs::metadata(path).with_context(|| format!("cannot read {display_name}"))?;
            if metadata.is_dir() {
                files.add_directory(path)?;
            } else if metadata.is_file() {
                let label = get_file_name(path);
                files.0.push(SourceFile {
                    display_name,
                    label,
                    path: path.to_owned(),
                    is_from_directory: false,
                });
            } else {
                files.add_stream(store, display_name, &mut File::open(path)?)?;
            }
        }
        Ok(files)
    }

    fn add_stream(&mut self, store: &Store, display_name: String, stream: &mut dyn Read) -> Result<()> {
        let path = store.create_temporary_path()?;
        io::copy(stream, &mut File::create_new(&path)?)
            .with_context(|| format!("cannot copy {display_name} into the store"))?;
        self.0.push(SourceFile { display_name, label: "-".to_owned(), path, is_from_directory: false });
        Ok(())
    }

    fn add_directory(&mut self, directory: &Path) -> Result<()> {
        let previous_count = self.0.len();
        let entries = walkdir::WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden_path(&get_file_name(entry.path())))
        {
            let entry = entry.with_context(|| format!("cannot list {}", directory.display()))?;
            if entry.file_type().is_file() {
                self.0.push(SourceFile {
                    display_name: entry.path().display().to_string(),
                    label: entry.path().strip_prefix(directory)?.display().to_string(),
                    path: entry.into_path(),
                    is_from_directory: true,
                });
            }
        }
        ensure!(self.0.len() > previous_count, "{}: the directory contains no files", directory.display());
        Ok(())
    }
}

impl fmt::Display for SourceFiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.first().map_or("", |file| &file.display_name))?;
        if self.0.len() > 1 { write!(formatter, " and {} more", self.0.len() - 1) } else { Ok(()) }
    }
}
