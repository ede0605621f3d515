//! Retries of an aborted Rollout.

mod remedy;
pub mod retry_hangs;
pub mod retry_skips_analysis;
pub mod stale_retry;
