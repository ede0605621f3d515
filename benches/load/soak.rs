//! Minutes of load, while objects come and go, the config changes and connections are replaced.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{Request, load};
use crate::support::Cluster;
use crate::target::{EVERY_RULE_ON, Target, cluster_for_the_mix, collection};
use crate::workload::{prometheus_template, rollout};

/// The churn keeps this many templates and as many Rollouts alive.
const ALIVE: usize = 200;

pub fn run(minutes: u32) {
    let cluster = cluster_for_the_mix();
    let guard = Target::guard(&cluster);
    let requests = Request::mix(&guard, true);
    let (is_over, writes) = (AtomicBool::new(false), AtomicUsize::new(0));
    let mut failures = Vec::new();
    println!("| Minute | Reviews | Failed | Writes to the cluster | MiB |\n|--:|--:|--:|--:|--:|");
    std::thread::scope(|threads| {
        threads.spawn(|| {
            (0..).take_while(|_| !is_over.load(Relaxed)).for_each(|n| churn(&cluster, n, &writes))
        });
        for minute in 1..=minutes {
            let mut reviews = 0;
            for turn in 0..6 {
                guard.write_config(&format!(
                    "{EVERY_RULE_ON}exempt: {{users: [user-{minute}-{turn}]}}"
                ));
                let mut measured = load(&guard, &requests, 16, Duration::from_secs(10));
                reviews += measured.latencies.len();
                failures.append(&mut measured.failures);
            }
            println!(
                "| {minute} | {reviews} | {} | {} | {:.1} |",
                failures.len(),
                writes.swap(0, Relaxed),
                guard.resident_mib()
            );
        }
        is_over.store(true, Relaxed);
    });
    assert_eq!(failures.first(), None, "a request failed");
}

fn churn(cluster: &Cluster, n: usize, writes: &AtomicUsize) {
    let objects = |n| {
        [
            prometheus_template("churn", n),
            rollout(n, json!([{"templateName": format!("churn-{n}")}])),
        ]
    };
    for object in objects(n) {
        cluster.request("POST", &collection(&object), &object).unwrap();
        writes.fetch_add(1, Relaxed);
    }
    for object in n.checked_sub(ALIVE).into_iter().flat_map(objects) {
        let path =
            format!("{}/{}", collection(&object), object["metadata"]["name"].as_str().unwrap());
        cluster.request("DELETE", &path, &Value::Null).unwrap();
        writes.fetch_add(1, Relaxed);
    }
    std::thread::sleep(Duration::from_millis(50));
}
