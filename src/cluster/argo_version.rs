//! Argo's version, from the image tag of its controller.

use std::collections::BTreeSet;

use serde_json::Value;

use super::api::{Api, ApiError, Resource};
use crate::argo::{ArgoVersion, Version};

pub(super) const CONTROLLER_LABEL: &str = "app.kubernetes.io/name=argo-rollouts";

/// A digest, a tag that is no version, and versions that differ all mean unknown.
pub async fn detect_argo_version(api: &Api) -> Result<ArgoVersion, ApiError> {
    let mut versions = BTreeSet::new();
    api.list(Resource::DEPLOYMENTS, "", CONTROLLER_LABEL, |json| {
        versions.insert(version_of(&serde_json::from_str(json).unwrap_or_default()));
    })
    .await?;
    Ok(versions.pop_first().filter(|_| versions.is_empty()).flatten().into())
}

fn version_of(deployment: &Value) -> Option<Version> {
    let containers = deployment["spec"]["template"]["spec"]["containers"].as_array()?;
    let images = || containers.iter().filter_map(|container| container["image"].as_str());
    let image =
        images().find(|image| image.contains("argo-rollouts")).or_else(|| images().next())?;
    let (_, tag) = image.rsplit_once(':').filter(|_| !image.contains('@'))?;
    tag.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(images: &[&str]) -> Option<String> {
        let containers: Vec<_> =
            images.iter().map(|image| serde_json::json!({"image": image})).collect();
        let deployment =
            serde_json::json!({"spec": {"template": {"spec": {"containers": containers}}}});
        version_of(&deployment).map(|version| version.to_string())
    }

    #[test]
    fn only_a_version_tag_of_the_controller_counts() {
        assert_eq!(version(&["proxy:1.2.3", "mirror:5000/argo-rollouts:v1.8.3"]).unwrap(), "1.8.3");
        assert_eq!(version(&["mirror:5000/argo-rollouts"]), None);
        assert_eq!(version(&["argo-rollouts:latest"]), None);
        assert_eq!(version(&["argo-rollouts:v1.8.3@sha256:1.2"]), None);
    }
}
