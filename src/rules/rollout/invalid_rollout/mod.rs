//! A Rollout that Argo marks InvalidSpec, after its `ValidateRolloutSpec`.

mod canary;
mod pod;
mod routers;
mod steps;
mod workload;

pub(crate) use workload::is_about_the_workload;

use crate::argo::rollout::RolloutSpec;
use crate::argo::strategy::{AntiAffinity, BlueGreen};
use crate::argo::{Controller, FieldPath};
use crate::rules::{Check, Finding, Findings, Level, RolloutScope, Rule};

pub static RULE: Rule = Rule::new(
    "invalid-rollout",
    Level::Deny,
    include_str!("../../../../docs/rules/invalid-rollout.md"),
    &[Check::Rollout(check)],
);

const DEFAULT_HISTORY: i32 = 10;

struct Refusals<'a> {
    findings: &'a mut Findings,
    controller: &'a Controller,
}

impl Refusals<'_> {
    fn add(&mut self, path: FieldPath, problem: impl AsRef<str>, fix: impl Into<String>) {
        self.push(path, problem, fix);
    }

    fn push(
        &mut self,
        path: FieldPath,
        problem: impl AsRef<str>,
        fix: impl Into<String>,
    ) -> &mut Finding {
        let field = path.keys().collect::<Vec<_>>().join(".");
        let message = format!(
            "{}.\nArgo marks the Rollout InvalidSpec, and nothing is released.",
            problem.as_ref()
        );
        self.findings.add(path, message, fix).about(field)
    }
}

fn check(scope: &RolloutScope<'_>, findings: &mut Findings) {
    let refusals = &mut Refusals { findings, controller: scope.controller };
    let spec = &scope.rollout.spec;
    check_numbers(spec, refusals);
    workload::check(scope.rollout, refusals);
    let path = || FieldPath::of("spec.strategy");
    match (&spec.strategy.canary, &spec.strategy.blue_green) {
        (Some(canary), None) => {
            canary::check(canary, refusals);
            if let Some(routing) = &canary.traffic_routing {
                routers::check(routing, scope.rollout.routers(), refusals);
            }
            steps::check(canary, refusals);
            check_anti_affinity(canary.anti_affinity.as_ref(), "canary", refusals);
        }
        (None, Some(blue_green)) => {
            check_blue_green(spec, blue_green, refusals);
            check_anti_affinity(blue_green.anti_affinity.as_ref(), "blueGreen", refusals);
        }
        (None, None) => match scope.rollout.empty_strategy {
            Some(key) => refusals.add(
                path().at(key),
                format!("{key} is empty (null), so the Rollout has no strategy"),
                match key {
                    "canary" => {
                        "indent its steps under it, or write canary: {} for a plain rolling update"
                    }
                    _ => "set activeService under it, to the Service that takes live traffic",
                },
            ),
            None => refusals.add(
                path(),
                "the strategy has neither canary nor blueGreen",
                "add one; canary: {} is a plain rolling update",
            ),
        },
        (Some(_), Some(_)) => {
            refusals.add(path(), "the strategy has both canary and blueGreen", "keep one of them");
        }
    }
}

fn check_numbers(spec: &RolloutSpec, refusals: &mut Refusals<'_>) {
    let path = |field| FieldPath::of("spec").at(field);
    for (field, value) in [
        ("minReadySeconds", spec.min_ready_seconds),
        ("revisionHistoryLimit", spec.revision_history_limit.unwrap_or(DEFAULT_HISTORY)),
    ] {
        if value < 0 {
            refusals.add(path(field), format!("{field} is negative"), "set it to 0 or more");
        }
    }
    let ready = u64::try_from(spec.min_ready_seconds).unwrap_or(0);
    if spec.progress_deadline().as_secs() <= ready && spec.min_ready_seconds >= 0 {
        refusals.add(
            path("progressDeadlineSeconds"),
            format!("the progress deadline is not longer than minReadySeconds: {ready}"),
            format!("set progressDeadlineSeconds above {ready}"),
        );
    }
}

fn check_blue_green(spec: &RolloutSpec, blue_green: &BlueGreen, refusals: &mut Refusals<'_>) {
    let path = |field| FieldPath::of("spec.strategy.blueGreen").at(field);
    match (blue_green.active_service.as_str(), blue_green.preview_service.as_str()) {
        ("", "") => refusals.add(
            path("activeService"),
            "blueGreen has no activeService",
            "set activeService to the Service that takes live traffic",
        ),
        (active, preview) if active == preview => refusals.add(
            path("previewService"),
            "activeService and previewService are the same Service",
            "name a second Service, or remove previewService",
        ),
        _ => {}
    }
    let history = spec.revision_history_limit.unwrap_or(DEFAULT_HISTORY);
    if let Some(kept) = blue_green.scale_down_delay_revision_limit.filter(|kept| *kept > history) {
        refusals.add(
            path("scaleDownDelayRevisionLimit"),
            format!("scaleDownDelayRevisionLimit is above the revisionHistoryLimit of {history}"),
            format!("lower it, or set revisionHistoryLimit: {kept}"),
        );
    }
}

fn check_anti_affinity(
    anti_affinity: Option<&AntiAffinity>,
    strategy: &'static str,
    refusals: &mut Refusals<'_>,
) {
    let Some(AntiAffinity { preferred, required }) = anti_affinity else { return };
    let path = || FieldPath::of("spec.strategy").at(strategy).at("antiAffinity");
    if preferred.is_some() == required.is_some() {
        refusals.add(
            path(),
            "antiAffinity does not have exactly one rule",
            "write either requiredDuringSchedulingIgnoredDuringExecution: {} or \
             preferredDuringSchedulingIgnoredDuringExecution: {weight: 1}",
        );
    } else if let Some(rule) = preferred.as_ref().filter(|it| !(1..=100).contains(&it.weight)) {
        refusals.add(
            path().at("preferredDuringSchedulingIgnoredDuringExecution.weight"),
            format!("antiAffinity has a weight of {}", rule.weight),
            "set a weight from 1 to 100",
        );
    }
}
