//! Asks every rule about an object, and makes no more of an answer than the evidence bears.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::finding::sort;
use super::rule::Check;
use super::scope::{
    ChangeScope, ExperimentScope, HistoryScope, MetricScope, RetryScope, RolloutScope, RunScope,
};
use super::versions::across_versions;
use super::{Finding, Level, RULES, Reports};
use crate::argo::{
    ArgValue, ArgoVersion, Args, Controller, FieldPath, Merged, Object, ObjectRef, Rollout, Site,
    SiteKind, Template, Templates, Version, has_placeholder,
};
use crate::assess::retry::Retry;

/// Bounds the time and memory of one judgement: steps times templates times metrics can be huge.
const MAX_WORK: usize = 20_000;
/// A metric counts as one unit of work, and one more for each of this many bytes.
const BYTES_PER_UNIT: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its analysis runs hold more than {MAX_WORK} templates, args and metrics in all")]
pub struct TooLarge;

#[derive(Debug, Default)]
pub struct Judged {
    /// At the rules' own levels, before any policy, in a stable order.
    pub findings: Vec<Finding>,
    /// Every template that the object refers to was found.
    pub is_complete: bool,
}

/// Every finding about `object`, as a whole set of files or a cluster would give them.
pub fn judge(
    object: &Object,
    templates: &dyn Templates,
    version: ArgoVersion,
) -> Result<Judged, TooLarge> {
    judge_with(object, templates, version, true)
}

/// Advice takes long to word, so rules may leave it out unless it is wanted.
pub(crate) fn judge_with(
    object: &Object,
    templates: &dyn Templates,
    version: ArgoVersion,
    wants_advice: bool,
) -> Result<Judged, TooLarge> {
    let blank = Reports { wants_advice, ..Reports::about(object.id()) };
    let caller = |sites: &[Site<'_>]| judge_caller(object, sites, templates, version, &blank);
    match object {
        _ if object.is_made_by_argo() => Ok(Judged::default()),
        Object::Template(template) => judge_template(template, templates, version, &blank),
        Object::Rollout(rollout) => caller(&rollout.sites()),
        Object::Experiment(experiment) => caller(&experiment.sites()),
        Object::Run(_) => Ok(Judged::default()),
    }
}

/// The findings about a retry of an aborted Rollout.
pub fn judge_retry(retry: Retry<'_>, version: ArgoVersion) -> Vec<Finding> {
    across_versions(version, Version::OLDEST, |controller| {
        let mut reports = Reports::about(&retry.rollout.id);
        reports.ask(|check, reports| {
            if let Check::Retry(check) = check {
                check(&RetryScope { retry, controller, version }, reports);
            }
        });
        reports.findings
    })
}

/// The findings about what a change to `template` does to its users.
pub fn judge_change(template: &ObjectRef, change: &ChangeScope<'_>) -> Vec<Finding> {
    let mut reports = Reports::about(template);
    reports.ask(|check, reports| {
        if let Check::Change(check) = check {
            check(change, reports);
        }
    });
    reports.findings
}

/// The findings about an object's past releases, and the one under way.
pub fn judge_history(history: &HistoryScope<'_>) -> Vec<Finding> {
    let mut reports = Reports::about(history.owner.id());
    reports.ask(|check, reports| {
        if let Check::History(check) = check {
            check(history, reports);
        }
    });
    reports.findings
}

fn judge_template(
    template: &Arc<Template>,
    templates: &dyn Templates,
    version: ArgoVersion,
    blank: &Reports,
) -> Result<Judged, TooLarge> {
    let merged = Merged::around(template, templates);
    within_budget(work_of(None, &merged))?;
    let findings = across_versions(version, merged.oldest_argo(), |controller| {
        let judge_with = |args: Args<'_>| {
            let mut reports = blank.clone();
            ask_about_run(&RunScope::new(None, &merged, args, controller), &mut reports);
            reports.findings
        };
        let defaults = merged.declared_args();
        let has_defaults = defaults.iter().any(|(_, value)| matches!(value, ArgValue::Known(_)));
        let mut findings = judge_with(defaults.clone());
        if has_defaults && findings.iter().any(|finding| finding.level > Level::Advice) {
            cap_what_a_caller_could_cure(&mut findings, &judge_with(defaults.with_any_caller()));
        }
        findings
    });
    Ok(finish(findings, std::slice::from_ref(&merged)))
}

fn cap_what_a_caller_could_cure(findings: &mut [Finding], for_any_caller: &[Finding]) {
    let certain: HashMap<_, _> =
        for_any_caller.iter().map(|f| ((f.rule.id, &f.path), f.ceiling)).collect();
    for finding in findings {
        let ceiling =
            certain.get(&(finding.rule.id, &finding.path)).copied().unwrap_or(Level::Warn);
        if finding.level > ceiling {
            finding.message +=
                "\nThis holds with the template's default args; a caller can pass others.";
            finding.edits.clear();
        }
        finding.at_most(ceiling.max(Level::Warn));
    }
}

fn judge_caller(
    object: &Object,
    sites: &[Site<'_>],
    templates: &dyn Templates,
    version: ArgoVersion,
    blank: &Reports,
) -> Result<Judged, TooLarge> {
    let mut merged = Vec::with_capacity(sites.len());
    let mut work: usize = 0;
    for site in sites {
        let run = Merged::of(&site.references, &object.id().namespace, templates);
        work = within_budget(work.saturating_add(work_of(Some(site), &run)))?;
        merged.push(run);
    }
    let oldest = merged.iter().map(Merged::oldest_argo).max().unwrap_or(Version::OLDEST);
    let findings = across_versions(version, oldest, |controller| {
        let runs: Vec<RunScope<'_>> = std::iter::zip(sites, &merged)
            .map(|(site, run)| {
                RunScope::new(Some(site), run, run.declared_args().called_from(site), controller)
            })
            .collect();
        let mut reports = blank.clone();
        runs.iter().for_each(|run| ask_about_run(run, &mut reports));
        match object {
            Object::Rollout(rollout) => ask_about_rollout(rollout, &runs, controller, &mut reports),
            Object::Experiment(experiment) => {
                let (spec, path) = (&experiment.spec, FieldPath::of("spec"));
                let scope = ExperimentScope { spec, path, is_step: false, runs: &runs };
                ask_about_experiment(&scope, &mut reports);
            }
            Object::Template(_) | Object::Run(_) => {}
        }
        reports.findings
    });
    Ok(finish(findings, &merged))
}

fn work_of(site: Option<&Site<'_>>, merged: &Merged) -> usize {
    let (mut items, mut metrics) = (merged.unresolved.len(), 0);
    let mut patterns = site.map_or(0, |site| site.dry_run.len() + site.measurement_retention.len());
    for Template { spec, .. } in merged.templates() {
        items += 1 + spec.args.len() + spec.templates.len();
        metrics +=
            spec.metrics.iter().map(|m| 1 + m.source().len() / BYTES_PER_UNIT).sum::<usize>();
        patterns += spec.dry_run.len() + spec.measurement_retention.len();
    }
    // A pattern may need compiling, and each is tried on each metric.
    items + metrics + patterns.saturating_mul(10 + metrics / 50)
}

fn within_budget(work: usize) -> Result<usize, TooLarge> {
    if work <= MAX_WORK { Ok(work) } else { Err(TooLarge) }
}

/// Caps what rests on a guess, and keeps one finding where several sites of a kind share a cause.
fn finish(mut findings: Vec<Finding>, runs: &[Merged]) -> Judged {
    let guessed = runs.iter().filter(|run| run.has_guess).flat_map(Merged::templates);
    let guessed: HashSet<&ObjectRef> = guessed.map(|template| &template.id).collect();
    for finding in &mut findings {
        if finding.rests_on.iter().any(|id| guessed.contains(id)) {
            finding.at_most(Level::Warn).edits.clear();
        }
    }
    sort(&mut findings);
    let mut seen = HashSet::new();
    findings.retain(|f| {
        f.cause.is_none()
            || seen.insert((f.rule.id, f.subject.site, f.cause.clone(), f.message.clone()))
    });
    Judged { findings, is_complete: runs.iter().all(Merged::is_complete) }
}

fn ask_about_run(run: &RunScope<'_>, reports: &mut Reports) {
    let first = reports.findings.len();
    for metric in run.metrics.iter().filter(|metric| run.answers_for(metric.member)) {
        ask_about_metric(run, metric, reports);
    }
    reports.ask(|check, reports| {
        if let Check::Run(check) = check {
            check(run, reports);
        }
    });
    reports.since(first).for_each(|finding| finding.subject.site = run.site_kind());
}

fn ask_about_metric(run: &RunScope<'_>, metric: &MetricScope<'_>, reports: &mut Reports) {
    let first = reports.findings.len();
    reports.ask(|check, reports| match check {
        Check::Metric(check) => check(metric, reports),
        Check::Verdict(check) if !metric.is_dry_run => check(metric, reports),
        Check::Measurement(check) => {
            let first = reports.findings.len();
            check(metric, reports);
            for finding in reports.since(first).filter(|_| metric.is_dry_run) {
                finding.at_most(Level::Warn);
            }
        }
        _ => {}
    });
    for finding in reports.since(first) {
        drop_edits_that_lose_an_arg(metric, finding);
        finding.path = metric.path().join(&finding.path);
        for edit in &mut finding.edits {
            edit.path = metric.path().join(&edit.path);
        }
        finding.about(&metric.written.name);
        run.place_in(metric.member, finding);
    }
}

fn drop_edits_that_lose_an_arg(metric: &MetricScope<'_>, finding: &mut Finding) {
    if finding.edits.is_empty() {
        return;
    }
    let from_args = metric.written.fields_with_placeholders();
    let loses_arg = finding.edits.iter().any(|edit| {
        let text = edit.value.as_ref().and_then(|value| value.as_str());
        !text.is_some_and(has_placeholder) && from_args.iter().any(|(path, _)| *path == edit.path)
    });
    if loses_arg {
        finding.edits.clear();
    }
}

fn ask_about_rollout(
    rollout: &Rollout,
    runs: &[RunScope<'_>],
    controller: &Controller,
    reports: &mut Reports,
) {
    // Sites come in step order, and a step's experiment analyses come last in it.
    let place =
        |run: &RunScope<'_>| run.site.map(|site| (site.step, site.kind == SiteKind::Experiment));
    for (index, step) in rollout.spec.steps().iter().enumerate() {
        let Some(spec) = &step.experiment else { continue };
        let start = runs.partition_point(|run| place(run) < Some((Some(index), true)));
        let runs = runs.get(start..start + spec.analyses.len()).unwrap_or_default();
        let path = Rollout::step_path(index).at("experiment");
        ask_about_experiment(&ExperimentScope { spec, path, is_step: true, runs }, reports);
    }
    reports.ask(|check, reports| {
        if let Check::Rollout(check) = check {
            check(&RolloutScope { rollout, runs, controller }, reports);
        }
    });
}

fn ask_about_experiment(experiment: &ExperimentScope<'_>, reports: &mut Reports) {
    let first = reports.findings.len();
    reports.ask(|check, reports| {
        if let Check::Experiment(check) = check {
            check(experiment, reports);
        }
    });
    reports.since(first).for_each(|finding| finding.subject.site = Some(SiteKind::Experiment));
}

impl Reports {
    fn about(object: &ObjectRef) -> Self {
        Self { rule: RULES[0], object: object.clone(), findings: Vec::new(), wants_advice: true }
    }

    /// Offers every check of every rule to `run_if_it_fits`.
    fn ask(&mut self, mut run_if_it_fits: impl FnMut(Check, &mut Self)) {
        for rule in RULES {
            self.rule = rule;
            rule.checks.iter().for_each(|check| run_if_it_fits(*check, self));
        }
    }

    fn since(&mut self, first: usize) -> impl Iterator<Item = &mut Finding> {
        self.findings.iter_mut().skip(first)
    }
}
