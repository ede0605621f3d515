//! What keeps admission out of people's way: old problems and apply order block nobody.

use std::collections::HashMap;

use crate::rules::{Finding, Level};

/// A finding that rests on another object only warns, unless it lets a bad release through.
pub fn cap_for_admission(findings: &mut [Finding]) {
    for finding in findings {
        if !finding.rests_on.is_empty() && !finding.rule.denies_across_objects {
            finding.at_most(Level::Warn);
        }
    }
}

/// On an update, a denial that the old object had too becomes a warning, and a warning is not repeated.
pub fn ratchet(findings: &mut Vec<Finding>, old: &[Finding]) {
    let mut old_levels = HashMap::new();
    for finding in old {
        let level = old_levels.entry(finding.identity()).or_insert(finding.level);
        *level = finding.level.max(*level);
    }
    findings.retain_mut(|finding| {
        let is_old =
            old_levels.get(&finding.identity()).is_some_and(|level| *level >= finding.level);
        if is_old && finding.level == Level::Deny {
            finding.level = Level::Warn;
            finding.message += "\nThis was so before, so the change is admitted.";
            return true;
        }
        !is_old
    });
}
