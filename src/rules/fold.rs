//! One cause, one finding, across a whole set of objects.

use std::collections::HashMap;
use std::hash::Hash;

use super::Finding;
use crate::argo::ObjectRef;

/// Folds a finding that only repeats one of a template that it rests on into the template's own.
pub fn fold_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let keyed = findings.into_iter().map(|finding| (finding.object.clone(), finding)).collect();
    let folded = fold_repeats_among(keyed, |_, _, id| Some(id.clone()));
    folded.into_iter().map(|(_, finding)| finding).collect()
}

/// The same where objects may share a name, as in overlays. Each finding comes with the key of its
/// object, and `resolve` gives the key of an object that it rests on.
pub fn fold_repeats_among<K: Eq + Hash + Clone>(
    mut findings: Vec<(K, Finding)>,
    resolve: impl Fn(&K, &Finding, &ObjectRef) -> Option<K>,
) -> Vec<(K, Finding)> {
    let mut of_templates: HashMap<_, (usize, &Finding)> = HashMap::new();
    for (place, (object, finding)) in findings.iter().enumerate() {
        if finding.object.kind.is_template() {
            let key = (finding.rule.id, object.clone(), finding.subject.name.as_str());
            let worst = of_templates.entry(key).or_insert((place, finding));
            if worst.1.level < finding.level {
                *worst = (place, finding);
            }
        }
    }
    let original_of = |(object, finding): &(K, Finding)| {
        // Two templates can rest on each other, and then neither may give way.
        let is_mutual =
            |other: &Finding| finding.object.kind.is_template() && !other.rests_on.is_empty();
        let others = finding.rests_on.iter().filter_map(|id| resolve(object, finding, id));
        let keys = others.map(|other| (finding.rule.id, other, finding.subject.name.as_str()));
        keys.filter_map(|key| of_templates.get(&key).copied())
            .find(|(_, other)| other.level >= finding.level && !is_mutual(other))
            .map(|(place, _)| place)
    };
    let originals: Vec<Option<usize>> = findings.iter().map(original_of).collect();

    for (repeat, original) in originals.iter().enumerate() {
        if let Some(original) = *original {
            let object = findings[repeat].1.object.clone();
            findings[original].1.also_affects.push(object);
        }
    }
    let mut originals = originals.into_iter();
    findings.retain(|_| originals.next().flatten().is_none());
    for (_, finding) in &mut findings {
        finding.also_affects.sort();
        finding.also_affects.dedup();
    }
    findings
}
