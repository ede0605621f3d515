//! The specs of Services, Deployments and autoscalers, and the keys of Secrets and ConfigMaps.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::argo::POD_HASH_LABEL;
use crate::argo::pod::{PodLabels, PodTemplate};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Service {
    selector: PodLabels,
    /// Empty means ClusterIP.
    #[serde(rename = "type")]
    pub service_type: String,
}

impl Service {
    /// Without the pod hash, which Argo adds and moves.
    pub fn selector(&self) -> impl Iterator<Item = (&str, &str)> {
        self.selector.iter().filter(|(key, _)| *key != POD_HASH_LABEL)
    }

    /// Whether it selects one ReplicaSet only.
    pub fn has_pod_hash(&self) -> bool {
        self.selector.iter().any(|(key, _)| key == POD_HASH_LABEL)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Deployment {
    pub replicas: Option<i32>,
    pub template: PodTemplate,
}

/// Overlays differ in their images, which no rule here reads.
impl PartialEq for Deployment {
    fn eq(&self, other: &Self) -> bool {
        (self.replicas, &self.template.labels) == (other.replicas, &other.template.labels)
    }
}

/// An HPA or a ScaledObject.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Autoscaler {
    #[serde(rename = "scaleTargetRef")]
    pub target: ScaleTarget,
    #[serde(alias = "minReplicaCount")]
    pub min_replicas: Option<i32>,
    #[serde(alias = "maxReplicaCount")]
    pub max_replicas: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ScaleTarget {
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

/// As KEDA fills it in. An HPA must name its kind.
impl Default for ScaleTarget {
    fn default() -> Self {
        Self { api_version: String::new(), kind: "Deployment".to_owned(), name: String::new() }
    }
}

/// Of a Secret or a ConfigMap. No value is kept.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Data")]
pub(crate) struct Keys(pub BTreeSet<String>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    data: BTreeMap<String, IgnoredAny>,
    string_data: BTreeMap<String, IgnoredAny>,
    binary_data: BTreeMap<String, IgnoredAny>,
}

impl From<Data> for Keys {
    fn from(Data { data, string_data, binary_data }: Data) -> Self {
        Self([data, string_data, binary_data].into_iter().flat_map(BTreeMap::into_keys).collect())
    }
}
