//! What a play supposes about the new version and the people around it.

use std::time::Duration;

use super::MetricPlan;
use crate::argo::ObjectRef;
use crate::assess::Possible;

/// Short, so that a gate gets little credit for time that only slow pods would give it.
pub(crate) const DEFAULT_POD_START: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scenario {
    /// Every measurement passes.
    Sound,
    /// Measurements pass while the new version has no ready pod. From then on each gets the worst
    /// verdict that its conditions allow. A Job is judged when it finishes.
    Broken,
    /// No new pod becomes ready, so every measurement passes.
    NeverReady,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<'a> {
    pub scenario: Scenario,
    /// How long new pods take to be ready, and Jobs to finish. Zero leaves the time that is certain
    /// to pass; what then happens at one instant still keeps its order.
    pub pod_start: Duration,
    /// A manual pause takes no time, where it would end the play. An Inconclusive run still does.
    pub resumes_pauses: bool,
    /// A Rollout that is scaled to zero is played as it will be when it has a pod again.
    pub has_a_replica: bool,
    pub focus: Focus<'a>,
}

impl Options<'_> {
    pub fn new(scenario: Scenario) -> Self {
        let focus = Focus::default();
        Self {
            scenario,
            pod_start: DEFAULT_POD_START,
            resumes_pauses: false,
            has_a_replica: false,
            focus,
        }
    }

    pub fn resuming_pauses(self) -> Self {
        Self { resumes_pauses: true, ..self }
    }
}

/// The metrics that count; by default all. The others always pass, and judge nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Focus<'a> {
    /// The templates that hold them. To count what one of them nests, list that too.
    pub templates: Option<&'a [&'a ObjectRef]>,
    /// As its template spells it.
    pub metric: Option<&'a str>,
    /// Only those whose conditions are shown to give a failure.
    pub needs_proof: bool,
}

impl Focus<'_> {
    pub fn covers(&self, metric: &MetricPlan<'_>) -> bool {
        self.templates.is_none_or(|templates| templates.contains(&metric.template))
            && self.metric.is_none_or(|name| name == metric.name)
            && (!self.needs_proof || metric.reach.fail == Possible::Yes)
    }
}
