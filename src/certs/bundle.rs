//! Keeps `caBundle` right in a webhook configuration. We patch it, and never create one.

use std::fmt::Debug;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration, WebhookClientConfig,
};
use kube::Resource;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Error;
use super::named::Named;

pub trait Configuration: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug {
    fn webhooks(&self) -> impl Iterator<Item = (&String, &WebhookClientConfig)>;
}

impl Configuration for ValidatingWebhookConfiguration {
    fn webhooks(&self) -> impl Iterator<Item = (&String, &WebhookClientConfig)> {
        self.webhooks.iter().flatten().map(|hook| (&hook.name, &hook.client_config))
    }
}

impl Configuration for MutatingWebhookConfiguration {
    fn webhooks(&self) -> impl Iterator<Item = (&String, &WebhookClientConfig)> {
        self.webhooks.iter().flatten().map(|hook| (&hook.name, &hook.client_config))
    }
}

/// `None` if it does not exist: an operator may have deleted one of the two to switch it off.
pub async fn read<K: Configuration>(object: &Named<K>) -> Result<Option<K>, Error> {
    match object.get().await {
        Err(Error::Missing(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// Whether anything had to be written.
pub async fn publish<K: Configuration>(
    object: &Named<K>,
    seen: Option<&K>,
    bundle: &str,
) -> Result<bool, Error> {
    let Some(seen) = seen else { return Ok(false) };
    let client_config = json!({ "caBundle": BASE64_STANDARD.encode(bundle) });
    let stale: Vec<Value> = seen
        .webhooks()
        .filter(|(_, client)| {
            client.ca_bundle.as_ref().is_none_or(|has| has.0 != bundle.as_bytes())
        })
        .map(|(name, _)| json!({ "name": name, "clientConfig": client_config }))
        .collect();
    if stale.is_empty() {
        return Ok(false);
    }
    object.patch(seen, json!({ "webhooks": stale })).await?;
    tracing::info!(object = object.label, "published the CA bundle");
    Ok(true)
}
