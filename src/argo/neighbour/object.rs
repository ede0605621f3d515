//! One neighbour: who it is, and the view of its kind.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{
    Autoscaler, Deployment, DestinationRule, HttpRoute, Ingress, Keys, Mapping, MeshRouter,
    MeshService, NeighbourKind, Service, VirtualService,
};
use crate::argo::{Owner, Source};
use crate::text::quoted;

/// By how their keys start. The rest are dropped, since they are most of an object's size.
const KEPT_ANNOTATIONS: [&str; 7] = [
    "argo-rollouts.argoproj.io/",
    "alb.ingress.kubernetes.io/target-type",
    "alb.ingress.kubernetes.io/actions.",
    "kubernetes.io/ingress.class",
    "nginx.ingress.kubernetes.io/canary",
    "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type",
    "autoscaling.keda.sh/",
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Neighbour {
    pub kind: NeighbourKind,
    /// Empty for a file that names none.
    pub namespace: String,
    pub name: String,
    /// The kind of what made it: Argo makes Ingresses and Services, and KEDA makes HPAs.
    pub owner_kind: Option<Box<str>>,
    annotations: Box<[(String, String)]>,
    body: Body,
}

/// What a neighbour of some kind is read into.
pub(crate) trait View: Sized {
    fn of(neighbour: &Neighbour) -> Option<&Self>;
}

macro_rules! bodies {
    ($($view:ident)*) => {
        #[derive(Clone, Debug, PartialEq)]
        enum Body {
            /// It exists, and its shape is not one that we know.
            Unknown,
            $($view(Box<$view>),)*
        }

        $(impl From<$view> for Body {
            fn from(view: $view) -> Self {
                Self::$view(Box::new(view))
            }
        }

        impl View for $view {
            fn of(neighbour: &Neighbour) -> Option<&Self> {
                match &neighbour.body {
                    Body::$view(view) => Some(view),
                    _ => None,
                }
            }
        })*
    };
}

bodies! {
    Service Ingress VirtualService DestinationRule HttpRoute Mapping MeshService MeshRouter
    Deployment Autoscaler Keys
}

/// For a question about no more than whether it exists.
impl View for Neighbour {
    fn of(neighbour: &Neighbour) -> Option<&Self> {
        Some(neighbour)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Heading {
    name: String,
    namespace: String,
    annotations: BTreeMap<String, String>,
    owner_references: Vec<Owner>,
}

#[derive(Deserialize)]
struct Sections<Spec> {
    metadata: Heading,
    spec: Option<Spec>,
}

impl Neighbour {
    /// `None` if it is of another kind, or has no name. `namespace` stands in if it names none.
    pub fn from_value(namespace: &str, value: &Value) -> Option<Self> {
        let kind = NeighbourKind::of(value["apiVersion"].as_str()?, value["kind"].as_str()?)?;
        let mut neighbour = Self::read(kind, Source::Value(value))?;
        if neighbour.namespace.is_empty() {
            namespace.clone_into(&mut neighbour.namespace);
        }
        Some(neighbour)
    }

    /// An item of a list, which need not say its kind.
    pub fn from_json(kind: NeighbourKind, json: &str) -> Option<Self> {
        Self::read(kind, Source::Json(json, &[]))
    }

    fn read(kind: NeighbourKind, source: Source<'_>) -> Option<Self> {
        fn spec<V: DeserializeOwned + Into<Body>>(source: Source<'_>) -> Option<(Heading, Body)> {
            let Sections::<V> { metadata, spec } = source.read().ok()?;
            Some((metadata, spec?.into()))
        }
        let heading = || source.read::<Sections<IgnoredAny>>().ok().map(|it| it.metadata);
        let read = match kind {
            NeighbourKind::Service => spec::<Service>(source),
            NeighbourKind::Ingress => spec::<Ingress>(source),
            NeighbourKind::VirtualService => spec::<VirtualService>(source),
            NeighbourKind::DestinationRule => spec::<DestinationRule>(source),
            NeighbourKind::HttpRoute => spec::<HttpRoute>(source),
            NeighbourKind::Mapping => spec::<Mapping>(source),
            NeighbourKind::MeshService => spec::<MeshService>(source),
            NeighbourKind::MeshRouter => spec::<MeshRouter>(source),
            NeighbourKind::Deployment => spec::<Deployment>(source),
            NeighbourKind::Hpa | NeighbourKind::ScaledObject => spec::<Autoscaler>(source),
            NeighbourKind::Secret | NeighbourKind::ConfigMap => {
                heading().zip(source.read::<Keys>().ok().map(Body::from))
            }
            NeighbourKind::ServiceAccount => None,
        };
        let (heading, body) = read.or_else(|| Some((heading()?, Body::Unknown)))?;
        let Heading { name, namespace, annotations, owner_references } = heading;
        let is_kept = |key: &str| KEPT_ANNOTATIONS.iter().any(|start| key.starts_with(start));
        (!name.is_empty()).then(|| Self {
            kind,
            namespace,
            name,
            owner_kind: owner_references.into_iter().next().map(|owner| owner.kind.into()),
            annotations: annotations.into_iter().filter(|(key, _)| is_kept(key)).collect(),
            body,
        })
    }

    pub fn view<V: View>(&self) -> Option<&V> {
        V::of(self)
    }

    /// One of [`KEPT_ANNOTATIONS`].
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// `Service "shop"`, for a message.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind, quoted(&self.name))
    }
}
