//! Values that several keys take.

use serde::Deserialize;

use super::read;
use crate::policy::Exempt;
use crate::rules::{RULES, Rule};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ExemptKeys {
    users: Vec<String>,
    groups: Vec<String>,
}

impl From<ExemptKeys> for Exempt {
    fn from(keys: ExemptKeys) -> Self {
        Self { users: keys.users, groups: keys.groups }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RuleId(pub &'static str);

impl<'de> Deserialize<'de> for RuleId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        let ids = || Vec::from_iter(RULES.iter().map(|rule| rule.id));
        let unknown = || serde::de::Error::custom(read::unknown("rule", &id, &ids()));
        Rule::find(&id).map(|rule| Self(rule.id)).ok_or_else(unknown)
    }
}
