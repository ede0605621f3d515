//! Reading JSON into a view, and saying where that failed.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{FieldPath, Segment};
use crate::text::{printable, shortened};

/// An object whose shape is not the one that Argo's schema demands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", if path.segments().is_empty() { String::new() } else { format!("{path}: ") })]
pub struct Unreadable {
    pub path: FieldPath,
    pub cause: String,
}

/// Fields that are text to Argo, and that people write unquoted.
pub const TEXT_FIELDS: [&str; 9] = [
    "name",
    "namespace",
    "value",
    "successCondition",
    "failureCondition",
    "templateName",
    "metricName",
    "query",
    "body",
];

/// These are read as text too, but a bare number in one needs a unit more than quotes.
const DURATION_FIELDS: [&str; 3] = ["interval", "initialDelay", "duration"];

/// What the API server sends takes one pass; anything else is tidied first.
pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Unreadable> {
    serde_json::from_str(json).or_else(|_| {
        let value = serde_json::from_str(json).map_err(|error| unreadable(None, &error))?;
        from_untidy(value)
    })
}

pub(super) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Unreadable> {
    T::deserialize(value).or_else(|_| from_untidy(value.clone()))
}

fn from_untidy<T: DeserializeOwned>(mut value: Value) -> Result<T, Unreadable> {
    tidy(&mut value, false);
    serde_path_to_error::deserialize(&value)
        .map_err(|error| unreadable(Some(error.path()), error.inner()))
}

/// Drops null fields, as the API server does, and quotes numbers and booleans that stand for text.
fn tidy(value: &mut Value, holds_text: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, false)),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (key, field) in fields {
                let is_text = holds_text
                    || TEXT_FIELDS.iter().chain(&DURATION_FIELDS).any(|name| name == key);
                if is_text && (field.is_number() || field.is_boolean()) {
                    *field = Value::String(field.to_string());
                }
                tidy(field, matches!(key.as_str(), "labels" | "annotations"));
            }
        }
        _ => {}
    }
}

fn unreadable(path: Option<&serde_path_to_error::Path>, error: &serde_json::Error) -> Unreadable {
    use serde_path_to_error::Segment as Step;
    let segments = path.into_iter().flatten().filter_map(|step| match step {
        Step::Seq { index } => Some(Segment::Index(*index)),
        Step::Map { key } => Some(Segment::Key(key.clone().into())),
        Step::Enum { .. } | Step::Unknown => None,
    });
    let cause = error.to_string();
    // Lines and columns count in JSON that the user never saw, and struct names are ours.
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let cause = match cause.split_once("expected struct ") {
        Some((found, _)) => format!("{found}expected a map"),
        None => cause.replace("expected i64", "expected an integer"),
    };
    Unreadable { path: segments.collect(), cause: printable(&shortened(&cause, 200)).into_owned() }
}
