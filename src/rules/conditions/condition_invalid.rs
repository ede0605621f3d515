//! A condition that no result could satisfy or fail.

use super::{ALWAYS_ERRORS, ceiling, mend, rewrite, shown, text_of};
use crate::argo::ProviderKind;
use crate::condition::{Cause, Conditions, Fault, Side, Stop};
use crate::rules::{Check, Level, MetricScope, Reports, Rule};

pub static RULE: Rule = Rule::new(
    "condition-invalid",
    Level::Deny,
    include_str!("../../../docs/rules/condition-invalid.md"),
    &[Check::Measurement(check)],
);

fn check(scope: &MetricScope<'_>, reports: &mut Reports) {
    let metric = &scope.metric;
    if let Some(survey) = &scope.reach().survey {
        for broken in survey.broken.iter().filter(|broken| broken.is_invalid) {
            report(scope, broken.side, &broken.fault, reports);
        }
    } else if metric.provider.kind() == Some(ProviderKind::Plugin) {
        let conditions =
            Conditions::new(&metric.success_condition, &metric.failure_condition, scope.controller);
        for side in Side::BOTH {
            if let Some(Err(Stop::Fault(fault))) = conditions.side(side) {
                report(scope, side, fault, reports);
            }
        }
    }
}

fn report(scope: &MetricScope<'_>, side: Side, fault: &Fault, reports: &mut Reports) {
    let text = text_of(&scope.metric, side);
    let level = ceiling(&scope.metric, side);
    let consequence = match scope.metric.provider.kind() {
        Some(ProviderKind::Plugin) => {
            "If the plugin evaluates it as Argo does, every measurement is an Error."
        }
        Some(ProviderKind::Web) => {
            "Every JSON reply is an Error, which aborts the release, and any other passes unread."
        }
        _ => ALWAYS_ERRORS,
    };
    let column = text.get(..fault.span.start).unwrap_or_default().chars().count() + 1;
    let message = format!(
        "{} has a {} that Argo cannot evaluate: {fault} (character {column} of `{}`).\n{consequence}",
        scope.title(),
        side.field(),
        shown(text),
    );
    mend::report(scope, side, message, || advice(scope, fault), reports).at_most(level);
}

fn advice(scope: &MetricScope<'_>, fault: &Fault) -> String {
    let forms = scope.reach().survey.as_ref().map_or(&[][..], |survey| survey.results.forms);
    let example = format!("{} < 0.05", rewrite::number_in(forms));
    match fault.cause {
        Cause::UnknownName => format!(
            "use result, the only variable, as in {example}; an arg is written {{{{args.NAME}}}}"
        ),
        Cause::TooNew => "write it without that, or upgrade Argo Rollouts".to_owned(),
        _ => format!("write a comparison in the expr language, with no units, such as {example}"),
    }
}
