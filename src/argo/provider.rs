//! Where a metric's measurements come from.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Limit, Version};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    pub prometheus: Option<Box<Prometheus>>,
    pub datadog: Option<Box<Datadog>>,
    pub web: Option<Box<Web>>,
    pub job: Option<Box<Job>>,
    pub kayenta: Option<Box<Kayenta>>,
    pub cloud_watch: Option<Box<CloudWatch>>,
    pub new_relic: Option<Box<Query>>,
    pub wavefront: Option<Box<Query>>,
    pub graphite: Option<Box<Query>>,
    pub influxdb: Option<Box<Query>>,
    pub skywalking: Option<Box<Query>>,
    pub plugin: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderKind {
    Prometheus,
    Datadog,
    Web,
    Job,
    Kayenta,
    CloudWatch,
    NewRelic,
    Wavefront,
    Graphite,
    Influxdb,
    Skywalking,
    Plugin,
}

impl ProviderKind {
    pub(crate) const ALL: [Self; 12] = [
        Self::Prometheus,
        Self::Datadog,
        Self::Web,
        Self::Job,
        Self::Kayenta,
        Self::CloudWatch,
        Self::NewRelic,
        Self::Wavefront,
        Self::Graphite,
        Self::Influxdb,
        Self::Skywalking,
        Self::Plugin,
    ];

    /// Its key under `provider`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Prometheus => "prometheus",
            Self::Datadog => "datadog",
            Self::Web => "web",
            Self::Job => "job",
            Self::Kayenta => "kayenta",
            Self::CloudWatch => "cloudWatch",
            Self::NewRelic => "newRelic",
            Self::Wavefront => "wavefront",
            Self::Graphite => "graphite",
            Self::Influxdb => "influxdb",
            Self::Skywalking => "skywalking",
            Self::Plugin => "plugin",
        }
    }

    /// A Job or a Kayenta judgement decides by itself, and takes as long as it takes.
    pub fn is_own_judge(self) -> bool {
        matches!(self, Self::Job | Self::Kayenta)
    }
}

impl Provider {
    /// Every provider that is set; each plugin counts as one.
    pub fn kinds(&self) -> impl Iterator<Item = ProviderKind> {
        [
            (ProviderKind::Prometheus, self.prometheus.is_some()),
            (ProviderKind::Datadog, self.datadog.is_some()),
            (ProviderKind::Web, self.web.is_some()),
            (ProviderKind::Job, self.job.is_some()),
            (ProviderKind::Kayenta, self.kayenta.is_some()),
            (ProviderKind::CloudWatch, self.cloud_watch.is_some()),
            (ProviderKind::NewRelic, self.new_relic.is_some()),
            (ProviderKind::Wavefront, self.wavefront.is_some()),
            (ProviderKind::Graphite, self.graphite.is_some()),
            (ProviderKind::Influxdb, self.influxdb.is_some()),
            (ProviderKind::Skywalking, self.skywalking.is_some()),
        ]
        .into_iter()
        .filter_map(|(kind, is_set)| is_set.then_some(kind))
        .chain(std::iter::repeat_n(ProviderKind::Plugin, self.plugin.len()))
    }

    /// The provider, if there is exactly one.
    pub fn kind(&self) -> Option<ProviderKind> {
        let mut kinds = self.kinds();
        kinds.next().filter(|_| kinds.next().is_none())
    }

    /// The text of each query, in the provider's own language.
    pub fn queries(&self) -> impl Iterator<Item = &str> {
        let plain =
            [&self.new_relic, &self.wavefront, &self.graphite, &self.influxdb, &self.skywalking];
        let datadog = self
            .datadog
            .iter()
            .flat_map(|datadog| datadog.queries.values().chain([&datadog.query]));
        let prometheus = self.prometheus.iter().map(|prometheus| &prometheus.query);
        let all =
            prometheus.chain(datadog).chain(plain.into_iter().flatten().map(|plain| &plain.query));
        all.map(String::as_str).filter(|query| !query.is_empty())
    }

    /// The oldest Argo whose schema has every field that is set here. A value that a CRD fills in
    /// does not count, so that a file and its stored form are judged on the same versions.
    pub fn oldest_argo(&self) -> Version {
        let (prometheus, datadog) = (self.prometheus.as_deref(), self.datadog.as_deref());
        let logins = [
            prometheus.map(|p| &p.authentication),
            self.web.as_ref().map(|web| &web.authentication),
        ];
        if datadog.is_some_and(|d| !matches!(d.request_timeout.as_str(), "" | "10s")) {
            Version::V1_10
        } else if prometheus.is_some_and(|p| p.range_query.is_some())
            || datadog.is_some_and(|d| d.secret_ref.namespaced)
            || self.new_relic.as_ref().is_some_and(|new_relic| new_relic.timeout.is_some())
        {
            Version::V1_8
        } else if logins.into_iter().flatten().any(|login| !login.oauth2.token_url.is_empty())
            || datadog.is_some_and(|d| {
                !(d.queries.is_empty()
                    && d.formula.is_empty()
                    && matches!(d.aggregator.as_str(), "" | "last"))
            })
        {
            Version::V1_7
        } else if prometheus.is_some_and(|p| p.timeout.is_some()) {
            Version::V1_6
        } else {
            Version::OLDEST
        }
    }

    pub fn job_spec(&self) -> Option<&JobSpec> {
        self.job.as_ref()?.spec.as_ref()
    }
}

/// The providers with little more than a query. Each has only some of these fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Query {
    pub address: String,
    pub query: String,
    pub interval: String,
    pub timeout: Option<i64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Prometheus {
    pub address: String,
    pub query: String,
    pub timeout: Option<i64>,
    pub range_query: Option<Box<RangeQuery>>,
    pub authentication: Authentication,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RangeQuery {
    pub start: String,
    pub end: String,
    pub step: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Authentication {
    pub oauth2: OAuth2,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuth2 {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Datadog {
    pub api_version: String,
    pub query: String,
    pub queries: BTreeMap<String, String>,
    pub formula: String,
    pub aggregator: String,
    pub interval: String,
    pub request_timeout: String,
    pub secret_ref: SecretRef,
}

impl Datadog {
    pub fn is_v2(&self) -> bool {
        self.api_version == "v2"
    }

    /// The API server fills in v1 where there is none.
    pub(crate) fn is_v1(&self) -> bool {
        matches!(self.api_version.as_str(), "" | "v1")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecretRef {
    pub name: String,
    pub namespaced: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Web {
    pub url: String,
    pub method: String,
    pub body: String,
    pub json_body: Option<IgnoredAny>,
    pub json_path: String,
    pub authentication: Authentication,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CloudWatch {
    pub interval: String,
    pub metric_data_queries: Vec<CloudWatchQuery>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CloudWatchQuery {
    pub metric_stat: Option<CloudWatchStat>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CloudWatchStat {
    pub period: Option<Limit>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kayenta {
    pub threshold: Option<KayentaThreshold>,
    pub scopes: Vec<KayentaScope>,
    pub lookback: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KayentaScope {
    pub control_scope: KayentaWindow,
    pub experiment_scope: KayentaWindow,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KayentaWindow {
    pub start: String,
    pub end: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct KayentaThreshold {
    pub pass: i64,
    pub marginal: i64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Job {
    pub spec: Option<JobSpec>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobSpec {
    pub backoff_limit: Option<i64>,
    pub backoff_limit_per_index: Option<i64>,
    pub pod_failure_policy: Option<IgnoredAny>,
    pub active_deadline_seconds: Option<i64>,
    pub ttl_seconds_after_finished: Option<i64>,
    pub template: JobPod,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct JobPod {
    pub spec: JobPodSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobPodSpec {
    pub restart_policy: String,
    pub containers: Vec<IgnoredAny>,
}
