//! The patterns of `dryRun` and `measurementRetention`.

pub mod dry_run_matches_nothing;
pub mod dry_run_too_wide;
