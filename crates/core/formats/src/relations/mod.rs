//! Relations, from one file or from the files of a directory or archive.

mod builder;
mod json;
mod sections;
mod text;
mod titles;

pub use builder::MAX_PAIRS;
pub use json::parse_json_relations;
pub use text::{RelationsText, parse_delimited_relations};

use crate::{
    delimited::{LayoutParams, MAX_FILE_MEBIBYTES},
    input::{FileType, InputStream, for_each_stream, read_text, strip_compression_extension},
    notes::format_skipped_files,
};
use analogon_model::{Relation, Relations};
use analogon_stage::SourceFiles;
use analogon_store::BuildContext;
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;

const TEXT_EXTENSIONS: &[&str] = &["txt", "tsv", "csv"];
const JSON_EXTENSIONS: &[&str] = &["json", "jsonl"];
/// Documentation, code, configuration and backups.
const IGNORED_EXTENSIONS: &[&str] = &[
    "md", "rst", "pdf", "html", "tex", "bib", "cff", "py", "pyc", "ipynb", "r", "sh", "pl", "yml", "yaml",
    "toml", "cfg", "ini", "png", "jpg", "bak", "orig", "old", "tmp", "log",
];
const NOTICE_NAMES: &[&str] = &["readme", "license", "licence", "copying"];

/// What the name of a file in a directory or archive says about its content.
#[derive(Clone, Copy, PartialEq)]
enum MemberRole {
    /// It must hold relations.
    Relations,
    /// It is read if it parses, and else skipped with a note.
    Candidate,
    Ignored,
}

struct MemberPath {
    directory: String,
    /// The file name without a known extension.
    relation_name: String,
    role: MemberRole,
}

impl MemberPath {
    fn parse(label: &str, is_member: bool) -> Self {
        let (directory, file_name) = label.rsplit_once('/').unwrap_or(("", label));
        let file_name = strip_compression_extension(file_name);
        let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
        let extension = extension.to_lowercase();
        let is_text = extension.is_empty() || TEXT_EXTENSIONS.contains(&&*extension);
        let is_json = JSON_EXTENSIONS.contains(&&*extension);
        let lowercase_name = file_name.to_lowercase();
        let notice_suffix = NOTICE_NAMES.iter().find_map(|name| lowercase_name.strip_prefix(name));
        let role = match notice_suffix {
            _ if !is_member => MemberRole::Relations,
            _ if IGNORED_EXTENSIONS.contains(&&*extension) || file_name.ends_with('~') => MemberRole::Ignored,
            Some(suffix) if suffix.is_empty() || suffix.starts_with('.') => MemberRole::Ignored,
            None if is_text => MemberRole::Relations,
            _ => MemberRole::Candidate,
        };
        // `noun.plural` and `noun.possessive` need different names.
        let relation_name = if is_text || is_json || !is_member { stem } else { file_name };
        Self { directory: directory.to_owned(), relation_name: relation_name.to_owned(), role }
    }

    fn is_within_bats(&self) -> bool {
        self.directory.split('/').any(|component| component.starts_with("BATS_"))
    }
}

/// A parsed file. An error waits until it is known whether the file is needed.
struct ParsedFile {
    name: String,
    label: String,
    path: MemberPath,
    relations: Result<Vec<Relation>>,
    notes: Vec<String>,
}

fn parse_stream(
    mut stream: InputStream<'_>,
    relation_name: &str,
    params: &LayoutParams,
    notes: &mut Vec<String>,
) -> Result<Vec<Relation>> {
    let file_type = stream.check_type(&[FileType::Json], "relations")?;
    let name = stream.name.clone();
    let is_single_file = !stream.is_member;
    let text = read_text(stream, MAX_FILE_MEBIBYTES)?;
    let source =
        RelationsText { name: &name, default_relation_name: relation_name, is_single_file, text: &text };
    if file_type.is_some() {
        parse_json_relations(&source, notes)
    } else {
        parse_delimited_relations(&source, params, notes)
    }
}

/// Parses the files that may hold relations, in label order, and notes the others.
fn parse_files(
    files: &SourceFiles,
    params: &LayoutParams,
    context: &mut BuildContext<'_>,
) -> Result<Vec<ParsedFile>> {
    let mut parsed_files = Vec::new();
    let mut skipped_labels = Vec::new();
    for_each_stream(files, context.store, context.progress, |stream| {
        let path = MemberPath::parse(&stream.label, stream.is_member);
        if path.role == MemberRole::Ignored {
            skipped_labels.push(stream.label);
            return Ok(());
        }
        let name = stream.name.clone();
        let label = stream.label.clone();
        let mut notes = Vec::new();
        let relations = parse_stream(stream, &path.relation_name, params, &mut notes);
        parsed_files.push(ParsedFile { name, label, path, relations, notes });
        Ok(())
    })?;
    parsed_files.sort_by(|left, right| left.label.cmp(&right.label));

    // BATS is published inside an archive of other things.
    let is_archive = files.0.iter().all(|file| !file.is_from_directory);
    if is_archive && parsed_files.iter().any(|file| file.path.is_within_bats()) {
        skipped_labels
            .extend(parsed_files.extract_if(.., |file| !file.path.is_within_bats()).map(|file| file.label));
    }
    let is_failed_candidate =
        |file: &ParsedFile| file.path.role == MemberRole::Candidate && file.relations.is_err();
    // If nothing else is left, the first candidate's error is the result.
    if !parsed_files.iter().all(is_failed_candidate) {
        skipped_labels
            .extend(parsed_files.extract_if(.., |file| is_failed_candidate(file)).map(|file| file.label));
    }
    if let Some(note) = format_skipped_files(files, &skipped_labels, "relations") {
        context.add_note(note);
    }
    ensure!(!parsed_files.is_empty(), "{files}: there is no file of relations");
    Ok(parsed_files)
}

/// Reads `files`, and writes their relations to `context.writer`. Subdirectories become groups.
pub fn import_relations(
    files: &SourceFiles,
    params: &LayoutParams,
    context: &mut BuildContext<'_>,
) -> Result<()> {
    let parsed_files = parse_files(files, params, context)?;
    let has_groups = parsed_files.iter().any(|file| file.path.directory != parsed_files[0].path.directory);
    let mut relations = Vec::new();
    let mut relation_names = BTreeSet::new();
    for file in parsed_files {
        let group = file.path.directory.rsplit('/').next().filter(|group| has_groups && !group.is_empty());
        for relation in file.relations? {
            if !relation_names.insert(relation.name.clone()) {
                bail!("{}: another file also has a relation {:?}", file.name, relation.name);
            }
            relations.push(Relation { group: group.map(str::to_owned), ..relation });
        }
        file.notes.into_iter().for_each(|note| context.add_note(note));
    }
    Relations(relations).write(&mut context.writer)
}
