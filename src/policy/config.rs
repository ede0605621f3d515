//! The config that `serve`, `check` and `audit` share.

use std::collections::BTreeMap;

use super::Selector;
use crate::argo::Labels;
use crate::rules::{Level, Rule};

/// On a namespace, this overrides the config's mode.
pub const MODE_LABEL: &str = "rollout-guard.io/mode";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Enforce,
    /// Denials become warnings.
    Warn,
    /// Findings are only recorded.
    Audit,
    Off,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Enforce, Self::Warn, Self::Audit, Self::Off];

    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Warn => "warn",
            Self::Audit => "audit",
            Self::Off => "off",
        }
    }
}

/// What to do with a retry that would not get a fresh run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StaleRetry {
    #[default]
    Deny,
    /// Null the old run's pointer in the same write where that gives a fresh run, else deny.
    Repair,
    Warn,
}

impl StaleRetry {
    pub const ALL: [Self; 3] = [Self::Deny, Self::Repair, Self::Warn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Repair => "repair",
            Self::Warn => "warn",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exempt {
    pub users: Vec<String>,
    pub groups: Vec<String>,
}

impl Exempt {
    pub fn covers(&self, user: &str, groups: &[impl AsRef<str>]) -> bool {
        self.users.iter().any(|exempt| exempt == user)
            || groups.iter().any(|group| self.groups.iter().any(|exempt| exempt == group.as_ref()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Defaults {
    pub failure_limit: bool,
    pub backoff_limit: bool,
    pub progress_deadline_abort: bool,
}

/// Levels for the namespaces that a selector picks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Override {
    pub namespace_selector: Selector,
    pub rules: BTreeMap<&'static str, Level>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub mode: Mode,
    pub exempt: Exempt,
    pub rules: BTreeMap<&'static str, Level>,
    /// Of several that match, the last wins.
    pub overrides: Vec<Override>,
    pub unwaivable: Vec<&'static str>,
    pub defaults: Defaults,
    pub stale_retry: StaleRetry,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            exempt: Exempt::default(),
            rules: BTreeMap::new(),
            overrides: Vec::new(),
            unwaivable: vec!["template-cycle"],
            defaults: Defaults {
                failure_limit: true,
                backoff_limit: true,
                progress_deadline_abort: false,
            },
            stale_retry: StaleRetry::default(),
        }
    }
}

impl Config {
    /// A label that names no mode counts as absent.
    pub fn mode_in(&self, namespace: &Labels) -> Mode {
        let label = namespace.get(MODE_LABEL);
        let labelled =
            Mode::ALL.into_iter().find(|mode| label.is_some_and(|label| label == mode.name()));
        labelled.unwrap_or(self.mode)
    }

    /// Whether some namespace gets a warning or a denial from a rule that is advice by default.
    pub fn raises_advice(&self) -> bool {
        let mut levels = self.overrides.iter().flat_map(|it| &it.rules).chain(&self.rules);
        levels.any(|(id, level)| {
            *level > Level::Advice && Rule::find(id).is_some_and(|rule| rule.level == Level::Advice)
        })
    }

    /// The level that the config sets, if it sets one. A cluster-scoped object has no `namespace`.
    pub fn level_of(&self, rule: &Rule, namespace: Option<&Labels>) -> Option<Level> {
        let matching = self
            .overrides
            .iter()
            .rev()
            .filter(|it| namespace.is_some_and(|labels| it.namespace_selector.matches(labels)));
        matching
            .map(|it| &it.rules)
            .chain([&self.rules])
            .find_map(|rules| rules.get(rule.id).copied())
    }
}
