//! Tests of the library: oracles, rules and properties.

mod condition_language;
mod condition_properties;
mod condition_rules;
mod promql;
mod rule_pages;
pub mod support;
