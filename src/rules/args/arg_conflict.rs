//! One arg, or one pattern, that is given twice.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::passed::{last_entries, may_be_used};
use crate::argo::{ArgValue, FieldPath, Member, Site, SiteKind};
use crate::rules::{Check, Findings, Level, PatternScope, RolloutScope, Rule, RunScope};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "arg-conflict",
    Level::Deny,
    include_str!("../../../docs/rules/arg-conflict.md"),
    &[
        Check::Run(check_defaults),
        Check::Run(check_passed),
        Check::Run(check_patterns),
        Check::Rollout(check_patterns_of_other_steps),
    ],
);

const HARM: &str = "Argo refuses to make the AnalysisRun, so no release gets past this analysis.";

fn check_defaults(run: &RunScope<'_>, findings: &mut Findings) {
    let is_inline = run.site_kind().is_some_and(SiteKind::is_inline);
    let mut defaults: BTreeMap<&str, (&str, &Member)> = BTreeMap::new();
    let mut reported = BTreeSet::new();
    for member in &run.merged.members {
        for (index, arg) in member.template.spec.args.iter().enumerate() {
            let Some(value) = arg.value.as_deref() else { continue };
            let (first, other) = *defaults.entry(&arg.name).or_insert((value, member));
            let (problem, fix) = if first != value {
                let (one, another) = (quoted(first), quoted(value));
                let (one_in, another_in) = (&other.template.id, &member.template.id);
                let problem =
                    format!("has the default {one} in {one_in} and {another} in {another_in}");
                (
                    problem,
                    "keep one default, or rename the arg in one template; passing it does not help",
                )
            } else if is_inline && arg.value_from.is_some() {
                ("has both a value and a valueFrom".to_owned(), "remove one of the two")
            } else {
                continue;
            };
            if reported.insert(&arg.name) {
                let path = FieldPath::of("spec.args").index(index).at("value");
                let message = format!("arg {} {problem}.\n{HARM}", quoted(&arg.name));
                let finding = findings.add(path, message, fix).about(&arg.name);
                run.place_in(member, finding.resting_on([&other.template.id]));
            }
        }
    }
}

fn check_passed(run: &RunScope<'_>, findings: &mut Findings) {
    let Some(site) = run.site.filter(|site| site.args.len() > 1) else { return };
    let mut last_entries = last_entries(site);
    for earlier in site.args.iter().filter(|arg| may_be_used(run, &arg.name)) {
        let Entry::Occupied(entry) = last_entries.entry(&earlier.name) else { continue };
        let (index, last) = *entry.get();
        let (lost, kept) = (site.value_of(earlier), site.value_of(last));
        let is_same = earlier == last || (lost == kept && matches!(kept, ArgValue::Known(_)));
        if is_same || lost == ArgValue::Missing || kept == ArgValue::Missing {
            continue;
        }
        entry.remove();
        let is_blanked = kept == ArgValue::Known("");
        let harm = if is_blanked {
            "The last entry wins and is blank, so the metrics get \"\"."
        } else {
            "The last entry wins, and the others are dropped."
        };
        let message = format!("arg {} is passed more than once.\n{harm}", quoted(&last.name));
        let fix = if is_blanked { "remove this entry" } else { "keep one of the entries" };
        let finding = findings.add(site.arg_path(index), message, fix).about(&last.name);
        if !is_blanked {
            finding.at_most(Level::Warn);
        }
    }
}

fn check_patterns(run: &RunScope<'_>, findings: &mut Findings) {
    let mut firsts: BTreeMap<_, &PatternScope<'_>> = BTreeMap::new();
    for entry in &run.patterns {
        let first = *firsts.entry((entry.field, entry.text)).or_insert(entry);
        let is_callers_alone = first.holder.is_none();
        if std::ptr::eq(first, entry) || (is_callers_alone && !entry.is_reported_by(run)) {
            continue;
        }
        let other = first.holder.map(|(_, member)| &member.template.id);
        let place = other.map_or_else(|| "this list".to_owned(), ToString::to_string);
        let message = format!("{} is in {place} already.\n{HARM}", entry.title());
        entry.report(run, findings, message, "remove this entry").resting_on(other);
    }
}

/// Argo validates the templates of every block of a canary with the patterns of every analysis step.
fn check_patterns_of_other_steps(scope: &RolloutScope<'_>, findings: &mut Findings) {
    let mut of_templates = BTreeMap::new();
    for (_, run) in scope.runs_at(SiteKind::Step).chain(scope.runs_at(SiteKind::Background)) {
        for (entry, member) in run.patterns.iter().filter_map(|it| Some((it, it.holder?.1))) {
            of_templates.insert((entry.field, entry.text), &member.template.id);
        }
    }
    let has_own = |(site, _): &(&Site<'_>, _)| {
        !(site.dry_run.is_empty() && site.measurement_retention.is_empty())
    };
    for (site, run) in scope.runs_at(SiteKind::Step).filter(has_own) {
        let mut seen = BTreeSet::new();
        for entry in &run.patterns {
            let key = (entry.field, entry.text);
            let is_new = seen.insert(key) && entry.holder.is_none();
            let Some(template) = of_templates.get(&key).filter(|_| is_new) else { continue };
            let message = format!(
                "{} is also in {template}, which another block of this canary uses.\n\
                 Argo checks every block with every step's patterns, and marks the Rollout InvalidSpec.",
                entry.title(),
            );
            let fix = "spell one of the two patterns differently, for example by putting it in parentheses";
            entry.report(run, findings, message, fix).at_site(site.kind).resting_on([*template]);
        }
    }
}
