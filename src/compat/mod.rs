//! Released names that the product itself does not use, so that programs written against them keep
//! compiling. Each module here is re-exported by the module of the same name, and only wraps the
//! engine. Nothing else imports from here; `hack/semver.sh` proves that no name is lost.

pub(crate) mod admission;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod cluster;
pub(crate) mod policy;
mod report;
pub(crate) mod rules;
