//! How long a canary's steps keep its background analysis running, under its released path.

pub use super::release::steps::{Window, first_step_with_pods, timed_pause};
