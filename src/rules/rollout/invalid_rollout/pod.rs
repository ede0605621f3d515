//! The pod template, and the syntax of labels.

use super::Refusals;
use crate::argo::pod_fault::{Flaw, PodFault};
use crate::argo::selector::{may_be_label_key, may_be_label_value};
use crate::argo::{FieldPath, Segment, as_name_part};
use crate::text::quoted;

pub(super) fn refuse(PodFault { path, kind, text }: &PodFault, refusals: &mut Refusals<'_>) {
    let (parent, field) = match path.segments().split_last() {
        Some((Segment::Key(key), parent)) => (FieldPath::from_iter(parent.to_vec()), &**key),
        _ => (FieldPath::default(), ""),
    };
    let written = quoted(text);
    let (problem, fix) = match kind {
        Flaw::NoContainer => {
            ("the pod template has no container".into(), "add one, with a name and an image".into())
        }
        Flaw::Missing => (format!("the pod's {parent} has no {field}"), format!("set {field}")),
        Flaw::Repeated => (
            format!("the pod's {parent} repeats the {field} {written}"),
            format!("give each its own {field}"),
        ),
        Flaw::BadName => (
            format!("{written} is not a name of at most 63 lower-case letters, digits and dashes"),
            format!("name it {}", quoted(&as_name_part(text, 63))),
        ),
        Flaw::BadPortName => (
            format!("{written} is not a port name"),
            "use at most 15 lower-case letters, digits and single dashes, with a letter among them"
                .into(),
        ),
        Flaw::BadPort => ("containerPort is no port".into(), "set one from 1 to 65535".into()),
        Flaw::NotOneOf(allowed) => (
            format!("a Rollout's pods cannot have {field}: {written}"),
            format!("remove {field}, or set it to {}", allowed.join(" or ")),
        ),
        Flaw::NoVolume => (
            format!("a container mounts the volume {written}, which the pod does not have"),
            "add it to the pod's volumes, or remove the mount".into(),
        ),
        Flaw::Deadline => {
            (format!("a Rollout's pods cannot have {field}"), format!("remove {field}"))
        }
        Flaw::TwoValues => {
            (format!("the pod's {parent} has both value and valueFrom"), "keep one of them".into())
        }
        Flaw::AboveLimit => (
            format!("a container requests more {field} than its limit"),
            "lower the request, or raise the limit".into(),
        ),
        Flaw::Handlers => (
            format!("{field} does not have exactly one way to probe"),
            "write one of httpGet, tcpSocket, grpc and exec".into(),
        ),
    };
    refusals.add(FieldPath::of("spec.template.spec").join(path), problem, fix);
}

/// Refuses the first label that Kubernetes would not take, and says whether there is one.
pub(super) fn refuse_bad_label<'a>(
    mut labels: impl Iterator<Item = (&'a str, &'a str)>,
    path: impl FnOnce(&str) -> FieldPath,
    refusals: &mut Refusals<'_>,
) -> bool {
    let is_bad = |(key, value): &(&str, &str)| !may_be_label_key(key) || !may_be_label_value(value);
    let Some((key, value)) = labels.find(is_bad) else { return false };
    let (part, text) = if may_be_label_key(key) { ("value", value) } else { ("key", key) };
    refusals.add(
        path(key),
        format!("{} cannot be the {part} of a label", quoted(text)),
        "use at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end",
    );
    true
}
