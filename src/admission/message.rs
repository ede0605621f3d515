//! The words of a denial and of warnings, within what the API server and its clients pass on.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Decision, Outcome, Pardon};
use crate::policy::Mode;
use crate::rules::{Finding, Level};
use crate::text::{counted, listed, printable, shortened};

const MAX_DENIALS_SHOWN: usize = 40;
const MAX_LINE: usize = 600;
/// Past 4,096 characters in all, the API server cuts and drops warnings. Both of our webhooks share that.
const MAX_FINDING_WARNINGS: usize = 3200;
const MAX_NOTICES: usize = 3;
const SHORT_WARNING: usize = 250;

pub(super) fn denial(decision: &Decision) -> String {
    let denials: Vec<&Finding> = decision.denials().collect();
    let Some(first) = denials.first() else { return String::new() };
    let mut text = format!("{} has {}:", first.object, counted(denials.len(), "problem"));
    let (shown, rest) = denials.split_at(denials.len().min(MAX_DENIALS_SHOWN));
    for finding in shown {
        let _ = write!(text, "\n\n  {} [{}]", finding.path, finding.rule.id);
        let fix = format!("fix: {}", finding.fix);
        for line in finding.message.lines().chain(fix.lines()) {
            let _ = write!(text, "\n    {}", printable(&shortened(line, MAX_LINE)));
        }
    }
    if !rest.is_empty() {
        let _ = write!(text, "\n\n  {}", not_shown(rest));
    }
    // Flux, when forced, deletes an object whose error says that something is immutable.
    text.replace("immutable", "im-mutable")
}

pub(super) fn warnings(decision: &Decision) -> Vec<String> {
    if decision.mode == Mode::Audit {
        return Vec::new();
    }
    let is_denied = decision.outcome() == Outcome::Denied;
    let mut findings: Vec<&Finding> = decision
        .findings
        .iter()
        .filter(|finding| !(is_denied && finding.level == Level::Deny))
        .collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));

    let mut warnings = fitting(findings.iter().map(|finding| in_full(finding, decision.waved)));
    if warnings.len() < findings.len() {
        warnings = fitting(
            findings
                .iter()
                .map(|finding| shortened(&in_full(finding, None), SHORT_WARNING).into_owned()),
        );
        let rest = &findings[warnings.len()..];
        warnings.push(if rest.is_empty() {
            "`rollout-guard check` shows these in full.".into()
        } else {
            not_shown(rest)
        });
    }
    let notices = decision.notices.iter().take(MAX_NOTICES);
    warnings.extend(
        notices.map(|notice| format!("rollout-guard: {}", printable(&shortened(notice, 280)))),
    );
    if let Some(more) = decision.notices.len().checked_sub(MAX_NOTICES).filter(|more| *more > 0) {
        warnings.push(format!("rollout-guard: and {more} more like these."));
    }
    warnings
}

/// One line: the API server silently drops a warning that holds a control character.
fn in_full(finding: &Finding, pardon: Option<Pardon>) -> String {
    let Finding { rule, object, path, message, fix, .. } = finding;
    let pardon = match pardon.filter(|_| finding.level == Level::Deny) {
        Some(Pardon::ByMode) => " (enforce mode would deny this)",
        Some(Pardon::ByExemption) => " (admitted because you are exempt)",
        None => "",
    };
    let text = format!("[{}] {object}, {path}{pardon}: {message}\nfix: {fix}", rule.id);
    printable(&text.lines().map(str::trim).collect::<Vec<_>>().join(" ")).into_owned()
}

fn fitting(warnings: impl Iterator<Item = String>) -> Vec<String> {
    let mut used = 0;
    let fits = |warning: &String| {
        used += warning.chars().count();
        used <= MAX_FINDING_WARNINGS
    };
    warnings.take_while(fits).collect()
}

fn not_shown(findings: &[&Finding]) -> String {
    let mut by_rule = BTreeMap::new();
    for finding in findings {
        *by_rule.entry(finding.rule.id).or_insert(0_usize) += 1;
    }
    let counts: Vec<String> = by_rule.iter().map(|(id, count)| format!("{count} [{id}]")).collect();
    format!(
        "This is cut short: {} more not shown ({}). `rollout-guard check` lists them all.",
        findings.len(),
        listed(&counts, 5)
    )
}
