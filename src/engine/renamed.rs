//! Says so where a template is missing because kustomize renamed it.

use crate::argo::{ObjectRef, Segment, Templates};
use crate::rules::Finding;
use crate::rules::renaming::{renamings, teach_kustomize};
use crate::text::quoted;

pub(super) fn explain(findings: &mut [Finding], templates: &dyn Templates) {
    for finding in findings.iter_mut().filter(|it| it.rule.id == "template-not-found") {
        let [wanted] = finding.rests_on.as_slice() else { continue };
        let exists = |name: &String| {
            let id = ObjectRef::new(wanted.kind, &wanted.namespace, name);
            templates.find(&id).template().is_some()
        };
        let Some(name) = renamings(&finding.object.name, &wanted.name).find(exists) else {
            continue;
        };
        let mut path = finding.path.clone();
        if path.segments().last() != Some(&Segment::Key("templateName".into())) {
            path = path.at("templateName");
        }
        finding.message +=
            &format!("\nThere is {}, as if kustomize had renamed it.", quoted(&name));
        finding.fix = teach_kustomize(wanted.kind.name(), finding.object.kind, &path);
    }
}
