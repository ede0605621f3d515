//! Rejects Argo Rollouts analysis settings that would promote a broken release or abort a good one.
//!
//! [`api`] is what the library offers. `docs/architecture.md` has the map of the rest.

pub mod api;

mod backtest;
mod compat;
mod engine;
mod parallel;
mod prometheus;
mod render;

// The paths under these were released, so they stay public; `compat` holds those that have moved.
#[doc(hidden)]
pub mod admission;
#[doc(hidden)]
pub mod argo;
#[doc(hidden)]
pub mod assess;
#[doc(hidden)]
pub mod audit;
#[doc(hidden)]
pub mod certs;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod condition;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod policy;
#[doc(hidden)]
pub mod promql;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod server;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod text;
