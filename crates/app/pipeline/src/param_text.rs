//! Parameter values as a user would type them.

use analogon_stage::Value;

/// `None` for an unset parameter or an empty list.
pub fn format_param_value(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Bool(is_set) => Some(if *is_set { "yes" } else { "no" }.to_owned()),
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            items.iter().filter_map(format_param_value).reduce(|left, right| left + "," + &right)
        }
        number => Some(number.to_string().trim_end_matches(".0").to_owned()),
    }
}
