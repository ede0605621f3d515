//! The closing lines of a report for people.

use std::collections::HashSet;

use super::{FullReport, Omitted, Report};
use crate::rules::Level;
use crate::text::{counted, listed};

/// "Checked 3 objects in 2 files: 1 denial and 2 warnings."
pub fn verdict(FullReport { report, rendering, .. }: &FullReport) -> String {
    let files: HashSet<_> = report.checked.iter().filter_map(|c| c.file.as_deref()).collect();
    let mut scope = counted(report.checked.len(), "object");
    if !files.is_empty() {
        scope = format!("{scope} in {}", counted(files.len(), "file"));
    }
    if !rendering.rendered.is_empty() {
        scope = format!("{scope} ({} rendered)", counted(rendering.rendered.len(), "target"));
    }
    let levels = [(Level::Deny, "denial"), (Level::Warn, "warning"), (Level::Advice, "suggestion")];
    let counts = levels.into_iter().map(|(level, noun)| (report.count(level), noun));
    let mut found: Vec<_> =
        counts.filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n, noun)).collect();
    let blocking = report.count_blocking();
    if let Some(denials) = found.first_mut().filter(|_| blocking < report.count(Level::Deny)) {
        *denials += &format!(" ({blocking} would block a write)");
    }
    let found = match (found.is_empty(), report.omitted.baselined) {
        (true, 0) => "no problems".to_owned(),
        (true, _) => "no new problems".to_owned(),
        (false, _) => listed(&found, found.len()),
    };
    let errors = counted(report.errors.len(), "error");
    if let Some(shortfall) = rendering.shortfall() {
        return match (report.checked.is_empty(), report.is_complete()) {
            (true, _) => format!("Nothing was checked: {shortfall}."),
            (false, true) => format!("Checked {scope}: {found}. Incomplete: {shortfall}."),
            (false, false) => {
                format!("Checked {scope}: {found}. Incomplete, with {errors}: {shortfall}.")
            }
        };
    }
    match (report.is_complete(), report.checked.is_empty()) {
        (true, _) => format!("Checked {scope}: {found}."),
        (false, true) => "Nothing was checked.".to_owned(),
        (false, false) => format!("Checked {scope}: {found}. Incomplete, because of {errors}."),
    }
}

/// What was left out or can be done next, one sentence each.
pub fn hints(report: &Report) -> Vec<String> {
    let Omitted { advice, waived, baselined, fixed } = report.omitted;
    let defaults = report.defaults_written;
    let fixable = report.entries.iter().filter(|entry| is_fixable(entry)).count();
    let hidden = [
        (baselined, format!("{baselined} in the baseline")),
        (waived, format!("{waived} waived")),
        (advice, format!("{} (--pedantic)", counted(advice, "suggestion"))),
    ];
    let hidden: Vec<_> = hidden.into_iter().filter(|(n, _)| *n > 0).map(|(_, s)| s).collect();
    let worst = report.entries.iter().rev().max_by_key(|entry| entry.finding.level);
    let hints = [
        (fixed > 0).then(|| format!("Fixed {}.", counted(fixed, "finding"))),
        (defaults > 0).then(|| format!("Wrote {}.", counted(defaults, "default"))),
        (!hidden.is_empty()).then(|| format!("Not shown: {}.", hidden.join(", "))),
        (fixable > 0).then(|| format!("--fix can mend {}.", counted(fixable, "finding"))),
        worst
            .map(|entry| format!("To learn more: rollout-guard explain {}", entry.finding.rule.id)),
    ];
    hints.into_iter().flatten().collect()
}

pub fn is_fixable(entry: &super::Entry) -> bool {
    entry.location.is_some() && !entry.finding.edits.is_empty()
}
