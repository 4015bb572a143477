//! Setting up a study: the Makefile, data, and shell completions.

use crate::{
    inputs::resolve_or_import,
    options::GlobalOptions,
    output::{open_store, print_text},
};
use analogon_datasets::{download, example};
use analogon_experiment::{LayoutFile, upgrade_layout, write_layout};
use analogon_store::{OutputFiles, Store};
use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};

static MAKEFILE: &str = include_str!("../../../../Makefile");
static MK_DIRECTORY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/mk");
static EXPERIMENTS_DIRECTORY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/experiments");

pub const DEFAULT_EXAMPLE_SEED: u64 = 1;
pub const DEFAULT_EXAMPLE_LINE_COUNT: usize = 200_000;

#[derive(clap::Subcommand)]
pub enum SetupCommand {
    /// Write the Makefile and the experiments into a directory
    #[command(after_help = example!("init study", "init --upgrade study"))]
    Init {
        /// The study's directory [default with --upgrade: the current one]
        #[arg(required_unless_present = "upgrade")]
        directory: Option<PathBuf>,
        /// Update the files that an earlier version wrote; edited files are kept or renamed
        #[arg(long)]
        upgrade: bool,
        /// Replace files that Analogon did not write, or that were edited
        #[arg(long, conflicts_with = "upgrade")]
        force: bool,
    },
    /// Write the built-in example: a generated corpus, with its relations, questions and ratings
    #[command(after_help = example!("example data/example"))]
    Example {
        /// The output directory
        directory: PathBuf,
        /// Seed of the corpus
        #[arg(long, default_value_t = DEFAULT_EXAMPLE_SEED)]
        seed: u64,
        /// Lines of the corpus
        #[arg(long, default_value_t = DEFAULT_EXAMPLE_LINE_COUNT, value_parser = RangedU64ValueParser::<usize>::new().range(1..=50_000_000))]
        lines: usize,
        /// Replace files that Analogon did not write, or that were edited
        #[arg(long)]
        force: bool,
    },
    /// Download and verify the listed files that a directory lacks
    #[command(after_help = example!("fetch --sources mk/sources.tsv --into data text8.zip"))]
    Fetch {
        /// Names from the list of sources
        files: Vec<String>,
        /// The list of files, sizes, hashes and URLs
        #[arg(long, value_name = "FILE")]
        sources: PathBuf,
        /// The output directory
        #[arg(long, value_name = "DIR")]
        into: PathBuf,
    },
    /// Print a completion script for a shell
    #[command(after_help = example!("completions bash"))]
    Completions { shell: clap_complete::Shell },
}

fn list_layout_files() -> Vec<LayoutFile> {
    let mut files = vec![LayoutFile { path: "Makefile".into(), content: MAKEFILE.as_bytes() }];
    for (directory_name, directory) in [("mk", &MK_DIRECTORY), ("experiments", &EXPERIMENTS_DIRECTORY)] {
        for file in directory.files() {
            files.push(LayoutFile {
                path: Path::new(directory_name).join(file.path()),
                content: file.contents(),
            });
        }
    }
    // Only a checkout includes the developer targets.
    files.retain(|file| file.path != *"mk/develop.mk");
    files
}

pub fn write_example(directory: &Path, seed: u64, line_count: usize, is_forced: bool) -> Result<()> {
    let mut outputs = OutputFiles::recorded_in_directory(directory, "example").force(is_forced);
    outputs.adopt_file(example::CORPUS_FILE, example::is_generated_corpus);
    for (name, content) in example::generate_files(seed, line_count) {
        outputs.add_bytes(name, content)?;
    }
    outputs.commit()
}

pub fn fetch_files(
    store: &Store,
    sources_path: &Path,
    directory: &Path,
    file_names: &[String],
) -> Result<()> {
    let hash_relations =
        |archive_path: &Path| Ok(resolve_or_import(store, archive_path, "import relations")?.to_string());
    download::fetch_missing_files(
        &download::read_sources(sources_path, file_names)?,
        directory,
        store.progress(),
        hash_relations,
    )
}

impl SetupCommand {
    pub fn run(self, options: &GlobalOptions, mut root_command: clap::Command) -> Result<()> {
        match self {
            Self::Init { directory, upgrade, force } => {
                let directory = directory.unwrap_or_else(|| ".".into());
                if upgrade {
                    for message in upgrade_layout(&directory, &list_layout_files())? {
                        print_text(&format!("{message}\n"))?;
                    }
                } else {
                    write_layout(&directory, &list_layout_files(), force)?;
                }
                print_text(&format!(
                    "In {}, `make` runs the built-in example and `make help` lists the rest.\n",
                    directory.display()
                ))
            }
            Self::Example { directory, seed, lines, force } => write_example(&directory, seed, lines, force),
            Self::Fetch { files, sources, into } => {
                fetch_files(&open_store(options)?, &sources, &into, &files)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut root_command, "analogon", &mut script);
                print_text(&String::from_utf8(script)?)
            }
        }
    }
}
