//! The little that is kept of a pod template.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::pod_fault::PodFault;
use super::probe::Key;
use super::shape::{Block, List};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct PodTemplate {
    pub labels: PodLabels,
    /// Whether a container declares a port. Without one, an experiment makes no Service.
    pub has_port: bool,
    /// Only labels and annotations make Argo take a template for present.
    pub has_metadata: bool,
    /// Something other than a map stands where the labels belong.
    pub has_unknown_labels: bool,
    /// Empty unless it was read as a [`JudgedPod`](super::pod_spec::JudgedPod).
    pub faults: Box<[PodFault]>,
}

/// Keys and values in one allocation, since every cached Rollout has some.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PodLabels(Box<str>);

/// No valid label holds it.
const SEPARATOR: char = '\0';

impl PodLabels {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut parts = self.0.split_terminator(SEPARATOR);
        std::iter::from_fn(move || parts.next().zip(parts.next()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Goes through them all: to look up many keys, collect [`Self::iter`] into a map.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }
}

impl<'de> Deserialize<'de> for PodLabels {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Packing;

        impl<'de> Visitor<'de> for Packing {
            type Value = PodLabels;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map of labels")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut labels: A) -> Result<PodLabels, A::Error> {
                let mut packed = String::with_capacity(128);
                while let Some((Key(key), value)) = labels.next_entry()? {
                    let value = match value {
                        Value::Null => continue,
                        Value::String(text) => text,
                        unquoted => unquoted.to_string(),
                    };
                    for part in [&*key, &value] {
                        packed.extend(part.split(SEPARATOR));
                        packed.push(SEPARATOR);
                    }
                }
                Ok(PodLabels(packed.into()))
            }
        }

        from.deserialize_map(Packing)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PodMetadata {
    labels: Block<PodLabels>,
}

impl PodMetadata {
    pub fn labels(self) -> PodLabels {
        self.labels.0.unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TemplateMetadata {
    labels: Block<PodLabels>,
    annotations: Block<HasEntries>,
}

struct HasEntries(bool);

impl<'de> Deserialize<'de> for HasEntries {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Looking;

        impl<'de> Visitor<'de> for Looking {
            type Value = HasEntries;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<HasEntries, A::Error> {
                let mut has_any = false;
                while let Some((IgnoredAny, value)) = map.next_entry::<_, Option<IgnoredAny>>()? {
                    has_any |= value.is_some();
                }
                Ok(HasEntries(has_any))
            }
        }

        from.deserialize_map(Looking)
    }
}

impl PodTemplate {
    pub(super) fn new(metadata: Block<TemplateMetadata>, has_port: bool) -> Self {
        let is_odd = metadata.is_odd();
        let TemplateMetadata { labels, annotations } = metadata.0.unwrap_or_default();
        let has_unknown_labels = is_odd || labels.is_odd();
        let labels = labels.0.unwrap_or_default();
        let has_metadata = !labels.is_empty() || annotations.0.is_some_and(|it| it.0);
        Self { labels, has_port, has_metadata, has_unknown_labels, faults: Box::default() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    metadata: Block<TemplateMetadata>,
    spec: Block<PodSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodSpec {
    containers: List<Block<Container>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    ports: List<IgnoredAny>,
}

impl From<Written> for PodTemplate {
    fn from(Written { metadata, spec }: Written) -> Self {
        let containers = spec.0.and_then(|spec| spec.containers.0).unwrap_or_default();
        let mut ports = containers.into_iter().filter_map(|container| container.0?.ports.0);
        Self::new(metadata, ports.any(|ports| !ports.is_empty()))
    }
}
