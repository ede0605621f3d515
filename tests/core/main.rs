//! Tests of the library: oracles, rules and properties.

mod condition_language;
mod rule_pages;
pub mod support;
