//! What a person calls the cluster that we talk to.

use std::path::Path;

use kube::config::Kubeconfig;

/// From the kubeconfig that `Api::connect` reads. `None` in a pod, which has none.
pub(crate) fn cluster_name(file: Option<&Path>, context: Option<&str>) -> Option<String> {
    let config = file.map_or_else(Kubeconfig::read, Kubeconfig::read_from).ok()?;
    let context = context.or(config.current_context.as_deref())?;
    let cluster = &config.contexts.iter().find(|it| it.name == context)?.context.as_ref()?.cluster;
    // Installers give every cluster the same name, and people then rename the context.
    Some(if cluster == context {
        cluster.clone()
    } else {
        format!("{cluster} (context {context})")
    })
}
