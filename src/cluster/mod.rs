//! The edge towards the API server: reading it, and caching what reviews need.

mod api;
mod argo_version;
mod cache;
mod fresh;
mod store;
mod watch;

pub use api::{Api, ApiError, ConnectError, Resource};
pub use argo_version::detect_argo_version;
pub use cache::Cache;
pub use fresh::{Lookups, read_retry_objects};
pub use watch::{Health, Watches};
