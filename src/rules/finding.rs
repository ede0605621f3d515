//! What a rule reports.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::argo::{FieldPath, ObjectRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    /// An opinion: shown by `--pedantic`, never at admission.
    Advice,
    Warn,
    Deny,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Advice => "advice",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The kinds of place where analysis runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    Step,
    Background,
    PrePromotion,
    PostPromotion,
    Experiment,
}

/// What a finding is about, in terms that survive reordering. With the rule, it is the finding's
/// identity for the ratchet and for baselines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub site: Option<SiteKind>,
    /// The metric's name; for a finding about no metric, the arg, template or field, or nothing.
    pub name: String,
}

/// A change to the finding's own object: set the field, adding it if it is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: FieldPath,
    /// A scalar, or `None` to remove the field.
    pub value: Option<serde_json::Value>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub level: Level,
    pub object: ObjectRef,
    /// The field to change. It may be absent from the object; then the nearest parent stands for it.
    pub path: FieldPath,
    pub subject: Subject,
    /// What is wrong and what it does to the release. Lines are ours; users' text in it is escaped.
    pub message: String,
    pub fix: String,
    /// The fix as edits, where it has one right answer.
    pub edits: Vec<Edit>,
    /// The other objects that the finding rests on.
    pub rests_on: Vec<ObjectRef>,
    /// Objects in which the same cause shows again, where their findings were folded into this one.
    pub also_affects: Vec<ObjectRef>,
}
