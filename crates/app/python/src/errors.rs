//! Typed errors as Python exceptions, with parameters spelled as keywords.

use analogon_pipeline::{ArgumentStyle, REGISTRY};
use analogon_stage::{StageError, respell_parameters};
use pyo3::{exceptions::PyKeyboardInterrupt, import_exception, prelude::*};

import_exception!(analogon._errors, ComputationError);
import_exception!(analogon._errors, FileError);
import_exception!(analogon._errors, InputError);
import_exception!(analogon._errors, ParameterError);
import_exception!(analogon._errors, StoreError);

pub fn respell_as_keywords(message: &str) -> String {
    respell_parameters(message, |name| match REGISTRY.find_argument_style(None, name)? {
        ArgumentStyle::Positional => Some(name.to_owned()),
        ArgumentStyle::Keyword => Some(format!("{name}=")),
    })
}

pub fn convert_error(error: impl Into<anyhow::Error>) -> PyErr {
    let error = StageError::from(error.into());
    let format_message = |cause: &anyhow::Error| respell_as_keywords(&format!("{cause:#}"));
    match &error {
        StageError::InvalidParameter(cause) => {
            ParameterError::new_err((cause.name.clone(), respell_as_keywords(&cause.reason)))
        }
        StageError::InvalidInput(cause) => InputError::new_err(format_message(cause)),
        StageError::Computation(cause) => ComputationError::new_err(format_message(cause)),
        StageError::Store(cause) => match error.store_error() {
            Some(analogon_store::StoreError::WrongKind { .. }) => InputError::new_err(format_message(cause)),
            _ => StoreError::new_err(format_message(cause)),
        },
        StageError::Io(cause) => FileError::new_err(format_message(cause)),
        StageError::Cancelled(_) => PyKeyboardInterrupt::new_err(()),
    }
}
