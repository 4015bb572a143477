//! Running a registered stage on what a user gave: files are imported, and declared inputs computed.

use crate::{
    Registry, Resolution,
    reference::describe_reference,
    resolve_reference, resolve_stored_artifact,
    side_by_side::{JoinInputs, JoinParams, JoinSideBySide},
};
use analogon_stage::{
    ArtifactId, Cardinality, InputArgument, InputArguments, InputPosition, InputSpec, KindSpec, ParamValues,
    ParameterError, SourceFiles, StageDescriptor, StageError, execute_stage,
};
use analogon_store::{Digest, Store};
use anyhow::{Context, Result};
use std::{collections::BTreeMap, path::PathBuf};

/// One argument of an input.
#[derive(Debug, Clone)]
pub struct InputReference {
    /// A hash, a unique prefix of one, a name, or a path.
    pub target: PathBuf,
    /// The label of a labelled input, or of a row in a side-by-side table, where it defaults to `target`.
    pub label: Option<String>,
}

impl<T: Into<PathBuf>> From<T> for InputReference {
    fn from(target: T) -> Self {
        Self { target: target.into(), label: None }
    }
}

impl InputReference {
    fn get_label(&self) -> String {
        self.label.clone().unwrap_or_else(|| self.target.display().to_string())
    }
}

/// The arguments of one call of a stage.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// By role.
    pub inputs: BTreeMap<String, Vec<InputReference>>,
    /// Any of [`Registry::list_offered_params`], typed or as text.
    pub params: ParamValues,
}

/// The entries of `values` that are parameters of `stage`.
fn select_params(stage: &StageDescriptor, values: &ParamValues) -> ParamValues {
    let is_declared = |name: &str| stage.params.iter().any(|spec| spec.name == name);
    values
        .iter()
        .filter(|(name, _)| is_declared(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

impl Registry {
    /// Validates every parameter before any input is read, then resolves the inputs and executes `stage`.
    pub fn run_stage(
        &self,
        store: &Store,
        stage: &StageDescriptor,
        invocation: &Invocation,
    ) -> Result<Digest, StageError> {
        let offered_params = self.list_offered_params(stage);
        for (name, value) in &invocation.params {
            let param = offered_params.iter().find(|param| param.spec.name == name);
            param.ok_or_else(|| ParameterError::new(name, "unknown parameter"))?.spec.parse_value(value)?;
        }
        let mut own_params = (stage.resolve_params)(&select_params(stage, &invocation.params))?;
        for input in &stage.inputs {
            if let (Some(name), Some(references)) = (input.labels_param, invocation.inputs.get(input.role)) {
                own_params
                    .insert(name.to_owned(), references.iter().map(InputReference::get_label).collect());
            }
        }
        let execution = Execution { registry: self, store, stage, invocation, own_params };
        Ok(execution.run()?)
    }
}

struct Execution<'a> {
    registry: &'a Registry,
    store: &'a Store,
    stage: &'a StageDescriptor,
    invocation: &'a Invocation,
    /// The stage's own parameters, with defaults.
    own_params: ParamValues,
}

impl Execution<'_> {
    fn run(&self) -> Result<Digest> {
        let mut arguments = InputArguments::new();
        let mut side_by_side = None;
        // Test sets come last in a signature and are small, so reverse order reports their errors before
        // large vectors are read.
        for input in self.stage.inputs.iter().rev() {
            match self.invocation.inputs.get(input.role).map_or(&[][..], Vec::as_slice) {
                [] => {}
                references if input.is_side_by_side => side_by_side = Some((input, references)),
                references => {
                    _ = arguments.insert(input.role.to_owned(), self.resolve_input(input, references)?)
                }
            }
        }
        let Some((input, references)) = side_by_side else { return self.execute(arguments) };
        let mut labels = Vec::new();
        let mut tables = Vec::new();
        for reference in references {
            let argument = self.resolve_input(input, std::slice::from_ref(reference))?;
            arguments.insert(input.role.to_owned(), argument);
            let output = self
                .execute(arguments.clone())
                .with_context(|| describe_reference(self.store, &reference.get_label()))?;
            if references.len() == 1 {
                return Ok(output);
            }
            tables.push(ArtifactId::from_digest(output));
            labels.push(reference.get_label());
        }
        let params = JoinParams { column: input.role.to_owned(), labels };
        Ok(execute_stage::<JoinSideBySide>(self.store, JoinInputs { tables }, params)?.digest())
    }

    /// Runs the stages that compute inputs, then the stage itself.
    fn execute(&self, mut arguments: InputArguments) -> Result<Digest> {
        for input in &self.stage.inputs {
            if let Some(input_stage) = self.registry.find_input_stage(input) {
                let params = select_params(input_stage, &self.invocation.params);
                let digest = (input_stage.execute)(self.store, &arguments, &params)?;
                arguments.insert(input.role.to_owned(), InputArgument::Artifacts(vec![digest]));
            }
        }
        Ok((self.stage.execute)(self.store, &arguments, &self.own_params)?)
    }

    fn resolve_input(&self, input: &InputSpec, references: &[InputReference]) -> Result<InputArgument> {
        let Some(kind) = input.kind else {
            let paths: Vec<&PathBuf> = references.iter().map(|reference| &reference.target).collect();
            return Ok(InputArgument::Files(SourceFiles::collect_files(self.store, &paths)?));
        };
        let digests = references.iter().map(|reference| self.resolve_artifact(input, kind, reference));
        let digests = digests.collect::<Result<Vec<_>>>()?;
        if input.cardinality != Cardinality::Labeled {
            return Ok(InputArgument::Artifacts(digests));
        }
        let mut labeled_digests = BTreeMap::new();
        for (reference, digest) in references.iter().zip(digests) {
            let label = reference.label.as_ref().ok_or_else(|| {
                ParameterError::new(
                    input.role,
                    format!("expected ROLE=ARTIFACT, found {:?}", reference.target),
                )
            })?;
            if labeled_digests.insert(label.clone(), digest).is_some() {
                return Err(
                    ParameterError::new(input.role, format!("the role {label:?} is given twice")).into()
                );
            }
        }
        Ok(InputArgument::LabeledArtifacts(labeled_digests))
    }

    fn resolve_artifact(
        &self,
        input: &InputSpec,
        kind: KindSpec,
        reference: &InputReference,
    ) -> Result<Digest> {
        let Some(importer) = self.registry.find_importer(input) else {
            return resolve_stored_artifact(self.store, &reference.target, kind.producer);
        };
        let mut import_options = select_params(importer, &self.invocation.params);
        import_options.retain(|name, _| !self.own_params.contains_key(name));
        match resolve_reference(self.store, &reference.target)? {
            Resolution::File => self.import_file(input, importer, reference, import_options),
            Resolution::Stored(digest) => match import_options.keys().next() {
                None => Ok(digest),
                Some(name) => {
                    let reason = format!("applies to a file, but {:?} is already imported", reference.target);
                    Err(ParameterError::new(name, reason).into())
                }
            },
        }
    }

    fn import_file(
        &self,
        input: &InputSpec,
        importer: &StageDescriptor,
        reference: &InputReference,
        mut params: ParamValues,
    ) -> Result<Digest> {
        params.extend(input.importer_params.iter().map(|(name, text)| ((*name).to_owned(), (*text).into())));
        params.extend(input.forwarded_param.map(|name| (name.to_owned(), self.own_params[name].clone())));
        let file_input = importer.inputs.iter().find(|input| input.position == InputPosition::Positional);
        let role = file_input.expect("an importer has a positional input").role;
        let inputs = BTreeMap::from([(role.to_owned(), vec![reference.clone()])]);
        Ok(self.registry.run_stage(self.store, importer, &Invocation { inputs, params })?)
    }
}
