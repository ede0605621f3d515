//! What a Rollout's traffic routers refer to, as it is written.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess};
use serde_json::Value;

use super::{Found, Source};

pub(crate) const GATEWAY_PLUGIN: &str = "argoproj-labs/gatewayAPI";

/// Of the plugin's `httpRoutes`.
const MAX_HTTP_ROUTES: usize = 32;

/// As written under `trafficRouting`. A value of the wrong shape counts as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Routers {
    pub stable_ingress: String,
    pub stable_ingresses: Option<Vec<String>>,
    pub alb_ingress: String,
    pub alb_ingresses: Option<Vec<String>>,
    pub virtual_service: Option<VirtualServiceRef>,
    pub virtual_services: Option<Vec<VirtualServiceRef>>,
    pub mappings: Vec<String>,
    pub mesh_service: Option<String>,
    pub destination_rule: DestinationRuleRef,
    /// Some value had the wrong shape.
    pub is_partial: bool,
    pub(super) gateway: GatewayRefs,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct VirtualServiceRef {
    /// `name` or `name.namespace`.
    pub name: String,
    pub routes: Vec<String>,
    pub tls_routes: Vec<PortMatch>,
    pub tcp_routes: Vec<PortMatch>,
}

/// How TLS and TCP routes, which have no names, are told apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PortMatch {
    pub port: i64,
    pub sni_hosts: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct DestinationRuleRef {
    pub name: String,
    pub stable_subset: String,
    pub canary_subset: String,
    pub additional_subsets: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct GatewayRefs {
    pub namespace: String,
    /// With its index in `httpRoutes`, unless it is `httpRoute`.
    pub http_routes: Vec<(Option<usize>, String)>,
}

impl Routers {
    /// Consumes the value of `key`, which stands at `keys` below `trafficRouting`.
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &mut self,
        keys: &[&str],
        key: &str,
        block: &mut A,
    ) -> Result<(), A::Error> {
        fn set<'de, T: DeserializeOwned + Default, A: MapAccess<'de>>(
            field: &mut T,
            block: &mut A,
        ) -> Result<bool, A::Error> {
            let value = block.next_value::<Value>()?;
            Ok(value.is_null() || super::lenient::from_value(&value).map(|it| *field = it).is_ok())
        }
        let rule = &mut self.destination_rule;
        let is_read = match (keys, key) {
            (["nginx"], "stableIngress") => set(&mut self.stable_ingress, block)?,
            (["nginx"], "stableIngresses") => set(&mut self.stable_ingresses, block)?,
            (["alb"], "ingress") => set(&mut self.alb_ingress, block)?,
            (["alb"], "ingresses") => set(&mut self.alb_ingresses, block)?,
            (["istio"], "virtualService") => set(&mut self.virtual_service, block)?,
            (["istio"], "virtualServices") => set(&mut self.virtual_services, block)?,
            (["istio", _], "name") => set(&mut rule.name, block)?,
            (["istio", _], "stableSubsetName") => set(&mut rule.stable_subset, block)?,
            (["istio", _], "canarySubsetName") => set(&mut rule.canary_subset, block)?,
            (["istio", _], "additionalSubsetNames") => set(&mut rule.additional_subsets, block)?,
            (["ambassador"], "mappings") => set(&mut self.mappings, block)?,
            (["appMesh"], "virtualService") => {
                let mut named = None::<VirtualServiceRef>;
                let is_read = set(&mut named, block)?;
                self.mesh_service = named.map(|it| it.name);
                is_read
            }
            _ => block.next_value::<IgnoredAny>().map(|_| true)?,
        };
        self.is_partial |= !is_read;
        Ok(())
    }

    /// A plugin's settings are in a map, which a companion is not shown.
    pub(super) fn read_gateway(&mut self, source: Source<'_>) {
        let root = ["spec", "strategy", "canary", "trafficRouting", "plugins", GATEWAY_PLUGIN];
        let indexes = Vec::from_iter((0..MAX_HTTP_ROUTES).map(|index| index.to_string()));
        let listed = indexes.iter().map(|index| vec!["httpRoutes", index, "name"]);
        let paths = [vec!["namespace"], vec!["httpRoute"]].into_iter().chain(listed);
        let found = source.probe(paths.map(|path| [&root[..], &path].concat()).collect());
        let mut texts = found.into_iter().map(|found| match found {
            Found::Text(text) => Some(text.to_string()),
            _ => None,
        });
        self.gateway.namespace = texts.next().flatten().unwrap_or_default();
        let names = texts.enumerate().filter_map(|(at, name)| Some((at.checked_sub(1), name?)));
        self.gateway.http_routes = names.collect();
    }
}
