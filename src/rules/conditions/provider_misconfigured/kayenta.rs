//! Kayenta thresholds that decide nothing, and scopes that the provider refuses.

use super::{Review, is_only_an_arg};
use crate::argo::Version;
use crate::argo::provider::{Kayenta, KayentaScope};

pub(super) fn check(settings: &Kayenta, review: &mut Review<'_, '_>) {
    let verdict = match settings.threshold.map(|threshold| threshold.pass) {
        Some(pass @ ..=0) => Some((pass, "Every score passes, so a broken release is promoted.")),
        Some(pass @ 101..) => Some((pass, "No score passes, so no release is promoted.")),
        _ => None,
    };
    if let Some((pass, consequence)) = verdict {
        let problem = format!("passes at a score of {pass}, and scores go from 0 to 100");
        review.report(
            "threshold.pass",
            &problem,
            consequence,
            "set threshold.pass to a score such as 90",
        );
    }
    let can_choose_start = settings.lookback || !review.scope.metric.interval.is_empty();
    let fault = settings
        .scopes
        .iter()
        .enumerate()
        .find_map(|(index, scope)| Some((index, scope_fault(scope, can_choose_start)?)));
    // Before, the API server itself demands every start and end.
    if let Some((index, (problem, fix))) = fault.filter(|_| review.is_at_least(Version::V1_9)) {
        let finding = review.refuse("scopes", problem, fix);
        finding.path = std::mem::take(&mut finding.path).index(index);
    }
}

fn scope_fault(
    scope: &KayentaScope,
    can_choose_start: bool,
) -> Option<(&'static str, &'static str)> {
    let (control, experiment) = (&scope.control_scope, &scope.experiment_scope);
    let is_unpaired =
        |a: &str, b: &str| a.is_empty() != b.is_empty() && !is_only_an_arg(a) && !is_only_an_arg(b);
    if is_unpaired(&control.start, &experiment.start) || is_unpaired(&control.end, &experiment.end)
    {
        Some((
            "gives a start or an end to only one of controlScope and experimentScope",
            "set it in both, or in neither",
        ))
    } else if control.start.is_empty() && experiment.start.is_empty() && !can_choose_start {
        Some((
            "has a scope with no start time, and no interval or lookback to work one out from",
            "set start in both scopes, or the metric's interval, or lookback: true",
        ))
    } else {
        None
    }
}
