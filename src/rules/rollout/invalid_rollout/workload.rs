//! Which pods a Rollout runs, and how many. An update of these is neither sent to us nor denied.

use super::pod::{refuse, refuse_bad_label};
use super::{RULE, Refusals};
use crate::argo::details::Origin;
use crate::argo::selector::{LabelSelector, Requirement, Unmet};
use crate::argo::workload::WorkloadRef;
use crate::argo::{FieldPath, Rollout, Segment, is_unrendered};
use crate::rules::{Finding, Level};
use crate::text::{printable, quoted};

pub(crate) fn is_about_the_workload(finding: &Finding) -> bool {
    *finding.rule == RULE
        && matches!(finding.path.segments(), [_, Segment::Key(field), ..]
            if matches!(&**field, "replicas" | "selector" | "template" | "workloadRef"))
}

pub(super) fn check(rollout: &Rollout, refusals: &mut Refusals<'_>) {
    let details = &rollout.details;
    if details.origin == Origin::Replaced {
        return;
    }
    if rollout.spec.replicas.is_some_and(|replicas| replicas < 0) {
        refusals.add(FieldPath::of("spec.replicas"), "replicas is negative", "set it to 0 or more");
    }
    let is_malformed = details.selector.as_ref().is_some_and(|it| refuse_syntax(it, refusals));
    let has_metadata = details.pod.as_ref().is_some_and(|pod| pod.has_metadata);
    if rollout.spec.workload_ref.is_some() {
        return check_reference(details.workload.as_deref(), has_metadata, refusals);
    }
    let path = || FieldPath::of("spec.selector");
    let has_labels = details.pod.as_ref().is_some_and(|pod| !pod.labels.is_empty());
    match &details.selector {
        None if !has_labels => {
            let problem = "the Rollout has no selector and no workloadRef, like a patch of another";
            let fix = "add a selector and a template; if this is a patch, check the patched result";
            let level = if details.origin == Origin::File { Level::Warn } else { Level::Deny };
            refusals.push(path(), problem, fix).at_most(level);
            return;
        }
        None => refusals.add(path(), "the Rollout has no selector", SELECT),
        Some(it) if it.is_empty() => refusals.add(path(), "the selector is empty", SELECT),
        Some(_) => {}
    }
    let Some(pod) = &details.pod else {
        let problem = "the Rollout has neither a pod template nor a workloadRef";
        return refusals.add(FieldPath::of("spec.template"), problem, "add one of them");
    };
    let label = |key: &str| FieldPath::of("spec.template.metadata.labels").key(key.to_owned());
    refuse_bad_label(pod.labels.iter(), label, refusals);
    let selector = details.selector.as_ref().filter(|_| !is_malformed && !pod.has_unknown_labels);
    if let Some(unmet) = selector.and_then(|it| it.first_unmet(&pod.labels)) {
        let (problem, fix) = match unmet {
            Unmet::Label { key, wanted } => (
                match pod.labels.get(key) {
                    Some(value) => format!("is {}, not {}", quoted(value), quoted(wanted)),
                    None => "is missing".to_owned(),
                },
                format!("set {}: {} in template.metadata.labels", printable(key), quoted(wanted)),
            ),
            Unmet::Expression(it) => (
                format!("does not meet {}", printable(&it.operator)),
                "change the template's labels, or the expression".to_owned(),
            ),
        };
        let key = quoted(unmet.key());
        let problem =
            format!("the selector does not match the pod template: the label {key} {problem}");
        refusals.add(path().join(&unmet.path()), problem, fix);
    }
    pod.faults.iter().for_each(|fault| refuse(fault, refusals));
}

const SELECT: &str = "set selector.matchLabels to labels of the pod template";

fn check_reference(
    workload: Option<&WorkloadRef>,
    has_template: bool,
    refusals: &mut Refusals<'_>,
) {
    if has_template {
        refusals.add(
            FieldPath::of("spec.template"),
            "the Rollout has a workloadRef, and labels or annotations in a template of its own",
            "remove template; if kustomize adds it, set create: false for the Rollout's \
             spec/template/metadata paths in the transformer configuration",
        );
    }
    let empty = WorkloadRef::default();
    let workload = workload.unwrap_or(&empty);
    let WorkloadRef { api_version, kind, name, .. } = workload;
    if !workload.is_supported() && !is_unrendered(api_version) && !is_unrendered(kind) {
        let is_kind = matches!(kind.as_str(), "Deployment" | "ReplicaSet" | "PodTemplate");
        refusals.add(
            FieldPath::of("spec.workloadRef").at(if is_kind { "apiVersion" } else { "kind" }),
            format!("workloadRef cannot name a {} of {}", quoted(kind), quoted(api_version)),
            "name a Deployment or a ReplicaSet of apps/v1, or a PodTemplate of v1",
        );
    } else if name.is_empty() {
        refusals.add(FieldPath::of("spec.workloadRef.name"), "workloadRef has no name", "set name");
    }
}

/// Says whether it refused anything.
fn refuse_syntax(selector: &LabelSelector, refusals: &mut Refusals<'_>) -> bool {
    let label = |key: &str| FieldPath::of("spec.selector.matchLabels").key(key.to_owned());
    refuse_bad_label(selector.labels.iter(), label, refusals)
        || selector.expressions.iter().any(|it| refuse_expression(it, refusals))
}

fn refuse_expression(it: &Requirement, refusals: &mut Refusals<'_>) -> bool {
    let path = || FieldPath::of("spec.selector.matchExpressions").index(it.index);
    let operator = quoted(&it.operator);
    let (field, problem, fix) = match (it.operator.as_str(), it.values.is_empty()) {
        ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => {
            let values = it.values.iter().map(String::as_str).chain([""]);
            return refuse_bad_label(values.map(|value| (&*it.key, value)), |_| path(), refusals);
        }
        ("In" | "NotIn", true) => ("values", "needs values", "add at least one"),
        ("Exists" | "DoesNotExist", false) => ("values", "takes no values", "remove values"),
        _ => ("operator", "does not exist", "write In, NotIn, Exists or DoesNotExist"),
    };
    refusals.add(path().at(field), format!("the selector's operator {operator} {problem}"), fix);
    true
}
