//! Traffic that goes round the release. Argo refuses none of it, so none of it is denied.

pub mod blue_green_behind_alb;
pub mod deployment_still_runs;
pub mod experiment_gets_live_traffic;
pub mod job_gets_live_traffic;
pub mod service_bypasses_release;

use std::collections::BTreeMap;

use crate::argo::Rollout;
use crate::argo::neighbour::{Around, DestinationRule, Near, Service, VirtualService};

type Labels<'a> = BTreeMap<&'a str, &'a str>;

const MANAGED_BY: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";

/// Words in the name of a Service that is meant to reach every pod.
const FOR_ALL_PODS: [&str; 6] =
    ["metrics", "monitor", "monitoring", "prometheus", "headless", "discovery"];

fn pod_labels<'a>(rollout: &'a Rollout, around: Around<'a>) -> Option<Labels<'a>> {
    around.pod_labels(rollout).map(|(labels, _)| labels.iter().collect())
}

/// Those that send their clients to any pod with these labels: Argo pins them to no version, and no
/// router splits their traffic.
fn open_services<'a>(
    rollout: &Rollout,
    labels: &Labels<'_>,
    around: Around<'a>,
) -> Vec<Near<'a, Service>> {
    let mut services = around.services_selecting(labels);
    let pinned = rollout.services();
    services.retain(|it| {
        let name = it.object.name.as_str();
        !it.has_pod_hash()
            && it.object.annotation(MANAGED_BY).is_none()
            && !matches!(it.object.owner_kind.as_deref(), Some("Experiment" | "Rollout"))
            && pinned.iter().all(|other| other.name != name && !other.name.contains(['$', '{']))
            && around.rollouts_naming(name).next().is_none()
            && !name.split('-').any(|word| FOR_ALL_PODS.contains(&word))
            && !may_be_routed(rollout, it, around)
    });
    services
}

/// Whether it may be the name that clients call, and whose traffic the router then splits.
fn may_be_routed(rollout: &Rollout, service: &Near<'_, Service>, around: Around<'_>) -> bool {
    let canary = rollout.spec.strategy.canary.as_ref();
    let Some(routing) = canary.and_then(|it| it.traffic_routing.as_ref()) else { return false };
    let name = service.object.name.as_str();
    let is_it = |host: &str| host.split('.').next() == Some(name);
    let is_a_host = rollout.virtual_services().iter().any(|(named, _)| {
        let found =
            around.in_namespace(named.namespace).find::<VirtualService>(named.kind, named.name);
        found.found().is_none_or(|it| it.hosts.iter().any(|host| is_it(host)))
    });
    let has_subsets = rollout.destination_rule().is_some_and(|(named, _)| {
        around
            .find::<DestinationRule>(named.kind, named.name)
            .found()
            .is_none_or(|it| is_it(&it.host))
    });
    // We do not read where these take their traffic from.
    let is_other_mesh =
        routing.smi.is_some() || routing.app_mesh.is_some() || !routing.plugins.is_empty();
    is_a_host
        || has_subsets
        || routing.alb.as_ref().is_some_and(|alb| alb.root_service == name)
        || is_other_mesh && service.service_type != "LoadBalancer"
}
