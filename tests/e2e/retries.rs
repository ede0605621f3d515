//! Retries of recorded states, through the real API server.

use serde_json::{Value, json};

use crate::support::{Cluster, Guard, Namespace, Output, repository};

const RETRY: &str =
    r#"patch rollout/app --subresource=status --type=merge -p {"status":{"abort":false}}"#;

fn recorded<'a>(cluster: &'a Cluster, state: &str) -> Namespace<'a> {
    let team = cluster.namespace("team");
    team.load(&repository(&format!("tests/data/retries/{state}.json")));
    team
}

fn remedy(denied: &Output) -> &str {
    denied.stderr.lines().map(str::trim).find(|line| line.starts_with("kubectl ")).unwrap()
}

fn pointer(team: &Namespace) -> Value {
    team.get("rollout/app")["status"]["blueGreen"]["postPromotionAnalysisRunStatus"].take()
}

#[test]
fn a_stale_retry_is_refused_and_its_remedy_works_as_printed_once_it_is_safe() {
    let cluster = Cluster::reused();
    let _guard = Guard::start(&cluster, "");
    let gone = recorded(&cluster, "post-failed-gone-none");
    gone.shell(remedy(&gone.kubectl(RETRY).denied("stale-retry"))).quiet();
    assert_eq!(
        (pointer(&gone), gone.get("rollout/app")["status"]["abort"].take()),
        (Value::Null, json!(false))
    );
    gone.get("analysisrun/app-5748bc97c5-2-post");

    let leaving = recorded(&cluster, "post-failed-leaving-none");
    let denied = leaving
        .kubectl(RETRY)
        .denied("stale-retry")
        .failed_with("wait until ReplicaSet app-5748bc97c5 is scaled to 0");
    leaving.shell(remedy(&denied)).denied("retry-skips-analysis");
    leaving.kubectl("scale replicaset/app-5748bc97c5 --replicas=0").ok();
    leaving.shell(remedy(&denied)).quiet();
}

#[test]
fn the_controllers_own_writes_are_admitted() {
    let cluster = Cluster::reused();
    let _guard = Guard::start(&cluster, "");
    for write in ["new-image", "back-to-stable", "promote-full"] {
        let team = recorded(&cluster, "post-failed-gone-none");
        let file =
            repository(&format!("tests/data/reviews/rollout-status-controller-{write}.json"));
        let review: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let patch = json!([{"op": "replace", "path": "/status", "value": review["request"]["object"]["status"]}]);
        team.kubectl_with(
            &[
                "patch",
                "rollout/app",
                "--subresource=status",
                "--type=json",
                "-p",
                &patch.to_string(),
            ],
            "",
        )
        .quiet();
        assert_eq!(team.get("rollout/app")["status"]["abort"], Value::Null);
    }
}

#[test]
fn repair_never_turns_a_recorded_state_into_an_untested_release() {
    let cluster = Cluster::reused();
    let _guard = Guard::start(&cluster, "config: {staleRetry: repair}");
    let table = std::fs::read_to_string(repository("tests/data/retries/outcomes.tsv")).unwrap();
    let on_1_9 = |state: &str| {
        table.lines().find(|row| row.starts_with(state)).map(|row| row.split('\t').nth(5).unwrap())
    };

    let mut repaired = 0;
    for state in table
        .lines()
        .filter_map(|row| row.split('\t').next())
        .filter(|state| state.ends_with("-none"))
    {
        let team = recorded(&cluster, state);
        let path =
            format!("/apis/argoproj.io/v1alpha1/namespaces/{}/rollouts/app/status", team.name);
        let before = cluster.get(&path).unwrap();
        match cluster.request("PATCH", &path, &json!({"status": {"abort": false}})) {
            Err(error) => {
                assert!(
                    state.contains("leaving") && on_1_9(state) != Some("fresh"),
                    "{state}: {error}"
                );
                assert!(
                    error.contains("[stale-retry]") || error.contains("[retry-skips-analysis]"),
                    "{error}"
                );
            }
            Ok(after)
                if ["blueGreen", "canary"]
                    .iter()
                    .all(|it| after["status"][it] == before["status"][it]) =>
            {
                assert!(matches!(on_1_9(state), Some("fresh" | "hangs")), "{state}");
            }
            Ok(_) => {
                assert_eq!(
                    (pointer(&team), on_1_9(&state.replace("-none", "-forget"))),
                    (Value::Null, Some("fresh"))
                );
                repaired += 1;
            }
        }
    }
    assert_eq!(repaired, 4);
}
