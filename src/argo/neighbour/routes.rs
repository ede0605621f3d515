//! The specs of the objects through which traffic routers send traffic.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::argo::routers::PortMatch;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Named {
    pub name: String,
    pub namespace: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "IngressSpec")]
pub(crate) struct Ingress {
    pub class: String,
    /// The Services that its rules lead to, sorted.
    pub backends: Vec<String>,
    pub default_backend: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IngressSpec {
    ingress_class_name: String,
    #[serde(alias = "backend")]
    default_backend: Backend,
    rules: Vec<IngressRule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IngressRule {
    http: IngressPaths,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IngressPaths {
    paths: Vec<IngressPath>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IngressPath {
    backend: Backend,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Backend {
    service: Option<Named>,
    /// Before `networking.k8s.io/v1`.
    service_name: Option<String>,
}

impl From<IngressSpec> for Ingress {
    fn from(spec: IngressSpec) -> Self {
        let name = |it: Backend| it.service.map(|service| service.name).or(it.service_name);
        let paths = spec.rules.into_iter().flat_map(|rule| rule.http.paths);
        let backends: BTreeSet<_> = paths.filter_map(|path| name(path.backend)).collect();
        Self {
            class: spec.ingress_class_name,
            backends: Vec::from_iter(backends),
            default_backend: name(spec.default_backend),
        }
    }
}

/// Istio's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct VirtualService {
    #[serde(default)]
    pub hosts: Box<[String]>,
    pub http: Option<Box<[IstioRoute]>>,
    pub tls: Option<Box<[IstioRoute]>>,
    pub tcp: Option<Box<[IstioRoute]>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct IstioRoute {
    pub name: String,
    #[serde(rename = "match")]
    pub matches: Box<[PortMatch]>,
    #[serde(rename = "route")]
    pub destinations: Box<[Destination]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Destination {
    #[serde(rename = "destination")]
    pub to: Host,
    pub weight: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Host {
    pub host: String,
    pub subset: String,
}

impl Host {
    /// Argo takes what stands before the first dot, whatever namespace follows.
    pub fn service(&self) -> &str {
        self.host.split('.').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct DestinationRule {
    pub host: String,
    pub subsets: Box<[Named]>,
}

/// The Gateway API's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct HttpRoute {
    pub rules: Box<[HttpRule]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HttpRule {
    pub backend_refs: Box<[Named]>,
}

impl HttpRoute {
    pub fn backends(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| &rule.backend_refs).map(|backend| backend.name.as_str())
    }
}

/// Ambassador's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Mapping {
    pub weight: i64,
}

/// App Mesh's VirtualService.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct MeshService {
    provider: MeshProvider,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MeshProvider {
    virtual_router: RouterProvider,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RouterProvider {
    virtual_router_ref: Option<Named>,
}

impl MeshService {
    pub fn router(&self) -> Option<&Named> {
        self.provider.virtual_router.virtual_router_ref.as_ref()
    }
}

/// App Mesh's VirtualRouter.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct MeshRouter {
    pub routes: Box<[MeshRoute]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MeshRoute {
    pub name: String,
    http_route: Option<MeshRule>,
    tcp_route: Option<MeshRule>,
    http2_route: Option<MeshRule>,
    grpc_route: Option<MeshRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct MeshRule {
    action: MeshAction,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MeshAction {
    weighted_targets: Vec<IgnoredAny>,
}

impl MeshRoute {
    /// Of the first protocol that it has, in Argo's order.
    pub fn weighted_targets(&self) -> usize {
        let rules = [&self.http_route, &self.tcp_route, &self.http2_route, &self.grpc_route];
        rules.into_iter().flatten().next().map_or(0, |rule| rule.action.weighted_targets.len())
    }
}
