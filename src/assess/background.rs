//! How long a canary's steps keep its background analysis running.

use std::time::Duration;

use super::experiment::{Ending, ending};
use super::{Length, Schedule};
use crate::argo::GoDuration;
use crate::argo::strategy::Step;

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
    match (&step.pause, &step.experiment) {
        (Some(_), _) => timed_pause(step),
        (_, Some(experiment)) => match ending(experiment) {
            Ending::AtDuration(length) => Some(length),
            _ => None,
        },
        _ => (step.analysis.is_none() && step.plugin.is_none()).then_some(Duration::ZERO),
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
