//! A retry that would promote the release untested.

use super::remedy::remedy;
use crate::argo::{FieldPath, SiteKind};
use crate::assess::retry::Outcome;
use crate::rules::{Check, Findings, Level, RetryScope, Rule};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "retry-skips-analysis",
    Level::Deny,
    include_str!("../../../docs/rules/retry-skips-analysis.md"),
    &[Check::Retry(check)],
)
.across_objects()
.offering_waiver("to retry as it is");

fn check(scope: &RetryScope<'_>, findings: &mut Findings) {
    let retry = &scope.retry;
    let path = FieldPath::of("status.abort");
    match retry.outcome(scope.controller) {
        Outcome::PromotedOnCutRun(site, run) => {
            let message = format!(
                "this retry would skip the {site}: Argo keeps the run of the last attempt.\n\
                 The abort cut AnalysisRun {} short, which counts as Successful, so the release \
                 would be promoted on a test that never finished.",
                quoted(&run.id.name),
            );
            let finding = findings.add(path, message, remedy(scope));
            finding.resting_on([&run.id]);
            if site == SiteKind::Background
                && (retry.has_analysis_step_ahead() || retry.may_drop_background_run())
            {
                finding.at_most(Level::Warn);
            }
        }
        Outcome::PromotedAsRollback => {
            let message = format!(
                "this retry would promote the release untested: ReplicaSet {} is still scaling down.\n\
                 Argo takes a return to it for a rollback, and skips the analysis.",
                quoted(&retry.rollout.new_replica_set_name()),
            );
            findings.add(path, message, remedy(scope));
        }
        Outcome::Tested | Outcome::Aborts(..) => {}
    }
}
