//! Typed errors.
//!
//! A message names a parameter or an input in backticks, as in "raise `limit`". Each interface then
//! applies [`respell_parameters`] to show `--limit`, `EVAL_LIMIT` or `limit=`.

use analogon_runtime::Cancelled;
use analogon_store::StoreError;
use std::{fmt::Display, io};

/// An unknown parameter, a value outside its range, or a conflict between parameters.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("`{name}`: {reason}")]
pub struct ParameterError {
    pub name: String,
    pub reason: String,
}

impl ParameterError {
    pub fn new(name: &str, reason: impl Display) -> Self {
        Self { name: name.to_owned(), reason: reason.to_string() }
    }
}

/// A numerical failure on valid input, such as divergence or no convergence.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ComputationError(pub String);

/// Why a stage produced no artifact. `{:#}` prints the chain of causes.
#[derive(Debug, thiserror::Error)]
pub enum StageError {
    #[error(transparent)]
    InvalidParameter(#[from] ParameterError),
    /// A malformed file, or artifacts that are incompatible with each other.
    #[error(transparent)]
    InvalidInput(anyhow::Error),
    /// The chain of causes holds a [`ComputationError`].
    #[error(transparent)]
    Computation(anyhow::Error),
    /// The chain of causes holds a [`StoreError`], which [`Self::store_error`] returns.
    #[error(transparent)]
    Store(anyhow::Error),
    /// The chain of causes holds an [`io::Error`].
    #[error(transparent)]
    Io(anyhow::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl StageError {
    /// The cause of [`Self::Store`].
    pub fn store_error(&self) -> Option<&StoreError> {
        let Self::Store(error) = self else { return None };
        error.downcast_ref().or_else(|| error.downcast_ref::<Self>()?.store_error())
    }
}

/// Classifies an error by the typed cause in its chain.
impl From<anyhow::Error> for StageError {
    fn from(error: anyhow::Error) -> Self {
        if let Some(cause) = error.downcast_ref::<ParameterError>() {
            return Self::InvalidParameter(cause.clone());
        }
        match error.downcast_ref::<Self>() {
            Some(Self::InvalidParameter(cause)) => Self::InvalidParameter(cause.clone()),
            Some(Self::InvalidInput(_)) => Self::InvalidInput(error),
            Some(Self::Computation(_)) => Self::Computation(error),
            Some(Self::Store(_)) => Self::Store(error),
            Some(Self::Io(_)) => Self::Io(error),
            Some(Self::Cancelled(_)) => Self::Cancelled(Cancelled),
            None if error.is::<Cancelled>() => Self::Cancelled(Cancelled),
            None if error.is::<ComputationError>() => Self::Computation(error),
            None if error.is::<StoreError>() => Self::Store(error),
            None if error.is::<io::Error>() => Self::Io(error),
            None => Self::InvalidInput(error),
        }
    }
}

/// Replaces each backticked name in `message` for which `spell_name` returns a spelling.
pub fn respell_parameters(message: &str, spell_name: impl Fn(&str) -> Option<String>) -> String {
    let mut output = String::new();
    let mut remainder = message;
    while let Some((before, after)) = remainder.split_once('`') {
        output.push_str(before);
        let replacement = after.split_once('`').and_then(|(name, rest)| Some((spell_name(name)?, rest)));
        let (text, rest) = replacement.unwrap_or_else(|| ("`".to_owned(), after));
        output.push_str(&text);
        remainder = rest;
    }
    output + remainder
}
