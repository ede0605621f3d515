//! Released names of `cluster`.

use std::sync::Arc;

use crate::argo::Labels;
pub use crate::cluster::inventory_reader::InventoryReader as Survey;
use crate::cluster::{Lookups, read_namespace};

impl Lookups<'_> {
    /// From the cache, or else from the API server. None if they cannot be read.
    pub async fn namespace(&mut self, name: &str) -> Arc<Labels> {
        if let Some(labels) = self.cache.namespace(name) {
            return labels;
        }
        let read = read_namespace(self.api, name, self.deadline).await;
        Arc::new(read.map_err(|failure| self.failures.push(failure)).unwrap_or_default())
    }
}
