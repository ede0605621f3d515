//! The server with 10,000 templates and 10,000 Rollouts in its cache, against one with ten of each.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::audit;
use crate::client::{Measured, Request, load};
use crate::support::{Cluster, wait_until};
use crate::target::{Target, cluster_for_the_mix, collection};
use crate::workload::{applied, prometheus_template, review, rollout, success_rate, template_of};

fn shared_template() -> Value {
    let mut metric = success_rate(0);
    metric["name"] = "shared".into();
    template_of("ClusterAnalysisTemplate", "shared", 0, vec![metric])
}

/// `count` Rollouts, each of which uses a template of its own and the one shared ClusterAnalysisTemplate.
fn populated(count: usize) -> Cluster {
    let cluster = cluster_for_the_mix();
    let create =
        |object: Value| cluster.request("POST", &collection(&object), &applied(object)).unwrap();
    create(shared_template());
    std::thread::scope(|threads| {
        for first in 0..8 {
            threads.spawn(move || {
                for n in (first..count).step_by(8) {
                    create(prometheus_template("own", n));
                    create(rollout(n, json!([{"templateName": format!("own-{n}")}, {"templateName": "shared-0", "clusterScope": true}])));
                }
            });
        }
    });
    cluster
}

pub fn run() {
    let clusters = [10, 10_000].map(|count| (count, populated(count)));
    let guards = clusters.each_ref().map(|(_, cluster)| {
        let started = Instant::now();
        let guard = Target::guard(cluster);
        let ready = started.elapsed();
        wait_until("the first audit", || {
            guard.admin("/metrics").lines().any(|line| {
                line.starts_with("rollout_guard_audit_objects ") && !line.ends_with(" 0")
            })
        });
        (guard, ready)
    });
    let mut mixes: [Vec<Measured>; 2] = Default::default();
    for index in [0, 1].repeat(3) {
        let guard = &guards[index].0;
        mixes[index]
            .push(load(guard, &Request::mix(guard, true), 16, Duration::from_secs(3)).flawless());
    }

    println!(
        "| Templates, and Rollouts | Ready after s | Review p50 ms | Review p99 ms | Harmless change of the shared template ms | Breaking change ms | Peak MiB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    for (((count, _), (guard, ready)), mix) in clusters.iter().zip(&guards).zip(mixes) {
        let mix = Measured::of(mix, Duration::ZERO);
        // A harmless change has no warning, so every user was judged.
        let [harmless, breaking] =
            [(json!(8), r#""allowed":true}"#), (json!(0), "this change breaks")].map(
                |(count, expected)| {
                    let mut changed = shared_template();
                    changed["spec"]["metrics"][0]["count"] = count;
                    let request =
                        Request::new(guard, &review(changed, Some(shared_template())), expected);
                    load(guard, &[request], 1, Duration::from_secs(2)).flawless().percentile_ms(50)
                },
            );
        let (p50, p99, ready) = (mix.percentile_ms(50), mix.percentile_ms(99), ready.as_secs_f64());
        println!(
            "| {count} | {ready:.1} | {p50:.2} | {p99:.2} | {harmless:.1} | {breaking:.1} | {:.1} |",
            guard.peak_mib()
        );
    }
    drop(guards);
    audit::run(&clusters[1].1, &[]);
}
