//! The `Stage` trait, and the one function that derives a cache key.

use crate::{ArtifactId, ArtifactKind, Dependencies, Portability, StageError, StageInputs, StageParams};
use analogon_store::{Action, Digest, Store};
use anyhow::Result;

/// The output writer, the store and the progress handle of one computation.
pub type StageContext<'a> = analogon_store::BuildContext<'a>;

/// A cached computation from artifacts or files to one artifact.
pub trait Stage {
    /// The command, such as `pmi matrix`. It is part of the cache key.
    const NAME: &'static str;
    /// The Python method, such as `compute_pmi`.
    const FUNCTION_NAME: &'static str;
    /// One line of help.
    const DESCRIPTION: &'static str;
    /// Command lines for the help, without the program's name.
    const EXAMPLES: &'static [&'static str];
    /// Always `env!("SOURCE_HASH")`, which the crate's `build.rs` sets.
    const SOURCE_HASH: &'static str;
    /// Other commands that run this stage.
    const ALIASES: &'static [&'static str] = &[];
    /// Whether only other stages run this one, so that no interface offers it.
    const IS_INTERNAL: bool = false;
    /// Whether equal inputs give equal bytes on every machine.
    const PORTABILITY: Portability = Portability::Exact;

    type Params: StageParams;
    type Inputs: StageInputs;
    type Output: ArtifactKind;

    /// Runs before the key is derived, also on a cache hit, to set internal inputs and parameters.
    fn prepare_execution(
        _inputs: &mut Self::Inputs,
        _params: &mut Self::Params,
        _store: &Store,
    ) -> Result<()> {
        Ok(())
    }

    /// Adjusts the dependencies that the inputs give, for a stage that reads more than those. If it then
    /// turns out to write one of the files, it calls [`StageContext::remove_input_file`].
    fn extend_dependencies(
        _inputs: &Self::Inputs,
        _params: &Self::Params,
        _store: &Store,
        _dependencies: &mut Dependencies,
    ) -> Result<()> {
        Ok(())
    }

    /// Writes the output to `context.writer`. It runs only on a cache miss, with validated `params`, under
    /// the key's lock. If it fails, nothing is stored, and the error's typed cause selects the variant
    /// of [`StageError`].
    fn compute_output(
        inputs: &Self::Inputs,
        params: &Self::Params,
        context: &mut StageContext<'_>,
    ) -> Result<()>;
}

pub(crate) fn collect_dependencies(inputs: &impl StageInputs) -> Dependencies {
    let mut dependencies = Dependencies::default();
    inputs.record_dependencies(&mut dependencies);
    dependencies
}

/// The action whose hash is the cache key, once the store has added the content of `dependencies.files`.
pub(crate) fn derive_action<S: Stage>(dependencies: &Dependencies, params: &S::Params) -> Action {
    let mut action = Action::new(S::NAME, S::SOURCE_HASH);
    action.inputs = dependencies.artifacts.clone();
    action.code.extend(dependencies.code.clone());
    for (name, value) in &dependencies.environment {
        action.environment.insert(name.clone(), Digest::hash_bytes(value.as_bytes()));
    }
    action.is_volatile = dependencies.is_volatile;
    action.params = params.to_values();
    for spec in params.list_specs().iter().filter(|spec| !spec.is_in_key) {
        action.params.remove(spec.name);
    }
    action
}

/// Validates `params`, and returns the cached output or computes it.
pub fn execute_stage<S: Stage>(
    store: &Store,
    mut inputs: S::Inputs,
    mut params: S::Params,
) -> Result<ArtifactId<S::Output>, StageError> {
    params.validate()?;
    S::prepare_execution(&mut inputs, &mut params, store)?;
    let mut dependencies = collect_dependencies(&inputs);
    S::extend_dependencies(&inputs, &params, store, &mut dependencies)?;
    let action = derive_action::<S>(&dependencies, &params);
    let digest = store.get_or_build_from_files(action, &dependencies.files, |context| {
        S::compute_output(&inputs, &params, context)
    })?;
    Ok(ArtifactId::from_digest(digest))
}
