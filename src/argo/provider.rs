//! Where a metric's measurements come from.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    pub prometheus: Option<Box<Prometheus>>,
    pub datadog: Option<Box<Query>>,
    pub web: Option<Box<Web>>,
    pub job: Option<Box<Job>>,
    pub kayenta: Option<Box<Kayenta>>,
    pub cloud_watch: Option<IgnoredAny>,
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

    pub fn job_spec(&self) -> Option<&JobSpec> {
        self.job.as_ref()?.spec.as_ref()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Query {
    pub query: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Prometheus {
    pub address: String,
    pub query: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Web {
    pub url: String,
    pub json_path: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Kayenta {
    pub threshold: Option<KayentaThreshold>,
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
