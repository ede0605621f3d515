//! What a caller's args come to.

use std::collections::BTreeMap;

use crate::argo::{Arg, ArgValue, FieldValue, Site};
use crate::rules::RunScope;

/// Each name that the caller passes, with the index and the arg of its last entry, which wins.
pub(super) fn last_entries<'a>(site: &Site<'a>) -> BTreeMap<&'a str, (usize, &'a Arg)> {
    site.args.iter().enumerate().map(|(index, arg)| (arg.name.as_str(), (index, arg))).collect()
}

/// Whether the value that a caller passes under `name` may reach a metric.
pub(super) fn may_be_used(run: &RunScope<'_>, name: &str) -> bool {
    match run.args.get(name) {
        Some(value) => value != ArgValue::Secret,
        None => !run.merged.is_complete(),
    }
}

/// Why a Rollout's arg becomes `""` without saying so.
pub(super) enum Blank<'a> {
    NoValue,
    /// Such as a `secretKeyRef`, which only a template's arg can have.
    NoSource,
    MisspeltHash(&'a str),
    AbsentKey(&'a str),
}

impl<'a> Blank<'a> {
    pub fn of(arg: &'a Arg, site: &Site<'a>) -> Option<Self> {
        let rollout = site.rollout?;
        match (arg.field_path(), arg.pod_hash()) {
            (Some(path), _) => {
                (*rollout.field(path) == FieldValue::AbsentKey).then_some(Self::AbsentKey(path))
            }
            _ if arg.value.is_some() || site.value_of(arg) != ArgValue::Known("") => None,
            (_, Some(hash)) => Some(Self::MisspeltHash(hash)),
            _ if arg.value_from.is_some() => Some(Self::NoSource),
            _ => Some(Self::NoValue),
        }
    }
}
