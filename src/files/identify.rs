//! Tells Argo Rollouts' objects from other tools', and from those that only miss being one.

use super::yaml::{Malformed, Node};
use crate::argo::{FieldPath, Kind};
use crate::text::{near_miss, quoted};

/// Why no cluster takes a document that was meant for Argo Rollouts. `None` for any other.
pub(super) fn misnamed(
    node: &Node,
    api_version: Option<&str>,
    kind: Option<&str>,
) -> Option<Malformed> {
    const API_VERSION: &str = Kind::API_VERSION;
    let lacks = |key| node.get(key).is_none();
    let (field, cause) = match (api_version, kind) {
        (Some(api_version), Some(kind)) => {
            let is_argos = is_like_argos(api_version);
            let meant = meant_by(kind).or_else(|| is_argos.then(|| looks_like(node)).flatten())?;
            if !is_argos && !is_built_in(api_version) {
                return None;
            } else if kind != meant.name() {
                ("kind", format!("there is no kind {}; write kind: {meant}", quoted(kind)))
            } else if api_version != API_VERSION {
                let written = quoted(api_version);
                ("apiVersion", format!("{written} has no {kind}; write apiVersion: {API_VERSION}"))
            } else {
                return None;
            }
        }
        // A chart's values may name a kind too, but they have no metadata and spec.
        (None, Some(kind)) if lacks("apiVersion") && !lacks("metadata") && !lacks("spec") => {
            meant_by(kind)?;
            ("kind", format!("it has no apiVersion; add apiVersion: {API_VERSION}"))
        }
        (Some(api_version), None) if lacks("kind") && is_like_argos(api_version) => {
            ("apiVersion", format!("it has no kind; add kind: {}", looks_like(node)?))
        }
        _ => return None,
    };
    Some(Malformed { span: node.locate(FieldPath::of(field).segments()), cause })
}

fn meant_by(kind: &str) -> Option<Kind> {
    Kind::from_name(near_miss(kind, Kind::ALL.map(Kind::name))?)
}

/// Argo CD, Workflows and Events share the apiVersion, and none of their kinds has these fields.
fn looks_like(node: &Node) -> Option<Kind> {
    let signs = [
        ("spec.strategy.canary", Kind::Rollout),
        ("spec.strategy.blueGreen", Kind::Rollout),
        ("spec.analyses", Kind::Experiment),
    ];
    let find = |path| node.find(FieldPath::of(path).segments());
    let metrics = find("spec.metrics").map_or(&[][..], Node::items);
    let measures = metrics.iter().any(|metric| metric.get("provider").is_some());
    let signed = signs.into_iter().find_map(|(path, kind)| find(path).map(|_| kind));
    signed.or(measures.then_some(Kind::AnalysisTemplate))
}

fn is_like_argos(api_version: &str) -> bool {
    let group = group_of(api_version).to_lowercase();
    group.starts_with("argoproj")
        || near_miss(&group, [Kind::GROUP, "rollouts.argoproj.io", "argo.io"]).is_some()
}

/// The group of every custom resource has a dot. `apps/v1` is left over from a Deployment.
fn is_built_in(api_version: &str) -> bool {
    !group_of(api_version).contains(['.', '{', '$'])
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or(api_version, |(group, _)| group)
}
