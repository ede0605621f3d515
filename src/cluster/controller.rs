//! The accounts of Argo's controller, from its Deployments.

use std::collections::BTreeSet;

use serde_json::Value;

use super::api::{Api, ApiError, Resource};
use super::argo_version::CONTROLLER_LABEL;

pub(crate) async fn detect_controller_users(api: &Api) -> Result<Vec<String>, ApiError> {
    let mut users = BTreeSet::new();
    api.list(Resource::DEPLOYMENTS, "", CONTROLLER_LABEL, |json| {
        users.extend(user_of(&serde_json::from_str(json).unwrap_or_default()));
    })
    .await?;
    Ok(Vec::from_iter(users))
}

/// Argo's chart gives the dashboard the same label, and that acts for whoever opens it.
fn user_of(deployment: &Value) -> Option<String> {
    let (metadata, pod) = (&deployment["metadata"], &deployment["spec"]["template"]["spec"]);
    let account = pod["serviceAccountName"].as_str().unwrap_or("default");
    let names = [&metadata["name"], &metadata["labels"]["app.kubernetes.io/component"]];
    let is_dashboard =
        names.iter().filter_map(|it| it.as_str()).any(|it| it.ends_with("dashboard"));
    let namespace = metadata["namespace"].as_str().filter(|_| !is_dashboard)?;
    Some(format!("system:serviceaccount:{namespace}:{account}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dashboard_is_not_the_controller() {
        let user = |name: &str| {
            let spec = serde_json::json!({"template": {"spec": {"serviceAccountName": name}}});
            user_of(
                &serde_json::json!({"metadata": {"name": name, "namespace": "cd"}, "spec": spec}),
            )
        };
        assert_eq!(user("argo-rollouts").unwrap(), "system:serviceaccount:cd:argo-rollouts");
        assert_eq!(user("argo-rollouts-dashboard"), None);
    }
}
