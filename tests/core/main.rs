//! Tests of the library: oracles, rules and properties.

mod condition_language;
