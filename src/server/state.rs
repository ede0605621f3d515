//! What all requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::watch;

use super::body::Budget;
use super::confirmations::Confirmations;
use super::metrics::Metrics;
use crate::argo::ArgoVersion;
use crate::certs::Certificates;
use crate::cluster::{Api, Recorder, Watches};
use crate::engine::Engine;
use crate::policy::FullConfig;

pub(super) struct State {
    pub config: watch::Sender<Arc<FullConfig>>,
    /// `None` until the first try at detecting it.
    pub argo_version: watch::Sender<Option<ArgoVersion>>,
    /// Detected, for a config that guards gates and names none.
    pub controller_users: watch::Sender<Arc<[String]>>,
    pub cluster: Option<Cluster>,
    pub certificates: Certificates,
    pub metrics: Metrics,
    pub budget: Budget,
    pub is_stopping: AtomicBool,
}

pub(super) struct Cluster {
    pub api: Api,
    pub watches: Watches,
    pub confirmations: Confirmations,
    /// `None` if Events are turned off.
    pub recorder: Option<Recorder>,
}

impl State {
    pub fn config(&self) -> Arc<FullConfig> {
        Arc::clone(&self.config.borrow())
    }

    pub fn recorder(&self) -> Option<&Recorder> {
        self.cluster.as_ref()?.recorder.as_ref()
    }

    pub fn engine<'a>(&self, config: &'a FullConfig) -> Engine<'a> {
        Engine::at(jiff::Timestamp::now(), config, self.argo_version.borrow().unwrap_or_default())
    }
}
