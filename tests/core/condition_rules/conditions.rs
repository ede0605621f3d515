//! Conditions that are invalid, mistyped, constant, absent or at odds, and what limits make of them.

use super::*;

const SUCCESS: &str = "successCondition";
const FAILURE: &str = "failureCondition";

#[test]
fn a_slip_is_denied_and_edited() {
    let slips = [
        ("result[0] => 0.95", "result[0] >= 0.95"),
        ("result[0] = 1", "result[0] == 1"),
        ("result[0] === 1", "result[0] == 1"),
        ("result[0] > 0,95", "result[0] > 0.95"),
        ("results[0] > 1 AND !isNan(result[0])", "result[0] > 1 && !isNaN(result[0])"),
        ("0 < result[0] < 1", "0 < result[0] && result[0] < 1"),
        ("result => {{args.x}}", "result[0] >= {{args.x}}"),
    ];
    for (slip, meant) in slips {
        let finding =
            prometheus(GAUGE).success(slip).is_fixed_by("deny condition-invalid", SUCCESS, meant);
        assert_eq!(finding.edits.len(), 1, "{slip}");
    }
}

#[test]
fn a_guess_at_the_meaning_is_shown_and_not_edited() {
    let guesses = [
        (prometheus(GAUGE).success("result[0] >= 99.9%"), "result[0] >= 0.999"),
        (prometheus(GAUGE).success("result[0] >= args.x"), "result[0] >= {{args.x}}"),
        (prometheus(GAUGE).success("result[0] < 1,500"), "result[0] < 1.500"),
        (prometheus(GAUGE).success("result[0] == 0,1"), "result[0] == 0.1"),
        (prometheus(GAUGE).success("result1[0] < 1"), "result[0] < 1"),
        (web().success("result == True"), "result == true"),
        (web().success("result == ok"), r#"result == "ok""#),
    ];
    for (case, meant) in guesses {
        assert!(case.is_fixed_by("deny condition-invalid", SUCCESS, meant).edits.is_empty());
    }
}

#[test]
fn a_condition_is_invalid_by_its_type_and_by_version() {
    let finding = prometheus(GAUGE).failure("result[0]").gives("deny condition-invalid");
    assert_eq!(finding.path.to_string(), "spec.metrics[0].failureCondition");
    assert!(finding.message.contains("it gives a number, not true or false"));

    let chain = prometheus(GAUGE).success("0 < result[0] < 1");
    chain.clone().on(Version::V1_10).spares("condition-invalid");
    chain.on(ArgoVersion::Unknown).gives("warn condition-invalid");
}

#[test]
fn what_may_not_be_invalid_is_not_denied() {
    for unknown in ["median(result) < 1", "result[0] {{args.x}} 1", "{{args.x}}"] {
        prometheus(GAUGE).success(unknown).spares("condition-invalid");
    }
    let warned = [
        provider("web: {url: 'http://shop'}").success("response.code == 200"),
        provider("plugin: {a/b: {}}").success("response.code == 200"),
        prometheus(GAUGE).success("response.code == 200").dry_run(),
        prometheus(GAUGE).success("result[0] < {{args.x}}").with_default("500ms"),
    ];
    for case in warned {
        case.gives("warn condition-invalid");
    }
}

#[test]
fn a_result_of_another_type_is_denied_with_the_text_that_fits() {
    let grouped = prometheus(r#"max by (pod) (latency{track="canary"})"#);
    let cases = [
        (prometheus(GAUGE).success("result < 0.05"), "result[0] < 0.05"),
        (
            prometheus(GAUGE).success("isNaN(result) || result < 1"),
            "isNaN(result[0]) || result[0] < 1",
        ),
        (
            prometheus(GAUGE).success("isNil(result) || result < 1"),
            "len(result) == 0 || result[0] < 1",
        ),
        (
            prometheus(GAUGE).success("asFloat(result) * 100 < {{args.x}}"),
            "asFloat(result[0]) * 100 < {{args.x}}",
        ),
        (
            prometheus(GAUGE).success("result < {{args.x}}").with_default("1"),
            "result[0] < {{args.x}}",
        ),
        (
            prometheus(GAUGE).success("default(result[0], 0) < 1"),
            "(len(result) > 0 ? result[0] : 0) < 1",
        ),
        (prometheus(GAUGE).success("result[0] < '0.5'"), "result[0] < 0.5"),
        (grouped.success("result < 1"), "len(result) > 0 && all(result, {# < 1})"),
        (prometheus("scalar(up)").success("result[0] < 1"), "result < 1"),
        (datadog().success("result[0] < 1"), "result < 1"),
        (
            datadog().success("len(result) > 0 && result[0] < 1"),
            "!isNil(result) && default(result, 0.0) < 1",
        ),
        (cloud_watch().success("result[0] < 2"), "result[0].Values[0] < 2"),
        (cloud_watch().success("result[0].values[0] < 2"), "result[0].Values[0] < 2"),
        (provider("influxdb: {query: q}").success("result < 1"), "all(result, {# < 1})"),
    ];
    for (case, meant) in cases {
        case.is_fixed_by("deny condition-type-mismatch", SUCCESS, meant);
    }
    new_relic().success("result < 1").gives("deny condition-type-mismatch");
    new_relic().success("result[0] < 1").gives("deny condition-type-mismatch");
    prometheus(GAUGE).success("max(result) < 1").gives("deny condition-type-mismatch");
}

#[test]
fn the_first_item_is_written_only_where_there_is_no_other() {
    let rule = "deny condition-type-mismatch";
    let single = [
        RATIO,
        "sum(rate(a[1m])) or vector(0)",
        "1000 * histogram_quantile(0.9, sum by (le) (rate(b[1m])))",
        "max_over_time(sum(a)[5m:1m])",
    ];
    for query in single {
        let finding =
            prometheus(query).success("result < 1").is_fixed_by(rule, SUCCESS, "result[0] < 1");
        assert_eq!(finding.edits.len(), 1, "{query}");
    }
    let queries = [
        "rate(a[1m])",
        "sum without (code) (a)",
        "sum(a) or b",
        "topk(3, a)",
        "histogram_quantile(0.9, rate(b[1m]))",
        "sum(a)[5m:1m]",
    ];
    let others = [
        "prometheus: {query: sum(a), rangeQuery: {start: now(), end: now(), step: 1m}}",
        "graphite: {address: 'http://g', query: q}",
    ];
    for case in queries.map(prometheus).into_iter().chain(others.map(provider)) {
        let every = "len(result) > 0 && all(result, {# < 1})";
        let finding = case.success("result < 1").is_fixed_by(rule, SUCCESS, every);
        assert!(finding.edits.is_empty());
    }
    assert!(provider("influxdb: {query: q}").success("result < 1").gives(rule).edits.is_empty());
}

#[test]
fn a_limit_is_edited_only_where_nothing_speaks_of_more_measurements() {
    let edits = |case: Case| case.success("result[0] < 1").gives("deny cannot-fail").edits.len();
    let limited = |limit: u32| prometheus(GAUGE).set("failureLimit", limit);
    assert_eq!(edits(limited(1)), 1);
    assert_eq!(edits(limited(3)), 0);
    assert_eq!(edits(limited(1).set("count", 1).set("interval", "1m")), 0);
}

#[test]
fn a_list_that_no_result_can_equal_is_denied() {
    let vector = prometheus(GAUGE).success("result == [1]");
    assert!(vector.gives("deny condition-constant").fix.contains("result[0] == 1"));
    vector.on(Version::V1_10).spares("condition-constant");
    for condition in ["result == ['a', 'b']", "result != [1.0]", "result.a == [[true]]"] {
        web().success(condition).spares("condition-constant");
        web().success(condition).set("failureLimit", 1).gives("deny cannot-fail");
    }
    provider("influxdb: {query: q}").success("result == [1.0]").spares("condition-constant");
}

#[test]
fn one_mistake_in_both_conditions_is_one_finding() {
    let pair = |success, failure| prometheus(GAUGE).success(success).failure(failure);
    let findings = [
        pair("result < 1", "result >= 1").gives("deny condition-type-mismatch"),
        pair("results[0] < 1", "results[0] >= 1").gives("deny condition-invalid"),
    ];
    for finding in findings {
        assert_eq!(
            finding.fix,
            "set successCondition: result[0] < 1 and failureCondition: result[0] >= 1"
        );
        assert_eq!(finding.edits.len(), 2);
    }
}

#[test]
fn a_result_that_may_fit_is_no_mismatch() {
    let wavefront = || provider("wavefront: {address: a.wavefront.com, query: q}");
    let range = "prometheus: {query: scalar(up), rangeQuery: {start: now(), end: now(), step: 1m}}";
    let cases = [
        prometheus("scalar(sum(up)) * 100").success("result < 1"),
        prometheus("{{args.x}}").success("result < 1"),
        prometheus("rate(up[5m*2])").success("result < 1"),
        provider("prometheus: {address: 'http://vmselect:8481', query: scalar(up)}")
            .success("result[0] < 1"),
        provider(range).success("result[0] < 1"),
        provider("plugin: {a/b: {}}").success("result < 1"),
        web().success("result[0] < 1"),
        wavefront().success("result < 1"),
        wavefront().success("result[0] < 1"),
        new_relic().success("result[0].mean < 1"),
        prometheus(GAUGE).success("max(result) < 1").on(Version::V1_10),
    ];
    for case in cases {
        case.spares("condition-type-mismatch");
    }
}

#[test]
fn one_verdict_for_every_result_is_denied() {
    let rule = "deny condition-constant";
    let gauge = || prometheus(GAUGE);
    gauge().success("result[0] > 1 || result[0] < 2").is_fixed_by(
        rule,
        SUCCESS,
        "result[0] > 1 && result[0] < 2",
    );
    gauge().failure("result[0] < 1 && result[0] > 2").is_fixed_by(
        rule,
        FAILURE,
        "result[0] < 1 || result[0] > 2",
    );
    let constants = [
        gauge().success("false"),
        gauge().success("true").failure("false"),
        gauge().success("len(result) >= 0"),
        gauge().success("result != nil"),
        gauge().success("result[0] < 1").failure("true"),
        gauge().success("all(result, {# > 2}) && any(result, {# < 1})"),
        datadog().success("default(result, 0) == 'ok'"),
        web().success("result != 'up' || result != 'ok'"),
    ];
    for case in constants {
        case.gives(rule);
    }
    prometheus(RATIO).success("result[0] > 1 || result[0] < 2").gives("warn condition-constant");
    provider("web: {url: 'http://shop'}").success("false").gives("warn condition-constant");
}

#[test]
fn conditions_that_can_tell_results_apart_are_not_constant() {
    let gauge = || prometheus(GAUGE);
    let cases = [
        gauge().success("result[0] < 1").failure("false"),
        gauge().success("true").failure("result[0] > 1"),
        gauge().success("false").failure("false"),
        gauge().success("len(result) > 0"),
        gauge().success("len(result) == 0"),
        new_relic().success("result != nil"),
        gauge().success("len(result) == 40"),
        gauge().success("len(result) == 3 && result[0] == 3"),
        gauge().success("!isNaN(result[0])"),
        gauge().success("result[0] > 1 && result[0] < 1.0000001"),
        gauge().success("result[0] * 7 == 3.5"),
        gauge().success("result[0] > 2 && result[1] < 1"),
        gauge().success("any(result, {# > 2}) && any(result, {# < 1})"),
        gauge().success("result[0] > {{args.x}} && result[0] < 0"),
        gauge().success("false").dry_run(),
        web().success("result.a == 1 && result.b == 2"),
        web().success("result matches '^a+$'"),
    ];
    for case in cases {
        case.spares("condition-constant");
    }
}

#[test]
fn a_query_needs_a_condition() {
    prometheus(GAUGE).gives("warn no-condition");
    datadog().success("true").gives("warn no-condition");
    for case in [web(), web().success("true"), provider("plugin: {a/b: {}}"), datadog().dry_run()] {
        case.spares("no-condition");
    }
}

#[test]
fn conditions_overlap_or_leave_out_one_number() {
    let rule = "warn conditions-disagree";
    let pair = |success, failure| prometheus(GAUGE).success(success).failure(failure);
    let gap = pair("result[0] < 1", "result[0] > 1").is_fixed_by(rule, FAILURE, "result[0] >= 1");
    assert!(gap.message.contains("leave out exactly the result [1]"));
    pair("result[0] <= 1", "result[0] >= 1").is_fixed_by(rule, FAILURE, "result[0] > 1");
    let overlap = pair("result[0] >= 0.9", "result[0] < 0.95").gives(rule);
    assert!(overlap.message.contains("both hold for the result [0.9]"));

    let deliberate = [
        pair("result[0] >= 0.95", "result[0] <= 0.9"),
        pair("result[0] >= 0.95", "result[0] < 0.95"),
        pair("result[0] == 0", "result[0] > 0"),
        pair("len(result) > 0", "len(result) > 0 && result[0] > 1"),
        web().success("result.passed > 0").failure("result.failed > 0"),
    ];
    for case in deliberate {
        case.spares("conditions-disagree");
    }
}

#[test]
fn limits_are_judged_by_the_phases_that_the_conditions_can_give() {
    let lenient = |case: Case| case.set("failureLimit", 1);
    let finding = lenient(prometheus(GAUGE).success("result[0] < 1")).gives("deny cannot-fail");
    assert!(finding.message.contains("a result of [1]"), "{}", finding.message);
    lenient(prometheus(GAUGE).success("result[0] < {{args.x}}")).gives("deny cannot-fail");
    lenient(prometheus(GAUGE).success("result[0] < 1").failure("false")).spares("cannot-fail");
    lenient(prometheus(GAUGE).success("result < 1")).gives("deny condition-type-mismatch");

    let opposites = |query| {
        prometheus(query)
            .success("result[0] < 1")
            .failure("result[0] >= 1")
            .set("inconclusiveLimit", 1)
    };
    opposites(GAUGE).spares("passes-without-success");
    assert!(opposites(RATIO).gives("deny passes-without-success").message.contains("[NaN]"));
    opposites("{{args.x}}").gives("warn passes-without-success");

    prometheus(GAUGE)
        .success("false")
        .set("consecutiveSuccessLimit", 2)
        .gives("deny condition-constant");
}
