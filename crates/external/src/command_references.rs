//! The paths, executables and environment variables that a command names.
//!
//! The analysis errs towards too many: a needless dependency costs a rerun, and a missed one a stale result.

use crate::shell_syntax::{TokenKind, tokenize_command};
use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

/// Limits the scan of quoted commands, such as the argument of `sh -c`.
const MAX_NESTING_DEPTH: usize = 3;
const OUTPUT_REDIRECTIONS: [&str; 6] = [">", ">>", ">|", ">&", "&>", "&>>"];

pub type Environment = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub struct CommandReferences {
    /// Each word as a path from each directory that the command enters. Most do not exist.
    pub paths: BTreeSet<PathBuf>,
    /// The targets of redirections and of `tee`.
    pub written_paths: BTreeSet<PathBuf>,
    /// Programs on `PATH`, by name.
    pub executables: BTreeMap<String, PathBuf>,
    /// The variables of the environment whose names occur in the command.
    pub variables: Environment,
}

fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

fn expand_glob(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    let escaped_directory = glob::Pattern::escape(&directory.to_string_lossy());
    let matches =
        glob::glob(&Path::new(&escaped_directory).join(pattern.replace("**", "*")).to_string_lossy());
    matches.into_iter().flatten().flatten().collect()
}

struct Scanner {
    /// The environment, and the command's assignments so far.
    variables: Environment,
    /// Every working directory so far; the last is the current one.
    directories: Vec<PathBuf>,
    references: CommandReferences,
}

impl Scanner {
    fn get_variable(&self, name: &str) -> &str {
        self.variables.get(name).map_or("", String::as_str)
    }

    /// Expands `~`, `$NAME`, `${NAME}` and `${NAME:-DEFAULT}`.
    fn expand_word(&self, word: &str) -> String {
        let word = word.strip_prefix("~/").map_or_else(|| word.to_owned(), |path| format!("$HOME/{path}"));
        let mut pieces = word.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name_length =
                piece.find(|character| !is_identifier_character(character)).unwrap_or(piece.len());
            let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let (expression, suffix) = braced.unwrap_or_else(|| piece.split_at(name_length));
            let (name, default) = expression.split_once('-').unwrap_or((expression, ""));
            let value = self.get_variable(name.trim_end_matches(':'));
            expanded.push_str(if value.is_empty() { default } else { value });
            expanded.push_str(suffix);
        }
        expanded
    }

    fn resolve_in_current_directory(&self, path: &str) -> PathBuf {
        self.directories.last().expect("there is a working directory").join(path)
    }

    /// The directories of a variable such as `PATH`, from each working directory.
    fn list_search_directories(&self, variable: &str) -> Vec<PathBuf> {
        let entries = env::split_paths(self.get_variable(variable));
        entries
            .flat_map(|entry| self.directories.iter().map(move |directory| directory.join(&entry)))
            .collect()
    }

    fn add_path(&mut self, text: &str) {
        for directory in &self.directories {
            self.references.paths.insert(directory.join(text));
            if text.contains(['*', '?', '[']) {
                self.references.paths.extend(expand_glob(directory, text));
            }
        }
    }

    /// Any word may be a program, since `env`, `srun` and others take one as an argument.
    fn add_executable(&mut self, name: &str) {
        if !name.contains('/') {
            let mut candidates =
                self.list_search_directories("PATH").into_iter().map(|directory| directory.join(name));
            if let Some(path) = candidates.find(|path| is_executable(path)) {
                self.references.executables.insert(name.to_owned(), path);
            }
        }
    }

    /// The argument of `python -m`: a module, or every module of a package.
    fn add_python_module(&mut self, name: &str) {
        let relative_path = name.replace('.', "/");
        for directory in [self.directories.clone(), self.list_search_directories("PYTHONPATH")].concat() {
            self.references.paths.insert(directory.join(format!("{relative_path}.py")));
            self.references.paths.extend(expand_glob(&directory.join(&relative_path), "*.py"));
        }
    }

    fn scan_word(&mut self, word: &str, previous_word: &str, depth: usize) {
        self.add_path(word);
        self.add_executable(word);
        match previous_word {
            "cd" | "pushd" => self.directories.push(self.resolve_in_current_directory(word)),
            "-m" => self.add_python_module(word),
            _ => {}
        }
        if let Some((name, value)) = word.split_once('=') {
            let value = self.expand_word(value);
            self.add_path(&value);
            if name.chars().all(is_identifier_character) {
                self.variables.insert(name.to_owned(), value);
            }
        }
        let is_compound =
            word.contains(|character: char| character.is_whitespace() || "(;|'\"".contains(character));
        if is_compound && depth < MAX_NESTING_DEPTH {
            self.scan_command(word, depth + 1);
        }
    }

    fn scan_command(&mut self, command: &str, depth: usize) {
        let mut previous_word = String::new();
        let mut is_redirection_target = false;
        let mut is_tee_argument = false;
        for token in tokenize_command(command) {
            match token.kind {
                TokenKind::Operator(operator) => {
                    // A quoted `>` may be a comparison in another language.
                    is_redirection_target = depth == 0 && OUTPUT_REDIRECTIONS.contains(&operator);
                    is_tee_argument = false;
                    previous_word.clear();
                }
                TokenKind::Word(word) => {
                    let word = self.expand_word(&word);
                    if is_redirection_target || is_tee_argument {
                        self.references.written_paths.insert(self.resolve_in_current_directory(&word));
                    } else {
                        self.scan_word(&word, &previous_word, depth);
                    }
                    is_redirection_target = false;
                    is_tee_argument |= previous_word.is_empty() && word.rsplit('/').next() == Some("tee");
                    previous_word = word;
                }
                TokenKind::Comment => {}
            }
        }
    }
}

/// `directory` is where the command starts; the paths are relative if it is.
pub fn find_references(command: &str, directory: &Path, environment: &Environment) -> CommandReferences {
    let mut scanner = Scanner {
        variables: environment.clone(),
        directories: vec![directory.to_owned()],
        references: CommandReferences::default(),
    };
    scanner.scan_command(command, 0);
    // Any identifier counts, which covers `$((LR * 2))` and `os.environ["LR"]`. The shell sets `_` itself.
    let identifiers =
        command.split(|character| !is_identifier_character(character)).filter(|name| *name != "_");
    let variables = identifiers.filter_map(|name| environment.get_key_value(name));
    let variables = variables.map(|(name, value)| (name.clone(), value.clone())).collect();
    CommandReferences { variables, ..scanner.references }
}
