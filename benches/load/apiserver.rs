//! What a create costs through the real API server: with no admission, with a CEL policy, and with us.

use std::time::Instant;

use serde_json::{Value, json};

use crate::client::Measured;
use crate::support::{Cluster, Guard, Namespace, repository, wait_until};
use crate::workload::{job_template, prometheus_template};

const CREATES: usize = 1500;

pub fn run() {
    let cluster = Cluster::with_argo_crds();
    let unguarded = |bench| {
        cluster.labelled_namespace(bench, json!({"rollout-guard.io/mode": "off", "bench": bench}))
    };
    let arms = [
        ("no admission", unguarded("none")),
        ("ValidatingAdmissionPolicy, limit checks", unguarded("policy")),
        ("rollout-guard, both webhooks, every rule", cluster.namespace("guarded")),
    ];
    cluster
        .kubectl(&format!("apply -f {}", repository("benches/load/limits-policy.yaml").display()))
        .ok();
    let _guard = Guard::start(&cluster, "config: {rules: {analysis-required: warn}}");
    for (_, team) in &arms[1..] {
        let mut attempts = 0..;
        wait_until("a bad template to be denied", || {
            let mut bad = job_template("bad", attempts.next().unwrap());
            bad["spec"]["metrics"][0]["failureLimit"] = 1.into();
            create(team, bad).is_err_and(|error| error.contains("[cannot-fail]"))
        });
    }

    // One create in each arm in turn, so that all three meet the same etcd and the same noise.
    let mut measured: [Measured; 3] = Default::default();
    for n in 0..CREATES {
        for arm in (n..n + 3).map(|arm| arm % 3) {
            let (template, started) = (prometheus_template("health", n), Instant::now());
            create(&arms[arm].1, template).unwrap();
            measured[arm].latencies.push(started.elapsed());
        }
    }
    println!(
        "{CREATES} creates in each arm, one at a time\n\n| Admission | p50 ms | p99 ms | p50 against none |\n|---|--:|--:|--:|"
    );
    let measured = measured.map(|arm| Measured::of([arm], <_>::default()));
    for ((name, _), arm) in arms.iter().zip(&measured) {
        let (p50, p99) = (arm.percentile_ms(50), arm.percentile_ms(99));
        println!("| {name} | {p50:.2} | {p99:.2} | {:.2} |", p50 / measured[0].percentile_ms(50));
    }
}

fn create(team: &Namespace, mut object: Value) -> Result<Value, String> {
    object["metadata"]["namespace"] = team.name.clone().into();
    team.create(&object)
}
