//! Manifests in, findings out: what the tests of the rules share.

mod build;
mod judge;

pub use build::*;
pub use judge::*;
