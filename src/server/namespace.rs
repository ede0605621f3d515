//! The labels that set a review's mode and overrides, and how far they can be trusted.

use std::sync::Arc;

use tokio::time::Instant;

use super::state::Cluster;
use crate::argo::Labels;
use crate::cluster::{Api, read_namespace};

pub(super) struct Namespace<'a> {
    name: &'a str,
    pub labels: Arc<Labels>,
    /// Whether the labels are the cache's, and this review has not asked the API server.
    is_from_cache: bool,
    /// Why the labels are only a guess.
    pub failure: Option<String>,
}

impl<'a> Namespace<'a> {
    /// `name` is empty for a cluster-scoped object, which has no labels to go by.
    pub async fn find(cluster: &Cluster, name: &'a str, deadline: Instant) -> Self {
        let cached = cluster.watches.cache.namespace(name);
        let is_from_cache = cached.is_some();
        let mut namespace =
            Self { name, labels: cached.unwrap_or_default(), is_from_cache, failure: None };
        if !is_from_cache && !name.is_empty() {
            namespace.read(&cluster.api, deadline).await;
        }
        namespace
    }

    /// Reads afresh what came from the cache. Returns whether the labels turned out to differ.
    pub async fn confirm(&mut self, cluster: &Cluster, deadline: Instant) -> bool {
        let confirmations = &cluster.confirmations;
        if !std::mem::take(&mut self.is_from_cache)
            || confirmations.suffice(self.name, Instant::now())
        {
            return false;
        }
        let differs = self.read(&cluster.api, deadline).await;
        confirmations.note(self.name, !differs && self.failure.is_none(), Instant::now());
        differs
    }

    async fn read(&mut self, api: &Api, deadline: Instant) -> bool {
        match Box::pin(read_namespace(api, self.name, deadline)).await {
            Ok(labels) if labels == *self.labels => false,
            Ok(labels) => {
                self.labels = Arc::new(labels);
                true
            }
            Err(failure) => {
                self.failure = Some(failure);
                false
            }
        }
    }
}
