//! The neighbours that a Rollout names.

use super::neighbour::NeighbourKind;
use super::routers::{DestinationRuleRef, GATEWAY_PLUGIN, GatewayRefs, Routers, VirtualServiceRef};
use super::{FieldPath, Rollout};

/// A neighbour as a Rollout names it.
#[derive(Clone, Debug)]
pub(crate) struct Reference<'a> {
    pub kind: NeighbourKind,
    /// Empty for the Rollout's own.
    pub namespace: &'a str,
    pub name: &'a str,
    pub path: FieldPath,
}

impl<'a> Reference<'a> {
    fn new(kind: NeighbourKind, name: &'a str, path: FieldPath) -> Self {
        Self { kind, namespace: "", name, path }
    }

    pub fn namespace_from(&self, rollout: &'a Rollout) -> &'a str {
        if self.namespace.is_empty() { &rollout.id.namespace } else { self.namespace }
    }

    /// That of the field which holds the name.
    pub fn name_path(&self) -> FieldPath {
        self.path.clone().at(if self.kind == NeighbourKind::VirtualService { "name" } else { "" })
    }
}

fn routing_path(keys: &'static str) -> FieldPath {
    FieldPath::of("spec.strategy.canary.trafficRouting").at(keys)
}

impl Rollout {
    pub(crate) fn routers(&self) -> Option<&Routers> {
        self.details.strategy.routers.as_deref()
    }

    /// Every neighbour without which Argo, or its plugin, cannot release.
    pub(crate) fn references(&self) -> Vec<Reference<'_>> {
        let mut all = self.services();
        all.extend(self.workload());
        all.extend(self.alb_ingresses());
        all.extend(self.nginx_ingresses());
        all.extend(self.virtual_services().into_iter().map(|(reference, _)| reference));
        all.extend(self.destination_rule().map(|(reference, _)| reference));
        all.extend(self.mappings());
        all.extend(self.mesh_service());
        all.extend(self.http_routes());
        all.retain(|reference| !reference.name.is_empty());
        all
    }

    /// If its `workloadRef` is to a Deployment.
    pub(crate) fn workload(&self) -> Option<Reference<'_>> {
        let workload = self.details.workload.as_ref()?;
        let path = FieldPath::of("spec.workloadRef.name");
        (workload.is_supported() && workload.kind == "Deployment")
            .then(|| Reference::new(NeighbourKind::Deployment, &workload.name, path))
    }

    /// The two Services between which Istio and plugins split traffic, the stable one first.
    pub(crate) fn split_services(&self) -> Option<[&str; 2]> {
        let canary = self.spec.strategy.canary.as_ref()?;
        Some(match (&*canary.stable_service, &*canary.canary_service, &canary.ping_pong) {
            ("", "", Some(pair)) => [&pair.pong_service, &pair.ping_service],
            (stable, canary, _) => [stable, canary],
        })
    }

    /// The Services whose selectors Argo moves.
    pub(crate) fn services(&self) -> Vec<Reference<'_>> {
        let strategy = &self.spec.strategy;
        let mut named = Vec::new();
        if let Some(it) = &strategy.blue_green {
            named.push(("blueGreen.activeService", &it.active_service));
            named.push(("blueGreen.previewService", &it.preview_service));
        } else if let Some(it) = &strategy.canary {
            named.push(("canary.stableService", &it.stable_service));
            named.push(("canary.canaryService", &it.canary_service));
            if let Some(it) = &it.ping_pong {
                named.push(("canary.pingPong.pingService", &it.ping_service));
                named.push(("canary.pingPong.pongService", &it.pong_service));
            }
        }
        let named = named.into_iter().filter(|(_, name)| !name.is_empty());
        let path = |field| FieldPath::of("spec.strategy").at(field);
        named
            .map(|(field, name)| Reference::new(NeighbourKind::Service, name, path(field)))
            .collect()
    }

    pub(crate) fn nginx_ingresses(&self) -> Vec<Reference<'_>> {
        let Some(it) = self.routers() else { return Vec::new() };
        let one = ("nginx.stableIngress", &*it.stable_ingress);
        ingresses(one, ("nginx.stableIngresses", it.stable_ingresses.as_deref()))
    }

    pub(crate) fn alb_ingresses(&self) -> Vec<Reference<'_>> {
        let Some(it) = self.routers() else { return Vec::new() };
        ingresses(("alb.ingress", &it.alb_ingress), ("alb.ingresses", it.alb_ingresses.as_deref()))
    }

    /// Each path leads to the block, not to its name.
    pub(crate) fn virtual_services(&self) -> Vec<(Reference<'_>, &VirtualServiceRef)> {
        let Some(routers) = self.routers() else { return Vec::new() };
        let listed = routers.virtual_services.iter().flatten().enumerate();
        let listed = listed.map(|(at, it)| (routing_path("istio.virtualServices").index(at), it));
        let one =
            routers.virtual_service.iter().map(|it| (routing_path("istio.virtualService"), it));
        let all = one.chain(listed).map(|(path, written)| {
            let mut parts = written.name.split('.');
            let (name, namespace) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
            (Reference { kind: NeighbourKind::VirtualService, namespace, name, path }, written)
        });
        all.collect()
    }

    pub(crate) fn destination_rule(&self) -> Option<(Reference<'_>, &DestinationRuleRef)> {
        let written = Some(&self.routers()?.destination_rule).filter(|it| !it.name.is_empty())?;
        let path = routing_path("istio.destinationRule.name");
        Some((Reference::new(NeighbourKind::DestinationRule, &written.name, path), written))
    }

    pub(crate) fn mappings(&self) -> Vec<Reference<'_>> {
        let names = self.routers().into_iter().flat_map(|it| &it.mappings).enumerate();
        let path = |index| routing_path("ambassador.mappings").index(index);
        names.map(|(at, name)| Reference::new(NeighbourKind::Mapping, name, path(at))).collect()
    }

    pub(crate) fn mesh_service(&self) -> Option<Reference<'_>> {
        let name = self.routers()?.mesh_service.as_ref()?;
        let path = routing_path("appMesh.virtualService.name");
        Some(Reference::new(NeighbourKind::MeshService, name, path))
    }

    pub(crate) fn http_routes(&self) -> Vec<Reference<'_>> {
        let Some(GatewayRefs { namespace, http_routes }) = self.routers().map(|it| &it.gateway)
        else {
            return Vec::new();
        };
        let all = http_routes.iter().map(|(index, name)| {
            let plugin = routing_path("plugins").key(GATEWAY_PLUGIN);
            let path = match index {
                Some(index) => plugin.at("httpRoutes").index(*index).at("name"),
                None => plugin.at("httpRoute"),
            };
            Reference { kind: NeighbourKind::HttpRoute, namespace, name, path }
        });
        all.collect()
    }
}

/// Argo goes by the list if there is one.
fn ingresses<'a>(
    (field, name): (&'static str, &'a str),
    (list_field, list): (&'static str, Option<&'a [String]>),
) -> Vec<Reference<'a>> {
    let reference = |name, path| Reference::new(NeighbourKind::Ingress, name, path);
    match list {
        Some(names) => (names.iter().enumerate())
            .map(|(index, name)| reference(name, routing_path(list_field).index(index)))
            .collect(),
        None => Vec::from_iter((!name.is_empty()).then(|| reference(name, routing_path(field)))),
    }
}
