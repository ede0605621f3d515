//! No data, NaN, several series, and what a query selects.

use super::*;

const SUCCESS: &str = "successCondition";
const FAILURE: &str = "failureCondition";
const ERRORS: &str = r#"sum(rate(all{track="canary",code=~"5.."}[1m]))"#;

#[test]
fn an_unguarded_condition_is_advised_on() {
    let rule = "advice no-data-errors";
    let cases = [
        (prometheus(GAUGE).success("result[0] < 1"), "len(result) > 0 && result[0] < 1"),
        (
            prometheus(GAUGE).success("result[0] < 1 || result[0] > 2"),
            "len(result) > 0 && (result[0] < 1 || result[0] > 2)",
        ),
        (
            datadog().success("result < {{args.x}}"),
            "!isNil(result) && default(result, 0.0) < {{args.x}}",
        ),
        (
            cloud_watch().success("result[0].Values[0] < 1"),
            "len(result[0].Values) > 0 && result[0].Values[0] < 1",
        ),
        (new_relic().success("result.mean < 1"), "result.mean != nil && result.mean < 1"),
    ];
    for (case, guarded) in cases {
        case.is_fixed_by(rule, SUCCESS, guarded);
    }
    prometheus(GAUGE).failure("result[0] > 1").is_fixed_by(
        rule,
        FAILURE,
        "len(result) == 0 || result[0] > 1",
    );
    provider("graphite: {address: 'http://g', query: 'target=a'}")
        .success("result[0] < 1")
        .gives(rule);
}

#[test]
fn a_guard_that_does_not_work_is_a_warning() {
    let rule = "warn no-data-errors";
    let cases = [
        (
            prometheus(GAUGE).success("isNil(result) || result[0] < 1"),
            "len(result) == 0 || result[0] < 1",
        ),
        (
            prometheus(GAUGE).success("result[0] < 1 || len(result) == 0"),
            "len(result) == 0 || result[0] < 1",
        ),
        (
            prometheus(GAUGE).success("result != nil && result[0] < 1"),
            "len(result) > 0 && result[0] < 1",
        ),
        (
            datadog().success("isNil(result) || result < 1"),
            "isNil(result) || default(result, 0.0) < 1",
        ),
    ];
    for (case, guarded) in cases {
        case.is_fixed_by(rule, SUCCESS, guarded);
    }
    let half_guarded =
        prometheus(GAUGE).success("len(result) > 0 && result[0] < 1").failure("result[0] >= 1");
    half_guarded.is_fixed_by(rule, FAILURE, "len(result) > 0 && result[0] >= 1");
    provider("influxdb: {query: q}").success("len(result) == 0 || result[0] < 1").gives(rule);
}

#[test]
fn a_guard_for_a_reply_that_the_provider_refuses_is_a_warning() {
    let graphite = || provider("graphite: {address: 'http://g', query: 'target=a'}");
    let cases = [
        graphite().success("len(result) == 0 || result[0] < 1"),
        provider("wavefront: {address: a, query: q}").success("default(result, 0) < 1"),
        new_relic().success("len(result) == 0 || result.count < 1"),
        new_relic().success("isNil(result) || result.count < 1"),
        provider("skywalking: {query: q, interval: 1m}").success("result == nil || result.a < 1"),
    ];
    for case in cases {
        assert!(case.gives("warn no-data-errors").message.contains("before any condition runs"));
    }
    graphite().success("len(result) > 0 && result[0] < 1").gives("advice no-data-errors");
    new_relic().success("len(result) > 1 && all(result, {.count < 1})").spares("no-data-errors");
}

#[test]
fn a_query_for_errors_alone_is_a_warning_until_it_has_a_fallback() {
    let ratio = |errors: &str| {
        prometheus(&format!("{errors} / sum(rate(all[1m]))")).success("result[0] < 1")
    };
    assert!(ratio(ERRORS).gives("warn no-data-errors").fix.contains("or vector(0)"));
    ratio(&format!("({ERRORS} or vector(0))")).gives("advice no-data-errors");
    ratio(&ERRORS.replace("=~", "!~")).gives("advice no-data-errors");
}

#[test]
fn no_data_that_is_provided_for_is_no_error() {
    let cases = [
        prometheus(&format!("{ERRORS} or vector(0)")).success("result[0] < 1"),
        prometheus(GAUGE)
            .success("len(result) > 0 && result[0] < 1")
            .failure("len(result) > 0 && result[0] >= 1"),
        prometheus("{{args.x}}").success("result[0] < 1"),
        datadog().success("default(result, 0) < 1"),
        new_relic().success("result.count < 1"),
        provider("graphite: {address: 'http://g', query: 'target=fallbackSeries(a, b)'}")
            .success("result[0] < 1"),
    ];
    for case in cases {
        case.spares("no-data-errors");
    }
}

#[test]
fn no_data_or_nan_passes_unless_a_sibling_demands_traffic() {
    let rule = "advice no-data-passes";
    let lenient = || prometheus(GAUGE).success("len(result) == 0 || result[0] < 1");
    let finding = lenient().is_fixed_by(rule, SUCCESS, "len(result) > 0 && result[0] < 1");
    assert_eq!(finding.path.to_string(), "spec.metrics[0].successCondition");
    datadog().success("default(result, 0) < 1").is_fixed_by(
        rule,
        SUCCESS,
        "!isNil(result) && default(result, 0) < 1",
    );
    prometheus(RATIO).failure("result[0] < 1").is_fixed_by(
        rule,
        FAILURE,
        "isNaN(result[0]) || result[0] < 1",
    );
    prometheus(&format!("{ERRORS} or vector(0)")).success("result[0] < 1").gives(rule);

    lenient().beside(prometheus(GAUGE).success("result[0] > 10")).spares("no-data-passes");
    lenient().beside(prometheus(GAUGE).success("result[0] < 10")).gives(rule);
    prometheus("ALERTS").success("len(result) == 0").spares("no-data-passes");
}

#[test]
fn nan_fails_where_an_idle_canary_gives_it() {
    let rule = "advice nan-fails";
    prometheus(RATIO).success("result[0] >= 0.95").is_fixed_by(rule, FAILURE, "result[0] < 0.95");
    let quantile = prometheus("histogram_quantile(0.9, sum by (le) (rate(buckets[1m])))");
    quantile.success("len(result) > 0 && result[0] < 1").is_fixed_by(
        rule,
        FAILURE,
        "len(result) > 0 && result[0] >= 1",
    );

    let denominators =
        ["(rate(b[1m]) > 0)", "clamp_min(rate(b[1m]), 1e-9)", "(rate(b[1m]) + 1)", "limit"];
    for denominator in denominators {
        prometheus(&format!("rate(a[1m]) / {denominator}"))
            .success("result[0] < 1")
            .spares("nan-fails");
    }
    prometheus(RATIO).success("!isNaN(result[0]) && result[0] < 1").spares("nan-fails");
}

#[test]
fn one_of_several_series_is_not_enough() {
    let rule = "warn only-first-series";
    let grouped = || prometheus("sum(rate(a[1m])) by (pod) / sum(rate(b[1m])) by (pod)");
    grouped().success("result[0] < 1").is_fixed_by(
        rule,
        SUCCESS,
        "len(result) > 0 && all(result, {# < 1})",
    );
    grouped().failure("result[0] > {{args.x}}").is_fixed_by(
        rule,
        FAILURE,
        "any(result, {# > {{args.x}} })",
    );
    prometheus("histogram_quantile(0.9, sum by (le, pod) (b))")
        .success("result[0] < 1")
        .gives(rule);
    provider("datadog: {query: 'avg:latency{*} by {host}'}").success("result < 1").gives(rule);

    let single = [
        "histogram_quantile(0.9, sum by (le) (b))",
        "topk(1, sum by (pod) (a))",
        "max(sum by (pod) (a))",
        "sort_desc(sum by (pod) (a))",
        r#"sum by (job) (a{job="shop"})"#,
    ];
    for query in single {
        prometheus(query).success("result[0] < 1").spares("only-first-series");
    }
    grouped().success("len(result) == 1 && result[0] < 1").spares("only-first-series");
    provider("datadog: {query: 'avg:latency{host:a} by {host}'}")
        .success("result < 1")
        .spares("only-first-series");
}

#[test]
fn a_query_that_does_not_parse_only_warns() {
    for query in ["sum(rate(a[1m])", "rate(a)", r#"a{code=~"(5.."}"#, ""] {
        prometheus(query).success("result < 1").gives("warn query-invalid");
    }
    for query in ["sum({{args.x}}", "holt_winters(a[1m], 0.1, 0.1)"] {
        prometheus(query).success("result[0] < 1").spares("query-invalid");
    }
}

#[test]
fn a_query_should_select_the_new_version() {
    prometheus(r#"max(latency{app="shop"})"#)
        .success("result[0] < 1")
        .gives("advice query-not-scoped");
    let open = prometheus(r#"max(latency{app="{{args.x}}"})"#).with_default("shop");
    for case in [prometheus(GAUGE), prometheus("vector(1)"), open] {
        case.success("result[0] < 1").spares("query-not-scoped");
    }
}

#[test]
fn text_from_a_web_reply_may_go_unread() {
    provider("web: {url: 'http://shop'}").success("result == 'ok'").gives("warn web-text-passes");
    provider("web: {url: 'http://shop', jsonPath: '{$}'}")
        .failure("result matches 'down'")
        .gives("warn web-text-passes");
    for condition in ["result[0] contains 'ok'", "lower(result) == 'ok'", "trim(result) == 'ok'"] {
        provider("web: {url: 'http://shop'}").success(condition).gives("warn web-text-passes");
    }
    web().success("result[0] == 'ok'").spares("web-text-passes");
    web().success("lower(result.state) == 'ok'").spares("web-text-passes");
    web().success("result in ['ok', 'up']").gives("advice web-text-passes");
    web().success("result == true").spares("web-text-passes");
    provider("web: {url: 'http://shop'}")
        .success("result.status == 'ok'")
        .spares("web-text-passes");
}
