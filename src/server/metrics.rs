//! What `/metrics` shows. Every label value comes from a fixed set, never from a request.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, LabelSetEncoder, prometheus_text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::audit_metrics::AuditMetrics;
use super::log::DROPPED_LINES;
use super::register::{Labels, new, registered};
use super::route::Route;
use super::unchecked::{Answer, Unchecked};
use crate::admission::{Operation, Outcome, Review, SkipRecord, SkipResult};
use crate::argo::{ArgoVersion, Kind};
use crate::assess::skip::Act;
use crate::certs::Certificates;
use crate::cluster::{Delivery, Watches};

const LATENCY_BUCKETS: [f64; 14] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];

pub(super) struct Metrics {
    registry: Registry,
    audit: Mutex<AuditMetrics>,
    events: Family<Labels<1>, Counter>,
    requests: Family<RequestLabels, Counter>,
    /// By route.
    latency: [Histogram; 2],
    unchecked: Family<Labels<1>, Counter>,
    refusals: Family<Labels<1>, Counter>,
    findings: Family<Labels<2>, Counter>,
    waivers: Family<Labels<1>, Counter>,
    skips: Family<Labels<2>, Counter>,
    failed_lookups: Counter,
    config_reloads: Family<Labels<1>, Counter>,
    config_is_current: Gauge,
    certificate_expiry: Family<Labels<1>, Gauge>,
    cache_objects: Family<Labels<1>, Gauge>,
    cache_age: Family<Labels<1>, Gauge>,
    build: Family<Labels<2, String>, Gauge>,
}

/// Hashed for every review, which is quicker as enums than as their names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct RequestLabels(Route, Option<Kind>, Operation, Outcome);

impl EncodeLabelSet for RequestLabels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> std::fmt::Result {
        let Self(route, kind, operation, outcome) = self;
        let labels = [
            ("route", route.name()),
            ("kind", kind.map_or("other", Kind::name)),
            ("operation", operation.name()),
            ("outcome", outcome.name()),
        ];
        labels.encode(encoder)
    }
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("rollout_guard");
        let into = &mut registry;
        let latency: Family<Labels<1>, Histogram> =
            Family::new_with_constructor((|| Histogram::new(LATENCY_BUCKETS)) as fn() -> _);
        let latency =
            registered(into, "request_duration_seconds", "Time to answer a review", latency);
        into.register(
            "dropped_log_lines",
            "Log lines lost because standard error was not read",
            DROPPED_LINES.clone(),
        );
        let metrics = Self {
            requests: new(into, "requests", "Reviews answered"),
            latency: Route::ALL
                .map(|route| latency.get_or_create_owned(&[("route", route.name())])),
            unchecked: new(into, "unchecked", "Writes that were admitted unchecked"),
            refusals: new(into, "refused_requests", "Requests that got an HTTP error"),
            findings: new(into, "findings", "Findings at admission"),
            waivers: new(into, "waivers_used", "Findings at admission that a waiver excused"),
            skips: new(into, "gate_skips", "Writes that would skip a gate, by what became of them"),
            failed_lookups: new(
                into,
                "failed_lookups",
                "Reads from the API server that a review did without",
            ),
            config_reloads: new(into, "config_reloads", "Changes to the config file"),
            config_is_current: new(
                into,
                "config_last_reload_successful",
                "0 while the config file is broken",
            ),
            certificate_expiry: new(
                into,
                "certificate_expiry_timestamp_seconds",
                "When a certificate expires",
            ),
            cache_objects: new(into, "cache_objects", "Objects in memory"),
            cache_age: new(
                into,
                "cache_age_seconds",
                "Time since the API server last confirmed the cache",
            ),
            build: new(
                into,
                "build_info",
                "Our version, and the version of Argo Rollouts that we judge for",
            ),
            events: new(into, "events", "Kubernetes Events, by what became of them"),
            audit: Mutex::new(AuditMetrics::new(into)),
            registry,
        };
        // A series that starts at 1 shows no increase.
        for result in ["success", "failure"] {
            drop(metrics.config_reloads.get_or_create(&[("result", result)]));
        }
        for delivery in Delivery::ALL {
            drop(metrics.events.get_or_create(&[("result", delivery.name())]));
        }
        for reason in Unchecked::ALL {
            drop(metrics.unchecked.get_or_create(&[("reason", reason.name())]));
        }
        metrics.config_is_current.set(1);
        metrics
    }

    pub fn count_answer(&self, route: Route, review: &Review<'_>, answer: &Answer, took: Duration) {
        let Answer { decision, unchecked, .. } = answer;
        let labels = RequestLabels(route, review.kind(), review.operation, decision.outcome());
        self.requests.get_or_create(&labels).inc();
        self.latency[route as usize].observe(took.as_secs_f64());
        // A write passes both routes, and only one of them checks it.
        if let (Route::Validate, Some(reason)) = (route, unchecked) {
            self.unchecked.get_or_create(&[("reason", reason.name())]).inc();
        }
        for finding in &decision.findings {
            self.findings
                .get_or_create(&[("rule", finding.rule.id), ("level", finding.level.name())])
                .inc();
        }
        for waived in &decision.waived {
            self.waivers.get_or_create(&[("rule", waived.finding.rule.id)]).inc();
        }
    }

    /// Starts each series at 0, so that the first skip shows as an increase.
    pub fn expect_skips(&self) {
        for (how, result) in Act::NAMES.iter().flat_map(|how| SkipResult::ALL.map(|it| (how, it))) {
            drop(self.skips.get_or_create(&[("how", how), ("result", result.name())]));
        }
    }

    pub fn count_skip(&self, skip: &SkipRecord) {
        self.skips.get_or_create(&[("how", skip.how), ("result", skip.result.name())]).inc();
    }

    /// Locked, so that no scrape sees half of an audit.
    pub fn audit(&self) -> MutexGuard<'_, AuditMetrics> {
        self.audit.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count_event(&self, delivery: Delivery) {
        self.events.get_or_create(&[("result", delivery.name())]).inc();
    }

    pub fn count_refusal(&self, reason: &'static str) {
        self.refusals.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn count_failed_lookups(&self, count: usize) {
        if count > 0 {
            self.failed_lookups.inc_by(count as u64);
        }
    }

    pub fn count_config_reload(&self, is_success: bool) {
        self.config_reloads
            .get_or_create(&[("result", if is_success { "success" } else { "failure" })])
            .inc();
        self.config_is_current.set(is_success.into());
    }

    pub fn observe_certificates(&self, certificates: &Certificates) {
        for (name, expiry) in
            [("leaf", certificates.leaf_expiry()), ("ca", certificates.ca_expiry())]
        {
            if let Some(expiry) = expiry {
                self.certificate_expiry
                    .get_or_create(&[("certificate", name)])
                    .set(expiry.as_second());
            }
        }
    }

    pub fn observe_argo_version(&self, version: ArgoVersion) {
        self.build.clear();
        let labels = [
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("argo_version", version.to_string()),
        ];
        self.build.get_or_create(&labels).set(1);
    }

    pub fn observe_caches(&self, watches: &Watches) {
        for (resource, size) in watches.sizes() {
            self.cache_objects.get_or_create(&[("resource", resource.plural)]).set(size as i64);
        }
        for health in watches.health() {
            if let Some(confirmed) = health.confirmed {
                let age = confirmed.elapsed().as_secs() as i64;
                self.cache_age.get_or_create(&[("resource", health.resource.plural)]).set(age);
            }
        }
    }

    pub fn encode(&self) -> String {
        let (mut text, _audit) = (String::new(), self.audit());
        // Writing to a String cannot fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        text
    }
}
