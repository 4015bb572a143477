//! Hashes a crate and its dependency closure at build time, so that an edited stage never gets an old
//! result, and an edit that cannot change a result reruns nothing.

#[cfg(test)]
mod tests;
mod tokens;

use sha2::{Digest, Sha256};
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};
use toml::{Table, Value};

/// Libraries whose version cannot change a result. Every other direct dependency is hashed.
const NON_COMPUTING_LIBRARIES: &[&str] = &[
    "anyhow",
    "bytemuck",
    "bytesize",
    "foldhash",
    "indexmap",
    "memmap2",
    "rayon",
    "serde",
    "serde_json",
    "tempfile",
    "thiserror",
    "walkdir",
];

/// Sets `SOURCE_HASH` for the crate being built, to comma-separated `crate:hash` entries: its own, and
/// those of each dependency that also calls this from its `build.rs`.
///
/// Cargo passes a build script's metadata to dependents only if the manifest has a `links` key.
pub fn export_source_hash() {
    let read_variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo did not set {name}"));
    let crate_directory = PathBuf::from(read_variable("CARGO_MANIFEST_DIR"));
    let crate_name = read_variable("CARGO_PKG_NAME");
    assert!(
        env::var("CARGO_MANIFEST_LINKS").is_ok(),
        "add `links = \"{crate_name}\"` to [package], so that dependents receive this crate's source hash"
    );
    // A workspace has its lock file above the crate; a packaged crate has its own.
    let lock_path = crate_directory
        .ancestors()
        .map(|directory| directory.join("Cargo.lock"))
        .find(|path| path.exists())
        .expect("no Cargo.lock in or above the crate's directory");

    let own_hash = hash_crate(&crate_directory, &read_toml(&lock_path));
    let mut entries = BTreeSet::from([format!("{crate_name}:{own_hash}")]);
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("DEP_") && name.ends_with("_SOURCE_HASH") {
            entries.extend(value.to_string_lossy().split(',').map(str::to_owned));
        }
    }
    let source_hash = Vec::from_iter(entries).join(",");
    println!("cargo::rerun-if-changed={}", lock_path.display());
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::metadata=source_hash={source_hash}");
    println!("cargo::rustc-env=SOURCE_HASH={source_hash}");
}

fn read_toml(path: &Path) -> Table {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    text.parse().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Hashes the tokens under `src/`, without tests, and the locked versions of the computing libraries.
fn hash_crate(crate_directory: &Path, lock_file: &Table) -> String {
    let mut hasher = Sha256::new();
    let source_directory = crate_directory.join("src");
    let entries = walkdir::WalkDir::new(&source_directory).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(|entry| !is_excluded(entry)).flatten() {
        if !entry.file_type().is_file() {
            continue;
        }
        let content = fs::read(entry.path()).expect("the source file is readable");
        let is_rust = entry.path().extension().is_some_and(|extension| extension == "rs");
        // A file that does not tokenize is hashed as it is, and the compiler reports the error.
        let normalized = is_rust.then(|| tokens::normalize_source(&content)).flatten();
        let relative_path = entry.path().strip_prefix(&source_directory).expect("the walk started there");
        hasher.update(Sha256::digest(relative_path.as_os_str().as_encoded_bytes()));
        hasher.update(Sha256::digest(normalized.map_or(content, String::into_bytes)));
    }
    for library_version in list_library_versions(&read_toml(&crate_directory.join("Cargo.toml")), lock_file) {
        hasher.update(Sha256::digest(library_version));
    }
    hex::encode(&hasher.finalize()[..16])
}

/// Whether an entry holds tests, or is an editor's temporary file.
fn is_excluded(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == "tests" || name == "tests.rs" || name.starts_with(['.', '#']) || name.ends_with('~')
}

/// `name version` for each direct dependency that computes, and each one that the manifest lists under
/// `package.metadata.source-hash.indirect-dependencies`.
fn list_library_versions(manifest: &Table, lock_file: &Table) -> BTreeSet<String> {
    let find_indirect_dependencies =
        || manifest["package"].get("metadata")?.get("source-hash")?.get("indirect-dependencies")?.as_array();
    let indirect: Vec<&str> =
        find_indirect_dependencies().into_iter().flatten().filter_map(Value::as_str).collect();
    let is_direct = |name: &str| manifest.get("dependencies").is_some_and(|table| table.get(name).is_some());

    let packages = lock_file["package"].as_array().expect("the lock file lists packages");
    let own_package = packages.iter().find(|package| package["name"] == manifest["package"]["name"]);
    // The lock file spells a dependency `name version` only if it has several versions of it.
    let locked_dependencies: Vec<&str> = own_package
        .and_then(|package| package.get("dependencies")?.as_array())
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();

    let mut versions = BTreeSet::new();
    for package in packages {
        let [name, version] = ["name", "version"].map(|key| package[key].as_str().unwrap_or_default());
        let versioned_name = format!("{name} {version}");
        let is_used = locked_dependencies.iter().any(|entry| *entry == name || *entry == versioned_name);
        let is_computing = !name.starts_with("analogon-") && !NON_COMPUTING_LIBRARIES.contains(&name);
        if (is_direct(name) && is_used && is_computing) || indirect.contains(&name) {
            versions.insert(versioned_name);
        }
    }
    versions
}
