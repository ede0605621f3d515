//! The little that is kept of a pod template.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::probe::Key;
use super::shape::{Block, List};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct PodTemplate {
    pub labels: PodLabels,
    /// Whether a container declares a port. Without one, an experiment makes no Service.
    pub has_port: bool,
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

    /// Goes through them all: to look up many keys, collect [`Self::iter`] into a map.
    #[cfg(test)]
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
struct Written {
    metadata: Block<PodMetadata>,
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
        Self {
            labels: metadata.0.map(PodMetadata::labels).unwrap_or_default(),
            has_port: ports.any(|ports| !ports.is_empty()),
        }
    }
}
