//! What becomes of a write.

use std::collections::BTreeSet;

use super::size::too_many_values;
use crate::argo::Unreadable;
use crate::engine::{Judgement, TooLarge, Waived};
use crate::policy::Mode;
use crate::rules::{Edit, Finding, Level};

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub mode: Mode,
    /// Warnings and denials; a denial here keeps its level even if it is waved through.
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
    /// Why denials do not block this write, if it has any and they do not.
    pub waved: Option<Pardon>,
    /// Warnings that come from no rule: a default that was added, a lookup that failed.
    pub notices: Vec<String>,
    pub patch: Vec<Edit>,
}

/// Why a write is admitted without a judgement.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CannotJudge {
    #[error("cannot read it: {0}")]
    Unreadable(Unreadable),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

impl CannotJudge {
    pub fn is_too_large(&self) -> bool {
        match self {
            Self::Unreadable(cause) => *cause == too_many_values(),
            Self::TooLarge(_) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pardon {
    ByMode,
    ByExemption,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Allowed,
    Warned,
    Patched,
    /// It has denials, and the mode or an exemption lets it through.
    WavedThrough,
    Denied,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Warned => "warned",
            Self::Patched => "patched",
            Self::WavedThrough => "waved_through",
            Self::Denied => "denied",
        }
    }
}

impl Decision {
    pub(super) fn new(mode: Mode, is_exempt: bool, judgement: Judgement) -> Self {
        let Judgement { findings, waived } = judgement;
        let pardon = match mode {
            Mode::Enforce => is_exempt.then_some(Pardon::ByExemption),
            _ => Some(Pardon::ByMode),
        };
        let waved = pardon.filter(|_| findings.iter().any(|it| it.level == Level::Deny));
        Self { mode, findings, waived, waved, ..Self::default() }
    }

    pub(crate) fn unchecked(mode: Mode, cause: &CannotJudge) -> Self {
        let notices = vec![format!("admitted this object unchecked: {cause}")];
        Self { mode, notices, ..Self::default() }
    }

    pub fn denials(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.level == Level::Deny)
    }

    pub fn outcome(&self) -> Outcome {
        if self.waved.is_some() {
            Outcome::WavedThrough
        } else if self.denials().next().is_some() {
            Outcome::Denied
        } else if !self.patch.is_empty() {
            Outcome::Patched
        } else if self.findings.is_empty() && self.notices.is_empty() {
            Outcome::Allowed
        } else {
            Outcome::Warned
        }
    }

    /// The rules that have a finding at `level`, joined by commas.
    pub fn rule_ids(&self, level: Level) -> String {
        ids_of(self.findings.iter().filter(|finding| finding.level == level))
    }

    pub fn waived_rule_ids(&self) -> String {
        ids_of(self.waived.iter().map(|waived| &waived.finding))
    }

    /// Whether a template that is out of date could make a denial false.
    pub fn denies_on_other_objects(&self) -> bool {
        self.denials().any(|finding| !finding.rests_on.is_empty())
    }
}

fn ids_of<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    Vec::from_iter(findings.map(|finding| finding.rule.id).collect::<BTreeSet<_>>()).join(",")
}
