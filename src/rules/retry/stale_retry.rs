//! A retry that an earlier failed run would abort at once.

use super::remedy::remedy;
use crate::argo::{FieldPath, SiteKind};
use crate::assess::retry::Outcome;
use crate::rules::{Check, Findings, Level, RetryScope, Rule};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "stale-retry",
    Level::Deny,
    include_str!("../../../docs/rules/stale-retry.md"),
    &[Check::Retry(check)],
)
.across_objects()
.offering_waiver("to retry as it is");

fn check(scope: &RetryScope<'_>, findings: &mut Findings) {
    let Outcome::Aborts(site, run) = scope.retry.outcome(scope.controller) else { return };
    let message = format!(
        "this retry would not be tested again: Argo keeps the {site} of the last attempt.\n\
         AnalysisRun {} is {}, so the release would be aborted again at once.",
        quoted(&run.id.name),
        run.status.phase,
    );
    let finding = findings.add(FieldPath::of("status.abort"), message, remedy(scope));
    finding.at_site(site).resting_on([&run.id]);
    if site == SiteKind::Background && scope.retry.may_drop_background_run() {
        finding.at_most(Level::Warn);
    }
}
