//! What all requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::{Semaphore, watch};

use super::metrics::Metrics;
use crate::argo::ArgoVersion;
use crate::certs::Certificates;
use crate::cluster::{Api, Recorder, Watches};
use crate::policy::{Config, Judge};

pub(super) struct State {
    pub config: watch::Sender<Arc<Config>>,
    /// `None` until the first try at detecting it.
    pub argo_version: watch::Sender<Option<ArgoVersion>>,
    pub cluster: Option<Cluster>,
    pub certificates: Certificates,
    pub metrics: Metrics,
    /// Held while judging something large, so that such work takes one core at most.
    pub heavy_work: Semaphore,
    pub is_stopping: AtomicBool,
}

pub(super) struct Cluster {
    pub api: Api,
    pub watches: Watches,
    /// `None` if Events are turned off.
    pub recorder: Option<Recorder>,
}

impl State {
    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.config.borrow())
    }

    pub fn judge<'a>(&self, config: &'a Config) -> Judge<'a> {
        Judge::at(jiff::Timestamp::now(), config, self.argo_version.borrow().unwrap_or_default())
    }

    /// Heavy work waits its turn, and does not hold up the other requests on this thread.
    pub async fn run<T: Send>(&self, is_heavy: bool, work: impl FnOnce() -> T + Send) -> T {
        if !is_heavy {
            return work();
        }
        let _turn = self.heavy_work.acquire().await;
        tokio::task::block_in_place(|| on_own_thread(work))
    }
}

/// glibc keeps what a thread has freed for that thread, so heavy work that wandered over the pool
/// would leave its peak in each. A new thread inherits the memory of the last one that ended.
fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|cause| std::panic::resume_unwind(cause))
}
