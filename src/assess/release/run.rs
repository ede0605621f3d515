//! What an AnalysisRun will do if it is left to run.

use std::time::Duration;

use super::metric::{Measurements, Sight, stops};
use super::{Defect, NEVER, Options, Plan, Scenario};
use crate::argo::Phase;

#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub gate: usize,
    pub start: Duration,
    pub sight: Sight,
    /// When it first judges new pods with a metric that could stop a broken release.
    pub judges: Duration,
    /// When the last such metric ends.
    pub watches_until: Duration,
    pub end: Duration,
    pub verdict: Phase,
}

impl Run {
    pub fn forecast(
        plan: &Plan<'_>,
        options: &Options<'_>,
        gate: usize,
        start: Duration,
        sight: Sight,
    ) -> Self {
        let planned = &plan.gates[gate];
        let (judges, end, verdict) = (NEVER, NEVER, Phase::Running);
        let mut run = Self { gate, start, sight, judges, watches_until: start, end, verdict };
        match planned.defect {
            Some(Defect::Errors) => return Self { end: start, verdict: Phase::Error, ..run },
            Some(Defect::NoRun) => return run,
            None => {}
        }
        let mut last_end = start;
        for metric in &planned.metrics {
            let Some(schedule) = &metric.schedule else { continue };
            let measurements = Measurements::new(schedule, start, sight, options.pod_start);
            let worst =
                if options.focus.covers(metric) { metric.worst() } else { Phase::Successful };
            let if_broken = measurements.end(worst);
            let (end, verdict) = match options.scenario {
                Scenario::Broken => if_broken,
                Scenario::Sound | Scenario::NeverReady => measurements.end(Phase::Successful),
            };
            last_end = last_end.max(end);
            if metric.is_dry_run {
                continue;
            }
            if stops(worst) && stops(if_broken.1) && measurements.first_with_pods() <= end {
                run.judges = run.judges.min(measurements.first_with_pods());
                run.watches_until = run.watches_until.max(end);
            }
            // The first metric to end badly terminates the others.
            if stops(verdict) && (end, run.verdict) < (run.end, verdict) {
                (run.end, run.verdict) = (end, verdict);
            }
        }
        if !stops(run.verdict) && last_end < NEVER && planned.doubt(gate).is_none() {
            (run.end, run.verdict) = (last_end, Phase::Successful);
        }
        if sight == Sight::Never || run.judges > run.end {
            run.judges = NEVER;
        }
        run
    }

    pub fn will_stop(&self) -> bool {
        stops(self.verdict) && self.end < NEVER
    }

    /// Since when it has new pods before it.
    pub fn watches_from(&self) -> Duration {
        match self.sight {
            Sight::FromStart => self.start,
            Sight::After(ready) => ready,
            Sight::Never => NEVER,
        }
    }
}
