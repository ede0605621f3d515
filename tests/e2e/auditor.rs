//! The audit that one replica repeats: its gauges, Events and policy reports.

use serde_json::{Value, json};

use crate::support::{
    CANNOT_FAIL, Cluster, Guard, LEASE, NAME, Replica, SOUND, objects, template, wait_for,
    wait_until,
};

const FINDINGS: &str = "rollout_guard_audit_findings";

fn leads(replica: &Replica) -> bool {
    replica.metric("rollout_guard_audit_leader", &[]) == 1.0
}

fn wait_for_a_whole_audit(replica: &Replica) {
    let audits = || replica.log().matches("\"audited\"").count();
    let before = audits();
    wait_until("another audit", || audits() >= before + 2);
}

#[test]
fn killing_the_leader_moves_the_work_and_repeats_no_event() {
    let cluster = Cluster::reused();
    let team = cluster.recorded("aftermath/job-count-1-limit-1.yaml");
    let mut guard = Guard::install(&cluster, "{audit: {interval: 1s}, shutdownDelaySeconds: 0}");
    guard.scale(2);
    let leader = wait_for("a leader", || guard.replicas.iter().position(leads));
    guard.replicas.swap(0, leader);
    wait_for_a_whole_audit(guard.replica());
    let namespace = format!("namespace=\"{}\"", team.name);
    let labels = [&*namespace, r#"rule="passed-without-evidence""#, r#"level="warn""#];
    let gauges = |guard: &Guard| {
        Vec::from_iter(guard.replicas.iter().map(|it| it.metric(FINDINGS, &labels)))
    };
    assert_eq!(gauges(&guard), [1.0, 0.0]);
    let findings = guard.replica().metric(FINDINGS, &[]);
    wait_until("an Event for each finding", || team.events().len() as f64 == findings);
    let events = team.events();
    assert!(events.contains(&"Rollout/app PassedWithoutEvidence".into()), "{events:?}");

    drop(guard.replicas.remove(0));
    let refused =
        || guard.replica().metric("rollout_guard_events_total", &[r#"result="duplicate""#]);
    wait_until("the other replica to go through every finding", || refused() == findings);
    assert_eq!((gauges(&guard), team.events()), (vec![1.0], events));

    guard.replica().terminate();
    assert!(guard.replicas[0].wait_for_exit().success());
    let lease = cluster.get(LEASE).unwrap();
    assert_eq!(lease["spec"]["holderIdentity"], Value::Null, "a leader that stops lets go");
    let account =
        cluster.get(&format!("/api/v1/namespaces/{NAME}/serviceaccounts/{NAME}")).unwrap();
    assert_eq!(lease["metadata"]["ownerReferences"][0]["uid"], account["metadata"]["uid"]);
}

#[test]
fn only_guarded_namespaces_are_audited_and_a_failed_audit_keeps_the_findings() {
    let cluster = Cluster::reused();
    let teams = [
        json!({"tier": "web", "team": "a"}),
        json!({"tier": "web", "team": "a", "rollout-guard.io/mode": "off"}),
        json!({"tier": "web", "team": "a", "legacy": "yes"}),
        json!({"tier": "web", "team": "c"}),
        json!({"team": "a"}),
    ]
    .map(|labels| cluster.labelled_namespace("team", labels));
    teams.iter().for_each(|team| _ = team.apply(&template("smoke", CANNOT_FAIL)).ok());
    let values = "
audit: {interval: 1s}
webhook:
  namespaceSelector:
    matchLabels: {tier: web}
    matchExpressions: [{key: team, operator: In, values: [a, b]}, {key: legacy, operator: DoesNotExist}]";
    let guard = Guard::start(&cluster, values);
    guard.replica().wait_for_log(&["audited"]);
    let found = || {
        teams.each_ref().map(|it| guard.replica().metric(FINDINGS, &[&format!("\"{}\"", it.name)]))
    };
    assert_eq!(found(), [1.0, 0.0, 0.0, 0.0, 0.0]);

    let role = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}");
    let mut rules = cluster.get(&role).unwrap()["rules"].as_array().unwrap().clone();
    rules.retain(|rule| !rule.to_string().contains("experiments"));
    cluster.request("PATCH", &role, &json!({ "rules": rules })).unwrap();
    guard.replica().wait_for_log(&["cannot audit", "list experiments"]);
    assert_eq!(found(), [1.0, 0.0, 0.0, 0.0, 0.0]);
    assert!(guard.replica().metric("rollout_guard_audit_failures_total", &[]) > 0.0);
}

/// A stand-in that checks nothing.
pub fn install_stand_in_crd(cluster: &Cluster, group: &str, version: &str, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let crd = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": {
        "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": true, "storage": true, "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        }}],
    }});
    cluster
        .request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd)
        .unwrap();
}

#[test]
fn a_policy_report_is_bounded_written_on_change_and_removed_when_clean() {
    let cluster = Cluster::reused();
    let (team, crowded) = (cluster.namespace("team"), cluster.namespace("crowded"));
    team.apply(&template("smoke", CANNOT_FAIL)).ok();
    for number in 0..210 {
        crowded.create(&objects(&template(&format!("smoke-{number}"), CANNOT_FAIL))[0]).unwrap();
    }
    let values = "{audit: {interval: 1s, policyReports: true}, events: {enabled: false}}";
    let guard = Guard::start(&cluster, values);
    guard.replica().wait_for_log(&["cannot write policy reports", "reports.openreports.io"]);

    let older =
        format!("/apis/wgpolicyk8s.io/v1alpha2/namespaces/{}/policyreports/{NAME}", team.name);
    install_stand_in_crd(&cluster, "wgpolicyk8s.io", "v1alpha2", "PolicyReport");
    wait_until("a report in the older format", || cluster.get(&older).is_ok());
    install_stand_in_crd(&cluster, "openreports.io", "v1alpha1", "Report");
    let read = |namespace: &str| {
        cluster.get(&format!("/apis/openreports.io/v1alpha1/namespaces/{namespace}/reports/{NAME}"))
    };
    wait_until("the newer to replace it", || {
        read(&team.name).is_ok() && cluster.get(&older).is_err()
    });

    let report = read(&team.name).unwrap();
    let result = &report["results"][0];
    assert_eq!((&result["policy"], &result["result"]), (&json!("cannot-fail"), &json!("fail")));
    assert_eq!(
        result["resources"][0]["uid"],
        team.get("analysistemplate/smoke")["metadata"]["uid"]
    );
    let bounded = read(&crowded.name).unwrap();
    assert_eq!(
        (bounded["results"].as_array().unwrap().len(), &bounded["summary"]["fail"]),
        (200, &json!(210))
    );

    // The API server would absorb an equal write, so count the requests that it got.
    let writes = || {
        let metrics = cluster.kubectl("get --raw /metrics").ok().stdout;
        let counts = |line: &&str| {
            ["apiserver_request_total{", "openreports.io", "APPLY"]
                .iter()
                .all(|it| line.contains(it))
        };
        metrics.lines().filter(counts).map(str::to_owned).collect::<Vec<_>>()
    };
    let before = writes();
    wait_for_a_whole_audit(guard.replica());
    assert!(!before.is_empty() && writes() == before, "{before:?}");

    team.apply(&template("smoke", SOUND)).quiet();
    wait_until("the report to be removed", || read(&team.name).is_err());
    assert!(crowded.events().is_empty());
    cluster.kubectl("delete crd reports.openreports.io policyreports.wgpolicyk8s.io").ok();
}
