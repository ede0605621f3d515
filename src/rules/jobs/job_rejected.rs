//! A Job that the API server will refuse.

use std::collections::BTreeMap;

use crate::argo::{FieldPath, Phase, as_name_part, fits_in_a_name, has_placeholder};
use crate::assess::job::{name_part, room_for_name};
use crate::rules::{Check, Findings, Level, MetricScope, Rule, RunScope};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "job-rejected",
    Level::Deny,
    include_str!("../../../docs/rules/job-rejected.md"),
    &[Check::Measurement(check_name), Check::Measurement(check_spec), Check::Run(check_run)],
);

const HARM: &str = "The API server refuses the Job, so every measurement is an Error.";
/// How far to follow a metric that runs until it is stopped.
const MANY_JOBS: u64 = 99;

fn has_known_job_name(scope: &MetricScope<'_>) -> bool {
    scope.metric.provider.job.is_some() && !has_placeholder(&scope.metric.name)
}

fn check_name(scope: &MetricScope<'_>, findings: &mut Findings) {
    if !has_known_job_name(scope) {
        return;
    }
    let name = &scope.metric.name;
    let passes = scope.limits().map(|limits| limits.when_all(Phase::Successful));
    let jobs = passes.map_or(Some(1), |passes| passes.map(|(_, needed)| needed));
    let last = jobs.unwrap_or(MANY_JOBS);
    // Each further digit of the Job's number leaves less room.
    let numbers = std::iter::successors(Some(1_u64), |nth| nth.checked_mul(10));
    let mut numbers = numbers.take_while(|nth| *nth <= last);
    let Some((nth, problem)) = numbers.find_map(|nth| Some((nth, name_problem(scope, nth)?)))
    else {
        return;
    };

    let harm = match nth {
        1 => HARM.to_owned(),
        _ => format!("The API server refuses its {nth}th Job, and the metric ends as an Error."),
    };
    let room = room_for_name(last);
    let fix = format!(
        "name the metric with at most {room} of a-z, 0-9 and \"-\", as in name: {}",
        as_name_part(name, room)
    );
    let message = format!("{} {problem}.\n{harm}", scope.title());
    let finding = findings.add(FieldPath::of("name"), message, fix);
    if nth > 1 && jobs.is_none() {
        finding.at_most(Level::Warn);
    }
}

fn name_problem(scope: &MetricScope<'_>, nth: u64) -> Option<String> {
    let (name, room) = (&scope.metric.name, room_for_name(nth));
    let part = name_part(name, nth, scope.controller);
    if fits_in_a_name(part) {
        let length = name.len();
        (part.len() > room).then(|| {
            format!("has a name of {length} characters, and its Job's name has room for {room}")
        })
    } else if fits_in_a_name(name) {
        Some(format!("is cut to {} in its Job's name, which cannot end that way", quoted(part)))
    } else {
        Some("has a name that cannot be part of a Job's name".to_owned())
    }
}

fn check_spec(scope: &MetricScope<'_>, findings: &mut Findings) {
    let provider = &scope.metric.provider;
    if provider.job.is_none() {
        return;
    }
    let path = |field| FieldPath::of("provider.job.spec.template.spec").at(field);
    let message = |problem: &str| format!("the Job of {} {problem}.\n{HARM}", scope.title());
    let Some(job) = provider.job_spec().filter(|job| !job.template.spec.containers.is_empty())
    else {
        let fix = "add a container that runs the test";
        findings.add(path("containers"), message("has no containers"), fix);
        return;
    };
    let problem = match job.template.spec.restart_policy.as_str() {
        "OnFailure" if job.pod_failure_policy.is_some() => {
            "has a podFailurePolicy, and restartPolicy: OnFailure".to_owned()
        }
        "Never" | "OnFailure" => return,
        policy if has_placeholder(policy) => return,
        "" => "has no restartPolicy, and the default of Always is not for Jobs".to_owned(),
        policy => format!("has restartPolicy: {}", quoted(policy)),
    };
    let fix = "set restartPolicy: Never";
    let finding = findings.add(path("restartPolicy"), message(&problem), fix);
    // Otherwise the author may have meant OnFailure.
    let policy = &job.template.spec.restart_policy;
    if policy.eq_ignore_ascii_case("Never") || policy.is_empty() && job.pod_failure_policy.is_some()
    {
        finding.fixed_by("Never");
    }
}

fn check_run(run: &RunScope<'_>, findings: &mut Findings) {
    let mut by_job: BTreeMap<&str, Vec<&MetricScope<'_>>> = BTreeMap::new();
    for scope in run.metrics.iter().filter(|scope| has_known_job_name(scope)) {
        let name = &scope.metric.name;
        if let Some(start) = name.get(..room_for_name(1)).filter(|start| fits_in_a_name(start)) {
            by_job.entry(start).or_default().push(scope);
        }
    }
    for (start, scopes) in by_job {
        let by_name = |scope: &&&MetricScope<'_>| scope.metric.name.clone();
        let (Some(one), Some(other)) =
            (scopes.iter().min_by_key(by_name), scopes.iter().max_by_key(by_name))
        else {
            continue;
        };
        let (short, long) = (&one.metric.name, &other.metric.name);
        if short == long || name_part(long, 1, run.controller) != start {
            continue;
        }
        let message = format!(
            "{} and {} are both cut to {} in the names of their Jobs.\n\
             They share one Job, so one of the tests never runs and gets the other's result.",
            one.title(),
            other.title(),
            quoted(start),
        );
        let fix = format!("make the names differ in their first {} characters", start.len());
        let finding = findings.add(other.path().at("name"), message, fix);
        run.place_in(other.member, finding.about(&other.written.name));
        finding.resting_on([&one.member.template.id]);
        if one.is_dry_run || other.is_dry_run {
            finding.at_most(Level::Warn);
        }
    }
}
