//! A Rollout's strategy, and the analyses in it.

pub mod analysis_before_canary;
pub mod analysis_required;
pub mod analysis_without_templates;
pub mod deadline_cuts_analysis;
pub mod invalid_rollout;
pub mod no_abort_on_deadline;
pub mod step_skips_analysis;

use std::time::Duration;

/// A progress deadline in seconds that leaves an analysis of this length room: half again, in whole minutes.
fn deadline_for(analysis: Duration) -> u64 {
    analysis.as_secs().div_ceil(40).max(1).saturating_mul(60)
}
