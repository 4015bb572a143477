//! An artifact's provenance, as text, JSON or Graphviz.

use analogon_store::{Action, Artifact, Digest, Name, Record, Store, diff_ancestries};
use anyhow::Result;
use serde_json::json;
use std::{fmt::Write, path::Path};

const MAX_LISTED_FILE_COUNT: usize = 3;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum AncestryFormat {
    #[value(alias = "table")]
    Text,
    Json,
    /// For Graphviz
    #[value(alias = "graphviz")]
    Dot,
}

/// The parameters that are set, as `name=value`.
pub fn format_params(action: &Action) -> Vec<String> {
    let set_params = action.params.iter().filter(|(_, value)| !value.is_null());
    set_params.map(|(name, value)| format!("{name}={value}")).collect()
}

/// The first few files and the environment variables, each with its hash.
pub fn format_outside_dependencies(action: &Action) -> Vec<String> {
    let listed_files = action.files.iter().take(MAX_LISTED_FILE_COUNT);
    let mut descriptions: Vec<String> =
        listed_files.map(|(label, digest)| format!("file {label} {digest:?}")).collect();
    if action.files.len() > MAX_LISTED_FILE_COUNT {
        descriptions.push(format!("{} more files", action.files.len() - MAX_LISTED_FILE_COUNT));
    }
    descriptions
        .extend(action.environment.iter().map(|(name, digest)| format!("variable {name} {digest:?}")));
    descriptions
}

fn escape_dot_label(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

fn render_dot(records: &[Record]) -> String {
    let mut text = "digraph ancestry {\n  node [shape=box];\n".to_owned();
    for Record { action, output, .. } in records {
        let title = format!("{} {output:?}", action.stage);
        let lines = [vec![title], format_params(action), format_outside_dependencies(action)].concat();
        let label: String = lines.iter().map(|line| escape_dot_label(line) + "\\l").collect();
        _ = writeln!(text, "  \"{output:?}\" [label=\"{label}\"];");
        for (role, input) in &action.inputs {
            _ = writeln!(text, "  \"{input:?}\" -> \"{output:?}\" [label=\"{}\"];", escape_dot_label(role));
        }
    }
    text + "}\n"
}

fn render_json(artifact: &Artifact, path: &Path, records: &[Record]) -> Result<String> {
    let header = artifact.header();
    let document = json!({
        "hash": artifact.digest(),
        "kind": header.kind,
        "bytes": artifact.size(),
        "path": path.to_string_lossy(),
        "meta": header.meta,
        "arrays": header.arrays,
        "ancestry": records,
    });
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn render_text(artifact: &Artifact, path: &Path, records: &[Record]) -> String {
    let mut text = format!(
        "hash: {}\nkind: {}\nbytes: {}\npath: {}\n",
        artifact.digest(),
        artifact.kind(),
        artifact.size(),
        path.display()
    );
    let metadata_fields = artifact.header().meta.as_object().into_iter().flatten();
    for (name, value) in metadata_fields.filter(|(_, value)| !value.is_null()) {
        _ = writeln!(text, "{name}: {value}");
    }
    for Record { action, output, .. } in records.iter().rev() {
        _ = writeln!(text, "\n{output:?} {}", action.stage);
        let inputs = action.inputs.iter().map(|(role, digest)| format!("{role} {digest:?}"));
        let dependencies: Vec<String> = inputs.chain(format_outside_dependencies(action)).collect();
        for line in [format_params(action).join(" "), dependencies.join(", ")] {
            if !line.is_empty() {
                _ = writeln!(text, "    {line}");
            }
        }
    }
    text
}

/// The artifact is verified, since other programs map the printed path without checking it.
pub fn describe_artifact(store: &Store, digest: Digest, format: AncestryFormat) -> Result<String> {
    let artifact = store.open_verified_artifact(digest)?;
    let path = store.locate_artifact(digest).unwrap_or_default();
    let records = store.collect_ancestry([digest]);
    match format {
        AncestryFormat::Dot => Ok(render_dot(&records)),
        AncestryFormat::Json => render_json(&artifact, &path, &records),
        AncestryFormat::Text => Ok(render_text(&artifact, &path, &records)),
    }
}

/// What changed between a name's previous run and its latest.
pub fn describe_name_changes(Name { name, current, previous }: &Name) -> String {
    let Some(previous) = previous else {
        return format!(
            "{name} is {:?}, and nothing has changed since it was first saved.\n",
            current.artifact
        );
    };
    let mut text = format!("{name} was {:?} and is {:?}.\n", previous.artifact, current.artifact);
    for change in
        diff_ancestries(&previous.ancestry, &current.ancestry, &[[previous.artifact, current.artifact]])
    {
        let outcome = if change.has_same_output() { ", and it gave the same bytes" } else { "" };
        _ = writeln!(text, "{}: {}{outcome}", change.new.action.stage, change.describe_causes());
    }
    text
}
