//! A Rollout's `workloadRef`.

use serde::de::{IgnoredAny, MapAccess};

use super::shape::Scalar;

/// A field that is no text reads as a variable would: as unknown.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkloadRef {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub scale_down: String,
}

impl WorkloadRef {
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        block: &mut A,
    ) -> Result<(), A::Error> {
        let field = match key {
            "apiVersion" => &mut self.api_version,
            "kind" => &mut self.kind,
            "name" => &mut self.name,
            "scaleDown" => &mut self.scale_down,
            _ => return block.next_value::<IgnoredAny>().map(drop),
        };
        *field = match block.next_value()? {
            Scalar::Absent => String::new(),
            Scalar::Text(text) => text.into_owned(),
            Scalar::Number(_) | Scalar::Other => "${…}".to_owned(),
        };
        Ok(())
    }

    /// Empty for the core group, as in `v1`.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Whether Argo can take a pod template from it.
    pub fn is_supported(&self) -> bool {
        matches!(
            (self.group(), self.kind.as_str()),
            ("apps", "Deployment" | "ReplicaSet") | ("", "PodTemplate")
        )
    }
}
