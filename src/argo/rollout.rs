//! Rollout.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use super::details::Details;
use super::routers::GATEWAY_PLUGIN;
use super::strategy::{Analysis, Present, Step, Strategy};
use super::{FieldPath, FieldValue, IntOrString, Metadata, ObjectRef, SiteKind, Source, field_ref};

#[derive(Clone, Debug)]
pub struct Rollout {
    pub id: ObjectRef,
    pub metadata: Metadata,
    pub spec: RolloutSpec,
    pub status: Box<RolloutStatus>,
    pub(crate) details: Details,
    /// What each `fieldRef` arg resolves to, since the view drops most of the fields.
    pub(super) fields: BTreeMap<String, FieldValue>,
    /// `canary` or `blueGreen`, if a file has that key with nothing under it.
    pub(crate) empty_strategy: Option<&'static str>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutSpec {
    pub replicas: Option<i32>,
    pub strategy: Strategy,
    pub progress_deadline_seconds: Option<i32>,
    pub progress_deadline_abort: Option<bool>,
    pub min_ready_seconds: i32,
    pub revision_history_limit: Option<i32>,
    pub rollback_window: Option<RollbackWindow>,
    pub workload_ref: Option<Present>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RollbackWindow {
    pub revisions: i32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutStatus {
    pub abort: bool,
    pub aborted_at: Option<Timestamp>,
    pub promote_full: bool,
    pub current_pod_hash: String,
    #[serde(rename = "stableRS")]
    pub stable_rs: String,
    pub current_step_index: Option<i32>,
    pub blue_green: BlueGreenStatus,
    pub canary: CanaryStatus,
    pub conditions: Vec<Condition>,
    message: String,
    observed_generation: Option<IntOrString>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BlueGreenStatus {
    pub pre_promotion_analysis_run_status: Option<RunPointer>,
    pub post_promotion_analysis_run_status: Option<RunPointer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CanaryStatus {
    pub current_background_analysis_run_status: Option<RunPointer>,
    pub current_step_analysis_run_status: Option<RunPointer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RunPointer {
    pub name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub reason: String,
}

impl RolloutSpec {
    pub fn progress_deadline(&self) -> Duration {
        Duration::from_secs(self.progress_deadline_seconds.unwrap_or(600).try_into().unwrap_or(0))
    }

    pub fn aborts_on_deadline(&self) -> bool {
        self.progress_deadline_abort == Some(true)
    }

    pub fn steps(&self) -> &[Step] {
        self.strategy.canary.as_ref().map_or(&[], |canary| &canary.steps)
    }

    /// The one analysis block of a background, pre- or post-promotion site.
    pub fn block(&self, site: SiteKind) -> Option<&Analysis> {
        let Strategy { canary, blue_green } = &self.strategy;
        match site {
            SiteKind::Background => canary.as_ref()?.analysis.as_deref(),
            SiteKind::PrePromotion => blue_green.as_ref()?.pre_promotion_analysis.as_ref(),
            SiteKind::PostPromotion => blue_green.as_ref()?.post_promotion_analysis.as_ref(),
            SiteKind::Step | SiteKind::Experiment => None,
        }
    }

    /// Those of the settings that the rules judge which this view holds.
    pub fn judged_settings(&self) -> impl Eq {
        let deadline = (self.progress_deadline_seconds, self.progress_deadline_abort);
        (&self.strategy, deadline, self.min_ready_seconds, self.revision_history_limit)
    }
}

impl RolloutStatus {
    /// The name of the run that the status points to for a site.
    pub fn run_at(&self, site: SiteKind) -> Option<&str> {
        let pointer = match site {
            SiteKind::Step => &self.canary.current_step_analysis_run_status,
            SiteKind::Background => &self.canary.current_background_analysis_run_status,
            SiteKind::PrePromotion => &self.blue_green.pre_promotion_analysis_run_status,
            SiteKind::PostPromotion => &self.blue_green.post_promotion_analysis_run_status,
            SiteKind::Experiment => &None,
        };
        pointer.as_ref().map(|pointer| pointer.name.as_str()).filter(|name| !name.is_empty())
    }

    /// Where the pointer to a site's run stands.
    pub fn pointer_path(site: SiteKind) -> Option<FieldPath> {
        Some(FieldPath::of(match site {
            SiteKind::Step => "status.canary.currentStepAnalysisRunStatus",
            SiteKind::Background => "status.canary.currentBackgroundAnalysisRunStatus",
            SiteKind::PrePromotion => "status.blueGreen.prePromotionAnalysisRunStatus",
            SiteKind::PostPromotion => "status.blueGreen.postPromotionAnalysisRunStatus",
            SiteKind::Experiment => return None,
        }))
    }

    /// Why the controller aborted the release. An abort by hand gives no cause.
    pub(crate) fn abort_cause(&self) -> Option<&str> {
        let (_, revision) = self.message.split_once("aborted update to revision")?;
        revision.split_once(": ").map(|(_, cause)| cause)
    }

    pub fn is_past_deadline(&self) -> bool {
        self.conditions.iter().any(|condition| condition.reason == "ProgressDeadlineExceeded")
    }

    pub fn step_index(&self) -> usize {
        self.current_step_index.and_then(|index| index.try_into().ok()).unwrap_or(0)
    }
}

impl Rollout {
    /// Whether the settings that the rules judge are the same. Such a write is never denied.
    pub(crate) fn is_judged_like(&self, other: &Self) -> bool {
        self.details.strategy == other.details.strategy && self.spec.is_judged_like(&other.spec)
    }

    /// What a `fieldRef` of one of its args resolves to.
    pub fn field(&self, path: &str) -> &FieldValue {
        self.fields.get(path).unwrap_or(&FieldValue::Unknown)
    }

    /// Whether the status describes the spec as it is now.
    pub fn is_status_current(&self) -> bool {
        let generation = IntOrString::String(self.metadata.generation.to_string());
        self.status.observed_generation == Some(generation)
    }

    pub fn has_analysis(&self) -> bool {
        self.sites().iter().any(|site| !site.references.is_empty())
    }

    /// The ReplicaSet of the revision being released.
    pub fn new_replica_set_name(&self) -> String {
        format!("{}-{}", self.id.name, self.status.current_pod_hash)
    }

    pub(super) fn resolve_fields(&mut self, source: Source<'_>) {
        // The API server drops such a key, so only a file has it.
        if let Source::Value(object) = source {
            let is_null =
                |key: &&str| object["spec"]["strategy"].get(key).is_some_and(|it| it.is_null());
            self.empty_strategy = ["canary", "blueGreen"].into_iter().find(is_null);
        }
        let routing = self.spec.strategy.canary.as_ref().and_then(|it| it.traffic_routing.as_ref());
        if routing.is_some_and(|it| it.plugins.contains_key(GATEWAY_PLUGIN)) {
            self.details.strategy.routers.get_or_insert_default().read_gateway(source);
        }
        let sites = self.sites();
        let args = sites.iter().flat_map(|site| site.args);
        let paths = args.filter_map(|arg| arg.field_path()).collect();
        self.fields = field_ref::resolve(paths, self.spec.workload_ref.is_some(), source);
    }
}
