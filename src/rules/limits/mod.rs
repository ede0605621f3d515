//! One metric: its count, its limits and its times.

pub mod cannot_fail;
pub mod cannot_pass;
pub mod condition_ignored;
pub mod invalid_metric;
pub mod limit_not_a_number;
pub mod metric_never_ends;
pub mod passes_without_success;
