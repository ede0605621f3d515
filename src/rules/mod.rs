//! The rules, one file each, and the engine that asks them.

mod finding;
mod rule;

pub use finding::{Edit, Finding, Level, SiteKind, Subject};
pub use rule::Rule;
