//! Tests of the library: oracles, rules and properties.

// Helpers that are not `#[test]` functions fail a test by panicking too.
#![allow(clippy::unwrap_used)]

mod condition_language;
mod condition_properties;
mod condition_rules;
mod promql;
mod rule_pages;
pub mod support;
mod admission;
mod defaults;
mod policy;
mod retries;
mod reviewing;
mod verdicts;
