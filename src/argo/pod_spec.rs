//! A pod template as Kubernetes validates it. It borrows from the document, and only its faults are kept.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::pod::{PodTemplate, TemplateMetadata};
use super::pod_fault::faults;
use super::shape::{Block, List, Scalar};

macro_rules! views {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
        pub(super) struct $name<'a> { $(pub $field: $type),* }
    )*};
}

views! {
    JudgedPod { metadata: Block<TemplateMetadata>, spec: Block<PodSpec<'a>> }
    PodSpec {
        containers: List<Block<Container<'a>>>,
        init_containers: List<Block<Container<'a>>>,
        volumes: List<Block<Volume<'a>>>,
        restart_policy: Scalar<'a>,
        active_deadline_seconds: Scalar<'a>,
    }
    Container {
        name: Scalar<'a>,
        image: Scalar<'a>,
        image_pull_policy: Scalar<'a>,
        ports: List<Block<Port<'a>>>,
        env: List<Block<Variable<'a>>>,
        volume_mounts: List<Block<Mount<'a>>>,
        resources: Block<Resources<'a>>,
        liveness_probe: Block<Probe>,
        readiness_probe: Block<Probe>,
        startup_probe: Block<Probe>,
    }
    Volume { name: Scalar<'a> }
    Port { name: Scalar<'a>, container_port: Scalar<'a>, protocol: Scalar<'a> }
    Variable { name: Scalar<'a>, value: Scalar<'a>, value_from: Option<IgnoredAny> }
    Mount { name: Scalar<'a>, mount_path: Scalar<'a> }
    Resources { requests: Block<Amounts<'a>>, limits: Block<Amounts<'a>> }
    Amounts { cpu: Scalar<'a>, memory: Scalar<'a> }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Probe {
    exec: Option<IgnoredAny>,
    http_get: Option<IgnoredAny>,
    tcp_socket: Option<IgnoredAny>,
    grpc: Option<IgnoredAny>,
}

impl Probe {
    pub fn handlers(&self) -> usize {
        [self.exec, self.http_get, self.tcp_socket, self.grpc].iter().flatten().count()
    }
}

impl JudgedPod<'_> {
    /// `None` if there is none. Of one that is a variable, nothing is known.
    pub fn template(written: Block<Self>) -> Option<PodTemplate> {
        if written.is_odd() {
            let unknown = PodTemplate::new(Block::default(), true);
            return Some(PodTemplate { has_unknown_labels: true, ..unknown });
        }
        let Self { metadata, spec } = written.0?;
        let is_unknown = spec.is_odd();
        let spec = spec.0.unwrap_or_default();
        let has_port =
            spec.containers.blocks().any(|(_, it)| it.ports.0.iter().flatten().next().is_some());
        let faults = if is_unknown { Vec::new() } else { faults(&spec) };
        Some(PodTemplate { faults: faults.into(), ..PodTemplate::new(metadata, has_port) })
    }
}
