//! `simulate`, from the real binary.

use serde_json::json;

use crate::workspace::{Workspace, template, toothless};

const HEALTH: &str = r#"apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: health, namespace: demo}
spec:
  args: [{name: target, value: "0.95"}]
  metrics:
  - name: success-rate
    initialDelay: 2m
    interval: 1m
    count: 10
    failureLimit: 1
    successCondition: result[0] >= {{args.target}}
    provider:
      prometheus:
        address: http://prometheus
        query: sum(rate(good[5m])) / sum(rate(all[5m]))
"#;

fn health() -> Workspace {
    Workspace::new().with("a.yaml", HEALTH)
}

/// The run's phase, then each measurement's.
fn phases(manifest: &str, args: &str) -> String {
    let run = Workspace::new().pipe(manifest, &format!("simulate - --format json {args}")).json();
    let measurements = run["measurements"].as_array().unwrap();
    let phases: Vec<_> = measurements.iter().map(|it| it["phase"].as_str().unwrap()).collect();
    format!("{}: {}", run["phase"].as_str().unwrap(), phases.join(" "))
}

#[test]
fn the_telling_runs_are_shown_by_default() {
    insta::assert_snapshot!(health().run("simulate a.yaml --argo-version 1.9.1"));
}

#[test]
fn results_go_through_the_conditions() {
    let args = "simulate a.yaml --argo-version 1.9.1 --results [0.99];[];[NaN];[0.5];[1]";
    insta::assert_snapshot!("results_text", health().run(args));
    insta::assert_snapshot!("results_json", health().run(&format!("{args} --format json")));
}

#[test]
fn outcomes_end_at_the_verdict_or_leave_it_running() {
    assert_eq!(phases(HEALTH, "--outcomes pass,fail"), "Running: Successful Failed");
    assert_eq!(phases(HEALTH, "--outcomes fail,error,fail,pass"), "Failed: Failed Error Failed");
    assert_eq!(phases(HEALTH, "--outcomes inconclusive"), "Inconclusive: Inconclusive");
    assert_eq!(phases(HEALTH, "--outcomes fail,terminate,fail"), "Successful: Failed");
    assert_eq!(phases(&toothless("a"), "--outcomes fail"), "Successful: Failed");
}

#[test]
fn args_versions_and_dry_runs_change_the_verdict() {
    assert_eq!(phases(HEALTH, "--results [0.6] --arg target=0.5"), "Running: Successful");
    let streak = template("a", &["interval: 1m", "consecutiveSuccessLimit: 1"]);
    assert_eq!(phases(&streak, "--outcomes pass --argo-version 1.8"), "Successful: Successful");
    assert_eq!(phases(&streak, "--outcomes pass --argo-version 1.7"), "Running: Successful");
    let dry_run = template("a", &[]) + "  dryRun: [{metricName: health}]\n";
    assert_eq!(phases(&dry_run, "--outcomes fail"), "Successful: Failed");
}

#[test]
fn a_metric_that_argo_refuses_measures_nothing() {
    assert_eq!(phases(&template("a", &["count: 3"]), "--outcomes pass"), "Error: ");
}

#[test]
fn a_huge_count_costs_no_more_than_a_small_one() {
    let manifest = template("a", &["count: 2000000000", "interval: 1s"]);
    let all_pass =
        &Workspace::new().pipe(&manifest, "simulate - --format json").json()["scenarios"][0];
    assert_eq!(all_pass["taken"], 2_000_000_000);
    assert_eq!(all_pass["measurements"][3]["seconds"], json!(1_999_999_999.0));
}

#[test]
fn what_cannot_be_simulated_is_refused_with_the_way_out() {
    let files = health()
        .with("two.yaml", format!("{HEALTH}---\n{}", toothless("b")))
        .with("no-default.yaml", HEALTH.replace(r#", value: "0.95""#, ""));
    files.run("simulate two.yaml --outcomes pass").assert_refused("choose one with --metric");
    assert_eq!(files.run("simulate two.yaml --outcomes pass --metric health").code, 0);
    files.run("simulate a.yaml --metric x").assert_refused(r#"the file has "success-rate""#);
    files.run("simulate a.yaml --arg x=1").assert_refused(r#"no arg "x""#);
    files.run("simulate a.yaml --outcomes pas").assert_refused("the nearest is pass");
    files.run("simulate a.yaml --results [a]").assert_refused("is not a result");
    files.run("simulate no-default.yaml --results [1]").assert_refused("give it with --arg");
    files.run("simulate -").assert_refused("found no AnalysisTemplate");
}

#[test]
fn a_condition_that_always_errors_is_shown_with_ordinary_data() {
    let manifest = HEALTH.replace("result[0]", "result");
    let runs = Workspace::new().pipe(&manifest, "simulate - --format json").json();
    let run = &runs["scenarios"][0];
    assert_eq!((&run["scenario"], &run["phase"]), (&json!("data"), &json!("Error")));
    assert_ne!(run["measurements"][0]["value"], "[]");
}

#[test]
fn a_limit_without_a_value_names_its_arg() {
    let manifest = HEALTH
        .replace("count: 10", "count: '{{ args.runs }}'")
        .replace("args: [", "args: [{name: runs}, ");
    Workspace::new().pipe(&manifest, "simulate -").assert_refused("give --arg runs=NUMBER");
}

#[test]
fn a_version_outside_the_model_is_not_swapped_in_silence() {
    for command in ["simulate", "check"] {
        let note =
            |version| health().run(&format!("{command} a.yaml --argo-version {version}")).stderr;
        assert!(note("1.4.1").contains("1.4.1 is older than 1.5.0"), "{command}");
        assert!(note("2.0").contains("2.0.0 is newer than 1.10.0"), "{command}");
        assert_eq!(note("1.10.3"), "");
    }
}

#[test]
fn a_template_brings_those_that_it_nests() {
    let outer = template("outer", &[]) + "  templates: [{templateName: health}]\n";
    let both = format!("{outer}---\n{HEALTH}");
    let run =
        |manifest: &str, args: &str| Workspace::new().pipe(manifest, &format!("simulate - {args}"));
    run(&both, "--template outer --outcomes pass").assert_refused(r#""health" and "success-rate""#);
    let nested = "--template outer --metric success-rate --results [0.6];[0.6]";
    assert_eq!(phases(&both, nested), "Failed: Failed Failed");
    assert_eq!(
        phases(&both, &format!("{nested} --arg target=0.5")),
        "Running: Successful Successful"
    );
    let observed = format!("{outer}  dryRun: [{{metricName: success-rate}}]\n---\n{HEALTH}");
    assert_eq!(phases(&observed, nested), "Successful: Failed Failed");
    run(&both, &format!("{nested} --argo-version 1.6")).assert_refused("no metric");

    let alone = run(&outer, "--outcomes pass").stdout;
    assert!(alone.contains("AnalysisTemplate health is not in the file"), "{alone}");
    assert!(alone.contains("only if the rest of the run passes"), "{alone}");
    let bare = "{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: bare}, \
                spec: {templates: [{templateName: health}]}}\n";
    run(bare, "").assert_refused(r#"no nested template "health""#);
    assert_eq!(
        phases(&format!("{bare}---\n{HEALTH}"), "--template bare --outcomes fail,fail"),
        "Failed: Failed Failed"
    );
}
