//! What is read of a Rollout's spec beyond [`RolloutSpec`](super::rollout::RolloutSpec).
//!
//! To read another field, add it here and add one arm to [`Details::read`]. A value of the wrong
//! shape counts as absent, so that it cannot keep the rest of the Rollout from being judged.
//! So does a zero that the controller leaves out when it writes the Rollout back.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny, MapAccess};
use serde_json::Value;

use super::beside::{Companion, Place};
use super::pod::{PodLabels, PodMetadata, PodTemplate};
use super::pod_spec::JudgedPod;
use super::routers::Routers;
use super::selector::LabelSelector;
use super::shape::Block;
use super::workload::WorkloadRef;

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    /// Among the settings that the rules judge.
    pub strategy: StrategyDetails,
    /// `None` with a `workloadRef`. Not among those settings: a new image is never denied.
    pub pod: Option<PodTemplate>,
    pub selector: Option<LabelSelector>,
    pub workload: Option<Box<WorkloadRef>>,
    pub origin: Origin,
}

/// What an object was read from, which says how much its gaps prove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    ApiServer,
    /// It may be a patch.
    File,
    /// The stored object of an update. Its selector and the faults of its pods are passed over.
    Replaced,
}

/// The details of the stored object of an update.
pub(crate) struct Replaced(Details);

impl Default for Replaced {
    fn default() -> Self {
        Self(Details { origin: Origin::Replaced, ..Details::default() })
    }
}

impl From<Replaced> for Details {
    fn from(Replaced(details): Replaced) -> Self {
        details
    }
}

impl Companion for Replaced {
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        place: &Place,
        key: &str,
        block: &mut A,
    ) -> Result<(), A::Error> {
        match (&*place.keys, key) {
            ([], "template") => self.0.pod = block.next_value::<Block<_>>()?.0,
            ([], "selector") => drop(block.next_value::<IgnoredAny>()?),
            _ => self.0.read(place, key, block)?,
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StrategyDetails {
    pub auto_promotion_enabled: Option<bool>,
    pub auto_promotion_seconds: Option<i32>,
    /// Of a blue-green strategy; `Canary` has its own.
    pub scale_down_delay_seconds: Option<i32>,
    pub abort_scale_down_delay_seconds: Option<i32>,
    pub min_pods_per_replica_set: Option<i32>,
    /// Of `canaryMetadata` or `previewMetadata`.
    pub new_labels: PodLabels,
    /// Of `stableMetadata` or `activeMetadata`.
    pub stable_labels: PodLabels,
    pub routers: Option<Box<Routers>>,
    /// By index, and only those that have any.
    steps: BTreeMap<usize, StepDetails>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StepDetails {
    pub matches_traffic_weight: bool,
    pub mirror_percentage: Option<i32>,
    pod_sets: BTreeMap<usize, PodSetDetails>,
}

/// Of an entry of an experiment's `templates`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PodSetDetails {
    /// The name in its `service` block, which may be empty.
    pub service: Option<String>,
    pub labels: PodLabels,
}

impl StrategyDetails {
    pub fn step(&self, index: usize) -> Option<&StepDetails> {
        self.steps.get(&index)
    }

    pub fn pod_set(&self, step: usize, index: usize) -> Option<&PodSetDetails> {
        self.step(step)?.pod_sets.get(&index)
    }

    fn step_mut(&mut self, index: usize) -> &mut StepDetails {
        self.steps.entry(index).or_default()
    }

    fn pod_set_mut(&mut self, step: usize, index: usize) -> &mut PodSetDetails {
        self.step_mut(step).pod_sets.entry(index).or_default()
    }
}

impl Companion for Details {
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        place: &Place,
        key: &str,
        block: &mut A,
    ) -> Result<(), A::Error> {
        let it = &mut self.strategy;
        match (&*place.keys, &*place.indexes, key) {
            ([], _, "template") => self.pod = JudgedPod::template(block.next_value()?),
            ([], _, "selector") => self.selector = LabelSelector::read(block.next_value()?),
            (["workloadRef"], _, _) => self.workload.get_or_insert_default().read(key, block)?,
            ([.., "blueGreen"], _, "autoPromotionEnabled") => {
                it.auto_promotion_enabled = small(block)?;
            }
            ([.., "blueGreen"], _, "autoPromotionSeconds") => {
                it.auto_promotion_seconds = small(block)?.filter(|seconds| *seconds != 0);
            }
            ([.., "blueGreen"], _, "scaleDownDelaySeconds") => {
                it.scale_down_delay_seconds = small(block)?;
            }
            (["strategy", _], _, "abortScaleDownDelaySeconds") => {
                it.abort_scale_down_delay_seconds = small(block)?;
            }
            ([.., "canary"], _, "minPodsPerReplicaSet") => {
                it.min_pods_per_replica_set = small(block)?;
            }
            (["strategy", _], _, "canaryMetadata" | "previewMetadata") => {
                it.new_labels = labels(block)?;
            }
            (["strategy", _], _, "stableMetadata" | "activeMetadata") => {
                it.stable_labels = labels(block)?;
            }
            ([.., "setCanaryScale"], &[step], "matchTrafficWeight") => {
                if small(block)? == Some(true) {
                    it.step_mut(step).matches_traffic_weight = true;
                }
            }
            ([.., "setMirrorRoute"], &[step], "percentage") => {
                it.step_mut(step).mirror_percentage = small(block)?;
            }
            ([.., "experiment", "templates"], &[step, set], "metadata") => {
                let labels = labels(block)?;
                if labels != PodLabels::default() {
                    it.pod_set_mut(step, set).labels = labels;
                }
            }
            ([.., "experiment", "templates"], &[step, set], "service") => {
                let service = Some(block.next_value::<Value>()?).filter(Value::is_object);
                it.pod_set_mut(step, set).service =
                    service.map(|it| it["name"].as_str().unwrap_or_default().to_owned());
            }
            (["strategy", "canary", "trafficRouting", router @ ..], ..) if !router.is_empty() => {
                it.routers.get_or_insert_default().read(router, key, block)?;
            }
            _ => drop(block.next_value::<IgnoredAny>()?),
        }
        Ok(())
    }
}

/// For a value that is cheap to build as a tree first.
fn small<'de, T: DeserializeOwned, A: MapAccess<'de>>(
    block: &mut A,
) -> Result<Option<T>, A::Error> {
    Ok(T::deserialize(block.next_value::<Value>()?).ok())
}

fn labels<'de, A: MapAccess<'de>>(block: &mut A) -> Result<PodLabels, A::Error> {
    Ok(block.next_value::<Block<PodMetadata>>()?.0.map(PodMetadata::labels).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::argo::{Kind, Object, Rollout};

    fn rollout(spec: serde_json::Value) -> Rollout {
        match Object::from_json(Kind::Rollout, "", &json!({"spec": spec}).to_string()) {
            Ok(Object::Rollout(rollout)) => (*rollout).clone(),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn details_are_kept_by_step_and_pod_set() {
        let set = json!({"service": {"name": "try"}, "metadata": {"labels": {"role": "try"}}});
        let steps = json!([{"setWeight": 5}, {"experiment": {"templates": [{}, set]}}]);
        let read = rollout(json!({"strategy": {"canary": {"steps": steps}}}));
        let set = read.details.strategy.pod_set(1, 1).unwrap();
        assert_eq!((set.service.as_deref(), set.labels.get("role")), (Some("try"), Some("try")));
        assert_eq!(read.details.strategy.pod_set(1, 0), None);
        assert_eq!(read.spec.steps()[0].set_weight, Some(5));
    }

    #[test]
    fn a_detail_of_the_wrong_shape_is_absent() {
        let read = rollout(json!({
            "template": {"metadata": [1], "spec": {"containers": ["x", {"ports": "${PORTS}"}]}},
            "strategy": {"blueGreen": {"autoPromotionSeconds": "soon", "activeMetadata": 3}},
        }));
        assert_eq!(read.details.strategy, Default::default());
        assert!(!read.details.pod.unwrap().has_port);
    }

    #[test]
    fn the_strategy_is_judged_but_not_the_pods() {
        let with = |replicas: u8, app: &str, seconds: u8| {
            rollout(json!({
                "replicas": replicas,
                "template": {"metadata": {"labels": {"app": app}}},
                "strategy": {"blueGreen": {"autoPromotionSeconds": seconds}},
            }))
        };
        assert!(with(1, "a", 5).is_judged_like(&with(2, "b", 5)));
        assert!(!with(1, "a", 5).is_judged_like(&with(1, "a", 6)));
    }
}
