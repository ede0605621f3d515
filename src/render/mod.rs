//! Helm charts and kustomize overlays: finding them, rendering them with the user's own programs,
//! and tracing what comes out to the files that a person edits.

mod build;
mod chart;
mod find;
mod library;
mod needs;
mod overlay;
mod pointers;
mod program;
mod settings;
mod target;
mod trace;

pub(crate) use build::{Edits, Renderer};
pub(crate) use find::{altering_overlays, keep_only, switched_off, targets};
pub(crate) use library::Library;
pub(crate) use settings::{Allowance, Mode, Settings};
pub(crate) use target::Target;
pub(crate) use trace::{At, Origin, Spot, Tracer};
