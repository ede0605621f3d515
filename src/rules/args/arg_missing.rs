//! An arg that gets a value from nowhere.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::passed::last_entries;
use super::spelling::misspellings;
use crate::argo::{Arg, ArgValue, Site, SiteKind};
use crate::rules::{Check, Findings, Level, Rule, RunScope};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "arg-missing",
    Level::Deny,
    include_str!("../../../docs/rules/arg-missing.md"),
    &[Check::Run(check)],
);

fn check(run: &RunScope<'_>, findings: &mut Findings) {
    let Some(site) = run.site else { return };
    let passed = last_entries(site);
    let misspelt = LazyCell::new(|| misspellings(run, site));
    let mut reported = BTreeSet::new();
    for template in run.merged.templates() {
        for arg in &template.spec.args {
            let entry = passed.get(arg.name.as_str());
            if !is_missing(run, site, arg, entry.is_some()) || !reported.insert(&arg.name) {
                continue;
            }
            let name = quoted(&arg.name);
            let why = reason(run, arg, entry.map(|(_, passed)| *passed));
            let harm = match site.kind {
                _ if is_seen_beforehand(site, arg) => {
                    "Argo marks the Rollout InvalidSpec, and nothing is released."
                }
                SiteKind::Experiment => "The experiment ends as an Error once its pods are up.",
                _ => "The AnalysisRun ends as an Error as it starts.",
            };
            let fix = match misspelt.iter().find(|(_, meant)| **meant == arg.name) {
                Some((written, _)) => format!("rename the arg {} to {name}", quoted(written)),
                None => format!("pass it in args, as in - {{name: {name}, value: ...}}"),
            };
            let message = format!("arg {name} of {} has no value: {why}.\n{harm}", template.id);
            let finding = findings.add(site.path.clone().at("args"), message, fix);
            finding.about(&arg.name).resting_on([&template.id]).resting_on(run.template_ids());
        }
    }
}

/// Whether Argo refuses the whole Rollout for want of this arg.
pub(crate) fn lack_invalidates_spec(run: &RunScope<'_>, name: &str) -> bool {
    let mut declared = run.merged.templates().flat_map(|template| &template.spec.args);
    run.site
        .is_some_and(|site| declared.any(|arg| arg.name == name && is_seen_beforehand(site, arg)))
}

fn is_seen_beforehand(site: &Site<'_>, declared: &Arg) -> bool {
    site.kind != SiteKind::Experiment && declared.value_from.is_none()
}

fn is_missing(run: &RunScope<'_>, site: &Site<'_>, declared: &Arg, is_passed: bool) -> bool {
    let is_bare = declared.value.is_none() && declared.value_from.is_none();
    // There Argo looks at each template alone.
    let is_refused = site.kind == SiteKind::Background && is_bare && !is_passed;
    is_refused
        || (run.merged.is_complete() && run.args.get(&declared.name) == Some(ArgValue::Missing))
}

fn reason(run: &RunScope<'_>, declared: &Arg, passed: Option<&Arg>) -> &'static str {
    if passed.is_some_and(|passed| passed.value_from.is_some()) {
        "a stand-alone Experiment drops valueFrom"
    } else if declared.value_from.is_some() {
        "in a template, Argo reads valueFrom only for a secretKeyRef"
    } else if run.args.get(&declared.name) != Some(ArgValue::Missing) {
        "another template's default does not count in background analysis"
    } else {
        "it has no default, and the caller passes none"
    }
}
