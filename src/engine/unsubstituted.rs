//! Says so where the cause of a finding is a variable that nothing filled in.

use serde_json::Value;

use crate::argo::{FieldPath, Object, Segment, Template, Templates, variables};
use crate::rules::Finding;

/// The rules about text that Argo cannot use.
const TRIPPED: [&str; 10] = [
    "condition-invalid",
    "field-ref-invalid",
    "invalid-experiment",
    "invalid-metric",
    "invalid-rollout",
    "job-rejected",
    "limit-not-a-number",
    "provider-misconfigured",
    "query-invalid",
    "template-not-found",
];

pub(super) fn explain(findings: &mut [Finding], object: &Object, templates: &dyn Templates) {
    for finding in findings.iter_mut().filter(|it| TRIPPED.contains(&it.rule.id)) {
        let field = match (&finding.cause, object) {
            (Some((id, path)), _) => {
                templates.find(id).template().and_then(|it| in_metric(&it, path))
            }
            (None, Object::Template(template)) => in_metric(template, &finding.path),
            (None, _) => None,
        };
        // Outside a metric the text is not kept, but the message quotes it.
        let text = field.as_deref().unwrap_or(&finding.message);
        let Some(name) = variables(text).next().map(|it| it.name.to_owned()) else { continue };
        finding.message +=
            &format!("\nThe cause is the variable {name}, which was never substituted.");
        finding.fix = format!(
            "give {name} a value before this is applied; with Flux, in postBuild.substitute"
        );
        finding.edits.clear();
    }
}

/// `None` for a path that leads into no metric.
fn in_metric(template: &Template, path: &FieldPath) -> Option<String> {
    let inside = path.segments().strip_prefix(FieldPath::of("spec.metrics").segments())?;
    let [Segment::Index(index), rest @ ..] = inside else { return None };
    let source = template.spec.metrics.get(*index)?.source();
    let metric = variables(source).next().and_then(|_| serde_json::from_str::<Value>(source).ok());
    let pointer = rest.iter().cloned().collect::<FieldPath>().json_pointer();
    let text = metric.as_ref().and_then(|metric| metric.pointer(&pointer)?.as_str());
    Some(text.unwrap_or_default().to_owned())
}
