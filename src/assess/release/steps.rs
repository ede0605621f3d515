//! What a canary's steps do, however long pods take. A play follows it, and it answers without one.

use std::time::Duration;

use crate::argo::rollout::RolloutSpec;
use crate::argo::strategy::{Pause, Step};
use crate::argo::{ExperimentSpec, GoDuration, Rollout, Site, SiteKind};
use crate::assess::experiment::{Cutoff, Ending, ending};
use crate::assess::{Length, Possible, Schedule};

/// What ends a step. One that holds several things ends with the first of them, in Argo's order.
pub(super) enum Wait<'a> {
    Pause(&'a Pause),
    Pods,
    Experiment(&'a ExperimentSpec),
    Analysis,
    Plugin,
    Nothing,
}

impl<'a> Wait<'a> {
    pub fn of(step: &'a Step) -> Self {
        match step {
            Step { pause: Some(pause), .. } => Self::Pause(pause),
            _ if scales(step) => Self::Pods,
            Step { experiment: Some(experiment), .. } => Self::Experiment(experiment),
            Step { analysis: Some(_), .. } => Self::Analysis,
            Step { plugin: Some(_), .. } => Self::Plugin,
            _ => Self::Nothing,
        }
    }
}

pub(super) fn scales(step: &Step) -> bool {
    step.set_weight.is_some() || step.set_canary_scale.is_some()
}

/// The time that some steps take, less the time that pods take to start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// The timed pauses and experiments, added up.
    pub timed: Duration,
    /// A step waits for a person, an analysis or a plugin as well.
    pub is_open_ended: bool,
}

impl Window {
    pub fn of(steps: &[Step]) -> Self {
        steps.iter().map(length).fold(Self::default(), |window, length| Self {
            timed: window.timed.saturating_add(length.unwrap_or_default()),
            is_open_ended: window.is_open_ended || length.is_none(),
        })
    }

    /// When the metric could first fail, if the steps run out before that.
    pub fn misses_failure(&self, schedule: &Schedule) -> Option<Duration> {
        schedule.soonest_failure().filter(|failure| !self.is_open_ended && *failure > self.timed)
    }

    /// When the metric has passed, if more than one of its intervals is left then.
    pub fn outlasts(&self, schedule: &Schedule) -> Option<Duration> {
        let Length::Finite(end) = schedule.latest_pass() else { return None };
        (end.saturating_add(schedule.interval) < self.timed).then_some(end)
    }
}

/// `None` if no clock ends the step.
fn length(step: &Step) -> Option<Duration> {
    match Wait::of(step) {
        Wait::Pause(_) => timed_pause(step),
        Wait::Experiment(experiment) => match ending(experiment) {
            Ending::AtDuration(length) => Some(length),
            _ => None,
        },
        Wait::Analysis | Wait::Plugin => None,
        Wait::Pods | Wait::Nothing => Some(Duration::ZERO),
    }
}

pub fn timed_pause(step: &Step) -> Option<Duration> {
    match step.pause.as_ref()?.length() {
        GoDuration::Known(length) => Some(length),
        _ => None,
    }
}

/// The index of the step that starts the canary's pods. With none, they start as the steps run out.
pub fn first_step_with_pods(steps: &[Step]) -> usize {
    steps.iter().position(Step::starts_pods).unwrap_or(steps.len())
}

/// The index of the step at which background analysis starts, which may lie beyond the steps.
pub(crate) fn background_start(spec: &RolloutSpec) -> Option<usize> {
    let analysis = spec.block(SiteKind::Background)?;
    // With no steps there is no index to compare `startingStep` with.
    Some(if spec.steps().is_empty() { 0 } else { analysis.first_step() })
}

/// `None` if background analysis never starts.
pub(crate) fn beside_background(spec: &RolloutSpec) -> Option<&[Step]> {
    spec.steps().get(background_start(spec)?..)
}

/// The least that background analysis runs before pods are started; `None` if it starts after them.
pub(crate) fn background_before_pods(spec: &RolloutSpec) -> Option<Duration> {
    let before = spec.steps().get(background_start(spec)?..first_step_with_pods(spec.steps()))?;
    Some(Window::of(before).timed)
}

pub(crate) fn has_analysis_from(spec: &RolloutSpec, step: usize) -> bool {
    spec.steps().iter().skip(step).any(Step::runs_analysis)
}

pub(crate) fn has_experiment_that_waits(spec: &RolloutSpec) -> bool {
    let mut experiments = spec.steps().iter().filter_map(|step| step.experiment.as_deref());
    experiments.any(|experiment| ending(experiment) == Ending::WhenRequiredPass)
}

/// Whether the Rollout has analysis, and none that would notice pods that never become ready.
pub(crate) fn analysis_waits_for_pods(Rollout { spec, .. }: &Rollout) -> bool {
    let has = |site| spec.block(site).is_some_and(|analysis| analysis.has_templates());
    let is_watched = has(SiteKind::Background) && background_before_pods(spec).is_some();
    // An experiment has a progress deadline of its own, and fails the release when that passes.
    let is_tried_first = spec.steps()[..first_step_with_pods(spec.steps())]
        .iter()
        .filter_map(|step| step.experiment.as_ref())
        .any(|experiment| experiment.templates.iter().any(super::experiment::is_new));
    let blocks = [SiteKind::Background, SiteKind::PrePromotion, SiteKind::PostPromotion];
    (blocks.into_iter().any(has) || has_analysis_from(spec, 0)) && !is_watched && !is_tried_first
}

/// Whether the release leaves a metric at `site` the time that it needs to fail.
pub(crate) fn has_time_to_fail(
    spec: &RolloutSpec,
    site: &Site<'_>,
    schedule: Option<Schedule>,
) -> Possible {
    if let Some((experiment, _)) = site.experiment {
        let Ending::AtDuration(end) = ending(experiment) else { return Possible::Yes };
        return schedule.map_or(Possible::Unknown, |schedule| {
            let Cutoff { fit, failures_needed, .. } = Cutoff::at(end, &schedule);
            failures_needed.is_some_and(|needed| needed <= fit).into()
        });
    }
    if site.kind != SiteKind::Background {
        return Possible::Yes;
    }
    match (beside_background(spec).map(Window::of), schedule) {
        (None, _) => Possible::Never,
        (Some(window), Some(it)) if window.misses_failure(&it).is_none() => Possible::Yes,
        // Pods that are slow to start make the steps last longer.
        _ => Possible::Unknown,
    }
}
