//! The neighbour that a Rollout probably means by a name that nothing has.

use crate::argo::Rollout;
use crate::argo::neighbour::{
    Around, Deployment, HttpRoute, Ingress, Near, Neighbour, NeighbourKind, Service, VirtualService,
};
use crate::argo::references::Reference;
use crate::rules::renaming::is_renaming;

/// `taken` are the names of that kind which the Rollout uses.
pub(super) fn stand_in<'a>(
    rollout: &'a Rollout,
    around: Around<'a>,
    &Reference { kind, name, .. }: &Reference<'_>,
    taken: &[&str],
) -> Option<&'a Neighbour> {
    let is_free = |it: &Neighbour| it.owner_kind.is_none() && !taken.contains(&it.name.as_str());
    // "shop-redis" is like "shop", and another thing altogether.
    let may_be_own = |it: &Neighbour| {
        serves(rollout, around, it).unwrap_or(!around.is_in_cluster())
            || is_renaming(&rollout.id.name, name, &it.name)
    };
    let alike = around.named_like(kind, name, |it| is_free(it) && may_be_own(it));
    alike.or_else(|| {
        let mut all = candidates(rollout, around, kind).into_iter();
        all.find(|it| is_free(it) && serves(rollout, around, it) == Some(true))
    })
}

/// By the index where there is one, since a namespace can hold thousands.
fn candidates<'a>(
    rollout: &'a Rollout,
    around: Around<'a>,
    kind: NeighbourKind,
) -> Vec<&'a Neighbour> {
    fn certain<'a, V>(all: Vec<Near<'a, V>>) -> Vec<&'a Neighbour> {
        all.into_iter().filter(|it| it.is_certain).map(|it| it.object).collect()
    }
    match (kind, around.pod_labels(rollout), entry_service(rollout)) {
        (NeighbourKind::Service, Some((labels, _)), _) => {
            certain(around.services_selecting(&labels.iter().collect()))
        }
        (NeighbourKind::Ingress, _, Some(service)) => certain(around.ingresses_to(service)),
        _ => certain(around.some::<Neighbour>(kind)),
    }
}

/// Whether it leads to the Rollout's pods. `None` if nothing tells.
fn serves<'a>(rollout: &'a Rollout, around: Around<'a>, other: &Neighbour) -> Option<bool> {
    if let Some(service) = other.view::<Service>() {
        let (labels, _) = around.pod_labels(rollout)?;
        let mut selector = service.selector().peekable();
        selector.peek()?;
        return Some(selector.all(|wanted| labels.iter().any(|label| label == wanted)));
    }
    if let Some(deployment) = other.view::<Deployment>() {
        let selector = rollout.details.selector.as_ref()?;
        return Some(selector.first_unmet(&deployment.template.labels).is_none());
    }
    let service = entry_service(rollout)?;
    if let Some(ingress) = other.view::<Ingress>() {
        return Some(
            ingress.backends.iter().chain(&ingress.default_backend).any(|it| it == service),
        );
    }
    if let Some(it) = other.view::<VirtualService>() {
        let routes = [&it.http, &it.tls, &it.tcp].into_iter().flatten().flatten();
        return Some(routes.flat_map(|it| &it.destinations).any(|it| it.to.service() == service));
    }
    Some(other.view::<HttpRoute>()?.backends().any(|name| name == service))
}

/// The Service that its routes lead to.
fn entry_service(rollout: &Rollout) -> Option<&str> {
    let routing = rollout.spec.strategy.canary.as_ref()?.traffic_routing.as_ref()?;
    let root = routing.alb.as_ref().map(|alb| alb.root_service.as_str());
    root.into_iter().chain([rollout.split_services()?[0]]).find(|name| !name.is_empty())
}
