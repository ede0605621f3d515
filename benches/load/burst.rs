//! Ordinary reviews and the probes, while other clients send the costliest bodies that they can.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Request, load};
use crate::target::{Target, cluster_for_the_mix};
use crate::workload::{job_template, review, success_rate, template_of};

const DURATION: Duration = Duration::from_secs(8);

fn padded(padding: &str) -> String {
    let mut template = job_template("large", 0);
    template["spec"]["metrics"][0]["provider"]["job"]["metadata"] =
        json!({"annotations": {"note": "PAD"}});
    // The last-applied annotation repeats the padding, so there are four copies.
    review(template.clone(), Some(template)).replace("PAD", padding)
}

/// A wrong type makes us read it a second time, as a tree, to say where.
fn dense(maps: usize) -> String {
    let mut template = job_template("dense", 0);
    template["spec"]["args"] =
        std::iter::repeat_n(json!({"": 0}), maps).chain([json!(0)]).collect();
    review(template, None)
}

fn wide(metrics: usize) -> String {
    review(
        template_of(
            "AnalysisTemplate",
            "wide",
            0,
            (0..metrics).map(success_rate).collect::<Vec<Value>>(),
        ),
        None,
    )
}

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
        std::thread::scope(|threads| {
            let others = threads.spawn(|| {
                hostile
                    .as_ref()
                    .map(|it| load(&guard, it, connections, DURATION))
                    .unwrap_or_default()
            });
            let probes = threads.spawn(|| slowest_probe(&guard));
            let ordinary = load(&guard, &mix, 4, DURATION).flawless();
            let (others, probe) =
                (others.join().unwrap(), probes.join().unwrap().as_secs_f64() * 1000.0);
            println!(
                "| {name} | {:.0} | {:.2} | {probe:.0} | {} | {} | {:.0} |",
                ordinary.per_second(),
                ordinary.percentile_ms(99),
                others.latencies.len(),
                others.failures.len(),
                guard.peak_mib(),
            );
        });
    }
}

fn slowest_probe(guard: &Target) -> Duration {
    let started = Instant::now();
    let probe = || {
        std::thread::sleep(Duration::from_millis(50));
        let sent = Instant::now();
        assert!(guard.admin("/readyz").starts_with("HTTP/1.0 200"));
        (started.elapsed() < DURATION).then(|| sent.elapsed())
    };
    std::iter::from_fn(probe).max().unwrap()
}
