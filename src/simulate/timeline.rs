//! Measurements in order, up to the verdict.

use super::event::{Event, measure};
use super::{Measurement, Row, SimulationError};
use crate::argo::{Controller, Metric, Phase};
use crate::assess::{Limits, Schedule, Tally};

/// Of more like measurements than this, only the first and the last few get a row.
const MAX_LIKE_ROWS: u64 = 6;
const ROWS_AT_EACH_END: u64 = 2;
/// How many measurements are shown of a metric that does not end.
const ENDLESS_ROWS: u64 = 3;

#[derive(Clone, Debug)]
pub struct Timeline {
    pub limits: Limits,
    pub schedule: Option<Schedule>,
    pub rows: Vec<Row>,
    pub is_terminated: bool,
    /// More of the same measurements would never end it.
    pub is_endless: bool,
    /// The events that were given for after the verdict.
    pub unused: usize,
}

impl Timeline {
    pub fn new(limits: Limits, schedule: Option<Schedule>) -> Self {
        let rows = Vec::new();
        Self { limits, schedule, rows, is_terminated: false, is_endless: false, unused: 0 }
    }

    pub fn tally(&self) -> Tally {
        self.rows.last().map(|row| row.tally).unwrap_or_default()
    }

    pub fn verdict(&self) -> Phase {
        if self.is_terminated {
            return self.limits.verdict_if_terminated(&self.tally());
        }
        self.limits.verdict(&self.tally())
    }

    pub fn follow(
        mut self,
        events: &[Event],
        metric: &Metric,
        controller: &Controller,
    ) -> Result<Self, SimulationError> {
        for event in events {
            match event {
                _ if self.verdict().is_finished() => self.unused += 1,
                Event::Terminate => self.is_terminated = true,
                Event::Outcome(phase) => self.take(&(*phase).into(), 1),
                Event::Result(result) => self.take(&measure(result, metric, controller)?, 1),
            }
        }
        Ok(self)
    }

    /// The same measurement, again and again, until the verdict.
    pub fn repeat(mut self, measurement: &Measurement) -> Self {
        let needed = self.limits.needed_to_end(&self.tally(), measurement.phase);
        self.is_endless = needed.is_none();
        let needed = needed.unwrap_or(ENDLESS_ROWS);
        let skipped = if needed > MAX_LIKE_ROWS { needed - 2 * ROWS_AT_EACH_END } else { 0 };
        for row in 0..needed - skipped {
            self.take(measurement, if row == ROWS_AT_EACH_END { skipped + 1 } else { 1 });
        }
        self
    }

    /// Adds a row for the last of `times` like measurements.
    fn take(&mut self, measurement: &Measurement, times: u64) {
        let before_it = self.tally().after(measurement.phase, times - 1);
        self.rows.push(Row {
            time: self.schedule.map(|schedule| schedule.time_after(&before_it)),
            measurement: measurement.clone(),
            tally: before_it.after(measurement.phase, 1),
        });
    }
}
