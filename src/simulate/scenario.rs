//! The runs that tell most about a metric.

use super::Measurement;
use super::event::measure;
use super::timeline::Timeline;
use crate::argo::{Controller, Metric, Phase, ProviderKind};
use crate::assess::{Possible, Reach};
use crate::condition::Value;

pub struct Scenario {
    pub id: &'static str,
    /// Completes "If ...".
    pub premise: &'static str,
    /// Or why there is none.
    pub timeline: Result<Timeline, &'static str>,
}

pub fn telling(start: &Timeline, metric: &Metric, controller: &Controller) -> Vec<Scenario> {
    let scenario = |id, premise, measurement: Result<Measurement, &'static str>| Scenario {
        id,
        premise,
        timeline: measurement.map(|measurement| start.clone().repeat(&measurement)),
    };
    let all = |phase: Phase, possible| match possible {
        Possible::Never => Err("That cannot happen: no result has this outcome."),
        Possible::Yes | Possible::Unknown => Ok(phase.into()),
    };
    let of_result = |result: Value| {
        measure(&result, metric, controller)
            .map_err(|_| "Not known: a condition needs an --arg, or is beyond this simulation.")
    };
    let reach = Reach::of(metric, controller);
    let mut scenarios = vec![
        scenario("all-pass", "every measurement passes", all(Phase::Successful, reach.pass)),
        scenario("all-fail", "every measurement fails", all(Phase::Failed, reach.fail)),
    ];
    let no_data = match metric.provider.kind() {
        Some(ProviderKind::Job | ProviderKind::Plugin) | None => None,
        Some(ProviderKind::Prometheus | ProviderKind::CloudWatch) => {
            Some(of_result(Value::Floats([].into())))
        }
        Some(ProviderKind::Graphite | ProviderKind::Kayenta) => Some(Ok(Phase::Error.into())),
        // A 2xx reply that is not JSON is never shown to the conditions.
        Some(ProviderKind::Web) => Some(Ok(Phase::Successful.into())),
        Some(_) => Some(of_result(Value::Nil)),
    };
    scenarios.extend(no_data.map(|reply| scenario("no-data", "the reply has no data", reply)));
    if metric.provider.prometheus.as_ref().is_some_and(|source| source.query.contains('/')) {
        let nan = of_result(Value::Floats([f64::NAN].into()));
        scenarios.push(scenario("nan", "the query divides 0 by 0", nan));
    }
    let down = match metric.provider.kind() {
        Some(ProviderKind::Job) => "the Job cannot be created",
        _ => "the provider is down",
    };
    scenarios.push(scenario("provider-down", down, Ok(Phase::Error.into())));
    scenarios
}
