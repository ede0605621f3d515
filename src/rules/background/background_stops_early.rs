//! Background analysis that is over while the steps go on.

use std::time::Duration;

use crate::argo::format_duration;
use crate::assess::background::Window;
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};

pub static RULE: Rule = Rule::new(
    "background-stops-early",
    Level::Warn,
    include_str!("../../../docs/rules/background-stops-early.md"),
    &[Check::Rollout(check)],
);

fn check(scope: &RolloutScope<'_>, findings: &mut Findings) {
    let Some((site, run, steps)) = super::watched(scope) else { return };
    let window = Window::of(steps);
    let mut ends = run.gating().map(|metric| window.outlasts(&metric.schedule()?));
    let end = ends.try_fold(Duration::ZERO, |latest, end| Some(latest.max(end?)));
    let has_metrics = run.merged.is_complete() && run.gating().next().is_some();
    let Some(end) = end.filter(|_| has_metrics) else { return };

    let when = match end.is_zero() {
        true => "as soon as it starts".to_owned(),
        false => format!("after {}", format_duration(end)),
    };
    let message = format!(
        "background analysis is over {when}, and the steps beside it take at least {}.\n\
         Argo does not start it again, so it misses whatever goes wrong later.",
        format_duration(window.timed),
    );
    let fix = "give its metrics an interval and no count, so that they measure until the steps end";
    findings.add(site.path.clone(), message, fix).at_site(site.kind).resting_on(run.template_ids());
}
