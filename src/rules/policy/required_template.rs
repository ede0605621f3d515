//! A Rollout whose release the organisation's own template could not stop.

use std::cell::OnceCell;

use super::demands::{Demands, RequiredTemplate};
use super::plays::{Breach, Plays, family, once, rest_on_templates};
use super::unknown::report_unseen_template;
use crate::argo::{FieldPath, Kind, Member, Site, arg_names, has_placeholder};
use crate::assess::release::{Cause, Outcome, Release, Wording};
use crate::rules::measure::hash_from_stable::misaimed_args;
use crate::rules::{Check, Findings, Level, MetricScope, RolloutScope, Rule, RunScope};
use crate::text::{listed, printable, quoted};

pub static RULE: Rule = Rule::new(
    "required-template",
    Level::Deny,
    include_str!("../../../docs/rules/required-template.md"),
    &[Check::ReleaseDemand(check)],
)
.across_objects();

fn check(scope: &RolloutScope<'_>, policies: &[&Demands], findings: &mut Findings) {
    let mut known = Vec::new();
    for demands in policies.iter().filter(|demands| !demands.templates.is_empty()) {
        if scope.runs.iter().any(|run| report_unseen_template(run, demands, findings)) {
            continue;
        }
        for required in &demands.templates {
            let is_same = |other: &&RequiredTemplate| other.id() == required.id();
            let used = once(&mut known, required, is_same, || Use::of(scope, required));
            let Some(breach) = used.breach(scope, required) else { continue };
            let message = format!(
                "policy {} requires that {} {} can stop the release.\n{}.",
                quoted(demands.policy),
                required.kind,
                printable(&required.name),
                breach.problem,
            );
            let finding = demands.report(findings, breach.path, message, breach.fix);
            rest_on_templates(finding.about(&required.name), scope);
        }
    }
}

/// How a Rollout uses a required template. That is the same whichever policy requires it.
struct Use<'a> {
    /// Each run that has it, and its family there.
    runs: Vec<(&'a RunScope<'a>, Vec<&'a Member>)>,
    weakness: OnceCell<Option<Breach>>,
}

impl<'a> Use<'a> {
    fn of(scope: &RolloutScope<'a>, required: &RequiredTemplate) -> Self {
        let runs = scope.runs.iter().map(|run| (run, family(run, required)));
        Self {
            runs: runs.filter(|(_, family)| !family.is_empty()).collect(),
            weakness: OnceCell::new(),
        }
    }

    fn breach(&self, scope: &RolloutScope<'_>, required: &RequiredTemplate) -> Option<Breach> {
        let Some(site) = self.runs.iter().find_map(|(run, _)| run.site) else {
            return Some(unused(scope, required));
        };
        let weakness = || {
            self.misaimed(scope).or_else(|| weakness(scope, required, site, self.gating_metrics()))
        };
        (self.runs.iter().find_map(|(run, family)| forbidden_arg(run, family, required)))
            .or_else(|| self.weakness.get_or_init(weakness).clone())
    }

    fn misaimed(&self, scope: &RolloutScope<'_>) -> Option<Breach> {
        let (_, path, name) = misaimed_args(scope).into_iter().find(|(run, _, name)| {
            let mut own = self.runs.iter().filter(|(own, _)| std::ptr::addr_eq(*own, *run));
            own.any(|(_, family)| family.iter().any(|member| uses_arg(member, name)))
        })?;
        let problem = format!(
            "Its arg {} is given the stable pods' hash, so it judges the old version",
            quoted(name)
        );
        Some(Breach { path, problem, fix: "set podTemplateHashValue: Latest".into() })
    }

    fn gating_metrics(&self) -> Vec<&'a MetricScope<'a>> {
        Vec::from_iter(self.runs.iter().flat_map(|(run, family)| {
            let own = run.metrics.iter().filter(|it| is_in(family, it.member));
            own.filter(|it| !only_records(run, family, it))
        }))
    }
}

/// Why a release that fails one of `metrics` is not stopped. `site` is the template's first.
fn weakness(
    scope: &RolloutScope<'_>,
    required: &RequiredTemplate,
    site: &Site<'_>,
    mut metrics: Vec<&MetricScope<'_>>,
) -> Option<Breach> {
    let breach =
        |problem: String, fix: &str| Breach { path: site.path.clone(), problem, fix: fix.into() };
    if metrics.is_empty() {
        return Some(breach("It has no metric that gates".into(), "give the template a metric"));
    }
    let is_unknown = |it: &&&MetricScope<'_>| {
        has_placeholder(&it.metric.success_condition)
            || has_placeholder(&it.metric.failure_condition)
    };
    if let Some(metric) = metrics.iter().find(is_unknown) {
        let problem =
            format!("A condition of its {} holds an arg whose value is unknown", metric.title());
        return Some(breach(problem, "pass the arg a plain value"));
    }

    metrics.sort_by_key(|it| (&it.member.template.id, &it.written.name));
    metrics.dedup_by_key(|it| (&it.member.template.id, &it.written.name));
    metrics.into_iter().find_map(|metric| {
        let templates = vec![&metric.member.template.id];
        let plays = Plays::new(scope, Some(templates), Some(&metric.written.name));
        let is_stopped =
            |it: &Release| matches!(it.outcome, Outcome::Aborted(_) | Outcome::Invalid);
        let release = plays.broken_unless(is_stopped)?;
        Some(unstopped(scope, required, metric, release))
    })
}

fn uses_arg(member: &Member, name: &str) -> bool {
    let mut metrics = member.template.spec.metrics.iter();
    metrics.any(|it| arg_names(it.source()).any(|used| used == name))
}

fn is_in(family: &[&Member], member: &Member) -> bool {
    family.iter().any(|it| std::ptr::eq(*it, member))
}

/// The template itself makes it a dry run, which is its authors' choice.
fn only_records(run: &RunScope<'_>, family: &[&Member], metric: &MetricScope<'_>) -> bool {
    run.patterns.iter().any(|entry| {
        entry.is_dry_run()
            && entry.holder.is_some_and(|(_, holder)| is_in(family, holder))
            && entry.pattern.matches(&metric.metric.name) == Some(true)
    })
}

fn unused(scope: &RolloutScope<'_>, required: &RequiredTemplate) -> Breach {
    let is_cluster = required.kind == Kind::ClusterAnalysisTemplate;
    let namesake = scope.runs.iter().find_map(|run| {
        let member = run.merged.members.iter().find(|it| it.template.id.name == required.name)?;
        Some((run.reference_path(member.via?), &member.template.id))
    });
    if let Some((path, other)) = namesake {
        let fix = format!(
            "set clusterScope: {is_cluster} on the reference to {}; if the other is meant, the policy's clusterScope is wrong",
            quoted(&required.name)
        );
        return Breach {
            path,
            problem: format!("{other} is another template of the same name"),
            fix,
        };
    }
    let scoped = if is_cluster { ", clusterScope: true" } else { "" };
    let args =
        required.settable_args.iter().map(|it| format!("{{name: {}, value: ...}}", printable(it)));
    let args = Some(Vec::from_iter(args).join(", ")).filter(|args| !args.is_empty());
    let args = args.map(|args| format!(", args: [{args}]")).unwrap_or_default();
    let reference =
        format!("templates: [{{templateName: {}{scoped}}}]{args}", printable(&required.name));
    let (path, fix) = match scope.rollout.spec.strategy.blue_green {
        Some(_) => {
            ("spec.strategy.blueGreen", format!("add prePromotionAnalysis: {{{reference}}}"))
        }
        None => (
            "spec.strategy.canary.steps",
            format!("add the step - analysis: {{{reference}}} after the first setWeight"),
        ),
    };
    Breach { path: FieldPath::of(path), problem: "No analysis of this Rollout uses it".into(), fix }
}

fn forbidden_arg(
    run: &RunScope<'_>,
    family: &[&Member],
    required: &RequiredTemplate,
) -> Option<Breach> {
    let is_forbidden = |name: &str| {
        let has_it = |member: &&Member| {
            member.template.spec.args.iter().any(|arg| arg.name == name) || uses_arg(member, name)
        };
        !required.settable_args.iter().any(|settable| settable == name) && family.iter().any(has_it)
    };
    let site = run.site?;
    let by_caller = site.args.iter().enumerate().find(|(_, arg)| is_forbidden(&arg.name));
    let (path, setter, name) = match by_caller {
        Some((index, arg)) => (site.arg_path(index), "This Rollout".to_owned(), &arg.name),
        None => run.merged.members.iter().filter(|it| !is_in(family, it)).find_map(|other| {
            let mut args = other.template.spec.args.iter();
            let arg = args.find(|it| {
                (it.value.is_some() || it.value_from.is_some()) && is_forbidden(&it.name)
            })?;
            Some((run.reference_path(other.via?), other.template.id.to_string(), &arg.name))
        })?,
    };
    let settable: Vec<String> = required.settable_args.iter().map(|name| quoted(name)).collect();
    let settable = if settable.is_empty() {
        "none".to_owned()
    } else {
        format!("only {}", listed(&settable, 8))
    };
    let problem = format!("{setter} sets its arg {}, and {settable} may be set", quoted(name));
    let place = if by_caller.is_some() { String::new() } else { format!(" in {setter}") };
    let declared =
        family.iter().flat_map(|it| &it.template.spec.args).filter(|it| it.name == *name);
    let has_default = declared.map(|it| it.value.is_some() || it.value_from.is_some()).max();
    let fix = match has_default {
        Some(false) => format!(
            "the template needs {}, so the policy's settableArgs must list it",
            quoted(name)
        ),
        _ => format!("remove the arg {}{place}", quoted(name)),
    };
    Some(Breach { path, problem, fix })
}

fn unstopped(
    scope: &RolloutScope<'_>,
    required: &RequiredTemplate,
    metric: &MetricScope<'_>,
    release: &Release,
) -> Breach {
    let wording = Wording::of(scope.release.plan());
    let uses_it = |gate: &usize| scope.runs[*gate].merged.templates().any(|it| required.is(it));
    let misses = (0..scope.runs.len()).filter(uses_it);
    let closest = misses
        .filter_map(|gate| Some((gate, release.gates[gate].miss?)))
        .max_by_key(|(_, miss)| miss.cause);
    let failing = format!("A release that fails {}", metric.title());
    if let Some((gate, miss)) = closest.filter(|_| release.outcome == Outcome::Promoted) {
        let run = &scope.runs[gate];
        let problem = format!(
            "{failing} is promoted in spite of {}: {}",
            wording.gate(gate),
            wording.miss(gate, miss)
        );
        let pattern = run
            .patterns
            .iter()
            .find(|it| it.is_dry_run() && it.pattern.matches(&metric.metric.name) != Some(false));
        let fix = match pattern.filter(|_| miss.cause == Cause::DryRun) {
            Some(entry) => {
                let holder = entry.holder.map(|(_, it)| format!(" of {}", it.template.id));
                format!("remove or narrow the {}{}", entry.title(), holder.unwrap_or_default())
            }
            None => remedy(miss.cause, run).to_owned(),
        };
        return Breach { path: wording.gates[gate].path.clone(), problem, fix };
    }
    let reason = wording.reason(release.outcome).unwrap_or_else(|| "it is promoted".into());
    Breach {
        path: metric.site.map_or_else(|| FieldPath::of("spec.strategy"), |site| site.path.clone()),
        problem: format!("{failing} cannot be shown to be aborted: {reason}"),
        fix: "run the template in an analysis step of its own, before that".into(),
    }
}

fn remedy(cause: Cause, run: &RunScope<'_>) -> &'static str {
    let is_experiment = run.site.is_some_and(|site| site.experiment.is_some());
    match cause {
        Cause::Dropped => "move the analysis into a step of its own",
        Cause::NeverStarted => "lower startingStep, to the step after the first setWeight",
        Cause::NoCanaryPod => {
            "give the new version a pod before the analysis, by setWeight or setCanaryScale"
        }
        Cause::OnlyStablePods => "give the experiment a template with specRef: canary",
        Cause::CannotFail | Cause::LimitTooHigh | Cause::LimitDisabled => {
            "pass values with which the metric can fail, or mend the template"
        }
        _ if is_experiment => "set requiredForCompletion: true on the analysis",
        Cause::EndedTooSoon => "set startingStep to the step after the first setWeight",
        _ => "add a timed pause that lasts until then, or run the template in an analysis step",
    }
}
