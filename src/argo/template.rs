//! AnalysisTemplate and ClusterAnalysisTemplate.

use serde::Deserialize;

use super::{Arg, Kind, Metadata, Metric, ObjectRef};

#[derive(Clone, Debug)]
pub struct Template {
    pub id: ObjectRef,
    pub metadata: Metadata,
    pub spec: TemplateSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateSpec {
    #[serde(deserialize_with = "Metric::deserialize_list")]
    pub metrics: Vec<Metric>,
    pub templates: Vec<TemplateRef>,
    pub args: Vec<Arg>,
    pub dry_run: Vec<MetricRule>,
    pub measurement_retention: Vec<MetricRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateRef {
    pub template_name: String,
    pub cluster_scope: bool,
}

impl TemplateRef {
    /// The template that this names for a run in `namespace`.
    pub fn target(&self, namespace: &str) -> ObjectRef {
        let kind =
            if self.cluster_scope { Kind::ClusterAnalysisTemplate } else { Kind::AnalysisTemplate };
        ObjectRef::new(kind, namespace, &self.template_name)
    }
}

/// An entry of `dryRun` or `measurementRetention`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricRule {
    /// A regular expression, despite the name.
    pub metric_name: String,
}
