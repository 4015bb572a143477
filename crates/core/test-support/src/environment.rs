//! A temporary directory, with a space in its path, in which shell scripts run with the binary on `PATH`.

use crate::{Row, parse_tsv};
use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

/// The files that [`TestEnvironment::with_small_example`] writes, as make variables.
pub const SMALL_DATA: &str = "CORPUS=corpus.txt BATS=relations.txt QUESTIONS=questions.txt VECTORS=trained";
/// The files of [`SMALL_DATA`] that the paraphrase study reads. make refuses a variable that has no effect.
pub const SMALL_PARAPHRASE_DATA: &str = "CORPUS=corpus.txt BATS=relations.txt";
/// The training settings of [`FAST_SETTINGS`].
pub const FAST_TRAINING: &str = "DIM=16 EPOCHS=2";
/// Settings under which the whole graph takes about a second.
pub const FAST_SETTINGS: &str =
    "DIM=16 EPOCHS=2 REPEATS=2 RESAMPLES=20 RIVALS=10 SWEEP_HOLDOUT=4 SWEEP_PINS=10 WITNESSES=10";

pub fn get_checkout_path() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap()
}

/// The directory that holds the binary under test: `ANALOGON_TEST_BIN_DIR`, or else the one that Cargo built.
fn get_binary_directory() -> PathBuf {
    let built_binary = || env::var_os("CARGO_BIN_EXE_analogon").expect("run this test through Cargo");
    env::var_os("ANALOGON_TEST_BIN_DIR")
        .map_or_else(|| Path::new(&built_binary()).parent().unwrap().to_owned(), PathBuf::from)
}

/// The directory that a variable of `make test-real` or `make soak` names.
pub fn get_path_variable(variable: &str) -> PathBuf {
    let path = env::var(format!("ANALOGON_{variable}")).unwrap_or_default();
    fs::canonicalize(&path).unwrap_or_else(|_| panic!("{variable}={path} is not a directory"))
}

pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl CommandOutput {
    /// One entry for each cache miss, sorted by name.
    pub fn computed_stages(&self) -> Vec<&str> {
        let mut stages: Vec<&str> =
            self.stderr.lines().filter_map(|line| Some(line.split_once(": computed ")?.0)).collect();
        stages.sort_unstable();
        stages
    }
}

pub struct TestEnvironment {
    pub path: PathBuf,
    temporary_directory: tempfile::TempDir,
}

impl Default for TestEnvironment {
    fn default() -> Self {
        let temporary_directory = tempfile::tempdir().unwrap();
        let path = temporary_directory.path().join("my study");
        fs::create_dir(&path).unwrap();
        Self { path, temporary_directory }
    }
}

impl TestEnvironment {
    /// With the Makefile and a short version of the built-in example.
    pub fn with_small_example() -> Self {
        let environment = Self::default();
        environment.run_successfully("analogon init . && analogon example . --lines 5000");
        environment
    }

    /// With the Makefile, and the real data under `real/`.
    pub fn with_real_data() -> Self {
        let environment = Self::default();
        std::os::unix::fs::symlink(get_path_variable("DATA"), environment.path.join("real")).unwrap();
        environment.run_successfully("analogon init .");
        environment
    }

    pub fn create_command(&self, script: &str) -> Command {
        let mut search_path = vec![get_binary_directory(), get_checkout_path().join("target/venv/bin")];
        search_path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.path);
        command.env("PATH", env::join_paths(search_path).unwrap());
        command.env("CHECKOUT", get_checkout_path()).env("TMPDIR", self.temporary_directory.path());
        for inherited in ["MAKEFLAGS", "MFLAGS", "MAKELEVEL", "ANALOGON_STORE", "ANALOGON_SHARED_STORE"] {
            command.env_remove(inherited);
        }
        command
    }

    pub fn run_script(&self, script: &str) -> CommandOutput {
        self.create_command(script).output().unwrap().into()
    }

    #[track_caller]
    pub fn run_successfully(&self, script: &str) -> CommandOutput {
        let output = self.run_script(script);
        assert_eq!(output.exit_code, Some(0), "{script}\n{}{}", output.stdout, output.stderr);
        output
    }

    /// Asserts an error exit without a panic, with `message` on standard error.
    #[track_caller]
    pub fn expect_failure(&self, script: &str, message: &str) -> CommandOutput {
        let output = self.run_script(script);
        let is_error_exit = matches!(output.exit_code, Some(1 | 2)) && !output.stderr.contains("panicked");
        assert!(
            is_error_exit && output.stderr.contains(message),
            "{script}: exit code {:?}, expected an error with {message:?}\n{}",
            output.exit_code,
            output.stderr
        );
        output
    }

    /// The table that `analogon ARGUMENTS` prints.
    #[track_caller]
    pub fn query_table(&self, arguments: &str) -> Vec<Row> {
        parse_tsv(&self.run_successfully(&format!("analogon {arguments} --format tsv")).stdout)
    }

    #[track_caller]
    pub fn read_saved_table(&self, name: &str) -> Vec<Row> {
        let script = format!("analogon export {name} saved.tsv && cat saved.tsv && rm saved.tsv");
        parse_tsv(&self.run_successfully(&script).stdout)
    }

    /// Runs both papers on the small example, as the run `run`.
    #[track_caller]
    pub fn run_make_paper(&self, arguments: &str) -> CommandOutput {
        self.run_successfully(&format!("make paper RUN=run {SMALL_DATA} {FAST_SETTINGS} {arguments}"))
    }

    /// The hash of each step of the run `run`, by name.
    pub fn list_run_hashes(&self, store: &str) -> BTreeMap<String, String> {
        let mut rows = self.query_table(&format!("--store {store} ls run/"));
        // The run's record holds its date.
        rows.retain(|row| row.get_text("name") != "run/");
        assert!(!rows.is_empty());
        rows.iter().map(|row| (row.get_text("name").to_owned(), row.get_text("hash").to_owned())).collect()
    }

    pub fn read_file(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// Creates the file's directory if needed.
    pub fn write_file(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The names of a directory's entries, sorted.
    pub fn list_directory(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path.join(directory)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
