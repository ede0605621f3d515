//! One metric's measurements, as a stretch of passes and a stretch of something else.

use std::time::Duration;

use super::{NEVER, fitting, times};
use crate::argo::Phase;
use crate::assess::Schedule;

/// More passes than any count asks for, and few enough to add to.
const MANY: u64 = 1 << 62;
/// Even with no interval, a measurement waits for the controller's next pass.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

/// When a run has ready pods of the new version before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sight {
    FromStart,
    /// They became ready during the run. What finishes at that very time has not seen them.
    After(Duration),
    Never,
}

/// When a metric's measurements finish.
#[derive(Clone, Copy)]
pub(super) struct Measurements<'a> {
    schedule: &'a Schedule,
    first: Duration,
    period: Duration,
    /// How many finish before there are new pods to see.
    blind: u64,
}

impl<'a> Measurements<'a> {
    pub fn new(schedule: &'a Schedule, start: Duration, sight: Sight, job_time: Duration) -> Self {
        let each = if schedule.is_instant() { Duration::ZERO } else { job_time };
        let first = start.saturating_add(schedule.initial_delay).saturating_add(each);
        let period = schedule.interval.saturating_add(each).max(SHORTEST_PERIOD);
        let blind = match sight {
            Sight::FromStart => 0,
            Sight::After(ready) => {
                ready.checked_sub(first).map_or(0, |span| fitting(period, span).min(MANY - 1) + 1)
            }
            Sight::Never => MANY,
        };
        Self { schedule, first, period, blind }
    }

    /// When the first that sees new pods finishes, if the metric lasts that long.
    pub fn first_with_pods(&self) -> Duration {
        self.finish_of(self.blind + 1)
    }

    /// When and how the metric ends, if those that see new pods end in `phase` and the others pass.
    pub fn end(&self, phase: Phase) -> (Duration, Phase) {
        let limits = &self.schedule.limits;
        let so_far = limits.replay(&[(Phase::Successful, self.blind)]);
        match limits.needed_to_end(&so_far, phase) {
            Some(more) if so_far.taken() < MANY => {
                (self.finish_of(so_far.taken() + more), limits.verdict(&so_far.after(phase, more)))
            }
            _ => (NEVER, Phase::Running),
        }
    }

    fn finish_of(&self, nth: u64) -> Duration {
        self.first.saturating_add(times(self.period, nth.saturating_sub(1)))
    }
}

/// Whether a run in this phase aborts or pauses the release.
pub(super) fn stops(phase: Phase) -> bool {
    phase.is_finished() && phase != Phase::Successful
}
