//! The edge to a Prometheus server. It calls one address, within limits, and prints no secret.

mod access;
mod client;
mod grid;
mod queries;
mod reply;

pub(crate) use access::{Access, Credentials};
pub(crate) use client::{Bounds, Client};
pub(crate) use grid::{DAY, Grid, HOUR, MINUTE, Millis, SECOND, gcd, length, millis};
pub(crate) use reply::{Reply, Series, Trouble};
