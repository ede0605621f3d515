//! An aborted release that a plain retry would not test again.

use super::release;
use crate::rules::{Check, Findings, HistoryScope, Level, Rule};

pub static RULE: Rule = Rule::new(
    "retry-would-be-stale",
    Level::Warn,
    include_str!("../../../docs/rules/retry-would-be-stale.md"),
    &[Check::History(check)],
);

fn check(scope: &HistoryScope<'_>, findings: &mut Findings) {
    let (Some(rollout), Some(denial)) = (scope.rollout(), scope.retry_denial) else { return };
    let message = format!(
        "{} is aborted, and a plain retry would be denied as {}.\n{}",
        release(rollout, rollout.metadata.revision()),
        denial.rule.id,
        denial.message,
    );
    findings.add(denial.path.clone(), message, &denial.fix).subject.site = denial.subject.site;
}
