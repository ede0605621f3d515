//! A metric whose provider, address or Job image the organisation has not approved.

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
    let policies = || policies.iter().filter(|demands| demands.limits_providers());
    policies().for_each(|demands| report_unseen_metrics(run, demands, findings));
    for scope in run.metrics.iter().filter(|metric| run.answers_for(metric.member)) {
        let (addresses, images) = (<_>::default(), <_>::default());
        let sources = Sources { scope, addresses, images };
        let mut met: Option<&Demands> = None;
        for demands in policies() {
            if met.is_some_and(|met| met.has_the_same_providers(demands)) {
                continue;
            }
            let all = sources.unlisted(demands);
            met = met.or(all.is_empty().then_some(demands));
            for unlisted in all {
                report(run, scope, demands, unlisted, findings);
            }
        }
    }
}

/// What a metric calls and runs, read once for all policies.
struct Sources<'a> {
    scope: &'a MetricScope<'a>,
    addresses: OnceCell<Vec<(&'static str, String, Option<String>)>>,
    images: OnceCell<Vec<(FieldPath, String)>>,
}

impl Sources<'_> {
    fn unlisted(&self, demands: &Demands) -> Vec<Unlisted> {
        let metric = self.scope.metric;
        if let Some(allowed) = &demands.providers
            && let Some(kind) = metric.provider.kinds().find(|kind| !allowed.contains(kind))
        {
            let allowed = allowed.iter().map(|kind| kind.key().to_owned()).collect();
            let path = FieldPath::of("provider").at(kind.key());
            return vec![Unlisted { path, what: "provider", value: kind.key().into(), allowed }];
        }
        let mut unlisted = Vec::new();
        let mut hold = |what,
                        path: &dyn Fn() -> FieldPath,
                        shown: &str,
                        text: Option<&str>,
                        list: &[Allowed]| {
            // A template alone waits for its callers.
            let may_wait = self.scope.site.is_none() && has_placeholder(shown);
            if !may_wait && !text.is_some_and(|text| list.iter().any(|it| it.allows(text))) {
                let allowed = list.iter().map(|it| printable(&it.text).into_owned()).collect();
                unlisted.push(Unlisted { path: path(), what, value: shown.into(), allowed });
            }
        };
        if let Some(list) = &demands.addresses {
            let read = |(path, text): (&'static str, String)| {
                let address = Address::of(&text);
                (path, address.shown(), address.comparable())
            };
            let all =
                self.addresses.get_or_init(|| metric.addresses().into_iter().map(read).collect());
            for (path, shown, comparable) in all {
                hold("address", &|| FieldPath::of(path), shown, comparable.as_deref(), list);
            }
        }
        if let Some(list) = &demands.job_images {
            for (path, image) in self.images.get_or_init(|| metric.job_images()) {
                hold("image", &|| path.clone(), image, Some(image), list);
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
