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
    Secret,
    ConfigMap,
    ServiceAccount,
}

pub(crate) struct Api {
    pub group: &'static str,
    /// To try in turn. None for a kind that is read from files only.
    pub versions: &'static [&'static str],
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
        let (group, kind) = match (api_version.split_once('/'), kind) {
            (Some(("extensions", _)), "Ingress") => return Some(Self::Ingress),
            (Some(("x.getambassador.io", _)), "AmbassadorMapping") => return Some(Self::Mapping),
            (Some((group, _)), _) => (group, kind),
            (None, _) if api_version == "v1" => ("", kind),
            (None, _) => return None,
        };
        Self::ALL.into_iter().find(|it| (it.api().group, it.api().kind) == (group, kind))
    }

    pub fn api(self) -> Api {
        const ISTIO: &str = "networking.istio.io";
        const MESH: &str = "appmesh.k8s.aws";
        let (group, versions, kind, resource): (_, &[&str], _, _) = match self {
            Self::Service => ("", &["v1"], "Service", "services"),
            Self::Ingress => ("networking.k8s.io", &["v1"], "Ingress", "ingresses"),
            Self::VirtualService => {
                (ISTIO, &["v1alpha3", "v1", "v1beta1"], "VirtualService", "virtualservices")
            }
            Self::DestinationRule => {
                (ISTIO, &["v1alpha3", "v1", "v1beta1"], "DestinationRule", "destinationrules")
            }
            Self::HttpRoute => {
                ("gateway.networking.k8s.io", &["v1", "v1beta1"], "HTTPRoute", "httproutes")
            }
            Self::Mapping => ("getambassador.io", &["v2", "v3alpha1"], "Mapping", "mappings"),
            Self::MeshService => (MESH, &["v1beta2"], "VirtualService", "virtualservices"),
            Self::MeshRouter => (MESH, &["v1beta2"], "VirtualRouter", "virtualrouters"),
            Self::Deployment => ("apps", &["v1"], "Deployment", "deployments"),
            Self::Hpa => {
                ("autoscaling", &["v2"], "HorizontalPodAutoscaler", "horizontalpodautoscalers")
            }
            Self::ScaledObject => ("keda.sh", &["v1alpha1"], "ScaledObject", "scaledobjects"),
            Self::Secret => ("", &[], "Secret", "secrets"),
            Self::ConfigMap => ("", &[], "ConfigMap", "configmaps"),
            Self::ServiceAccount => ("", &[], "ServiceAccount", "serviceaccounts"),
        };
        Api { group, versions, kind, resource }
    }
}

impl fmt::Display for NeighbourKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.api().kind)
    }
}
