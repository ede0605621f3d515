//! The edge towards the API server: reading it, caching what reviews need, and writing Events,
//! policy reports and our Lease.

mod api;
mod argo_version;
mod cache;
mod events;
mod fresh;
mod lease;
mod policy_reports;
mod store;
mod survey;
mod watch;

pub use api::{Api, ApiError, ConnectError, Resource, is_object_name};
pub use argo_version::detect_argo_version;
pub use cache::Cache;
pub use events::{Delivery, EventWriter, Recorder};
pub use fresh::{Lookups, read_retry_objects};
pub use lease::Lease;
pub use policy_reports::write_policy_reports;
pub use survey::{Survey, namespaces_matching};
pub use watch::{Health, Watches};
