//! Rejects Argo Rollouts analysis settings that would promote a broken release or abort a good one.
//!
//! Imports point one way, downwards; `docs/architecture.md` has the map.

pub mod admission;
pub mod argo;
pub mod assess;
pub mod audit;
pub mod certs;
pub mod check;
pub mod cli;
pub mod cluster;
mod compat;
pub mod condition;
pub mod files;
mod parallel;
pub mod policy;
pub mod promql;
pub mod report;
pub mod rules;
pub mod server;
pub mod simulate;
pub mod text;
