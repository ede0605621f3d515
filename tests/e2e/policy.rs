//! Modes, waivers and a changed config, with the chart's own registration.

use serde_json::json;

use crate::support::{CANNOT_FAIL, Cluster, Guard, SOUND, repository, template, wait_until};

fn waived(name: &str, text: &str) -> String {
    let metadata =
        format!("{{name: {name}, annotations: {{waive.rollout-guard.io/cannot-fail: '{text}'}}}}");
    template(name, CANNOT_FAIL).replace(&format!("{{name: {name}}}"), &metadata)
}

#[test]
fn each_mode_does_what_it_says() {
    let cluster = Cluster::reused();
    let [warn, audit, off] = ["warn", "audit", "off"]
        .map(|mode| cluster.labelled_namespace(mode, json!({"rollout-guard.io/mode": mode})));
    let guard = Guard::start(&cluster, "");
    let bad = template("bad", CANNOT_FAIL);
    cluster.namespace("enforce").apply(&bad).denied("cannot-fail");
    warn.apply(&bad).warned("cannot-fail");
    audit.apply(&bad).quiet();
    off.apply(&bad).quiet();
    guard.replica().wait_for_log(&[&audit.name, "waved_through", "cannot-fail"]);
    assert_eq!(
        guard.replica().metric("rollout_guard_findings_total", &[r#"rule="cannot-fail""#]),
        3.0
    );

    for team in [warn, audit, off] {
        team.apply(&template("sound", SOUND)).quiet();
        assert!(team.get("analysistemplate/sound")["spec"]["metrics"][0]["failureLimit"].is_null());
    }
}

#[test]
fn a_waiver_admits_until_it_expires_or_the_config_forbids_it() {
    let cluster = Cluster::reused();
    let guard = Guard::start(&cluster, "");
    let team = cluster.namespace("team");
    team.apply(&waived("current", "until 2999-01-01: a demo")).quiet();
    assert_eq!(
        guard.replica().metric("rollout_guard_waivers_used_total", &[r#"rule="cannot-fail""#]),
        1.0
    );
    team.apply(&waived("expired", "until 2020-01-01: a demo"))
        .denied("cannot-fail")
        .failed_with("[waiver-expired]");
    team.kubectl("annotate analysistemplate/current waive.rollout-guard.io/cannot-fail-")
        .denied("cannot-fail");

    guard.upgrade("config: {unwaivable: [cannot-fail]}");
    guard.replica().wait_for_log(&["config reloaded"]);
    team.apply(&waived("forbidden", "a demo")).denied("cannot-fail").failed_with("unwaivable");
}

#[test]
fn the_example_policy_keeps_waivers_and_the_mode_to_one_group() {
    let cluster = Cluster::reused();
    let team = cluster.namespace("team");
    team.apply(&waived("old", "agreed")).ok();
    team.kubectl("create role all --verb=* --resource=analysistemplates,namespaces").ok();
    team.kubectl("create rolebinding all --role=all --user=dev").ok();
    let example = repository("examples/restrict-waivers.yaml");
    cluster.kubectl(&format!("apply -f {}", example.display())).ok();

    let waive = "annotate --overwrite --as dev analysistemplate/old waive.rollout-guard.io/cannot-fail=mine";
    wait_until("the policy", || !team.kubectl(&format!("{waive} --dry-run=server")).succeeded());
    team.kubectl(waive).failed_with("only the platform team may add or change a waiver");
    team.kubectl_with(&["create", "--as=dev", "-f", "-"], &waived("new", "mine"))
        .failed_with("only the platform team");
    team.kubectl_with(&["create", "--as=dev", "-f", "-"], &template("plain", SOUND)).ok();
    team.kubectl("annotate --as dev analysistemplate/old note=mine").ok();
    let patch = r#"{"metadata":{"labels":{"rollout-guard.io/mode":"off"}}}"#;
    let relabel = format!("patch --as dev namespace/{} -p {patch}", team.name);
    team.kubectl(&relabel).failed_with("only the platform team may change the mode");
    for allowed in [waive, &relabel] {
        team.kubectl(&format!("{allowed} --as-group platform-team")).ok();
    }
    cluster.kubectl(&format!("delete -f {}", example.display())).ok();
}

#[test]
fn a_team_is_held_to_the_organisations_policy_as_soon_as_it_is_loaded() {
    let cluster = Cluster::reused();
    let team = cluster.labelled_namespace("prod", json!({"tier": "prod"}));
    let guard = Guard::start(&cluster, "");
    team.kubectl("create role all --verb=* --resource=analysistemplates,rollouts").ok();
    team.kubectl("create rolebinding all --role=all --user=dev").ok();
    let as_dev = |yaml: &str| team.kubectl_with(&["apply", "--as=dev", "-f", "-"], yaml);
    let manifest = |kind: &str, name: &str, spec: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
        )
    };
    let rollout = |name, weight: u32, template: &str| {
        let steps = format!(
            "[{{setWeight: {weight}}}, {{analysis: {{templates: [{{templateName: {template}}}]}}}}]"
        );
        let spec = "replicas: 10, progressDeadlineAbort: true, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: a}";
        manifest("Rollout", name, &format!("{spec}, strategy: {{canary: {{steps: {steps}}}}}"))
    };
    team.apply(&template("slo", SOUND)).ok();
    as_dev(&template("own", SOUND)).ok();
    as_dev(&rollout("old", 50, "own")).ok();

    guard.upgrade(
        "config: {policies: [{name: production, namespaceSelector: {matchLabels: {tier: prod}}, \
         message: Ask us., templates: [{name: slo}], exposure: [{atMost: 10}]}]}",
    );
    guard.replica().wait_for_log(&["config reloaded"]);
    as_dev(&rollout("new", 10, "own")).denied("required-template").failed_with("Ask us.");
    as_dev(&rollout("new", 50, "slo")).denied("exposed-before-analysis").failed_with("sends 50%");
    as_dev(&rollout("old", 40, "own")).warned("required-template");

    as_dev(&manifest("AnalysisTemplate", "wrapper", "templates: [{templateName: slo}]")).ok();
    as_dev(&rollout("new", 10, "wrapper")).quiet();
    let emptied = manifest("AnalysisTemplate", "wrapper", "templates: [{templateName: own}]");
    let try_it =
        || team.kubectl_with(&["apply", "--as=dev", "--dry-run=server", "-f", "-"], &emptied);
    wait_until("the cache to hold the Rollout", || !try_it().succeeded());
    as_dev(&emptied).denied("required-template").failed_with("new break policy");
}
