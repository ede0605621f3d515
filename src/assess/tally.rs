//! The counters that Argo keeps for a metric.

use crate::argo::{MetricResult, Phase};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u64,
    pub failed: u64,
    pub inconclusive: u64,
    pub errors: u64,
    pub passes_in_a_row: u64,
    pub errors_in_a_row: u64,
}

impl Tally {
    /// The measurements that use up `count`; an Error does not.
    pub fn counted(&self) -> u64 {
        self.passed + self.failed + self.inconclusive
    }

    /// Every finished measurement.
    pub fn taken(&self) -> u64 {
        self.counted() + self.errors
    }

    /// After `times` more measurements that all end in `phase`.
    #[must_use]
    pub fn after(mut self, phase: Phase, times: u64) -> Self {
        let total = match phase {
            _ if times == 0 => return self,
            Phase::Running | Phase::Pending => return self,
            Phase::Successful => &mut self.passed,
            Phase::Failed => &mut self.failed,
            Phase::Inconclusive => &mut self.inconclusive,
            Phase::Error => &mut self.errors,
        };
        *total += times;
        let streak = |so_far: u64, of: Phase| if phase == of { so_far + times } else { 0 };
        self.passes_in_a_row = streak(self.passes_in_a_row, Phase::Successful);
        self.errors_in_a_row = streak(self.errors_in_a_row, Phase::Error);
        self
    }
}

impl From<&MetricResult> for Tally {
    fn from(result: &MetricResult) -> Self {
        Self {
            passed: result.successful.into(),
            failed: result.failed.into(),
            inconclusive: result.inconclusive.into(),
            errors: result.error.into(),
            passes_in_a_row: result.consecutive_success.into(),
            errors_in_a_row: result.consecutive_error.into(),
        }
    }
}
