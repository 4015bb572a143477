//! A stage's parameters, described once for every interface.

use crate::{NumberRange, ParamType, ParamValue, ParameterError, ValueKind};
use serde_json::Value;
use std::collections::BTreeMap;

/// Parameter values by name.
pub type ParamValues = BTreeMap<String, Value>;

/// The make variable that sets a parameter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MakeVariable {
    /// The first word of the stage's name and the parameter's name in upper case, as in `PMI_POWER`.
    Prefixed,
    Named(&'static str),
    /// The make rule sets the parameter itself.
    None,
}

/// One parameter. Each builder method is an option of `#[param(...)]`.
#[derive(Debug, Clone)]
pub struct ParamSpec {
    pub name: &'static str,
    pub help: &'static str,
    pub param_type: ParamType,
    pub default: Value,
    pub range: Option<NumberRange>,
    pub variable: MakeVariable,
    pub value_name: Option<&'static str>,
    pub alias: Option<&'static str>,
    pub bare_flag_value: Option<&'static str>,
    pub is_positional: bool,
    pub is_internal: bool,
    pub is_in_key: bool,
    pub is_import_option: bool,
    canonicalize_value: fn(&Value) -> Result<Value, String>,
}

impl ParamSpec {
    pub fn new<T: ParamValue>(name: &'static str, help: &'static str, default: &T) -> Self {
        Self {
            name,
            help,
            param_type: T::TYPE,
            default: default.to_value(),
            range: None,
            variable: MakeVariable::Prefixed,
            value_name: None,
            alias: None,
            bare_flag_value: None,
            is_positional: false,
            is_internal: false,
            is_in_key: true,
            is_import_option: false,
            canonicalize_value: |value| Ok(T::from_value(value)?.to_value()),
        }
    }

    /// Restricts a number, or each number of a list.
    pub fn range(self, range: impl Into<NumberRange>) -> Self {
        Self { range: Some(range.into()), ..self }
    }

    pub fn variable(self, name: &'static str) -> Self {
        Self { variable: MakeVariable::Named(name), ..self }
    }

    pub fn no_variable(self) -> Self {
        Self { variable: MakeVariable::None, ..self }
    }

    /// The placeholder in `--help`.
    pub fn value_name(self, value_name: &'static str) -> Self {
        Self { value_name: Some(value_name), ..self }
    }

    /// Another spelling of the flag.
    pub fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    /// The value that the flag stands for when it is given without one.
    pub fn bare_flag_value(self, value: &'static str) -> Self {
        Self { bare_flag_value: Some(value), ..self }
    }

    /// A required argument after the inputs, in place of a flag.
    pub fn positional(self) -> Self {
        Self { is_positional: true, ..self.no_variable() }
    }

    /// Set by [`Stage::prepare_execution`](crate::Stage::prepare_execution), and offered by no interface.
    pub fn internal(self) -> Self {
        Self { is_internal: true, ..self.no_variable() }
    }

    /// Leaves the parameter out of the cache key. Only for what cannot change the output's bytes.
    pub fn not_in_key(self) -> Self {
        Self { is_in_key: false, ..self }
    }

    /// For a parameter of an importer: offers it on every stage that imports such a file implicitly.
    pub fn import_option(self) -> Self {
        Self { is_import_option: true, ..self }
    }

    /// Checks the type and the range of a typed or textual value, and returns its canonical form.
    pub fn parse_value(&self, value: &Value) -> Result<Value, ParameterError> {
        let create_error = |expected: &str| {
            let range = self.range.map(|range| format!(" {range}")).unwrap_or_default();
            ParameterError::new(self.name, format!("expected {expected}{range}, found {value}"))
        };
        let canonical = (self.canonicalize_value)(value).map_err(|expected| create_error(&expected))?;
        let items = canonical.as_array().map_or(std::slice::from_ref(&canonical), Vec::as_slice);
        let is_in_range = |number| self.range.is_none_or(|range| range.contains(number));
        if !items.iter().filter_map(Value::as_f64).all(is_in_range) {
            let is_integer = self.param_type.kind == ValueKind::Integer;
            return Err(create_error(if is_integer { "a whole number" } else { "a number" }));
        }
        Ok(canonical)
    }
}

/// A struct in which each field is a flag, a make variable, a Python keyword and part of the cache key.
///
/// `#[derive(StageParams)]` also implements `Default`, `Serialize` and `Deserialize`. A field's doc comment
/// is its help. `#[param(...)]` on a field takes `default = EXPRESSION`, `flatten` for a nested struct, and
/// the builder methods of [`ParamSpec`]. On the struct, `#[param(validate = FUNCTION)]` names a
/// `fn(&Self) -> Result<(), ParameterError>` for rules that involve several fields.
pub trait StageParams: Default + Clone {
    /// The fields, with the values in `self` as their defaults.
    fn list_specs(&self) -> Vec<ParamSpec>;

    fn to_values(&self) -> ParamValues;

    /// Reads every field, without defaults or validation.
    #[doc(hidden)]
    fn read_fields(values: &ParamValues) -> Result<Self, ParameterError>;

    #[doc(hidden)]
    fn validate_combination(&self) -> Result<(), ParameterError>;

    /// The defaults overridden by `given_values`, validated.
    fn from_values(given_values: &ParamValues) -> Result<Self, ParameterError> {
        let params = Self::read_fields(&resolve_values(&Self::default().list_specs(), given_values)?)?;
        params.validate_combination()?;
        Ok(params)
    }

    fn validate(&self) -> Result<(), ParameterError> {
        Self::from_values(&self.to_values()).map(drop)
    }
}

/// The canonical value of each of `specs`: the given one, or else the default.
fn resolve_values(specs: &[ParamSpec], given_values: &ParamValues) -> Result<ParamValues, ParameterError> {
    if let Some(unknown) = given_values.keys().find(|name| specs.iter().all(|spec| spec.name != *name)) {
        return Err(ParameterError::new(unknown, "unknown parameter"));
    }
    let resolve_value = |spec: &ParamSpec| {
        let value = spec.parse_value(given_values.get(spec.name).unwrap_or(&spec.default))?;
        Ok((spec.name.to_owned(), value))
    };
    specs.iter().map(resolve_value).collect()
}

#[doc(hidden)]
pub fn read_param<T: ParamValue>(values: &ParamValues, name: &str) -> Result<T, ParameterError> {
    T::from_value(values.get(name).unwrap_or(&Value::Null))
        .map_err(|expected| ParameterError::new(name, format!("expected {expected}")))
}

#[doc(hidden)]
#[macro_export]
macro_rules! impl_serde_for_params {
    ($params_type:ty) => {
        impl $crate::serde::Serialize for $params_type {
            fn serialize<S: $crate::serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::core::result::Result<S::Ok, S::Error> {
                serializer.collect_map($crate::StageParams::to_values(self))
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $params_type {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::core::result::Result<Self, D::Error> {
                let values = $crate::serde::Deserialize::deserialize(deserializer)?;
                $crate::StageParams::from_values(&values).map_err($crate::serde::de::Error::custom)
            }
        }
    };
}

/// The parameters of a stage that has none.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoParams;

impl StageParams for NoParams {
    fn list_specs(&self) -> Vec<ParamSpec> {
        Vec::new()
    }

    fn to_values(&self) -> ParamValues {
        ParamValues::new()
    }

    fn read_fields(_: &ParamValues) -> Result<Self, ParameterError> {
        Ok(Self)
    }

    fn validate_combination(&self) -> Result<(), ParameterError> {
        Ok(())
    }
}
