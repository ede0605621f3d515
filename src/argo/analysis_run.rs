//! AnalysisRun, and the phases that measurements, metrics, runs and experiments share.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Arg, Metadata, Metric, ObjectRef, SiteKind};

/// Ordered from best to worst, as Argo ranks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub enum Phase {
    Successful,
    Running,
    #[default]
    Pending,
    Inconclusive,
    Error,
    Failed,
}

impl Phase {
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Running | Self::Pending)
    }

    /// Whether a run in this phase aborts the release.
    pub fn aborts(self) -> bool {
        matches!(self, Self::Error | Self::Failed)
    }
}

impl From<String> for Phase {
    fn from(name: String) -> Self {
        match name.as_str() {
            "Successful" => Self::Successful,
            "Running" => Self::Running,
            "Inconclusive" => Self::Inconclusive,
            "Error" => Self::Error,
            "Failed" => Self::Failed,
            _ => Self::Pending,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

#[derive(Clone, Debug)]
pub struct AnalysisRun {
    pub id: ObjectRef,
    pub metadata: Metadata,
    pub spec: RunSpec,
    pub status: RunStatus,
}

impl AnalysisRun {
    /// The kind of block in a Rollout that made it. An Experiment does not label its runs.
    pub fn site(&self) -> Option<SiteKind> {
        match self.metadata.label("rollout-type")? {
            "Step" => Some(SiteKind::Step),
            "Background" => Some(SiteKind::Background),
            "PrePromotion" => Some(SiteKind::PrePromotion),
            "PostPromotion" => Some(SiteKind::PostPromotion),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunSpec {
    #[serde(deserialize_with = "Metric::deserialize_list")]
    pub metrics: Vec<Metric>,
    pub args: Vec<Arg>,
    pub dry_run: Vec<super::MetricRule>,
    pub terminate: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunStatus {
    pub phase: Phase,
    pub metric_results: Vec<MetricResult>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricResult {
    pub name: String,
    pub phase: Phase,
    pub dry_run: bool,
    pub count: u32,
    pub successful: u32,
    pub failed: u32,
    pub inconclusive: u32,
    pub error: u32,
    pub consecutive_error: u32,
    pub consecutive_success: u32,
}
