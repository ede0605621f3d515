//! The runs that tell most about a metric.

use super::Measurement;
use super::event::measure;
use super::timeline::Timeline;
use crate::argo::{Controller, Metric, Phase, ProviderKind};
use crate::assess::survey::{NoData, Survey};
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
    let reach = Reach::of(metric, controller);
    let all = |phase: Phase, possible| match possible {
        Possible::Never => Err("That cannot happen: no result has this outcome."),
        _ => Ok(Measurement { result: reach.witness(phase).map(Value::to_string), ..phase.into() }),
    };
    let given = |result: &Value| {
        measure(result, metric, controller)
            .map_err(|_| "Not known: a condition needs an --arg, or is beyond this simulation.")
    };
    let survey = reach.survey.as_ref();
    let no_data = match (metric.provider.kind(), survey.map(|survey| &survey.results.no_data)) {
        (_, Some(NoData::Gives(result, _))) => Some(given(result)),
        (Some(ProviderKind::Web), _) => Some(Ok(Phase::Successful.into())),
        (Some(ProviderKind::NewRelic | ProviderKind::Skywalking | ProviderKind::Kayenta), _)
        | (_, Some(NoData::Refused)) => Some(Ok(Phase::Error.into())),
        (_, Some(NoData::Ignored) | None) => None,
    };
    let nothing = match metric.provider.kind() {
        Some(ProviderKind::Web) => {
            "a 2xx reply is empty or not JSON, so that no condition is asked"
        }
        _ => "there is no data",
    };
    // Where no result passes or fails, show what an ordinary one does.
    let ordinary = survey
        .filter(|_| reach.pass == Possible::Never && reach.fail == Possible::Never)
        .and_then(|survey| survey.data().next())
        .map(|sample| given(&sample.value));
    let nan = survey.and_then(Survey::nan).map(|sample| given(&sample.value));
    let down = if metric.provider.job.is_some() {
        "the Job cannot be created"
    } else {
        "the provider is down"
    };
    let scenarios = [
        Some(scenario("all-pass", "every measurement passes", all(Phase::Successful, reach.pass))),
        Some(scenario("all-fail", "every measurement fails", all(Phase::Failed, reach.fail))),
        ordinary.map(|measurement| scenario("data", "the provider answers", measurement)),
        no_data.map(|measurement| scenario("no-data", nothing, measurement)),
        nan.map(|measurement| scenario("nan", "there is no traffic, which gives NaN", measurement)),
        Some(scenario("provider-down", down, Ok(Phase::Error.into()))),
    ];
    scenarios.into_iter().flatten().collect()
}
