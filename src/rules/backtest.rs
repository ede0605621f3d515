//! What `backtest` reports. These rest on a Prometheus server, so nothing else asks them.

use super::{Level, Rule};

pub static QUERY_FINDS_NOTHING: Rule = Rule::new(
    "query-finds-nothing",
    Level::Warn,
    include_str!("../../docs/rules/query-finds-nothing.md"),
    &[],
);

pub static FALLBACK_HIDES_NO_DATA: Rule = Rule::new(
    "fallback-hides-no-data",
    Level::Warn,
    include_str!("../../docs/rules/fallback-hides-no-data.md"),
    &[],
);

pub static FALSE_ABORTS: Rule =
    Rule::new("false-aborts", Level::Warn, include_str!("../../docs/rules/false-aborts.md"), &[]);

pub static THRESHOLD_OUT_OF_REACH: Rule = Rule::new(
    "threshold-out-of-reach",
    Level::Warn,
    include_str!("../../docs/rules/threshold-out-of-reach.md"),
    &[],
);

pub static INCIDENT_MISSED: Rule = Rule::new(
    "incident-missed",
    Level::Warn,
    include_str!("../../docs/rules/incident-missed.md"),
    &[],
);

pub fn is_of_backtest(rule: &Rule) -> bool {
    [
        &QUERY_FINDS_NOTHING,
        &FALLBACK_HIDES_NO_DATA,
        &FALSE_ABORTS,
        &THRESHOLD_OUT_OF_REACH,
        &INCIDENT_MISSED,
    ]
    .contains(&rule)
}
