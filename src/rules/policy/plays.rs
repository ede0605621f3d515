//! The plays by which a policy judges a release.

use std::time::Duration;

use super::demands::RequiredTemplate;
use crate::argo::{FieldPath, Member, ObjectRef};
use crate::assess::release::{DEFAULT_POD_START, Focus, Options, Release, Scenario};
use crate::rules::{Finding, RolloutScope, RunScope};

/// What a policy finds lacking, before it is put in that policy's name.
#[derive(Clone)]
pub(super) struct Breach {
    pub path: FieldPath,
    pub problem: String,
    pub fix: String,
}

/// Only the time that is certain to pass counts, so a manual pause takes none.
pub(super) fn certain(scenario: Scenario, focus: Focus<'_>) -> Options<'_> {
    let options = Options::new(scenario).resuming_pauses();
    Options { pod_start: Duration::ZERO, focus, has_a_replica: true, ..options }
}

/// The first play of a broken release that is not `acceptable`. Where no step waits for a gate,
/// quick pods leave it less time and slow Jobs need more, so both are tried.
pub(super) fn broken_play_unless(
    scope: &RolloutScope<'_>,
    focus: Focus<'_>,
    acceptable: impl Fn(&Release) -> bool,
) -> Option<Release> {
    let is_timed = scope.runs.iter().any(|run| run.site_kind().is_some_and(|it| !it.is_inline()));
    let pod_starts = [Duration::ZERO].into_iter().chain(is_timed.then_some(DEFAULT_POD_START));
    pod_starts
        .map(|pod_start| {
            scope.release.play(&Options { pod_start, ..certain(Scenario::Broken, focus) })
        })
        .find(|release| !acceptable(release))
}

/// The required template in a run, with all that it nests. Empty if the run lacks it.
pub(super) fn family<'a>(run: &RunScope<'a>, required: &RequiredTemplate) -> Vec<&'a Member> {
    let members = &run.merged.members;
    let mut family = Vec::from_iter(members.iter().find(|it| required.is(&it.template)));
    let mut next = 0;
    while let Some(member) = family.get(next).copied() {
        for reference in &member.template.spec.templates {
            let id = reference.target("");
            let is_it =
                |it: &&Member| it.template.id.kind == id.kind && it.template.id.name == id.name;
            if !family.iter().any(is_it) {
                family.extend(members.iter().find(is_it));
            }
        }
        next += 1;
    }
    family
}

/// So that the templates are read afresh before a denial.
pub(super) fn rest_on_templates(finding: &mut Finding, scope: &RolloutScope<'_>) {
    let ids: Vec<&ObjectRef> =
        scope.runs.iter().flat_map(RunScope::template_ids).take(32).collect();
    finding.resting_on(ids);
}

/// Works out each distinct question once, however many policies ask it.
pub(super) fn once<K: PartialEq, V>(
    known: &mut Vec<(K, V)>,
    key: K,
    work: impl FnOnce() -> V,
) -> &V {
    let place = known.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        known.push((key, work()));
        known.len() - 1
    });
    &known[place].1
}
