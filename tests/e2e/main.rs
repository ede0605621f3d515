//! The real binary, installed by the real chart, behind a real API server: `docs/testing.md`.

// Helpers that are not `#[test]` functions fail a test by panicking too.
#![allow(clippy::unwrap_used)]

pub mod support;

mod chart;
mod operations;
mod own_certificates;
mod registration;
mod self_managed_ca;
mod admission;
mod policy;
mod retries;
