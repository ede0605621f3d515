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
    in_future.clone().success("all(result, {# < 1})").spares(rule);
    in_future.clone().success("result < 1").gives("warn provider-misconfigured");
    in_future.success("result[0] < 1").gives("warn only-first-series");
    // A field that is set shows that the cluster is new enough to have it.
    settings(&range("now()", "")).on(ArgoVersion::Unknown).gives("deny provider-misconfigured");
}

#[test]
fn a_doubtful_setting_only_warns() {
    let cases = [
        "prometheus: {timeout: 0, query: up}",
        "web: {url: 'http://a', jsonPath: $.status}",
        "datadog: {apiVersion: v2, queries: {a: 'avg:a{*} by {host}'}, formula: sum(a)}",
    ];
    for yaml in cases {
        settings(yaml).gives("warn provider-misconfigured");
    }
}

#[test]
fn a_file_and_its_stored_form_get_one_verdict() {
    let verdict = |yaml: &str, version: ArgoVersion| {
        let findings = settings(yaml).on(version).findings();
        findings.iter().map(|f| (f.level, f.path.to_string(), f.fix.clone())).collect::<Vec<_>>()
    };
    let defaults = [
        (Version::V1_7, "interval: 5m, aggregator: last"),
        (Version::new(1, 7, 1), "interval: 5m"),
        (Version::new(1, 9, 3), "interval: 5m"),
        (Version::new(1, 10, 2), "interval: 5m, requestTimeout: 10s"),
    ];
    let grouped = "apiVersion: v2, query: 'avg:a{*} by {host}'";
    for (version, defaults) in defaults {
        for (written, api) in [("query: q", "apiVersion: v1, "), (grouped, "")] {
            let file = format!("datadog: {{{written}}}");
            let stored = format!("datadog: {{{api}{written}, {defaults}}}");
            assert_eq!(verdict(&file, version.into()), verdict(&stored, version.into()));
            let unknown = verdict(&stored, ArgoVersion::Unknown);
            assert!(unknown.iter().all(|(level, ..)| *level < Level::Deny), "{stored}");
        }
    }
}

#[test]
fn datadog_faults_of_one_release_are_reported_on_it_alone() {
    let rule = "provider-misconfigured";
    let (v1, v2) =
        (settings("datadog: {query: q}"), settings("datadog: {apiVersion: v2, query: q}"));
    let finding = v1.clone().on(Version::V1_7).gives("deny provider-misconfigured");
    assert!(finding.fix.starts_with("set apiVersion: v2, or upgrade"), "{}", finding.fix);
    v2.clone().on(Version::V1_7).spares(rule);
    v2.clone().on(Version::new(1, 7, 1)).gives("warn provider-misconfigured");
    for case in [v1, v2] {
        case.clone().on(Version::new(1, 7, 2)).spares(rule);
        case.on(ArgoVersion::Unknown).spares(rule);
    }
}

#[test]
fn what_comes_after_1_10_is_not_denied() {
    let newer = Version::new(1, 11, 0);
    provider("web: {url: 'http://shop'}")
        .success("result == 'ok'")
        .on(newer)
        .spares("web-text-passes");
    settings("prometheus: {query: up, authentication: {basicAuth: {username: a, password: b}}}")
        .on(newer)
        .spares("provider-misconfigured");
    let grouped = provider("datadog: {apiVersion: v2, queries: {a: 'avg:a{*} by {host}'}}")
        .success("all(result, {# < 1})");
    let is_denied = |version: ArgoVersion| {
        grouped.clone().on(version).findings().iter().any(|finding| finding.level == Level::Deny)
    };
    assert!(is_denied(Version::new(1, 10, 2).into()));
    assert!(!is_denied(newer.into()) && !is_denied(ArgoVersion::Unknown));
}

#[test]
fn a_duration_is_edited_only_if_its_unit_is_clear() {
    let finding = |text: &str| {
        settings(&format!("datadog: {{query: q, interval: '{text}'}}"))
            .gives("deny provider-misconfigured")
    };
    assert_eq!(finding("5 min").edits[0].value, Some("5m".into()));
    assert!(finding("1M").edits.is_empty());
    let bare = finding("5");
    assert!(bare.edits.is_empty() && bare.message.contains("needs a unit"), "{}", bare.message);
}
