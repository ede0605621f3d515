//! Why a gate did not stop a broken release.

use std::time::Duration;

use super::metric::{Measurements, Sight, stops};
use super::run::Run;
use super::{GatePlan, MetricPlan, Options};
use crate::argo::{Phase, SiteKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Miss {
    pub cause: Cause,
    /// The one that came closest to stopping it, unless the cause lies with the whole gate.
    pub metric: Option<usize>,
    /// When it would have, had the run not been terminated.
    pub would_stop_at: Option<Duration>,
}

/// From the furthest from stopping the release to the closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    NoTemplates,
    /// Its step also has `setCanaryScale`, and ends when the pods are up.
    Dropped,
    /// `startingStep` is never reached, or nothing is left to wait for by then.
    NeverStarted,
    /// The options' focus leaves its metrics out.
    OutOfFocus,
    DryRun,
    /// The conditions give nothing but passes.
    CannotFail,
    /// The count is used up before the limit is passed.
    LimitTooHigh,
    /// `failureLimit: -1`, with no count.
    LimitDisabled,
    /// It ran while the new version had no pod.
    NoCanaryPod,
    /// Its experiment starts no pod of the new version, and there is no other.
    OnlyStablePods,
    /// It used up its measurements, or too many of them, before the pods were ready.
    EndedTooSoon,
    /// It was terminated before its first measurement of the pods.
    StartedTooLate,
    /// It was terminated, by the end of the steps or of its experiment, before enough had failed.
    CutOff,
    /// As `CutOff`, but Jobs that took no time would have failed soon enough.
    JobTooSlow,
}

impl From<Cause> for Miss {
    fn from(cause: Cause) -> Self {
        Self { cause, metric: None, would_stop_at: None }
    }
}

impl Miss {
    /// Of a run that ended at `end` without stopping the release.
    pub(super) fn of(
        gate: &GatePlan<'_>,
        run: &Run,
        end: Duration,
        options: &Options<'_>,
    ) -> Option<Self> {
        let of_metric = |(index, metric)| {
            let (cause, would_stop_at) = cause(gate, metric, run, end, options)?;
            Some(Self { cause, metric: Some(index), would_stop_at })
        };
        gate.metrics.iter().enumerate().rev().filter_map(of_metric).max_by_key(|miss| miss.cause)
    }
}

fn cause(
    gate: &GatePlan<'_>,
    metric: &MetricPlan<'_>,
    run: &Run,
    end: Duration,
    options: &Options<'_>,
) -> Option<(Cause, Option<Duration>)> {
    let (schedule, worst) = (metric.schedule.as_ref()?, metric.worst());
    let with_jobs_of = |job_time| Measurements::new(schedule, run.start, run.sight, job_time);
    let measurements = with_jobs_of(options.pod_start);
    let (stop, verdict) = measurements.end(worst);
    let stops_in_time = |(at, verdict)| stops(verdict) && at < end;
    let cause = match schedule.limits.when_all(worst) {
        _ if !options.focus.covers(metric) => Cause::OutOfFocus,
        _ if metric.is_dry_run => Cause::DryRun,
        _ if !stops(worst) => Cause::CannotFail,
        Some((Phase::Successful, _)) => Cause::LimitTooHigh,
        None => Cause::LimitDisabled,
        _ if run.sight == Sight::Never => match gate.site.kind {
            SiteKind::Experiment => Cause::OnlyStablePods,
            SiteKind::Background if stop <= end => Cause::EndedTooSoon,
            _ => Cause::NoCanaryPod,
        },
        _ if !stops(verdict) => Cause::EndedTooSoon,
        _ if stops_in_time(with_jobs_of(Duration::ZERO).end(worst)) => Cause::JobTooSlow,
        _ if measurements.first_with_pods() >= end => Cause::StartedTooLate,
        _ => Cause::CutOff,
    };
    Some((cause, (cause >= Cause::StartedTooLate).then_some(stop)))
}
