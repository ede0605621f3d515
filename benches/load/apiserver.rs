//! What a create costs through the real API server: with no admission, with a CEL policy, and with us.

use std::time::Instant;

use serde_json::{Value, json};

use crate::client::Measured;
use crate::support::{Cluster, Guard, Namespace, repository, wait_until};
use crate::workload::{job_template, prometheus_template};

const CREATES: usize = 1500;
const ARMS: usize = 4;
/// The arm whose templates lack a `failureLimit`.
const LACKING: usize = 3;

pub fn run() {
    let cluster = Cluster::with_argo_crds();
    let unguarded = |bench| {
        cluster.labelled_namespace(bench, json!({"rollout-guard.io/mode": "off", "bench": bench}))
    };
    let arms: [_; ARMS] = [
        ("no admission", unguarded("none")),
        ("ValidatingAdmissionPolicy, limit checks", unguarded("policy")),
        ("rollout-guard, every rule: the template has its defaults", cluster.namespace("complete")),
        ("rollout-guard, every rule: a default is added", cluster.namespace("lacking")),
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

    // One create in each arm in turn, so that all meet the same etcd and the same noise.
    let mut measured: [Measured; ARMS] = Default::default();
    for n in 0..CREATES {
        for arm in (n..n + ARMS).map(|arm| arm % ARMS) {
            let mut template = prometheus_template("health", n);
            if arm == LACKING {
                template["spec"]["metrics"][0].as_object_mut().unwrap().remove("failureLimit");
            }
            let started = Instant::now();
            let created = create(&arms[arm].1, template).unwrap();
            measured[arm].latencies.push(started.elapsed());
            assert!(created["spec"]["metrics"][0]["failureLimit"].is_number(), "{created}");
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
