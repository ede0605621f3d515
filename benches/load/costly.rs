//! Each costly input through `serve`, `check` and the periodic audit. It needs GNU time.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::beside::{Bystanders, beside};
use crate::client::{Request, all_at_once};
use crate::support::{self, Cluster};
use crate::target::{Target, cluster_for_the_mix, collection};
use crate::workload::costly::{self, Costly};
use crate::workload::review;

/// For one input in one command.
const PATIENCE: Duration = Duration::from_secs(30);

struct Cost {
    seconds: f64,
    peak_mib: f64,
    outcome: String,
    bystanders: Option<Bystanders>,
}

/// Runs the inputs whose name holds `words`.
pub fn run(words: &str) {
    let cluster = cluster_for_the_mix();
    let mix = Request::mix(&Target::guard_with(&cluster, "--audit-interval 0"), true);
    println!(
        "| Input | Through | Seconds | Peak MiB | Outcome | Slowest other review ms | Slowest probe ms |\n|---|---|--:|--:|---|--:|--:|"
    );
    for (number, input) in costly::all().iter().enumerate() {
        if !input.name.contains(words) {
            continue;
        }
        let objects = || input.stored.iter().chain(&input.sent);
        store(&cluster, &input.stored);
        print(input.name, "`serve`", &serve(&cluster, &mix, input));
        let file: String = objects().map(|object| format!("---\n{object}\n")).collect();
        print("", "`check`", &check(&file, &[]));
        store(&cluster, &input.sent);
        print("", "the periodic audit", &audit(&cluster, &mix, number));
        for object in objects() {
            let name = object["metadata"]["name"].as_str().unwrap();
            let path = format!("{}/{name}", collection(object));
            cluster.request("DELETE", &path, &Value::Null).unwrap();
        }
    }
    let name = "1,000 values that cannot be edited";
    if name.contains(words) {
        print(name, "`check --fix`", &check(&costly::uneditable(1000), &["--fix"]));
    }
}

fn print(input: &str, through: &str, cost: &Cost) {
    let Cost { seconds, peak_mib, outcome, bystanders } = cost;
    let figure = |ms: f64, failed| match failed {
        0 => format!("{ms:.0}"),
        _ => format!("{ms:.0}, and **{failed} failed**"),
    };
    let others = bystanders.as_ref().map_or("|".to_owned(), |it| {
        let slowest = it.reviews.latencies.last().map_or(f64::NAN, Duration::as_secs_f64);
        let reviews = figure(slowest * 1000.0, it.reviews.failures.len());
        format!("{reviews} | {}", figure(it.slowest_probe_ms, it.failed_probes))
    });
    println!("| {input} | {through} | {seconds:.2} | {peak_mib:.0} | {outcome} | {others} |");
}

fn store(cluster: &Cluster, objects: &[Value]) {
    for object in objects {
        cluster.request("POST", &collection(object), object).unwrap();
    }
}

fn serve(cluster: &Cluster, mix: &[Request], input: &Costly) -> Cost {
    let guard = Target::guard_with(cluster, "--audit-interval 0");
    let request = |object: &Value| Request::new(&guard, &review(object.clone(), None), "");
    let requests: Vec<Request> = input.sent.iter().map(request).collect();
    let ((replies, took), bystanders) = beside(&guard, mix, 1, || {
        let started = Instant::now();
        (all_at_once(&guard, &requests, PATIENCE), started.elapsed())
    });
    let mut outcomes: Vec<&str> = replies.iter().map(|it| outcome_of(it.as_deref())).collect();
    outcomes.dedup();
    Cost {
        seconds: took.as_secs_f64(),
        peak_mib: guard.peak_mib(),
        outcome: outcomes.join("; "),
        bystanders: Some(bystanders),
    }
}

fn outcome_of(reply: Option<&str>) -> &'static str {
    let Some(reply) = reply else { return "**no answer**" };
    let response = &serde_json::from_str::<Value>(reply).unwrap_or_default()["response"];
    let mut warnings = response["warnings"].as_array().into_iter().flatten();
    // A finding starts with its rule's id; these are about what was left undone.
    let has_notice = warnings.any(|it| it.as_str().unwrap().starts_with("rollout-guard:"));
    match response["allowed"].as_bool() {
        None => "**refused**",
        Some(false) => "judged: denied",
        Some(true) if has_notice => "admitted with a warning",
        Some(true) => "judged: admitted",
    }
}

fn check(yaml: &str, flags: &[&str]) -> Cost {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("costly.yaml"), yaml).unwrap();
    let mut time = Command::new("time");
    time.args(["--format=%e %M", "timeout", &PATIENCE.as_secs().to_string()]);
    time.args([env!("CARGO_BIN_EXE_rollout-guard"), "check", "--argo-version=1.9.1"]);
    let output = support::run(time.args(flags).arg("costly.yaml").current_dir(&folder), "");
    let (seconds, kib) = output.stderr.lines().last().unwrap().split_once(' ').unwrap();
    let outcome = match output.code {
        Some(0) => "judged: passed",
        Some(1) => "judged: denied",
        Some(2) => "reported as unchecked",
        _ => "**no answer**",
    };
    Cost {
        seconds: seconds.parse().unwrap(),
        peak_mib: kib.parse::<f64>().unwrap() / 1024.0,
        outcome: outcome.into(),
        bystanders: None,
    }
}

fn audit(cluster: &Cluster, mix: &[Request], number: usize) -> Cost {
    // A Lease of its own: a killed server does not give its Lease up.
    let guard =
        Target::guard_with(cluster, &format!("--audit-interval 1s --lease costly-{number}"));
    let gauge = |name: &str| {
        let (metrics, name) = (guard.admin("/metrics"), format!("rollout_guard_audit_{name} "));
        metrics.lines().find_map(|line| line.strip_prefix(&name)?.parse().ok()).unwrap_or(0.0)
    };
    let next_audit = |after: f64| {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let ended = gauge("last_success_timestamp_seconds");
            if ended > after {
                return Some(ended);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        None
    };
    // The first audit starts before the other clients do.
    let (ended, bystanders) = beside(&guard, mix, 1, || next_audit(0.0).and_then(next_audit));
    let (seconds, outcome) = match (ended, gauge("unchecked_objects")) {
        (None, _) => (PATIENCE.as_secs_f64(), "**no answer**".into()),
        (_, 0.0) => (gauge("duration_seconds"), "judged".into()),
        (_, count) => (gauge("duration_seconds"), format!("{count} reported as unchecked")),
    };
    Cost { seconds, peak_mib: guard.peak_mib(), outcome, bystanders: Some(bystanders) }
}
