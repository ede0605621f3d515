//! The CPU of a Rollout's review with no policy, with ten that all apply, and in another build.

use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{Request, load};
use crate::target::{EVERY_RULE_ON, Target, cluster_for_the_mix};
use crate::workload::{NAMESPACES, plain_rollout, review};

const ROUNDS: usize = 15;

/// They require one template, and no two allow the same args, traffic or limit.
fn policy(n: usize) -> Value {
    json!({
        "name": format!("policy-{n}"),
        "templates": [{"name": "stored-0", "settableArgs": ["canary-hash", format!("arg-{n}")]}],
        "exposure": [{"atMost": 20 + n}, {"atMost": 50 + n, "untilAnalysedFor": "3m"}],
        "failureLimitAtMost": 1 + n,
        "providers": ["prometheus", "job"],
        "addresses": ["http://*.monitoring:9090"],
        "deny": ["analysis-required"],
    })
}

pub fn run(other_build: Option<&str>) {
    let cluster = cluster_for_the_mix();
    let strict = Target::guard(&cluster);
    let policies: Value = (0..10).map(policy).collect();
    strict.reload(&format!("{EVERY_RULE_ON}policies: {policies}"));
    let mut targets = vec![("No policy", Target::guard(&cluster)), ("Ten policies", strict)];
    targets
        .extend(other_build.map(|path| ("The other build", Target::guard_of(path, &cluster, ""))));

    let bodies: Vec<_> = (0..200).map(|n| review(plain_rollout(n * NAMESPACES), None)).collect();
    let mut micros = vec![Vec::new(); targets.len()];
    for index in (0..targets.len()).cycle().take(targets.len() * ROUNDS) {
        let target = &targets[index].1;
        let admitted = |body: &String| Request::new(target, body, r#""allowed":true"#);
        let requests: Vec<_> = bodies.iter().map(admitted).collect();
        let before = target.cpu();
        let served = load(target, &requests, 16, Duration::from_secs(1)).flawless().latencies.len();
        micros[index].push((target.cpu() - before).as_secs_f64() * 1e6 / served as f64);
    }

    println!(
        "The median of {ROUNDS} rounds\n\n| | CPU µs a review | Against no policy |\n|---|--:|--:|"
    );
    micros.iter_mut().for_each(|rounds| rounds.sort_by(f64::total_cmp));
    for ((name, _), rounds) in targets.iter().zip(&micros) {
        let (median, base) = (rounds[ROUNDS / 2], micros[0][ROUNDS / 2]);
        println!("| {name} | {median:.0} | {:.2} |", median / base);
    }
}
