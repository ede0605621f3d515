//! The kinds of neighbour, and where the API server keeps each.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum NeighbourKind {
    Service,
    Ingress,
    VirtualService,
    DestinationRule,
    HttpRoute,
    Mapping,
    MeshService,
    MeshRouter,
    Deployment,
    Hpa,
    ScaledObject,
    /// From files only, as are the two below.
    Secret,
    ConfigMap,
    ServiceAccount,
}

pub(crate) struct Api {
    /// To try in turn.
    pub api_versions: &'static [&'static str],
    pub kind: &'static str,
    pub resource: &'static str,
}

impl NeighbourKind {
    pub const ALL: [Self; 14] = [
        Self::Service,
        Self::Ingress,
        Self::VirtualService,
        Self::DestinationRule,
        Self::HttpRoute,
        Self::Mapping,
        Self::MeshService,
        Self::MeshRouter,
        Self::Deployment,
        Self::Hpa,
        Self::ScaledObject,
        Self::Secret,
        Self::ConfigMap,
        Self::ServiceAccount,
    ];

    /// The group matters: Knative has a Service too, and App Mesh a VirtualService.
    pub fn of(api_version: &str, kind: &str) -> Option<Self> {
        match (group_of(api_version), kind) {
            ("extensions", "Ingress") => Some(Self::Ingress),
            ("x.getambassador.io", "AmbassadorMapping") => Some(Self::Mapping),
            (group, _) => Self::ALL.into_iter().find(|it| {
                it.api().kind == kind && it.api().api_versions.iter().any(|v| group_of(v) == group)
            }),
        }
    }

    pub fn api(self) -> Api {
        const ISTIO: &[&str] = &["networking.istio.io/v1", "networking.istio.io/v1alpha3"];
        const GATEWAY: &[&str] =
            &["gateway.networking.k8s.io/v1", "gateway.networking.k8s.io/v1beta1"];
        const AMBASSADOR: &[&str] = &["getambassador.io/v2", "getambassador.io/v3alpha1"];
        const MESH: &[&str] = &["appmesh.k8s.aws/v1beta2"];
        let (api_versions, kind, resource): (&[&str], _, _) = match self {
            Self::Service => (&["v1"], "Service", "services"),
            Self::Ingress => (&["networking.k8s.io/v1"], "Ingress", "ingresses"),
            Self::VirtualService => (ISTIO, "VirtualService", "virtualservices"),
            Self::DestinationRule => (ISTIO, "DestinationRule", "destinationrules"),
            Self::HttpRoute => (GATEWAY, "HTTPRoute", "httproutes"),
            Self::Mapping => (AMBASSADOR, "Mapping", "mappings"),
            Self::MeshService => (MESH, "VirtualService", "virtualservices"),
            Self::MeshRouter => (MESH, "VirtualRouter", "virtualrouters"),
            Self::Deployment => (&["apps/v1"], "Deployment", "deployments"),
            Self::Hpa => {
                (&["autoscaling/v2"], "HorizontalPodAutoscaler", "horizontalpodautoscalers")
            }
            Self::ScaledObject => (&["keda.sh/v1alpha1"], "ScaledObject", "scaledobjects"),
            Self::Secret => (&["v1"], "Secret", "secrets"),
            Self::ConfigMap => (&["v1"], "ConfigMap", "configmaps"),
            Self::ServiceAccount => (&["v1"], "ServiceAccount", "serviceaccounts"),
        };
        Api { api_versions, kind, resource }
    }
}

/// Empty for the core group.
fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for NeighbourKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.api().kind)
    }
}
