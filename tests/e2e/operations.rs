//! What an operator relies on: few rights, sound metrics, and recovery without help.

use serde_json::json;

use crate::support::{Cluster, Guard, NAME, SOUND, rollout, run, template, wait_until};

#[test]
fn the_service_account_reaches_only_its_own_secret_and_registration() {
    let cluster = Cluster::reused();
    let team = cluster.namespace("team");
    team.apply(&template("smoke", SOUND)).ok();
    let guard = Guard::install(&cluster, "");
    let as_guard = |arguments: &str| {
        let mut kubectl = cluster.command("kubectl");
        kubectl.env("KUBECONFIG", guard.kubeconfig()).args(["-n", NAME]);
        run(kubectl.args(arguments.split(' ')), "")
    };
    let touch = r#"-p {"metadata":{"labels":{"touched":"yes"}}}"#;

    as_guard(&format!("get secret {NAME}-ca")).ok();
    as_guard(&format!("get secret sh.helm.release.v1.{NAME}.v1"))
        .failed_with("cannot get resource");
    as_guard(&format!("get secret {NAME}-ca -n {}", team.name)).failed_with("cannot get resource");
    as_guard("get secrets").failed_with("cannot list resource");
    as_guard(&format!("get --raw /api/v1/namespaces/{NAME}/secrets?watch=1"))
        .failed_with("cannot watch resource");
    as_guard("create secret generic token").failed_with("cannot create resource");
    for kind in ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"] {
        as_guard(&format!("patch {kind} {NAME} {touch}")).ok();
        as_guard(&format!("delete {kind} {NAME}")).failed_with("cannot delete resource");
        for request in [
            format!("create {kind}"),
            format!("patch {kind}/other"),
            format!("update {kind}/other"),
        ] {
            assert_eq!(as_guard(&format!("auth can-i {request}")).stdout, "no\n", "{request}");
        }
    }
    let smoke = format!("analysistemplate smoke -n {}", team.name);
    as_guard(&format!("patch {smoke} --type=merge {touch}")).failed_with("cannot patch resource");
    as_guard(&format!("delete {smoke}")).failed_with("cannot delete resource");
}

#[test]
fn after_sigterm_it_is_unready_but_serves_on() {
    let cluster = Cluster::reused();
    let guard = Guard::start(&cluster, "shutdownDelaySeconds: 600");
    guard.replica().send_sigterm();
    wait_until("the replica to say that it is leaving", || !guard.replica().is_ready());
    assert!(guard.is_at_work());
}

#[test]
fn it_waits_for_the_crds_and_outlives_the_api_server() {
    let cluster = Cluster::bare(&[]);
    let guard = Guard::start(&cluster, "");
    guard.replica().wait_for_log(&["analysistemplates", "not installed"]);
    cluster.install_crds();
    assert!(guard.is_at_work());
    guard.replica().wait_for_log(&["cache synced", "\"rollouts.argoproj.io"]);

    cluster.stop_api_server();
    assert!(guard.replica().is_ready());
    assert_eq!(guard.replica().admin("/livez").0, 200);
    cluster.start_api_server();
    wait_until("the API server to call us again", || guard.is_at_work());

    let team = cluster.namespace("team");
    let cached = || guard.replica().metric("rollout_guard_cache_objects", &[]);
    let before = cached();
    team.apply(&template("smoke", SOUND)).quiet();
    team.apply(&rollout("shop", "{canary: {}}")).quiet();
    wait_until("the watches to resume", || cached() >= before + 2.0);
    let wipe = r#"[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]"#;
    cluster
        .kubectl(&format!("patch validatingwebhookconfiguration {NAME} --type=json -p {wipe}"))
        .ok();
    cluster.settle_registration();
    wait_until("the bundle to be put back", || guard.is_at_work());
}

#[test]
fn missing_rbac_is_named_and_granting_it_is_enough() {
    let cluster = Cluster::reused();
    let mut guard = Guard::install(&cluster, "");
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let roles = [
        format!("{rbac}/clusterroles/{NAME}"),
        format!("{rbac}/namespaces/{NAME}/roles/{NAME}-ca"),
    ];
    let taken = [("analysistemplates", "list"), ("secrets", "patch")];
    let mut whole = Vec::new();
    for (role, (resource, verb)) in roles.iter().zip(taken) {
        let mut rules = cluster.get(role).unwrap()["rules"].take();
        whole.push(json!({ "rules": rules }));
        assert_eq!(rules[0]["resources"][0], resource);
        rules[0]["verbs"].as_array_mut().unwrap().retain(|granted| granted != verb);
        cluster.request("PATCH", role, &json!({ "rules": rules })).unwrap();
    }

    guard.replicas.push(guard.spawn());
    for (resource, verb) in taken {
        guard.replica().wait_for_log(&["ERROR", verb, resource]);
    }
    assert!(!guard.replica().is_ready());
    for (role, rules) in roles.iter().zip(&whole) {
        cluster.request("PATCH", role, rules).unwrap();
    }
    guard.scale(1);
    assert!(guard.is_at_work());
}
