//! `/mutate`: the safe defaults, and the repair of a stale retry.

use super::patchable::{applicable, may_edit_spec};
use super::validate::judge_retried;
use super::{Decision, Facts, Review, Write};
use crate::argo::rollout::RolloutStatus;
use crate::argo::{Object, Rollout};
use crate::policy::{Mode, StaleRetry, defaults_for};
use crate::rules::{Edit, Finding, Level};
use crate::text::quoted;

pub fn mutate(review: &Review<'_>, write: &Write, facts: &Facts<'_>) -> Decision {
    let changes = match write {
        Write::Put { object, stored } => defaults(review, object, stored.as_ref(), facts),
        Write::Retry(rollout) if may_repair(facts) => repair(rollout, facts),
        _ => Vec::new(),
    };
    let mut decision = Decision { mode: facts.mode(), ..Decision::default() };
    for (edit, notice) in applicable(review, changes, |(edit, _)| &edit.path) {
        decision.patch.push(edit);
        decision.notices.extend(notice);
    }
    decision
}

/// Whether `/mutate` needs the objects of a retry.
pub fn may_repair(facts: &Facts<'_>) -> bool {
    facts.judge.config.stale_retry == StaleRetry::Repair && facts.mode() == Mode::Enforce
}

/// Why a plain retry would be denied where the mode is `enforce`, if it would be.
pub fn denial_of_retry(rollout: &Rollout, facts: &Facts<'_>) -> Option<Finding> {
    if facts.judge.config.stale_retry == StaleRetry::Repair && !repair(rollout, facts).is_empty() {
        return None;
    }
    judge_retried(rollout, facts).findings.into_iter().find(|finding| finding.level == Level::Deny)
}

/// An edit, and what to tell the user about it.
type Change = (Edit, Option<String>);

fn defaults(
    review: &Review<'_>,
    object: &Object,
    stored: Option<&Object>,
    facts: &Facts<'_>,
) -> Vec<Change> {
    let mut defaults = defaults_for(facts.judge.config, object, stored);
    defaults.retain(|default| match facts.mode() {
        Mode::Enforce => true,
        Mode::Warn | Mode::Audit => default.is_stored,
        Mode::Off => false,
    });
    if defaults.is_empty() || !may_edit_spec(review, stored) {
        return Vec::new();
    }
    defaults.into_iter().map(|default| (default.edit, default.notice)).collect()
}

fn repair(rollout: &Rollout, facts: &Facts<'_>) -> Vec<Change> {
    let is_stale =
        judge_retried(rollout, facts).findings.iter().any(|finding| finding.level >= Level::Warn);
    let repair = facts
        .retry
        .filter(|_| is_stale)
        .map(|objects| objects.retry_of(rollout).repair(facts.judge.version));
    let forget = |site| {
        let notice = format!(
            "[stale-retry] this retry gets a fresh {site}: the pointer to AnalysisRun {} of the last \
             attempt was removed, and the run is kept.",
            quoted(rollout.status.run_at(site)?),
        );
        Some((Edit { path: RolloutStatus::pointer_path(site)?, value: None }, Some(notice)))
    };
    repair
        .filter(|repair| !repair.must_wait)
        .into_iter()
        .flat_map(|repair| repair.forget)
        .filter_map(forget)
        .collect()
}
