//! A release whose pods can crash for ever without being analysed or aborted.

use std::time::Duration;

use crate::argo::strategy::Step;
use crate::argo::{FieldPath, Rollout, SiteKind, format_duration};
use crate::assess::Length;
use crate::assess::background::first_step_with_pods;
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};

pub static RULE: Rule = Rule::new(
    "no-abort-on-deadline",
    Level::Warn,
    include_str!("../../../docs/rules/no-abort-on-deadline.md"),
    &[Check::Rollout(check)],
);

fn check(scope: &RolloutScope<'_>, findings: &mut Findings) {
    let spec = &scope.rollout.spec;
    if spec.aborts_on_deadline() || !analysis_waits_for_pods(scope.rollout) {
        return;
    }
    let message = "analysis starts only once the new pods are ready, and progressDeadlineAbort is off.\n\
                   If they crash, the release is never analysed and never aborted: it stays Degraded.";
    let path = FieldPath::of("spec.progressDeadlineAbort");
    if spec.strategy.blue_green.is_none() {
        findings.add(path, message, "set progressDeadlineAbort: true");
        return;
    }
    // The deadline keeps running through a blue-green analysis.
    let analysis = scope.runs.iter().filter_map(|run| run.soonest_end()).max();
    let longer = match analysis {
        Some(Length::Finite(length)) if length > Duration::ZERO => {
            let deadline = super::deadline_for(length).max(spec.progress_deadline().as_secs());
            format!(
                "progressDeadlineSeconds: {deadline}, longer than the {} of analysis",
                format_duration(length)
            )
        }
        _ => "a progressDeadlineSeconds longer than the analysis".to_owned(),
    };
    findings.add(path, message, format!("set progressDeadlineAbort: true, with {longer}"));
}

/// Whether the Rollout has analysis, and none that would notice pods that never become ready.
pub(crate) fn analysis_waits_for_pods(rollout: &Rollout) -> bool {
    let block = |site| rollout.spec.block(site).filter(|analysis| analysis.has_templates());
    let steps = rollout.spec.steps();
    let first_wait = first_step_with_pods(steps);
    let background = block(SiteKind::Background);
    let is_watched =
        background.is_some_and(|analysis| steps.is_empty() || analysis.first_step() <= first_wait);
    // An experiment has a progress deadline of its own, and fails the release when that passes.
    let is_tried_first = steps[..first_wait]
        .iter()
        .filter_map(|step| step.experiment.as_ref())
        .any(|experiment| experiment.templates.iter().any(|pods| pods.spec_ref == "canary"));

    let has_analysis =
        background.or(block(SiteKind::PrePromotion)).or(block(SiteKind::PostPromotion)).is_some()
            || steps.iter().any(Step::runs_analysis);
    has_analysis && !is_watched && !is_tried_first
}
