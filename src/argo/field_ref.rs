//! What a Rollout's `fieldRef` arg resolves to.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FieldValue {
    Known(String),
    /// It resolves in the cluster, to something that is not in the manifest.
    Unknown,
    /// A label or annotation that the Rollout lacks; Argo passes "".
    AbsentKey,
    /// Argo cannot resolve it, for this reason.
    Invalid(&'static str),
}

/// Fields that the controller fills in before it resolves a path.
const DEFAULTED: [&str; 12] = [
    "replicas",
    "imagePullPolicy",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "dnsPolicy",
    "restartPolicy",
    "schedulerName",
    "terminationGracePeriodSeconds",
    "protocol",
    "rollouts-pod-template-hash",
    "kind",
    "apiVersion",
];

impl FieldValue {
    pub(super) fn resolve(path: &str, rollout: &Value) -> Self {
        if rollout.is_null() {
            Self::Unknown
        } else if path.starts_with("metadata") {
            Self::from_metadata(path, &rollout["metadata"])
        } else {
            Self::from_anywhere(path, rollout)
        }
    }

    /// Paths under `metadata` follow the rules of Kubernetes' downward API.
    fn from_metadata(path: &str, metadata: &Value) -> Self {
        let subscript = path.strip_suffix("']").and_then(|path| path.split_once("['"));
        match (subscript, path) {
            (Some((map @ ("metadata.labels" | "metadata.annotations"), key)), _) => {
                match metadata[map.trim_start_matches("metadata.")][key].as_str() {
                    // The controller keeps its own annotations up to date.
                    _ if key.starts_with("rollout.argoproj.io/") => Self::Unknown,
                    Some(value) => Self::Known(value.to_owned()),
                    None => Self::AbsentKey,
                }
            }
            (None, "metadata.name" | "metadata.namespace") => metadata
                [path.trim_start_matches("metadata.")]
            .as_str()
            .map_or(Self::Unknown, |value| Self::Known(value.to_owned())),
            (None, "metadata.uid" | "metadata.labels" | "metadata.annotations") => Self::Unknown,
            _ => Self::Invalid(
                "under metadata, Argo reads only name, namespace, uid, labels['key'] and annotations['key']",
            ),
        }
    }

    fn from_anywhere(path: &str, rollout: &Value) -> Self {
        let keys: Vec<&str> = path.split(['.', '[', ']']).filter(|key| !key.is_empty()).collect();
        let has_workload = !rollout["spec"]["workloadRef"].is_null();
        match keys.as_slice() {
            // With a leading dot, `metadata` is read here, and the API server fills much of it in.
            ["status", ..] | ["metadata", _, ..] => return Self::Unknown,
            ["spec", "template" | "selector", ..] if has_workload => return Self::Unknown,
            _ => {}
        }
        let found = keys.iter().try_fold(rollout, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        });
        match found {
            Some(Value::String(text)) => Self::Known(text.clone()),
            // Go prints large numbers with an exponent.
            Some(Value::Number(_) | Value::Bool(_)) => Self::Unknown,
            Some(Value::Array(_) | Value::Object(_)) => {
                Self::Invalid("it names a list or a map, not a single value")
            }
            _ if keys.last().is_some_and(|key| DEFAULTED.contains(key)) => Self::Unknown,
            _ if path.contains(['\'', '"']) => {
                Self::Invalid("outside metadata, Argo takes quotes as part of the key")
            }
            _ => Self::Invalid("the Rollout has no such field"),
        }
    }
}
