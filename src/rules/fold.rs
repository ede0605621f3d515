//! One cause, one finding, across a whole set of objects.

use std::collections::HashMap;

use super::Finding;

/// Folds a finding that only repeats one of a template that it rests on into the template's own.
pub fn fold_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut of_templates: HashMap<_, usize> = HashMap::new();
    for (place, finding) in findings.iter().enumerate().filter(|(_, f)| f.object.kind.is_template())
    {
        let key = (finding.rule.id, &finding.object, finding.subject.name.as_str());
        let worst = of_templates.entry(key).or_insert(place);
        if findings[*worst].level < finding.level {
            *worst = place;
        }
    }
    let original_of = |finding: &Finding| {
        // Two templates can rest on each other, and then neither may give way.
        let is_mutual =
            |other: &Finding| finding.object.kind.is_template() && !other.rests_on.is_empty();
        let keys =
            finding.rests_on.iter().map(|id| (finding.rule.id, id, finding.subject.name.as_str()));
        keys.filter_map(|key| of_templates.get(&key).copied())
            .find(|place| findings[*place].level >= finding.level && !is_mutual(&findings[*place]))
    };
    let originals: Vec<Option<usize>> = findings.iter().map(original_of).collect();

    for (repeat, original) in originals.iter().enumerate() {
        if let Some(original) = *original {
            let object = findings[repeat].object.clone();
            findings[original].also_affects.push(object);
        }
    }
    let mut originals = originals.into_iter();
    findings.retain(|_| originals.next().flatten().is_none());
    for finding in &mut findings {
        finding.also_affects.sort();
        finding.also_affects.dedup();
    }
    findings
}
