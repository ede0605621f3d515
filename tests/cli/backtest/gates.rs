//! Which gates are replayed, with what args, and for how long.

use serde_json::{Value, json};

use super::{as_json, assert_says, gate, last, metric, run, template};

const HASH: &str = "6d4b9c7f58";

fn health(more: Value) -> String {
    let query = r#"count(demo_requests_total{service="{{args.service}}",rollouts_pod_template_hash="{{args.revision}}"})"#;
    let args = json!([{"name": "service"}, {"name": "revision"}]);
    template(json!({"args": args, "metrics": [metric(query, "result[0] == 2", more)]}))
}

fn rollout(canary: &str) -> String {
    let block = "{templates: [{templateName: health}], args: [
        {name: service, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
        {name: revision, valueFrom: {podTemplateHashValue: Latest}}]}";
    format!(
        "\n---\napiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {{name: shop}}\nspec:\n  \
         replicas: 5\n  workloadRef: {{apiVersion: apps/v1, kind: Deployment, name: shop}}\n  \
         strategy: {{canary: {}}}\n",
        canary.replace("BLOCK", block),
    )
}

#[test]
fn a_rollout_gives_its_args_and_each_of_its_sites_is_a_gate() {
    let steps = "{steps: [{setWeight: 20}, {analysis: BLOCK}, {setWeight: 40}, {analysis: BLOCK}]}";
    let input = health(json!({})) + &rollout(steps);
    let outcome = as_json(&input, &last(1));
    for (gate, step) in outcome.json()["gates"].as_array().unwrap().iter().zip([1, 3]) {
        assert_eq!(gate["path"], format!("spec.strategy.canary.steps[{step}].analysis"));
        assert_eq!(
            [&gate["template"], &gate["rollout"], &gate["site"]],
            ["health", "shop", "step"]
        );
        assert_eq!(gate["phases"]["Successful"], 12, "{outcome}");
    }
    assert_eq!(outcome.json()["gates"].as_array().unwrap().len(), 2);
    assert_says(
        &run(&input, &last(1)).stdout,
        &["all of the service's pods. A small canary is noisier"],
    );

    for (hash, phase) in [(HASH, "Successful"), ("other", "Error")] {
        let given = as_json(&input, &format!("{} --arg revision={hash}", last(1))).json();
        assert_eq!(given["gates"][0]["phases"][phase], 12);
        assert_eq!(given["gates"][0]["allPodsFor"], json!([]));
    }
}

#[test]
fn a_template_alone_needs_its_args_but_for_a_pod_hash() {
    let alone = health(json!({}));
    run(&alone, &last(1)).assert_refused("give it with --arg service=VALUE");
    run(&alone, "--arg servise=shop").assert_refused(r#"there is no arg "servise""#);
    run(&alone, "--template nope")
        .assert_refused(r#"there is no template "nope"; the input has "health""#);
    let given = as_json(&alone, &format!("{} --arg service=shop", last(1))).json();
    assert_eq!(given["gates"][0]["phases"]["Successful"], 12);
    assert_eq!(given["gates"][0]["allPodsFor"], json!(["revision"]));
}

#[test]
fn an_endless_run_is_terminated_when_the_steps_run_out() {
    let endless = health(json!({"count": null}));
    let length = |input: &str, flags: &str| {
        let gate =
            &as_json(input, &format!("{} --arg service=shop {flags}", last(1))).json()["gates"][0];
        assert_eq!(gate["runs"], gate["phases"]["Successful"]);
        (gate["runSeconds"].as_u64().unwrap(), gate["runs"].as_u64().unwrap())
    };
    let background = |pause| {
        rollout(&format!("{{analysis: BLOCK, steps: [{{setWeight: 20}}, {{pause: {pause}}}]}}"))
    };
    let (seconds, runs) = length(&(endless.clone() + &background("{duration: 12m}")), "");
    assert!((720..780).contains(&seconds) && runs == 10, "{seconds} {runs}");
    assert_eq!(length(&(endless.clone() + &background("{}")), ""), (1800, 7));
    assert_eq!(length(&endless, ""), (1800, 7));
    assert_eq!(length(&endless, "--run-length 10m"), (600, 11));

    // Ten failures are tolerated, and the run is over before the twelfth.
    let lenient = template(
        json!({"metrics": [metric("noise", "false", json!({"count": null, "failureLimit": 11}))]}),
    );
    for (length, phase) in [("10m", "Successful"), ("11m", "Failed")] {
        let gate =
            &as_json(&lenient, &format!("{} --run-length {length}", last(1))).json()["gates"][0];
        assert_eq!(gate["runs"], gate["phases"][phase]);
    }
}

#[test]
fn what_cannot_be_replayed_is_listed_and_never_guessed() {
    let secret = json!({"name": "limit", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let range = json!({"start": "now().Truncate(duration('1h'))", "end": "now()", "step": "1m"});
    let others = [
        json!({"name": "web", "provider": {"web": {"url": "http://shop.invalid"}}}),
        metric("noise", "result[0] < {{args.limit}}", json!({"name": "secret"})),
        metric("noise", "toJSON(result) == 'x'", json!({"name": "odd"})),
        metric(
            "noise",
            "true",
            json!({"name": "range", "provider": {"prometheus": {"rangeQuery": range}}}),
        ),
    ];
    let all = [&others[..], &[metric("noise", "true", json!({}))]].concat();
    let outcome = as_json(&template(json!({"args": [secret], "metrics": all})), &last(1));
    let gate = &outcome.json()["gates"][0];
    let omitted =
        gate["notReplayed"].as_array().unwrap().iter().map(|it| it["metric"].as_str().unwrap());
    assert_eq!(Vec::from_iter(omitted), ["web", "secret", "odd", "range"], "{outcome}");
    assert_eq!((outcome.code, &gate["phases"]["Successful"]), (0, &json!(12)));

    let none = as_json(&template(json!({"metrics": [others[0]]})), &last(1));
    none.assert_refused("found no metric that can be replayed");
    assert_eq!(none.json()["gates"][0]["runs"], 0);
    let invalid =
        template(json!({"metrics": [metric("noise", "true", json!({"interval": "1d"}))]}));
    run(&invalid, &last(1))
        .assert_refused(r#"Argo refuses to run it, since metric "m" is invalid"#);
}

#[test]
fn the_version_of_argo_decides_what_a_matrix_is() {
    for (version, phase) in [("1.7.2", "Error"), ("1.8.0", "Successful")] {
        let flags = format!("{} --every 30m --argo-version {version}", last(1));
        assert_eq!(
            as_json(&gate("noise[1m]", "true"), &flags).json()["gates"][0]["phases"][phase],
            2
        );
    }
}

#[test]
fn a_variable_is_read_as_check_reads_it() {
    let input = gate(r#"noise{app="${APP}"}"#, "result[0] < 5");
    run(&input, &last(1)).assert_refused("see --var");
    let given = as_json(&input, &format!("{} --var APP=a", last(1)));
    assert_eq!(given.json()["gates"][0]["phases"]["Successful"], 12, "{given}");
}

#[test]
fn a_bad_period_is_refused_with_its_cause() {
    for (flags, cause) in [
        ("--since 1d --until 2d", "is after --until"),
        ("--since yesterday", "write how long ago"),
        ("--every 0s", "--every must be at least 1s"),
        ("--every 1s --since 30d", "raise --every"),
        ("--incident 9d..8d", "is not between --since and --until"),
        ("--incident 1d..2d", "ends before it starts"),
        ("--max-abort-rate 5", "write a share such as 5% or 0.05"),
        ("--since 2m", "no run ends by --until, and one takes 4m"),
    ] {
        run(&gate("noise", "true"), flags).assert_refused(cause);
    }
}
