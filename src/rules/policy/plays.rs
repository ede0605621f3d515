//! The plays by which a policy judges a release.

use std::cell::OnceCell;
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

/// The releases in which only some metrics count. Each is played once, however many policies ask.
pub(super) struct Plays<'a, 's> {
    pub scope: &'a RolloutScope<'s>,
    /// With `None`, any metric counts that is shown to be able to fail.
    templates: Option<Vec<&'a ObjectRef>>,
    /// If only this one counts.
    pub metric: Option<&'a str>,
    sound: OnceCell<Release>,
    broken: [OnceCell<Release>; 2],
    /// The built-in rules' broken release, where that spares the two above.
    shared: OnceCell<Option<&'a Release>>,
}

impl<'a, 's> Plays<'a, 's> {
    pub fn new(
        scope: &'a RolloutScope<'s>,
        templates: Option<Vec<&'a ObjectRef>>,
        metric: Option<&'a str>,
    ) -> Self {
        let (sound, broken, shared) = Default::default();
        Self { scope, templates, metric, sound, broken, shared }
    }

    pub fn sound(&self) -> &Release {
        let play = || self.scope.release.play(&self.options(Scenario::Sound, Duration::ZERO));
        self.sound.get_or_init(play)
    }

    /// The first play of a broken release whose outcome and traffic are not `acceptable`. Where no
    /// step waits for a gate, quick pods leave it less time and slow Jobs need more, so both are tried.
    pub fn broken_unless(&self, acceptable: impl Fn(&Release) -> bool) -> Option<&Release> {
        let options = |pod_start| self.options(Scenario::Broken, pod_start);
        let release = &self.scope.release;
        let shared = self.shared.get_or_init(|| release.broken_like(&options(Duration::ZERO)));
        if shared.is_some_and(&acceptable) {
            return None;
        }
        let mut sites = self.scope.runs.iter().filter_map(RunScope::site_kind);
        let is_timed = sites.any(|it| !it.is_inline());
        let pod_starts = [Duration::ZERO].into_iter().chain(is_timed.then_some(DEFAULT_POD_START));
        std::iter::zip(&self.broken, pod_starts)
            .map(|(play, pod_start)| play.get_or_init(|| release.play(&options(pod_start))))
            .find(|release| !acceptable(release))
    }

    /// Only the time that is certain to pass counts, so a manual pause takes none.
    fn options(&self, scenario: Scenario, pod_start: Duration) -> Options<'_> {
        let templates = self.templates.as_deref();
        // The organisation vouches for its own templates.
        let focus = Focus { templates, metric: self.metric, needs_proof: templates.is_none() };
        let options = Options::new(scenario).resuming_pauses();
        Options { pod_start, focus, has_a_replica: true, ..options }
    }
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
pub(super) fn once<K, V>(
    known: &mut Vec<(K, V)>,
    key: K,
    is_same: impl Fn(&K) -> bool,
    work: impl FnOnce() -> V,
) -> &mut V {
    let place = known.iter().position(|(other, _)| is_same(other)).unwrap_or_else(|| {
        known.push((key, work()));
        known.len() - 1
    });
    &mut known[place].1
}
