//! A `{{...}}` that Argo cannot resolve.

use std::collections::{BTreeSet, HashSet};

use super::spelling::meant;
use crate::argo::{FieldPath, Member, has_placeholder, placeholders};
use crate::rules::unknown_field::reaches_argo;
use crate::rules::{Check, ExperimentScope, Findings, Level, MetricScope, Rule, RunScope};
use crate::text::{printable, quoted, shortened};

pub static RULE: Rule = Rule::new(
    "arg-undeclared",
    Level::Deny,
    include_str!("../../../docs/rules/arg-undeclared.md"),
    &[Check::Run(check_metrics), Check::Experiment(check_experiment)],
);

const HARM: &str = "Argo cannot resolve it, and no release gets past this analysis.";
/// For one template; a script can hold any number.
const MAX_REPORTED: usize = 10;

/// Each placeholder as written, and the arg that it names if it has the form for that.
fn references(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    placeholders(text).filter_map(|(place, name)| {
        let written = text.get(place)?;
        Some((written, name.strip_prefix("args.").filter(|_| written.ends_with("}}"))))
    })
}

fn check_metrics(run: &RunScope<'_>, findings: &mut Findings) {
    for metrics in run.metrics.chunk_by(|one, next| std::ptr::eq(one.member, next.member)) {
        let Some(member) = metrics.first().map(|scope| scope.member) else { continue };
        if run.answers_for(member) {
            check_template(run, member, metrics, findings);
        }
    }
}

fn check_template(
    run: &RunScope<'_>,
    member: &Member,
    metrics: &[MetricScope<'_>],
    findings: &mut Findings,
) {
    let is_inline = run.site_kind().is_some_and(|kind| kind.is_inline());
    let has_siblings = run.merged.members.len() > 1;
    let own = member.template.spec.args.iter().map(|arg| arg.name.as_str());
    let own: Option<BTreeSet<&str>> = (is_inline && has_siblings).then(|| own.collect());
    let is_declared = |name: &str| match &own {
        Some(own) => own.contains(name),
        None => run.args.get(name).is_some() || !(is_inline || run.merged.is_complete()),
    };

    let mut reported = BTreeSet::new();
    let mut is_new = |key: String| reported.len() < MAX_REPORTED && reported.insert(key);
    for scope in metrics {
        if references(scope.written.source()).all(|(_, arg)| arg.is_some_and(is_declared)) {
            continue;
        }
        for (path, text) in scope.written.fields_with_placeholders() {
            let is_sound = references(&text).all(|(_, arg)| arg.is_some_and(is_declared));
            if is_sound || !reaches_argo(&path, scope.controller) {
                continue;
            }
            let path = scope.path().join(&path);
            for name in references(&text).filter_map(|(_, arg)| arg) {
                if !is_declared(name) && is_new(format!("args.{name}")) {
                    report_arg(run, scope, path.clone(), name, findings);
                }
            }
            // A script with a Go template has many, and one cause.
            if let Some((written, _)) = references(&text).find(|(_, arg)| arg.is_none())
                && is_new(written.to_owned())
            {
                report_foreign(run, scope, path, written, findings);
            }
        }
    }
}

fn report_arg(
    run: &RunScope<'_>,
    scope: &MetricScope<'_>,
    path: FieldPath,
    name: &str,
    findings: &mut Findings,
) {
    let harm = match (run.site, run.args.get(name)) {
        (None, _) => {
            "It works only in background or experiment analysis, beside another template that declares it."
        }
        (_, Some(_)) => "Argo checks each template alone here, and marks the Rollout InvalidSpec.",
        (_, None) => HARM,
    };
    let message = format!(
        "{} uses the arg {}, which its template does not declare.\n{harm}",
        scope.title(),
        quoted(name),
    );
    let declared = scope.member.template.spec.args.iter();
    let add = format!("add - name: {} to the template's args", quoted(name));
    let fix = match meant(name, declared.map(|arg| arg.name.as_str())) {
        Some(meant) => format!("write {{{{args.{}}}}}, or {add}", printable(meant)),
        None => add,
    };
    let finding = findings.add(path, message, fix).about(name);
    run.place_in(scope.member, finding);
    if run.site.is_none() {
        finding.at_most(Level::Warn);
    }
}

fn report_foreign(
    run: &RunScope<'_>,
    scope: &MetricScope<'_>,
    path: FieldPath,
    written: &str,
    findings: &mut Findings,
) {
    let is_third_brace = written.starts_with("{{{");
    let bare = written.trim_matches(['{', '}', ' ']);
    let name = bare.rsplit('.').next().unwrap_or(bare);
    let fix = if run.args.get(name).is_some() {
        let spacing = if is_third_brace { ", with a space after the brace before it" } else { "" };
        format!("write {{{{args.{}}}}}{spacing}", printable(name))
    } else {
        "write {{args.NAME}} and declare the arg; pass any other text with {{ in it as an arg's value"
            .to_owned()
    };
    let message = format!(
        "{} holds {}, but Argo takes everything in double braces for an arg.\n{HARM}",
        scope.title(),
        quoted(&shortened(written, 60)),
    );
    run.place_in(scope.member, findings.add(path, message, fix).about(written));
}

/// The values of an experiment's args have placeholders of their own.
fn check_experiment(experiment: &ExperimentScope<'_>, findings: &mut Findings) {
    let spec = experiment.spec;
    let pods: HashSet<&str> = spec.templates.iter().map(|pods| pods.name.as_str()).collect();
    let is_known = |name: &str| match name.strip_prefix("templates.") {
        Some(rest) => [".podTemplateHash", ".replicaset.name"]
            .iter()
            .any(|field| rest.strip_suffix(field).is_some_and(|name| pods.contains(name))),
        None => {
            name == "experiment.availableAt"
                || (name == "experiment.finishedAt" && !spec.duration.is_empty())
        }
    };
    for site in experiment.runs.iter().filter_map(|run| run.site) {
        for (index, arg) in site.args.iter().enumerate() {
            let is_overridden = experiment.is_step && arg.value_from.is_some();
            let value = arg.value.as_deref().filter(|it| !is_overridden && has_placeholder(it));
            let mut names = value.into_iter().flat_map(placeholders);
            let Some((_, name)) = names.find(|(_, name)| !is_known(name)) else { continue };
            let message = format!(
                "arg {} refers to {}, which this experiment does not have.\n{HARM}",
                quoted(&arg.name),
                quoted(name),
            );
            let fix = "write {{templates.NAME.podTemplateHash}} or {{templates.NAME.replicaset.name}} \
                       with the name of one of its templates, {{experiment.availableAt}}, or with a \
                       duration {{experiment.finishedAt}}";
            findings.add(site.arg_path(index).at("value"), message, fix).about(&arg.name);
        }
    }
}
