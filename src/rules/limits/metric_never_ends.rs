//! An endless metric in a place that waits for it.

use crate::argo::{Args, FieldPath, Limit, SiteKind};
use crate::assess::Count;
use crate::rules::{Check, Findings, Level, MetricScope, PassedArg, Rule, RunScope};

pub static RULE: Rule = Rule::new(
    "metric-never-ends",
    Level::Deny,
    include_str!("../../../docs/rules/metric-never-ends.md"),
    &[Check::Run(check)],
);

/// What Argo puts in for an arg with no default when it validates a template.
const STAND_IN: &str = "dummy-value";

fn check(run: &RunScope<'_>, findings: &mut Findings) {
    let Some(site) = run.site else { return };
    for scope in &run.metrics {
        // `limit-not-a-number` has the cause.
        if !scope.is_dry_run && scope.metric.count.as_ref().is_some_and(Limit::is_misread) {
            continue;
        }
        let is_endless = Count::of(scope.metric) == Some(Count::Endless);
        let hangs =
            is_endless && scope.limits().is_some_and(|limits| limits.passes_in_a_row.is_none());
        let is_refused = endlessness_invalidates_spec(scope);

        let (problem, harm, fix) = if is_refused
            && !is_endless
            && scope.written.count == Some(Limit::FromArg)
        {
            (
                "has an interval, and no count with its template's own default args",
                "Argo checks the template with those, whatever is passed, and marks the Rollout InvalidSpec",
                "give the arg behind count a default above 0",
            )
        } else if is_refused {
            (ENDLESS, "Argo marks the Rollout InvalidSpec, and nothing is released", ADD_COUNT)
        } else if hangs && (site.kind.is_inline() || site.is_required_for_completion()) {
            (ENDLESS, "The release waits for it for ever", ADD_COUNT)
        } else {
            continue;
        };
        let message =
            format!("{} {problem}, but {} has to end.\n{harm}.", scope.title(), site.kind);
        let finding = findings.add(scope.path().join(&FieldPath::of("count")), message, fix);
        finding.about(&scope.written.name);
        let passed = if is_refused { Vec::new() } else { PassedArg::all(run, scope) };
        match passed.iter().find(|arg| arg.field == FieldPath::of("count")) {
            Some(arg) => {
                finding.fix = "set a count above 0".to_owned();
                arg.take_blame(run, scope, finding);
            }
            None => run.place_in(scope.member, finding),
        }
    }
}

const ENDLESS: &str = "has an interval and no count";
const ADD_COUNT: &str = "add a count, or use the template as background analysis";

pub(crate) fn endlessness_invalidates_spec(scope: &MetricScope<'_>) -> bool {
    scope.site_kind().is_some_and(SiteKind::is_inline) && is_endless_on_own_defaults(scope)
}

fn is_endless_on_own_defaults(scope: &MetricScope<'_>) -> bool {
    if let Some(count) = Count::of(scope.written) {
        return count == Count::Endless;
    }
    let mut defaults = Args::declared(&scope.member.template.spec.args);
    defaults.fill_unknown(STAND_IN);
    Count::of(&scope.written.with_args(&defaults)) == Some(Count::Endless)
}
