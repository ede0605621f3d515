//! Metrics that run a Job.

pub mod job_deleted_too_soon;
pub mod job_rejected;
pub mod job_without_deadline;
