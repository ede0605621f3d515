//! The edge that the API server calls: HTTPS for reviews, HTTP for probes and metrics.

mod admin;
mod audit_metrics;
mod auditor;
mod body;
mod connections;
mod decide;
pub mod limits;
mod listener;
mod metrics;
mod reload;
mod run;
mod state;
mod webhook;

pub use auditor::AuditSettings;
pub use listener::Listener;
pub use run::{Error, Settings, run};
pub use webhook::routes_for;
