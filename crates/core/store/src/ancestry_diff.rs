//! What differs between two ancestries, stage by stage.

use crate::{Action, Digest, Record};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// One stage whose action or output differs.
#[derive(Debug)]
pub struct Change<'a> {
    pub old: &'a Record,
    pub new: &'a Record,
    /// Descriptions of the differences in its name, parameters, files and environment variables.
    pub settings: Vec<String>,
    /// The crates and programs whose code differs.
    pub code: Vec<&'a str>,
    /// The roles whose artifacts differ.
    pub inputs: Vec<&'a str>,
}

impl<'a> Change<'a> {
    fn new(old: &'a Record, new: &'a Record) -> Self {
        if old.action.stage != new.action.stage {
            let settings = vec![format!("it replaces {}", old.action.stage)];
            return Self { old, new, settings, code: Vec::new(), inputs: Vec::new() };
        }
        Self {
            old,
            new,
            settings: describe_changed_settings(&old.action, &new.action),
            code: list_changed_keys(&old.action.code, &new.action.code),
            inputs: list_changed_keys(&old.action.inputs, &new.action.inputs),
        }
    }

    pub fn has_same_output(&self) -> bool {
        self.old.output == self.new.output
    }

    pub fn describe_causes(&self) -> String {
        let mut causes = self.settings.clone();
        causes.extend(self.code.iter().map(|name| format!("the code of {name} changed")));
        causes.extend(self.inputs.iter().map(|role| format!("its input {role} changed")));
        if causes.is_empty() { "the same action gave other bytes".to_owned() } else { causes.join("; ") }
    }
}

/// The keys whose values differ, or that only one map has.
fn list_changed_keys<'a, V: PartialEq>(
    old: &'a BTreeMap<String, V>,
    new: &'a BTreeMap<String, V>,
) -> Vec<&'a str> {
    let keys: BTreeSet<&str> = old.keys().chain(new.keys()).map(String::as_str).collect();
    keys.into_iter().filter(|key| old.get(*key) != new.get(*key)).collect()
}

fn describe_changed_settings(old: &Action, new: &Action) -> Vec<String> {
    let mut descriptions = Vec::new();
    for name in list_changed_keys(&old.params, &new.params) {
        let format_value =
            |action: &Action| action.params.get(name).map_or("unset".to_owned(), Value::to_string);
        descriptions.push(format!("{name} was {} and is {}", format_value(old), format_value(new)));
    }
    let old_files = BTreeMap::from_iter(old.files.iter().cloned());
    let new_files = BTreeMap::from_iter(new.files.iter().cloned());
    for label in list_changed_keys(&old_files, &new_files) {
        let change = match (old_files.contains_key(label), new_files.contains_key(label)) {
            (false, _) => "is new",
            (_, false) => "is no longer read",
            _ => "changed",
        };
        descriptions.push(format!("the file {label} {change}"));
    }
    if old_files == new_files && old.files != new.files {
        descriptions.push("its files changed, or their order".to_owned());
    }
    for name in list_changed_keys(&old.environment, &new.environment) {
        descriptions.push(format!("the variable {name} changed"));
    }
    descriptions
}

struct AncestryComparison<'a> {
    old_records: &'a [Record],
    new_records: &'a [Record],
    visited_pairs: BTreeSet<(Digest, Digest)>,
    changes: Vec<Change<'a>>,
}

impl<'a> AncestryComparison<'a> {
    fn compare_artifacts(&mut self, old_digest: Digest, new_digest: Digest) {
        if !self.visited_pairs.insert((old_digest, new_digest)) {
            return;
        }
        let find_record =
            |records: &'a [Record], digest| records.iter().find(|record| record.output == digest);
        let Some(old) = find_record(self.old_records, old_digest) else { return };
        let Some(new) = find_record(self.new_records, new_digest) else { return };
        for (role, new_input) in &new.action.inputs {
            if let Some(old_input) = old.action.inputs.get(role) {
                self.compare_artifacts(*old_input, *new_input);
            }
        }
        if old.action != new.action || old.output != new.output {
            self.changes.push(Change::new(old, new));
        }
    }
}

/// Follows each pair of an old and a new artifact back through their records, role by role. A change comes
/// before those that it caused.
pub fn diff_ancestries<'a>(
    old_records: &'a [Record],
    new_records: &'a [Record],
    artifact_pairs: &[[Digest; 2]],
) -> Vec<Change<'a>> {
    let mut comparison =
        AncestryComparison { old_records, new_records, visited_pairs: BTreeSet::new(), changes: Vec::new() };
    for &[old_digest, new_digest] in artifact_pairs {
        comparison.compare_artifacts(old_digest, new_digest);
    }
    comparison.changes
}
