//! Ordinary reviews and the probes, while other clients send the costliest bodies that they can.

use std::net::TcpStream;
use std::time::Duration;

use crate::beside::beside;
use crate::client::{Request, load};
use crate::target::{Target, cluster_for_the_mix};
use crate::workload::costly::{dense, padded, wide};

const DURATION: Duration = Duration::from_secs(8);

pub fn run() {
    let cluster = cluster_for_the_mix();
    println!(
        "| Meanwhile | Reviews a second | p99 ms | Slowest probe ms | Others answered | Others refused | Peak MiB |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (name, body, connections) in [
        ("nothing", None, 0),
        ("900 idle connections", None, 900),
        ("16 clients send 38 MB bodies", Some(padded(&r"\u003c".repeat(1_580_000))), 16),
        ("400 clients send 1 MB bodies", Some(padded(&"x".repeat(250_000))), 400),
        ("16 clients send 190,000 maps", Some(dense(190_000)), 16),
        ("16 clients send 3,000 metrics", Some(wide(3000)), 16),
    ] {
        let guard = Target::guard(&cluster);
        let _idle: Vec<_> = (0..connections)
            .filter(|_| body.is_none())
            .map(|_| TcpStream::connect(guard.address).unwrap())
            .collect();
        let (mix, hostile) = (
            Request::mix(&guard, true),
            body.map(|body| [Request::new(&guard, &body, r#""allowed":"#)]),
        );
        let (others, bystanders) = beside(&guard, &mix, 4, || match &hostile {
            Some(hostile) => load(&guard, hostile, connections, DURATION),
            None => {
                std::thread::sleep(DURATION);
                <_>::default()
            }
        });
        assert_eq!(bystanders.failed_probes, 0, "a probe failed");
        let ordinary = bystanders.reviews.flawless();
        println!(
            "| {name} | {:.0} | {:.2} | {:.0} | {} | {} | {:.0} |",
            ordinary.per_second(),
            ordinary.percentile_ms(99),
            bystanders.slowest_probe_ms,
            others.latencies.len(),
            others.failures.len(),
            guard.peak_mib(),
        );
    }
}
