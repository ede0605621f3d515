//! Gates that work, and measure something else than was meant.

pub mod hash_from_stable;
pub mod ratio_as_percent;
pub mod regex_as_text;
pub mod window_too_long;

use super::MetricScope;

/// The metric's PromQL, unless it has a fault that `query-invalid` names.
fn promql<'a>(scope: &MetricScope<'a>) -> Option<&'a str> {
    let query = &scope.metric.provider.prometheus.as_ref()?.query;
    scope.reach().survey.as_ref()?.results.query_fault.is_none().then_some(query)
}
