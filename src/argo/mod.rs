//! Lenient typed views of Argo's resources, and the values in them.

mod object;
mod path;
mod version;

pub use object::{Kind, ObjectRef};
pub use path::{FieldPath, Segment};
pub use version::{ArgoVersion, Controller, Version, VersionError, VersionRange};
