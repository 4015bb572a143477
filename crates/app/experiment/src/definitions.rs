//! The values of make's variables in one cell, obtained by running make on `mk/evaluate.mk`.

use crate::Settings;
use anyhow::{Context, Result, ensure};
use std::{
    env,
    path::PathBuf,
    process::{Command, Stdio},
};

const EVALUATION_PATH: &str = "mk/evaluate.mk";
/// Starts each variable in that file's output. A value may span several lines.
const RECORD_SEPARATOR: &str = "\n@analogon-variable ";
/// Through these, the environment could define variables or change make's options.
const MAKE_ENVIRONMENT_VARIABLES: [&str; 5] =
    ["MAKEFLAGS", "GNUMAKEFLAGS", "MFLAGS", "MAKEFILES", "MAKELEVEL"];

/// Every upper-case variable, step and program that the makefiles or the command line define.
#[derive(Debug, Clone)]
pub struct Definitions(Settings);

impl Definitions {
    /// Empty if `name` is undefined.
    pub fn get_text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn find_text(&self, name: &str) -> Option<&str> {
        Some(self.get_text(name)).filter(|text| !text.is_empty())
    }

    /// Shells do not expand the `~` of `NAME=~/file`, so this does.
    pub fn find_path(&self, name: &str) -> Option<PathBuf> {
        let text = self.find_text(name)?;
        Some(match text.strip_prefix("~/").zip(env::home_dir()) {
            Some((relative_path, home_directory)) => home_directory.join(relative_path),
            None => text.into(),
        })
    }

    pub fn require_path(&self, name: &str) -> Result<PathBuf> {
        self.find_path(name).with_context(|| format!("{name} is empty"))
    }

    /// `None` if the variable is empty.
    pub fn parse_count(&self, name: &str, max_count: usize) -> Result<Option<usize>> {
        let parse_text = |text: &str| {
            let count = text.parse().ok().filter(|count| (1..=max_count).contains(count));
            count.with_context(|| {
                format!("{name}: expected a whole number from 1 to {max_count}, found {text:?}")
            })
        };
        self.find_text(name).map(parse_text).transpose()
    }

    pub fn list_words(&self, name: &str) -> Vec<String> {
        self.get_text(name).split_whitespace().map(str::to_owned).collect()
    }

    /// The names that start with an upper-case letter.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| name.starts_with(char::is_uppercase))
    }

    pub fn defines_step(&self, step_name: &str) -> bool {
        ["step", "program"].iter().any(|prefix| self.find_text(&format!("{prefix}.{step_name}")).is_some())
    }

    pub fn step_names(&self) -> impl Iterator<Item = &str> {
        let defined_names = self.0.iter().filter(|(_, text)| !text.is_empty()).map(|(name, _)| name);
        defined_names.filter_map(|name| name.strip_prefix("step.").or(name.strip_prefix("program.")))
    }
}

#[derive(Debug, Clone)]
pub struct MakeEvaluator {
    pub make_program: PathBuf,
    pub goal: String,
    /// Removed from make's environment, so that the environment cannot change a result.
    pub variable_names: Vec<String>,
}

impl MakeEvaluator {
    /// `overrides` are literal text, and take precedence over the makefiles' assignments.
    pub fn evaluate_definitions(&self, overrides: &Settings) -> Result<Definitions> {
        // `:=` expands the escaped text once, and `$()` protects its leading whitespace.
        let format_argument = |name: &str, text: &str| format!("{name}:=$(){}", text.replace('$', "$$"));
        let mut command = Command::new(&self.make_program);
        command.args(["--no-builtin-rules", "--no-print-directory", "--file", EVALUATION_PATH]);
        command.arg(format_argument("goal", &self.goal));
        command.args(overrides.iter().map(|(name, text)| format_argument(name, text))).arg("evaluate");
        for name in self.variable_names.iter().map(String::as_str).chain(MAKE_ENVIRONMENT_VARIABLES) {
            command.env_remove(name);
        }
        let output = command
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}", self.make_program.display()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());

        let printed_text = format!("\n{}", String::from_utf8_lossy(&output.stdout));
        let mut values = Settings::new();
        for record in printed_text.strip_suffix('\n').unwrap_or(&printed_text).split(RECORD_SEPARATOR).skip(1)
        {
            let (name, text) =
                record.split_once('=').with_context(|| format!("{EVALUATION_PATH} printed {record:?}"))?;
            // In a makefile, the spaces before a comment belong to the value.
            let text = if overrides.contains_key(name) { text } else { text.trim() };
            values.insert(name.to_owned(), text.to_owned());
        }
        Ok(Definitions(values))
    }
}
