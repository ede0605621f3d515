//! How templates combine into a run.

pub mod duplicate_metric;
pub mod template_breaks_user;
pub mod template_cycle;
pub mod template_not_found;
