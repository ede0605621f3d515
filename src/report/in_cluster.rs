//! What Events and policy reports have in common.

use serde_json::{Value, json};

use crate::argo::{Kind, ObjectRef};
use crate::rules::Finding;
use crate::text::printable;

/// What the Events API allows.
const MAX_BYTES: usize = 1024;

/// A text that is too long is cut before its fix, since half a command is worse than none.
pub(super) fn one_line(opening: &str, finding: &Finding) -> String {
    let flat = |text: &str| {
        printable(&text.lines().map(str::trim).collect::<Vec<_>>().join(" ")).into_owned()
    };
    let mut text = format!("{opening}: {}", flat(&finding.message));
    let mut ending = format!(" fix: {}", flat(&finding.fix));
    if text.len() + ending.len() > MAX_BYTES {
        ending = "… `rollout-guard audit` shows the rest, and the fix.".to_owned();
        text.truncate(text.floor_char_boundary(MAX_BYTES - ending.len()));
    }
    text + &ending
}

pub(super) fn reference(object: &ObjectRef, uid: &str) -> Value {
    let ObjectRef { kind, namespace, name } = object;
    let mut reference =
        json!({"apiVersion": Kind::API_VERSION, "kind": kind, "name": name, "uid": uid});
    if kind.is_namespaced() {
        reference["namespace"] = namespace.as_str().into();
    }
    reference
}
