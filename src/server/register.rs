//! Making a metric and registering it in one step.

use prometheus_client::registry::{Metric, Registry};

pub(super) type Labels<const N: usize, Value = &'static str> = [(&'static str, Value); N];

pub(super) fn registered<M: Metric + Clone>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    metric: M,
) -> M {
    registry.register(name, help, metric.clone());
    metric
}

pub(super) fn new<M: Metric + Clone + Default>(
    registry: &mut Registry,
    name: &str,
    help: &str,
) -> M {
    registered(registry, name, help, M::default())
}
