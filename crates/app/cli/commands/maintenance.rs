//! Inspecting and maintaining the store.

use crate::output::{print_table, print_text};
use analogon_pipeline::resolve_stored_artifact;
use analogon_render::TableFormat;
use analogon_report::ancestry::{AncestryFormat, describe_artifact, describe_name_changes};
use analogon_store::{DEFAULT_GRACE_PERIOD, Digest, GcEntry, GcEntryKind, GcOptions, Store};
use analogon_table::{Cell, Table, TableRow};
use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use std::{collections::BTreeSet, fs, path::PathBuf, time::Duration};

const DAY: Duration = Duration::from_hours(24);

#[derive(clap::Subcommand)]
pub enum MaintenanceCommand {
    /// List the names, then the artifacts that have none, with their sizes
    #[command(after_help = example!("ls", "ls paper/ --format tsv"))]
    Ls {
        /// Only the names that start with this
        prefix: Option<String>,
        /// The output format
        #[arg(long, default_value = "table")]
        format: TableFormat,
    },
    /// An artifact's header and its full ancestry
    #[command(after_help = example!("show sgns", "show sgns --format dot"))]
    Show {
        /// A hash or a name
        artifact: PathBuf,
        /// The output format
        #[arg(long, default_value = "text")]
        format: AncestryFormat,
    },
    /// What changed since the previous run of a name
    #[command(after_help = example!("why sgns"))]
    Why { name: String },
    /// Remove names; their artifacts stay until `gc` frees them
    #[command(after_help = example!("rm sgns", "rm paper/"))]
    Rm {
        /// Names; one that ends in / stands for all that start with it
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Rehash everything, and quarantine what is damaged so that it gets rebuilt
    #[command(after_help = example!("verify"))]
    Verify,
    /// Free what no name reaches and nothing has used for 14 days, and the files of dead processes
    #[command(after_help = example!("gc --dry-run", "gc --older-than 2d"))]
    Gc {
        /// Only list what would be freed
        #[arg(long)]
        dry_run: bool,
        /// Free what has been unused this long, such as 0, 12h or 30d, even if it cannot be rebuilt
        #[arg(long, value_name = "AGE", value_parser = parse_age)]
        older_than: Option<Duration>,
        /// Also free the checkpoints of unfinished training, which are otherwise kept for 14 days
        #[arg(long)]
        checkpoints: bool,
    },
}

/// A number without a unit counts days.
fn parse_age(text: &str) -> Result<Duration, &'static str> {
    let text_with_unit = if text.parse::<f64>().is_ok() { format!("{text}d") } else { text.to_owned() };
    humantime::parse_duration(&text_with_unit).map_err(|_| "expected an age such as 0, 30m, 12h or 14d")
}

/// In the largest unit that fits, rounded down.
fn format_age(age: Duration) -> String {
    let units = [(DAY.as_secs(), "day"), (3600, "hour"), (60, "minute")];
    let (unit_seconds, unit) =
        units.into_iter().find(|(unit_seconds, _)| age.as_secs() >= *unit_seconds).unwrap_or((1, "second"));
    let count = age.as_secs() / unit_seconds;
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

fn format_size(byte_count: u64) -> String {
    ByteSize(byte_count).display().si().to_string()
}

#[derive(TableRow)]
#[row(topic = "ls")]
struct ListingRow {
    name: Option<String>,
    hash: String,
    kind: String,
    stage: Option<String>,
    bytes: Option<u64>,
}

fn create_listing_row(store: &Store, name: Option<String>, digest: Digest) -> ListingRow {
    let metadata = store.locate_artifact(digest).and_then(|path| fs::metadata(path).ok());
    let artifact = store.inspect_artifact(digest);
    ListingRow {
        name,
        hash: digest.to_string(),
        kind: artifact.map_or("missing or damaged".to_owned(), |artifact| artifact.kind().to_owned()),
        stage: store.find_origin(digest).map(|record| record.action.stage),
        bytes: metadata.map(|metadata| metadata.len()),
    }
}

fn list_store(store: &Store, prefix: Option<&str>, format: TableFormat) -> Result<()> {
    let mut names = store.list_names()?;
    names.retain(|name| prefix.is_none_or(|prefix| name.name.starts_with(prefix)));
    let named_digests: BTreeSet<Digest> = names.iter().map(|name| name.current.artifact).collect();
    let mut entries: Vec<(Option<String>, Digest)> =
        names.into_iter().map(|name| (Some(name.name), name.current.artifact)).collect();
    if prefix.is_none() {
        let unnamed_digests =
            store.list_artifacts()?.into_iter().filter(|digest| !named_digests.contains(digest));
        entries.extend(unnamed_digests.map(|digest| (None, digest)));
    }
    if format == TableFormat::Hash {
        return print_text(&entries.iter().map(|(_, digest)| format!("{digest}\n")).collect::<String>());
    }
    let is_human_readable = format.includes_notes();
    let mut rows = Vec::new();
    for (name, digest) in entries {
        let mut row = create_listing_row(store, name, digest);
        if is_human_readable {
            row.hash = digest.abbreviate();
        }
        rows.push(row);
    }
    let mut table = Table::from_rows(&rows);
    if is_human_readable {
        let size_index = table.columns.len() - 1;
        table.columns[size_index] = "size".to_owned();
        for (cells, row) in table.rows.iter_mut().zip(&rows) {
            cells[size_index] = Cell::from(row.bytes.map(format_size));
        }
    }
    print_table(store, &table, format)
}

fn remove_names(store: &Store, patterns: Vec<String>) -> Result<()> {
    let stored_names: Vec<String> = store.list_names()?.into_iter().map(|name| name.name).collect();
    let mut names = Vec::new();
    for pattern in patterns {
        let previous_count = names.len();
        if pattern.ends_with('/') {
            names.extend(stored_names.iter().filter(|name| name.starts_with(&pattern)).cloned());
        }
        if names.len() == previous_count {
            names.push(pattern);
        }
    }
    store.remove_names(&names)
}

fn verify_store(store: &Store) -> Result<()> {
    let report = store.verify()?;
    print_text(&report.errors.iter().map(|error| format!("{error}\n")).collect::<String>())?;
    ensure!(
        report.errors.is_empty(),
        "{} fault(s) among {} artifacts",
        report.errors.len(),
        report.artifact_count
    );
    print_text(&format!("{} artifacts are sound\n", report.artifact_count))
}

fn format_gc_entry(entry: &GcEntry) -> String {
    let subject = match entry.kind {
        GcEntryKind::Artifact(digest) => {
            format!("artifact {digest:?} of {}", entry.stage.as_deref().unwrap_or("an unknown stage"))
        }
        GcEntryKind::Checkpoint(key) => format!("checkpoint {key:?}"),
        GcEntryKind::DamagedCopy(digest) => format!("damaged copy of {digest:?}"),
        GcEntryKind::DeadSession => "files of a dead run".to_owned(),
    };
    format!("{subject}, unused for {} ({})\n", format_age(entry.age), format_size(entry.size))
}

fn format_total_size(entries: &[GcEntry]) -> String {
    format_size(entries.iter().map(|entry| entry.size).sum())
}

fn collect_garbage(store: &Store, options: &GcOptions) -> Result<()> {
    let report = store.collect_garbage(options)?;
    let lines: String = report.freed.iter().map(format_gc_entry).collect();
    let verb = if options.is_dry_run { "would free" } else { "freed" };
    print_text(&format!("{lines}{verb} {}\n", format_total_size(&report.freed)))?;

    let report_kept = |entries: &[GcEntry], reason: &str, age: Duration| {
        if !entries.is_empty() {
            let note = format!(
                "kept {} unnamed artifact(s) ({}) that {reason}; --older-than {} frees them",
                entries.len(),
                format_total_size(entries),
                age.as_secs() / DAY.as_secs()
            );
            store.progress().send_note(&note);
        }
    };
    report_kept(&report.kept_recent, "were used recently", Duration::ZERO);
    report_kept(&report.kept_unrebuildable, "may be impossible to rebuild", DEFAULT_GRACE_PERIOD);
    Ok(())
}

impl MaintenanceCommand {
    pub fn run(self, store: &Store) -> Result<()> {
        match self {
            Self::Ls { prefix, format } => list_store(store, prefix.as_deref(), format),
            Self::Show { artifact, format } => {
                let digest = resolve_stored_artifact(store, &artifact, "import")?;
                print_text(&describe_artifact(store, digest, format)?)
            }
            Self::Why { name } => {
                let describe_failure = || format!("there is no name {name:?}; `analogon ls` lists the names");
                print_text(&describe_name_changes(&store.find_name(&name).with_context(describe_failure)?))
            }
            Self::Rm { names } => remove_names(store, names),
            Self::Verify => verify_store(store),
            Self::Gc { dry_run, older_than, checkpoints } => collect_garbage(
                store,
                &GcOptions { is_dry_run: dry_run, older_than, frees_checkpoints: checkpoints },
            ),
        }
    }
}
