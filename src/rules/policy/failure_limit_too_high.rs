//! A gate that tolerates more failures than the organisation allows.

use super::demands::Demands;
use super::unknown::report_unseen_metrics;
use crate::argo::FieldPath;
use crate::rules::{Check, Findings, Level, MetricScope, PassedArg, Rule, RunScope};
use crate::text::{counted, quoted};

pub static RULE: Rule = Rule::new(
    "failure-limit-too-high",
    Level::Deny,
    include_str!("../../../docs/rules/failure-limit-too-high.md"),
    &[Check::RunDemand(check)],
)
.across_objects();

fn check(run: &RunScope<'_>, policies: &[&Demands], findings: &mut Findings) {
    // The lowest bound that the run is known to keep to.
    let mut met: Option<u32> = None;
    for demands in policies {
        let Some(most) = demands.failure_limit else { continue };
        report_unseen_metrics(run, demands, findings);
        if met.is_some_and(|met| met <= most) {
            continue;
        }
        let earlier = findings.all.len();
        for metric in run.gating().filter(|metric| run.answers_for(metric.member)) {
            let Some(problem) = excess(metric, most) else { continue };
            let message = format!(
                "{} {problem}.\nPolicy {} allows a failureLimit of at most {most}.",
                metric.title(),
                quoted(demands.policy),
            );
            let path = metric.path().at("failureLimit");
            let finding =
                demands.report(findings, path, message, format!("set failureLimit: {most}"));
            PassedArg::place(
                run,
                metric,
                &FieldPath::of("failureLimit"),
                finding.about(&metric.written.name),
            );
        }
        if findings.all.len() == earlier {
            met = Some(most);
        }
    }
}

fn excess(scope: &MetricScope<'_>, most: u32) -> Option<String> {
    match scope.metric.failure_limit.as_ref()?.as_argo_reads_it().map(u32::try_from) {
        Some(Ok(limit)) => {
            (limit > most).then(|| format!("tolerates {}", counted(limit, "failure")))
        }
        Some(Err(_)) => Some("has its failureLimit turned off".into()),
        // A template alone waits for its callers.
        None => {
            scope.site.map(|_| "has a failureLimit whose value is unknown, as from a Secret".into())
        }
    }
}
