//! A release that gets more traffic than the organisation allows before it has been analysed.

use std::collections::BTreeSet;
use std::time::Duration;

use super::demands::{Demands, RequiredTemplate, Tier};
use super::overexposure::Witness;
use super::plays::{Breach, Plays, family, once, rest_on_templates};
use super::unknown::report_unseen_template;
use crate::argo::{ObjectRef, format_duration};
use crate::assess::release::{Event, Outcome, Release};
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "exposed-before-analysis",
    Level::Deny,
    include_str!("../../../docs/rules/exposed-before-analysis.md"),
    &[Check::ReleaseDemand(check)],
)
.across_objects();

fn check(scope: &RolloutScope<'_>, policies: &[&Demands], findings: &mut Findings) {
    let mut known = Vec::new();
    for demands in policies.iter().filter(|demands| !demands.exposure.is_empty()) {
        let required = &demands.templates;
        let is_same = |other: &&Vec<RequiredTemplate>| {
            other.iter().map(RequiredTemplate::id).eq(required.iter().map(RequiredTemplate::id))
        };
        let (all_plays, met) =
            once(&mut known, required, is_same, || (plays_by(scope, required), Vec::<Tier>::new()));
        let mut breaches = Vec::new();
        for tier in demands.exposure.iter().filter(|tier| tier.at_most < 100) {
            if met.iter().any(|met| met.implies(*tier)) {
                continue;
            }
            match all_plays.iter().find_map(|plays| breach(plays, required, *tier)) {
                Some(breach) => breaches.push((tier, breach)),
                None => met.push(*tier),
            }
        }
        if !breaches.is_empty() {
            report(scope, demands, &breaches, findings);
        } else if demands.templates.is_empty() {
            // With `templates`, `required-template` says so.
            let _ = scope.runs.iter().any(|run| report_unseen_template(run, demands, findings));
        }
    }
}

/// One finding for all tiers, so that mending one never makes another look new.
fn report(
    scope: &RolloutScope<'_>,
    demands: &Demands,
    breaches: &[(&Tier, Breach)],
    findings: &mut Findings,
) {
    let (mut lines, mut fixes) = (Vec::new(), Vec::new());
    for same in breaches.chunk_by(|(_, a), (_, b)| a.path == b.path) {
        let cap = |(tier, _): &(&Tier, Breach)| match tier.until_analysed_for {
            Duration::ZERO => format!("{}% until a gate has judged it", tier.at_most),
            length => format!(
                "{}% until it has been analysed for {}",
                tier.at_most,
                format_duration(length)
            ),
        };
        let (caps, policy) =
            (Vec::from_iter(same.iter().map(cap)).join(", and "), quoted(demands.policy));
        let (first, also) = (&same[0].1, if lines.is_empty() { "" } else { "Also, " });
        lines.push(format!(
            "{also}{}.\nPolicy {policy} allows the new version {caps}.",
            first.problem
        ));
        fixes.extend(same.iter().map(|(_, breach)| breach.fix.as_str()));
    }
    fixes.dedup();
    let path = breaches[0].1.path.clone();
    rest_on_templates(
        demands.report(findings, path, lines.join("\n"), fixes.join("; and ")),
        scope,
    );
}

/// Each of these must keep to a tier.
fn plays_by<'a, 's>(
    scope: &'a RolloutScope<'s>,
    required: &[RequiredTemplate],
) -> Vec<Plays<'a, 's>> {
    let families = required.iter().flat_map(|it| scope.runs.iter().flat_map(|run| family(run, it)));
    let mut ids: Vec<&ObjectRef> = families.map(|member| &member.template.id).collect();
    ids.sort();
    ids.dedup();
    let plays = |metric| Plays::new(scope, (!required.is_empty()).then(|| ids.clone()), metric);
    if !scope.runs.iter().flat_map(|run| &run.metrics).any(|it| it.is_dry_run) {
        return vec![plays(None)];
    }
    // A gate in which one of the required metrics is a dry run must not stand in for a later one.
    let metrics = || {
        scope
            .runs
            .iter()
            .flat_map(|run| &run.metrics)
            .filter(|it| ids.contains(&&it.member.template.id))
    };
    let names = |is_dry_run| -> BTreeSet<&str> {
        metrics()
            .filter(|it| it.is_dry_run == is_dry_run)
            .map(|it| it.written.name.as_str())
            .collect()
    };
    let partly_muted = &names(true) & &names(false);
    [None].into_iter().chain(partly_muted.into_iter().map(Some)).map(plays).collect()
}

fn breach(plays: &Plays<'_, '_>, required: &[RequiredTemplate], tier: Tier) -> Option<Breach> {
    let Plays { scope, metric, .. } = *plays;
    let witness = Witness { scope, required, metric, tier };
    let is_complete = scope.runs.iter().all(|run| run.merged.is_complete());
    let is_over = |event: &&Event| event.state.traffic > f64::from(tier.at_most) + 1e-9;

    if !tier.until_analysed_for.is_zero() || !is_complete {
        let sound = plays.sound();
        let exposure = sound.exposure(tier.until_analysed_for)?;
        let excess = sound.events.iter().find(is_over).filter(|_| is_over(&exposure.peak));
        // A background gate whose template is missing may yet turn out to have judged in time.
        let is_certain = |event: &&Event| {
            is_complete || sound.gates.iter().all(|it| it.started.is_none_or(|at| at > event.at))
        };
        if let Some(event) = excess.filter(is_certain) {
            return Some(witness.excess(sound, event));
        } else if !is_complete {
            return None;
        } else if let (false, Outcome::Unknown(doubt)) = (exposure.is_analysed, sound.outcome) {
            return Some(witness.doubt(doubt));
        }
    }
    // A gate has had its say when it would have stopped a broken release.
    let is_held = |release: &Release| {
        let is_stopped = !matches!(release.outcome, Outcome::Promoted | Outcome::Unknown(_));
        let is_within = || !release.events.iter().any(|it| is_over(&it));
        is_stopped && (!tier.until_analysed_for.is_zero() || is_within())
    };
    let broken = plays.broken_unless(is_held)?;
    match (broken.events.iter().find(is_over), broken.outcome) {
        (Some(event), _) => Some(witness.excess(broken, event)),
        (None, Outcome::Unknown(doubt)) => Some(witness.doubt(doubt)),
        (None, _) => None,
    }
}
