//! A metric whose provider, address or Job image the organisation has not approved.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::allowed::{Address, Allowed};
use super::demands::Demands;
use super::unknown::report_unseen_metrics;
use crate::argo::{FieldPath, has_placeholder};
use crate::rules::{Check, Findings, Level, MetricScope, PassedArg, Rule, RunScope};
use crate::text::{listed, printable, quoted};

pub static RULE: Rule = Rule::new(
    "provider-not-allowed",
    Level::Deny,
    include_str!("../../../docs/rules/provider-not-allowed.md"),
    &[Check::RunDemand(check)],
)
.across_objects();

/// Something of a metric that the policy does not list.
struct Unlisted {
    /// Within the metric.
    path: FieldPath,
    what: &'static str,
    value: String,
    allowed: Vec<String>,
}

fn check(run: &RunScope<'_>, policies: &[&Demands], findings: &mut Findings) {
    let metrics = run.metrics.iter().filter(|metric| run.answers_for(metric.member));
    let (all, mut met) = (OnceCell::new(), None::<&Demands>);
    for demands in policies.iter().filter(|demands| demands.limits_providers()) {
        report_unseen_metrics(run, demands, findings);
        if met.is_some_and(|met| met.has_the_same_providers(demands)) {
            continue;
        }
        let earlier = findings.all.len();
        let mut allowed_address = "";
        for sources in all.get_or_init(|| Vec::from_iter(metrics.clone().map(Sources::of))) {
            for unlisted in sources.unlisted(demands, &mut allowed_address) {
                report(run, sources.scope, demands, unlisted, findings);
            }
        }
        if findings.all.len() == earlier {
            met = Some(demands);
        }
    }
}

/// What a metric calls and runs, read once for all policies.
struct Sources<'a> {
    scope: &'a MetricScope<'a>,
    addresses: Vec<(&'static str, Cow<'a, str>)>,
    images: OnceCell<Vec<(FieldPath, String)>>,
}

impl<'a> Sources<'a> {
    fn of(scope: &'a MetricScope<'a>) -> Self {
        Self { scope, addresses: scope.metric.addresses(), images: OnceCell::new() }
    }

    /// Most metrics of a run call one server, so the last `allowed_address` is not matched again.
    fn unlisted<'s>(&'s self, demands: &Demands, allowed_address: &mut &'s str) -> Vec<Unlisted> {
        let metric = self.scope.metric;
        if let Some(allowed) = &demands.providers
            && let Some(kind) = metric.provider.kinds().find(|kind| !allowed.contains(kind))
        {
            let allowed = allowed.iter().map(|kind| kind.key().to_owned()).collect();
            let path = FieldPath::of("provider").at(kind.key());
            return vec![Unlisted { path, what: "provider", value: kind.key().into(), allowed }];
        }
        let mut unlisted = Vec::new();
        let mut add = |what, path, value: String, list: &[Allowed]| {
            // A template alone waits for its callers.
            if self.scope.site.is_some() || !has_placeholder(&value) {
                let allowed = list.iter().map(|it| printable(&it.text).into_owned()).collect();
                unlisted.push(Unlisted { path, what, value, allowed });
            }
        };
        let is_in = |list: &[Allowed], text: &str| list.iter().any(|it| it.allows(text));
        if let Some(list) = &demands.addresses {
            for (path, text) in &self.addresses {
                let comparable = || Address::of(text).comparable();
                if text == allowed_address || comparable().is_some_and(|it| is_in(list, &it)) {
                    *allowed_address = text;
                } else {
                    add("address", FieldPath::of(path), Address::of(text).shown(), list);
                }
            }
        }
        if let Some(list) = &demands.job_images {
            let images = self.images.get_or_init(|| metric.job_images());
            for (path, image) in images.iter().filter(|(_, image)| !is_in(list, image)) {
                add("image", path.clone(), image.clone(), list);
            }
        }
        unlisted
    }
}

fn report(
    run: &RunScope<'_>,
    scope: &MetricScope<'_>,
    demands: &Demands,
    Unlisted { path, what, value, allowed }: Unlisted,
    findings: &mut Findings,
) {
    let is_unknown = has_placeholder(&value);
    let doubt = if is_unknown { ", of which an arg's value is unknown" } else { "" };
    let (allowed, fix) = match (allowed.is_empty(), is_unknown) {
        (true, _) => ("none".to_owned(), "remove the metric".to_owned()),
        (_, true) => {
            (listed(&allowed, 8), format!("give the arg a plain value, or write an allowed {what}"))
        }
        (_, false) => (listed(&allowed, 8), format!("use an allowed {what}")),
    };
    let message = format!(
        "{} uses the {what} {}{doubt}.\nPolicy {} allows {allowed}.",
        scope.title(),
        quoted(&value),
        quoted(demands.policy),
    );
    let finding = demands.report(findings, scope.path().join(&path), message, fix);
    // With the value, so that an old breach excuses no other address or image.
    finding.about(format!("{}: {value}", scope.written.name));
    PassedArg::place(run, scope, &path, finding);
}
