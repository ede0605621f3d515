//! What `kubectl apply` meets, through the real API server and Argo's own CRDs where they are at hand.

use serde_json::json;

use crate::support::{
    CANNOT_FAIL, Cluster, Guard, Namespace, SOUND, repository, rollout, template,
};

const STEP: &str =
    "{canary: {steps: [{setWeight: 20}, {analysis: {templates: [{templateName: smoke}]}}]}}";

fn case(name: &str) -> String {
    let text =
        std::fs::read_to_string(repository(&format!("tests/data/cases/{name}.yaml"))).unwrap();
    text.replace("  namespace: demo\n", "")
}

#[test]
fn reported_mistakes_are_rejected_and_their_fixed_twins_accepted_in_silence() {
    let cluster = Cluster::with_argo_crds();
    let _guard = Guard::start(&cluster, "");
    for (name, rule) in [
        ("36-job-limit-without-count", "cannot-fail"),
        ("37-job-count-equals-limit", "cannot-fail"),
        ("38-experiment-outruns-analysis", "experiment-outruns-analysis"),
    ] {
        let team = cluster.namespace("team");
        team.apply(&case(name)).denied(rule);
        cluster.namespace("team").apply(&case(&format!("{name}.fixed"))).quiet();
        // Mending the file and applying it over what the first try left behind works too.
        team.apply(&case(&format!("{name}.fixed"))).ok();
    }
    cluster
        .namespace("team")
        .apply(&case("34-no-abort-on-progress-deadline"))
        .warned("no-abort-on-deadline");
    cluster.namespace("team").apply(&case("34-no-abort-on-progress-deadline.fixed")).quiet();
}

#[test]
fn applying_again_changes_nothing_and_forcing_a_denied_change_deletes_nothing() {
    let cluster = Cluster::reused();
    let _guard = Guard::start(&cluster, "");
    let team = cluster.namespace("team");
    let bare_job = case("36-job-limit-without-count.fixed")
        .replace("    failureLimit: 0\n", "")
        .replace("          backoffLimit: 0\n", "");
    assert!(team.apply(&bare_job).ok().stderr.contains("set backoffLimit: 0"));
    let stored = team.get("analysistemplate/smoke");
    let metric = &stored["spec"]["metrics"][0];
    assert_eq!(
        [&metric["failureLimit"], &metric["provider"]["job"]["spec"]["backoffLimit"]],
        [0, 0]
    );

    team.apply(&bare_job).quiet();
    assert_eq!(team.kubectl_with(&["diff", "-f", "-"], &bare_job).quiet().stdout, "");
    team.kubectl_with(&["apply", "--force", "-f", "-"], &case("36-job-limit-without-count"))
        .denied("cannot-fail");
    let after = team.get("analysistemplate/smoke");
    for key in ["uid", "generation"] {
        assert_eq!(after["metadata"][key], stored["metadata"][key]);
    }
    assert_eq!(after["spec"], stored["spec"]);
}

fn handle_an_incident(team: &Namespace) {
    team.apply(&rollout("shop", STEP).replace("shop:1", "shop:2")).quiet();
    team.kubectl("scale rollout/shop --replicas=5").quiet();
    team.kubectl(
        r#"patch rollout/shop --subresource=status --type=merge -p {"status":{"abort":true}}"#,
    )
    .quiet();
    team.apply(&rollout("shop", &STEP.replace("20", "30"))).ok();
    team.apply(&template("sound", SOUND)).quiet();
    team.kubectl("delete rollout/shop analysistemplate/smoke").ok();
}

#[test]
fn a_bad_object_from_before_the_guard_is_never_in_the_way_even_while_it_is_down() {
    let cluster = Cluster::reused();
    let [up, down] = ["up", "down"].map(|name| cluster.namespace(name));
    for team in [&up, &down] {
        team.apply(&format!("{}---{}", template("smoke", CANNOT_FAIL), rollout("shop", STEP)))
            .quiet();
    }
    let mut guard = Guard::start(&cluster, "");
    for team in [&up, &down] {
        team.apply(&template("sound", SOUND)).quiet();
        assert_eq!(team.get("analysistemplate/sound")["spec"]["metrics"][0]["failureLimit"], 0);
    }
    up.apply(&rollout("another", STEP)).denied("cannot-fail");
    up.apply(&template("smoke", &format!("{CANNOT_FAIL}, initialDelay: 1m"))).warned("cannot-fail");
    handle_an_incident(&up);

    guard.scale(0);
    down.apply(&template("new", SOUND))
        .failed_with("failed calling webhook \"validate.rollout-guard.io\"");
    handle_an_incident(&down);
}

#[test]
fn apply_order_blocks_nobody_but_a_cycle_is_never_closed() {
    let cluster = Cluster::reused();
    let guard = Guard::start(&cluster, "");
    let team = cluster.namespace("team");
    team.apply(&rollout("shop", STEP)).warned("template-not-found");
    crate::support::wait_until("the Rollout to be cached", || {
        guard.replica().metric("rollout_guard_cache_objects", &["rollouts"]) == 1.0
    });
    team.apply(&template("smoke", "interval: 1m")).warned("template-breaks-user");
    team.kubectl("delete analysistemplate/smoke").warned("template-breaks-user");

    let nesting = |name, other| {
        template(name, SOUND).replace("healthy", name)
            + &format!("  templates: [{{templateName: {other}}}]\n")
    };
    team.apply(&format!("{}---{}", nesting("a", "b"), nesting("b", "a"))).denied("template-cycle");
}

#[test]
fn argos_version_comes_from_its_controllers_image() {
    let cluster = Cluster::reused();
    let labels = json!({"app.kubernetes.io/name": "argo-rollouts"});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": "argo-rollouts:v1.8.3"}]}});
    let controller = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "argo", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": pod}});
    cluster.namespace("argo").create(&controller).unwrap();
    let guard = Guard::start(&cluster, "argoVersion: ''");
    guard.replica().wait_for_log(&["detected Argo Rollouts", "1.8.3"]);
    cluster.namespace("team").apply(&case("29-job-metric-name-too-long")).denied("job-rejected");
}
