//! What a user's text refers to: a hash, a name, a file, or a prefix of a hash.

use analogon_store::{Digest, Store};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

/// Fewer hex digits are more likely a mistyped name than a prefix.
const MIN_PREFIX_LENGTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Resolution {
    Stored(Digest),
    /// A file, a directory or standard input.
    File,
}

pub fn resolve_reference(store: &Store, reference: &Path) -> Result<Resolution> {
    let text = reference.to_string_lossy();
    if let Ok(digest) = text.parse() {
        return Ok(Resolution::Stored(digest));
    }
    let is_file = text == "-" || reference.exists();
    match (store.find_name(&text), is_file) {
        (Some(_), true) => bail!(
            "{text} is both a name and a file; write ./{text} for the file, or the hash that `analogon ls` shows for the name"
        ),
        (Some(name), false) => Ok(Resolution::Stored(name.current.artifact)),
        (None, true) => Ok(Resolution::File),
        (None, false) => resolve_prefix(store, &text).map(Resolution::Stored),
    }
}

/// How an error message refers to an input. A full hash, which make passes, is replaced by a name of the
/// artifact if it has one, and otherwise by the stage that produced it.
pub(crate) fn describe_reference(store: &Store, text: &str) -> String {
    let Ok(digest) = text.parse::<Digest>() else { return text.to_owned() };
    let names = store.list_names().unwrap_or_default();
    if let Some(name) = names.into_iter().find(|name| name.current.artifact == digest) {
        return name.name;
    }
    match store.find_origin(digest) {
        Some(record) => format!("the result {} of `{}`", digest.abbreviate(), record.action.stage),
        None => format!("artifact {}", digest.abbreviate()),
    }
}

fn resolve_prefix(store: &Store, text: &str) -> Result<Digest> {
    let is_prefix = text.len() >= MIN_PREFIX_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let matches = if is_prefix { store.find_by_prefix(&text.to_lowercase())? } else { Default::default() };
    ensure!(matches.len() < 2, "{} artifacts start with {text}; give more of the hash", matches.len());
    let digest = matches.first().copied();
    digest.with_context(|| format!("{text}: no such file, name or hash; `analogon ls` lists what is stored"))
}

/// Resolves a reference that no file can stand for, so a name takes precedence over a file. `producer` is
/// a command that outputs the expected artifact.
pub fn resolve_stored_artifact(store: &Store, reference: &Path, producer: &str) -> Result<Digest> {
    if let Some(name) = store.find_name(&reference.to_string_lossy()) {
        return Ok(name.current.artifact);
    }
    match resolve_reference(store, reference)? {
        Resolution::Stored(digest) => Ok(digest),
        Resolution::File => bail!(
            "{} is a file, but this needs a result of `analogon {producer}`: its hash or its name",
            reference.display()
        ),
    }
}
