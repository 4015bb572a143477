//! The `external` stage.

use crate::{
    command_references::{CommandReferences, find_references},
    file_dependencies::FileDependencies,
    placeholder::{OutputKind, Placeholder, PlaceholderTarget, find_placeholders},
    process::run_script,
    shell_script::create_script,
    shell_syntax::{escape_text, get_quoting_after},
};
use analogon_formats::{
    corpus::{CorpusParams, import_corpus},
    export::{ExportOptions, export_artifact, get_default_extension},
    table::import_table,
    vectors::{VectorFiles, import_vectors},
};
use analogon_stage::{
    AnyArtifact, ArtifactId, Dependencies, ParameterError, Portability, SourceFiles, Stage, StageContext,
    StageInputs, StageParams,
};
use analogon_store::{Action, Digest, OutputFiles, Store};
use anyhow::{Context, Result, ensure};
use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
};

/// The directory of the files that the program writes, inside the run's temporary directory.
const OUTPUT_DIRECTORY_NAME: &str = "analogon-output";
const MAX_LISTED_FILE_COUNT: usize = 20;

#[derive(Debug, Clone, StageParams)]
#[param(validate = validate_outputs)]
pub struct ExternalParams {
    /// A bash command. {ROLE} or {in.ROLE} stands for an input's file. The program writes {vectors} and
    /// optionally {context}, or one of {out.corpus}, {out.matrix} and {out.table}. An extension selects the
    /// format, as in {vectors.bin}
    #[param(positional)]
    pub command: String,
    /// Apply to {out.corpus}
    #[param(flatten)]
    pub corpus: CorpusParams,
}

#[derive(StageInputs)]
pub struct ExternalInputs {
    /// An artifact to export for the program
    #[input(flag)]
    pub input: BTreeMap<String, ArtifactId<AnyArtifact>>,
    /// A file or directory that the result depends on; without any, the program runs every time
    #[input(flag, many)]
    pub file: Option<SourceFiles>,
}

/// The extension of each output that `command` names.
fn list_outputs(command: &str) -> Result<BTreeMap<OutputKind, &str>, ParameterError> {
    let mut extensions = BTreeMap::new();
    for placeholder in find_placeholders(command)? {
        if let PlaceholderTarget::Output(kind) = placeholder.target {
            extensions.entry(kind).or_insert(placeholder.extension.unwrap_or(kind.default_extension()));
        }
    }
    Ok(extensions)
}

fn validate_outputs(params: &ExternalParams) -> Result<(), ParameterError> {
    let kinds: Vec<OutputKind> = list_outputs(&params.command)?.into_keys().collect();
    let reason = match kinds[..] {
        [] | [OutputKind::Context] => {
            "the command must write its result to {vectors}, {out.corpus}, {out.matrix} or {out.table}"
                .to_owned()
        }
        [_] | [OutputKind::Vectors, OutputKind::Context] => return Ok(()),
        _ => format!(
            "a program has one result, but the command writes {}; {{vectors}} is an output, and {{in.vectors}} an input",
            kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" and ")
        ),
    };
    Err(ParameterError::new("command", reason))
}

/// The part of an input that a placeholder stands for.
struct InputSelection<'a> {
    role: &'a str,
    is_context: bool,
}

impl ExternalInputs {
    /// `{in.context}` is the context matrix of the input `vectors`, unless an input has that role.
    fn select_input<'a>(
        &self,
        placeholder: &Placeholder<'a>,
    ) -> Result<Option<InputSelection<'a>>, ParameterError> {
        let PlaceholderTarget::Input { role, is_explicit } = placeholder.target else { return Ok(None) };
        if self.input.contains_key(role) {
            Ok(Some(InputSelection { role, is_context: false }))
        } else if role == "context" && self.input.contains_key("vectors") {
            Ok(Some(InputSelection { role: "vectors", is_context: true }))
        } else if is_explicit {
            Err(ParameterError::new(
                "input",
                format!("the command reads {{in.{role}}}, but no input has that role"),
            ))
        } else {
            Ok(None)
        }
    }
}

fn find_command_references(command: &str) -> CommandReferences {
    let environment = env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
        .collect();
    find_references(command, Path::new(""), &environment)
}

/// The prefix of an executable's entry in [`Action::code`].
const EXECUTABLE_PREFIX: &str = "program ";

fn describe_dependencies(action: &Action) -> String {
    let mut files: Vec<String> = action.files.iter().map(|(label, _)| label.clone()).collect();
    if files.len() > MAX_LISTED_FILE_COUNT {
        let omitted_count = files.split_off(MAX_LISTED_FILE_COUNT).len();
        files.push(format!("{omitted_count} more"));
    }
    let programs =
        action.code.keys().filter_map(|name| Some(name.strip_prefix(EXECUTABLE_PREFIX)?.to_owned()));
    let variables = action.environment.keys().cloned();
    let groups = [("files", files), ("programs", programs.collect()), ("variables", variables.collect())];
    let descriptions: Vec<String> = groups
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(title, names)| format!("{title} {}", names.join(", ")))
        .collect();
    format!("the program's result is reused until one of these changes: {}", descriptions.join("; "))
}

/// The temporary files of one run of a program.
struct ExchangeDirectory {
    directory: tempfile::TempDir,
    output_paths: BTreeMap<OutputKind, PathBuf>,
}

impl ExchangeDirectory {
    fn create(store: &Store, command: &str) -> Result<Self> {
        let directory = tempfile::tempdir_in(store.run_directory()?)?;
        let output_directory = directory.path().join(OUTPUT_DIRECTORY_NAME);
        fs::create_dir(&output_directory)?;
        let output_paths = list_outputs(command)?
            .into_iter()
            .map(|(kind, extension)| (kind, output_directory.join(format!("{}.{extension}", kind.name()))))
            .collect();
        Ok(Self { directory, output_paths })
    }

    /// Exports each combination of input and format once.
    fn export_input(
        &self,
        store: &Store,
        inputs: &ExternalInputs,
        selection: &InputSelection<'_>,
        extension: Option<&str>,
    ) -> Result<PathBuf> {
        let artifact = inputs.input[selection.role].open(store)?;
        let stem = if selection.is_context { "context" } else { selection.role };
        let file_name = format!("{stem}.{}", extension.unwrap_or(get_default_extension(&artifact)));
        let path = self.directory.path().join(&file_name);
        if !path.exists() {
            let options = ExportOptions { context: selection.is_context, relation: None };
            let mut outputs = OutputFiles::recorded_in_directory(self.directory.path(), "inputs");
            export_artifact(&artifact, Path::new(&file_name), &options, &mut outputs)?;
            outputs.commit()?;
        }
        Ok(path)
    }

    /// Exports the inputs, and returns `command` with each placeholder replaced by its path.
    fn substitute_placeholders(
        &self,
        store: &Store,
        inputs: &ExternalInputs,
        command: &str,
    ) -> Result<String> {
        let mut substituted = command.to_owned();
        for placeholder in find_placeholders(command)?.into_iter().rev() {
            let path = match (placeholder.target, inputs.select_input(&placeholder)?) {
                (PlaceholderTarget::Output(kind), _) => self.output_paths[&kind].clone(),
                (_, Some(selection)) => {
                    self.export_input(store, inputs, &selection, placeholder.extension)?
                }
                (_, None) => continue,
            };
            store.progress().check_cancelled()?;
            let quoting = get_quoting_after(&command[..placeholder.range.start]);
            substituted.replace_range(placeholder.range, &escape_text(&path.to_string_lossy(), quoting));
        }
        Ok(substituted)
    }

    fn import_output(&self, params: &ExternalParams, context: &mut StageContext<'_>) -> Result<()> {
        for (kind, path) in &self.output_paths {
            let prefix = if matches!(kind, OutputKind::Vectors | OutputKind::Context) { "" } else { "out." };
            ensure!(
                path.exists(),
                "the program wrote nothing to {{{prefix}{}}}: {}",
                kind.name(),
                params.command
            );
        }
        let store = context.store;
        let (kind, path) = self.output_paths.first_key_value().expect("the command has an output");
        let result = match kind {
            OutputKind::Vectors | OutputKind::Context | OutputKind::Matrix => {
                let context_path = self.output_paths.get(&OutputKind::Context).map(PathBuf::as_path);
                import_vectors(
                    &VectorFiles::from_paths(store, path, context_path)?,
                    &Default::default(),
                    context,
                )
            }
            OutputKind::Corpus => {
                import_corpus(&SourceFiles::collect_files(store, &[path])?, &params.corpus, context)
            }
            OutputKind::Table => import_table(&SourceFiles::collect_files(store, &[path])?, context),
        };
        result.with_context(|| format!("cannot read the {} that the program wrote", kind.name()))
    }
}

pub struct External;

impl Stage for External {
    const NAME: &'static str = "external";
    const FUNCTION_NAME: &'static str = "run_program";
    const DESCRIPTION: &'static str =
        "Run another program as a stage that gives vectors, a corpus, a sparse matrix or a table";
    const EXAMPLES: &'static [&'static str] = &[
        "external --input corpus=text8 --file train.py 'python3 train.py {corpus} {vectors}'",
        "external --input corpus=text8 'tr -d 0-9 < {corpus} > {out.corpus}'",
    ];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = ExternalParams;
    type Inputs = ExternalInputs;
    type Output = AnyArtifact;

    /// Keeps out of the key whatever the command does not use.
    fn prepare_execution(
        inputs: &mut ExternalInputs,
        params: &mut ExternalParams,
        _store: &Store,
    ) -> Result<()> {
        let mut used_roles = BTreeSet::new();
        for placeholder in find_placeholders(&params.command)? {
            used_roles.extend(inputs.select_input(&placeholder)?.map(|selection| selection.role));
        }
        inputs.input.retain(|role, _| used_roles.contains(role.as_str()));
        if !list_outputs(&params.command)?.contains_key(&OutputKind::Corpus) {
            params.corpus = CorpusParams::default();
        }
        Ok(())
    }

    fn extend_dependencies(
        inputs: &ExternalInputs,
        params: &ExternalParams,
        store: &Store,
        dependencies: &mut Dependencies,
    ) -> Result<()> {
        let Some(declared_files) = &inputs.file else {
            dependencies.is_volatile = true;
            return Ok(());
        };
        let references = find_command_references(&params.command);
        dependencies.files =
            FileDependencies::collect_files(store, &params.command, declared_files, &references)
                .list_input_files();
        for (name, path) in &references.executables {
            // The path distinguishes virtual environments that link to one interpreter.
            let identity = format!("{path:?} {}", store.hash_file(path)?);
            dependencies.code.insert(
                format!("{EXECUTABLE_PREFIX}{name}"),
                Digest::hash_bytes(identity.as_bytes()).abbreviate(),
            );
        }
        dependencies.environment = references.variables;
        Ok(())
    }

    fn compute_output(
        inputs: &ExternalInputs,
        params: &ExternalParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let store = context.store;
        let command = &params.command;
        let file_dependencies = inputs.file.as_ref().map(|declared_files| {
            FileDependencies::collect_files(store, command, declared_files, &find_command_references(command))
        });
        let exchange = ExchangeDirectory::create(store, command)?;
        let script =
            create_script(&exchange.substitute_placeholders(store, inputs, command)?, OUTPUT_DIRECTORY_NAME);
        let status = run_script(&script, context.progress)?;
        match file_dependencies {
            Some(dependencies) => dependencies.exclude_written_files(context)?,
            None => context.progress.send_note("the program declares no files, so it runs every time"),
        }
        ensure!(status.success(), "the program failed ({status}): {command}");
        if !context.action().is_volatile {
            context.add_note(describe_dependencies(context.action()));
        }
        exchange.import_output(params, context)
    }
}
