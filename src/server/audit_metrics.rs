//! The gauges of the last audit. Only the replica that holds the Lease has any, so sums are right.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::register::{Labels, new};
use crate::report::Report;

/// Past this many series, the mildest and rarest are summed under one namespace.
const MAX_SERIES: usize = 5000;
const OTHER_NAMESPACES: &str = "(other)";

pub(super) struct AuditMetrics {
    findings: Family<Labels<3, String>, Gauge>,
    is_leader: Gauge,
    objects: Gauge,
    unchecked: Gauge,
    duration: Gauge<f64, AtomicU64>,
    last_success: Gauge,
    failures: Counter,
}

impl AuditMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        let into = registry.sub_registry_with_prefix("audit");
        Self {
            findings: new(into, "findings", "Findings of the last audit"),
            is_leader: new(into, "leader", "1 on the replica that audits"),
            objects: new(into, "objects", "Objects that the last audit judged"),
            unchecked: new(
                into,
                "unchecked_objects",
                "Objects that the last audit could not judge",
            ),
            duration: new(into, "duration_seconds", "Time that the last audit took"),
            last_success: new(into, "last_success_timestamp_seconds", "When the last audit ended"),
            failures: new(into, "failures", "Audits that could not read the cluster"),
        }
    }

    pub fn lead(&self) {
        self.is_leader.set(1);
    }

    pub fn step_down(&self) {
        self.findings.clear();
        self.duration.set(0.0);
        for gauge in [&self.is_leader, &self.objects, &self.unchecked] {
            gauge.set(0);
        }
    }

    pub fn count_failure(&self) {
        self.failures.inc();
    }

    pub fn observe(&self, report: &Report, took: Duration) {
        self.findings.clear();
        for (rank, row) in report.overview().iter().enumerate() {
            let namespace = if rank < MAX_SERIES { row.namespace } else { OTHER_NAMESPACES };
            let labels =
                [("namespace", namespace), ("rule", row.rule.id), ("level", row.level.name())];
            let labels = labels.map(|(name, value)| (name, value.to_owned()));
            self.findings.get_or_create(&labels).inc_by(row.count as i64);
        }
        self.objects.set(report.checked.len() as i64);
        self.unchecked.set(report.errors.len() as i64);
        self.duration.set(took.as_secs_f64());
        self.last_success.set(jiff::Timestamp::now().as_second());
    }
}
