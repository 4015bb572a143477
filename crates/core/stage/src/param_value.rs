//! The types that a parameter can have, and their conversion from and to dynamic values.

use bytesize::ByteSize;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueKind {
    Boolean,
    Integer,
    Real,
    Text,
    Choice(&'static [ChoiceSpec]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ParamType {
    pub kind: ValueKind,
    pub is_optional: bool,
    pub is_list: bool,
}

impl ParamType {
    pub const fn new(kind: ValueKind) -> Self {
        Self { kind, is_optional: false, is_list: false }
    }
}

/// The type of a field of [`StageParams`](crate::StageParams).
pub trait ParamValue: Sized {
    const TYPE: ParamType;

    /// The canonical form, which enters the cache key.
    fn to_value(&self) -> Value;

    /// Accepts the canonical form, and a string as typed on a command line. The error describes the
    /// expected value, as in "a whole number".
    fn from_value(value: &Value) -> Result<Self, String>;
}

/// The text of a string, or the JSON form of any other value.
fn format_value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl ParamValue for bool {
    const TYPE: ParamType = ParamType::new(ValueKind::Boolean);

    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        match format_value(value).as_str() {
            "yes" | "true" | "on" | "1" => Ok(true),
            "no" | "false" | "off" | "0" => Ok(false),
            _ => Err("yes or no".to_owned()),
        }
    }
}

macro_rules! impl_param_value_for_integers {
    ($($integer_type:ty),*) => {$(
        impl ParamValue for $integer_type {
            const TYPE: ParamType = ParamType::new(ValueKind::Integer);

            fn to_value(&self) -> Value {
                Value::from(*self)
            }

            fn from_value(value: &Value) -> Result<Self, String> {
                format_value(value).parse().map_err(|_| "a whole number".to_owned())
            }
        }
    )*};
}
impl_param_value_for_integers!(usize, u64);

impl ParamValue for f64 {
    const TYPE: ParamType = ParamType::new(ValueKind::Real);

    fn to_value(&self) -> Value {
        // Adding zero turns -0 into 0, so that both give one key. JSON has no NaN or infinity, so these
        // become text, which `from_value` rejects.
        if self.is_finite() { Value::from(self + 0.0) } else { Value::from(self.to_string()) }
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        let number = format_value(value).parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| "a number".to_owned())
    }
}

impl ParamValue for String {
    const TYPE: ParamType = ParamType::new(ValueKind::Text);

    fn to_value(&self) -> Value {
        Value::from(self.as_str())
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        value.as_str().map(str::to_owned).ok_or_else(|| "a string".to_owned())
    }
}

impl ParamValue for ByteSize {
    const TYPE: ParamType = ParamType::new(ValueKind::Text);

    fn to_value(&self) -> Value {
        Value::from(self.0)
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        format_value(value).parse().map_err(|_| "a size such as 500M or 2G".to_owned())
    }
}

impl<T: ParamValue> ParamValue for Option<T> {
    const TYPE: ParamType = ParamType { is_optional: true, ..T::TYPE };

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }
}

impl<T: ParamValue> ParamValue for Vec<T> {
    const TYPE: ParamType = ParamType { is_list: true, ..T::TYPE };

    fn to_value(&self) -> Value {
        self.iter().map(T::to_value).collect()
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        match value {
            Value::Array(items) => items.iter().map(T::from_value).collect(),
            Value::String(text) => text.split(',').map(|item| T::from_value(&item.into())).collect(),
            item => Ok(vec![T::from_value(item)?]),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ChoiceSpec {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
}

/// An enum without fields, whose variants have names.
///
/// `#[derive(Choice)]` also implements `Display`. A variant's name is its identifier in kebab case, unless
/// it has `#[choice(name = "...")]`; `#[choice(alias = "...")]` accepts another spelling.
pub trait Choice: Copy + PartialEq + 'static {
    const VARIANTS: &'static [Self];
    /// In the order of `VARIANTS`.
    const SPECS: &'static [ChoiceSpec];

    fn name(&self) -> &'static str {
        let index = Self::VARIANTS.iter().position(|variant| variant == self);
        Self::SPECS[index.expect("VARIANTS lists every variant")].name
    }

    /// Ignores ASCII case.
    fn from_name(name: &str) -> Option<Self> {
        let index = Self::SPECS.iter().position(|spec| {
            spec.aliases.iter().chain([&spec.name]).any(|spelling| spelling.eq_ignore_ascii_case(name))
        });
        index.map(|index| Self::VARIANTS[index])
    }
}

impl<T: Choice> ParamValue for T {
    const TYPE: ParamType = ParamType::new(ValueKind::Choice(T::SPECS));

    fn to_value(&self) -> Value {
        Value::from(self.name())
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        Self::from_name(&format_value(value)).ok_or_else(|| {
            let names: Vec<&str> = T::SPECS.iter().map(|spec| spec.name).collect();
            format!("one of {}", names.join(", "))
        })
    }
}
