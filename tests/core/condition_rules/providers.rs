//! Settings that a provider refuses, and their look-alikes.

use super::*;

/// The provider, with a condition that fits any result.
fn settings(yaml: &str) -> Case {
    let case = provider(yaml);
    if yaml.starts_with("kayenta") { case } else { case.success("{{args.x}}") }
}

fn range(start: &str, step: &str) -> String {
    format!(
        "prometheus: {{query: up, rangeQuery: {{start: '{start}', end: now(), step: '{step}'}}}}"
    )
}

fn kayenta(control: &str, experiment: &str) -> String {
    let scope = format!("{{controlScope: {{{control}}}, experimentScope: {{{experiment}}}}}");
    format!("kayenta: {{threshold: {{pass: 90, marginal: 75}}, scopes: [{scope}]}}")
}

#[test]
fn what_a_provider_refuses_is_denied_at_its_field() {
    let cases = [
        ("prometheus: {address: 'prometheus:9090', query: up}", "prometheus.address"),
        ("prometheus: {address: \"http://prometheus\\n\", query: up}", "prometheus.address"),
        ("prometheus: {timeout: -1, query: up}", "prometheus.timeout"),
        ("prometheus: {query: '\"up\"'}", "prometheus.query"),
        (
            "prometheus: {query: up, authentication: {oauth2: {tokenUrl: t, clientId: c}}}",
            "prometheus.authentication.oauth2",
        ),
        (&range("now-1h", "1m"), "prometheus.rangeQuery.start"),
        (&range("now() - 1h", "1m"), "prometheus.rangeQuery.start"),
        (&range(r#"now() - duration("1d")"#, "1m"), "prometheus.rangeQuery.start"),
        (&range("now()", "60"), "prometheus.rangeQuery.step"),
        ("datadog: {}", "datadog.query"),
        ("datadog: {apiVersion: v2, query: q, queries: {a: q}}", "datadog.query"),
        ("datadog: {queries: {a: q}}", "datadog.apiVersion"),
        ("datadog: {apiVersion: v2, query: q, formula: a}", "datadog.formula"),
        ("datadog: {apiVersion: v2, queries: {a: q, b: q}}", "datadog.formula"),
        ("datadog: {query: q, aggregator: sum}", "datadog.aggregator"),
        ("datadog: {query: q, interval: 1d}", "datadog.interval"),
        ("datadog: {query: q, secretRef: {namespaced: true}}", "datadog.secretRef.name"),
        (
            "datadog: {apiVersion: v2, query: 'sum:a{b:{{args.x}}}.as_count() / sum:c{*}'}",
            "datadog.query",
        ),
        ("datadog: {apiVersion: v2, query: 'avg:a{*} by {host}'}", "datadog.query"),
        ("web: {url: shop/status}", "web.url"),
        ("web: {url: 'http://a', method: POST, body: b, jsonBody: {a: 1}}", "web.body"),
        ("web: {url: 'http://a', jsonBody: {a: 1}}", "web.method"),
        ("web: {url: 'http://a', jsonPath: '{$.a'}", "web.jsonPath"),
        ("web: {url: 'http://a', jsonPath: '{$.a == 1}'}", "web.jsonPath"),
        ("kayenta: {threshold: {pass: 0, marginal: 0}}", "kayenta.threshold.pass"),
        ("kayenta: {threshold: {pass: 101, marginal: 75}}", "kayenta.threshold.pass"),
        (&kayenta("start: s", ""), "kayenta.scopes[0]"),
        (&kayenta("", ""), "kayenta.scopes[0]"),
        ("cloudWatch: {interval: five}", "cloudWatch.interval"),
        (
            "cloudWatch: {metricDataQueries: [{metricStat: {period: 1m}}]}",
            "cloudWatch.metricDataQueries[0].metricStat.period",
        ),
        ("newRelic: {query: q, timeout: -1}", "newRelic.timeout"),
        ("graphite: {query: q}", "graphite.address"),
        ("wavefront: {address: 'https://a.wavefront.com', query: q}", "wavefront.address"),
        ("skywalking: {query: q}", "skywalking.interval"),
    ];
    for (yaml, field) in cases {
        let finding = settings(yaml).gives("deny provider-misconfigured");
        assert_eq!(finding.path.to_string(), format!("spec.metrics[0].provider.{field}"));
    }
}

#[test]
fn what_a_provider_takes_is_spared() {
    let cases = [
        "prometheus: {query: up}",
        "prometheus: {address: '{{args.x}}', query: up}",
        "prometheus: {address: 'http://[::1]:9090/a b', query: 'up[1m]'}",
        &range(r#"now() - duration("1h")"#, "1m"),
        &range(r#"now() - duration("{{args.x}}")"#, "{{args.x}}"),
        &range(r#"date("2024-01-01")"#, "1m"),
        &range("now().Add(-3600)", "1m"),
        "datadog: {query: 'sum:a{*} / sum:b{*}'}",
        "datadog: {apiVersion: v2, query: 'sum:{{args.x}}-a{path:/a-b,code:5*}.rollup(sum, 60)'}",
        "datadog: {apiVersion: v2, queries: {a: q, b: q}, formula: a/b, aggregator: sum}",
        "datadog: {apiVersion: v2, query: 'avg:nearby{*}', requestTimeout: 0s}",
        "web: {url: 'https://a', method: PUT, body: b, jsonPath: '{$.a[0].b-c}'}",
        "web: {url: '{{args.x}}/a', jsonPath: '{$.a[?(@.b == \"}\")].c}'}",
        &kayenta("start: s, end: e", "start: s, end: e"),
        "cloudWatch: {metricDataQueries: [{metricStat: {period: '60'}}]}",
        "skywalking: {query: q, interval: 3m}",
    ];
    for yaml in cases {
        settings(yaml).spares("provider-misconfigured");
    }
    settings(&kayenta("", "")).set("interval", "1m").spares("provider-misconfigured");
}

#[test]
fn a_refusal_follows_the_version() {
    let rule = "provider-misconfigured";
    settings("prometheus: {query: 'up[1m]'}")
        .on(Version::V1_7)
        .gives("deny provider-misconfigured");
    settings("datadog: {query: q, requestTimeout: 0s}")
        .on(Version::V1_10)
        .gives("deny provider-misconfigured");
    let grouped = settings("datadog: {apiVersion: v2, query: 'avg:a{*} by {host}'}");
    grouped.clone().on(Version::V1_6).spares(rule);
    grouped.on(ArgoVersion::Unknown).gives("warn provider-misconfigured");
    let in_future = provider("datadog: {apiVersion: v2, queries: {a: 'avg:a{*} by {host}'}}")
        .on(Version::new(1, 11, 0));
    in_future.success("all(result, {# < 1})").gives("warn provider-misconfigured");
    // A field that is set shows that the cluster is new enough to have it.
    settings(&range("now()", "")).on(ArgoVersion::Unknown).gives("deny provider-misconfigured");
}

#[test]
fn a_doubtful_setting_only_warns() {
    let cases = [
        "prometheus: {address: '${PROMETHEUS}', query: up}",
        "prometheus: {timeout: 0, query: up}",
        "web: {url: 'http://a', jsonPath: $.status}",
        "datadog: {apiVersion: v2, queries: {a: 'avg:a{*} by {host}'}, formula: sum(a)}",
    ];
    for yaml in cases {
        settings(yaml).gives("warn provider-misconfigured");
    }
}
