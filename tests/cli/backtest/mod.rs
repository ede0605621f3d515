//! `backtest` against a real Prometheus with made-up history.

mod diagnosis;
mod faults;
mod gates;
mod prometheus;
mod proxy;
mod reports;
mod verdicts;

use serde_json::{Value, json};

use crate::workspace::{Outcome, Workspace};
use prometheus::{END, HOUR};

const ERROR_RATE: &str = r#"sum(rate(demo_requests_total{service="shop",code=~"5.."}[5m]))
    / sum(rate(demo_requests_total{service="shop"}[5m]))"#;

fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

/// The flags for the last hours of the history.
fn last(hours: i64) -> String {
    format!("--since {} --until {}", time(END - hours * HOUR), time(END))
}

/// The shop's one incident.
fn incident() -> String {
    format!("--incident {}..{}", time(END - 50 * HOUR), time(END - 50 * HOUR + 2400))
}

/// Five measurements a minute apart, unless `more` says otherwise.
fn metric(query: &str, condition: &str, more: Value) -> Value {
    // Nothing listens there, and nothing may try.
    let provider = json!({"prometheus": {"address": "http://prometheus.invalid", "query": query}});
    let mut metric = json!({
        "name": "m", "interval": "1m", "count": 5, "successCondition": condition, "provider": provider,
    });
    json_patch::merge(&mut metric, &more);
    metric
}

fn template(spec: Value) -> String {
    let (api, name) = ("argoproj.io/v1alpha1", json!({"name": "health"}));
    json!({"apiVersion": api, "kind": "AnalysisTemplate", "metadata": name, "spec": spec})
        .to_string()
}

fn gate(query: &str, condition: &str) -> String {
    template(json!({"metrics": [metric(query, condition, json!({}))]}))
}

fn run_at(url: &str, manifest: &str, flags: &str) -> Outcome {
    let files = Workspace::new().with("gate.yaml", manifest);
    files.run(&format!("backtest gate.yaml --prometheus {url} {flags}"))
}

fn run(manifest: &str, flags: &str) -> Outcome {
    run_at(&prometheus::url(), manifest, flags)
}

fn as_json(manifest: &str, flags: &str) -> Outcome {
    run(manifest, &format!("--format json {flags}"))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    let flowing = Vec::from_iter(text.split_whitespace()).join(" ");
    for part in parts {
        assert!(flowing.contains(part), "expected {part:?} in:\n{text}");
    }
}
