//! Whenever a random Rollout meets a policy, its broken release is aborted within that exposure.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

const ROLLOUTS: usize = 500;
const AT_MOST: f64 = 25.0;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    rng.choice(choices).unwrap().clone()
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn template(name: &str) -> Value {
    let metric = json!({
        "name": name, "interval": "1m", "count": "{{args.count}}", "failureLimit": "{{args.limit}}",
        "successCondition": "result == true",
        "provider": {"web": {"url": "http://shop-canary/health", "jsonPath": "{$.ok}"}},
    });
    let args = json!([{"name": "count", "value": "3"}, {"name": "limit", "value": "0"}]);
    object("AnalysisTemplate", name, json!({"args": args, "metrics": [metric]}))
}

fn args(rng: &mut Rng) -> Value {
    let (count, limit) = (pick(rng, &["3", "3", "9"]), pick(rng, &["0", "0", "1", "2", "3"]));
    json!([{"name": "count", "value": count}, {"name": "limit", "value": limit}])
}

fn analysis(rng: &mut Rng) -> Value {
    let dry_run = if rng.u8(..8) == 0 { json!([{"metricName": ".*"}]) } else { json!([]) };
    let name = pick(rng, &["slo", "slo", "own"]);
    json!({"templates": [{"templateName": name}], "args": args(rng), "dryRun": dry_run})
}

fn step(rng: &mut Rng) -> Value {
    match rng.u8(..10) {
        0..3 => json!({"setWeight": pick(rng, &[0, 10, 25, 30, 100])}),
        3..5 => json!({"pause": {"duration": pick(rng, &["10s", "90s", "10m"])}}),
        5 => json!({"pause": {}}),
        6 => json!({"experiment": {
            "duration": pick(rng, &["30s", "5m"]),
            "templates": [{"name": "a", "specRef": pick(rng, &["canary", "stable"])}],
            "analyses": [{
                "name": "a", "templateName": "slo", "args": args(rng), "requiredForCompletion": rng.bool(),
            }],
        }}),
        _ => json!({"analysis": analysis(rng)}),
    }
}

fn rollout(rng: &mut Rng, name: &str) -> Value {
    let strategy = if rng.u8(..6) == 0 {
        let site = pick(rng, &["prePromotionAnalysis", "postPromotionAnalysis"]);
        json!({"blueGreen": {"activeService": "a", site: analysis(rng)}})
    } else {
        let first = json!({"setWeight": pick(rng, &[0, 10, 20, 25, 50])});
        let steps: Vec<_> =
            [first].into_iter().chain((0..rng.u8(..5)).map(|_| step(rng))).collect();
        let mut canary = json!({"steps": steps, "stableService": "a", "canaryService": "b"});
        if rng.bool() {
            canary["trafficRouting"] = json!({"nginx": {"stableIngress": "a"}});
        }
        if rng.bool() {
            canary["analysis"] = analysis(rng);
            canary["analysis"]["startingStep"] = rng.u8(..4).into();
        }
        json!({"canary": canary})
    };
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "shop"});
    let replicas = pick(rng, &[1, 3, 4, 10]);
    object(
        "Rollout",
        name,
        json!({"replicas": replicas, "workloadRef": workload, "strategy": strategy}),
    )
}

fn run(folder: &Path, arguments: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollout-guard"));
    command.current_dir(folder).args(arguments.split(' '));
    let output = command.args(["--format", "json", "--argo-version", "1.9.1"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{arguments}: {output:?}"))
}

#[test]
fn a_rollout_that_meets_a_policy_is_aborted_within_its_exposure() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, objects: &[Value]| {
        let text: String = objects.iter().map(|it| format!("---\n{it}\n")).collect();
        std::fs::write(folder.path().join(name), text).unwrap();
    };
    let required = json!([{"name": "slo", "settableArgs": ["count", "limit"]}]);
    write("templates.yaml", &[template("slo"), template("own")]);
    for (seed, templates) in [(1, json!([])), (2, required)] {
        let mut rng = Rng::with_seed(seed);
        let rollouts: Vec<_> = (0..ROLLOUTS).map(|n| rollout(&mut rng, &format!("r{n}"))).collect();
        write("all.yaml", &rollouts);
        let policy =
            json!({"name": "p", "templates": templates, "exposure": [{"atMost": AT_MOST as u8}]});
        write("config.yaml", &[json!({"policies": [policy]})]);
        let report = run(folder.path(), "check templates.yaml all.yaml --config config.yaml");
        let rules = ["required-template", "exposed-before-analysis"];
        let findings = report["findings"].as_array().unwrap().iter();
        let breaches = findings.filter(|it| rules.iter().any(|rule| it["rule"] == *rule));
        let breaking: HashSet<_> = breaches.map(|it| &it["name"]).collect();
        let meeting = rollouts.iter().filter(|it| !breaking.contains(&it["metadata"]["name"]));
        let meeting: Vec<_> = meeting.collect();
        assert!(
            meeting.len() > ROLLOUTS / 10 && breaking.len() > ROLLOUTS / 10,
            "{}",
            meeting.len()
        );

        for rollout in meeting {
            write("one.yaml", std::slice::from_ref(rollout));
            let pod_start = pick(&mut rng, &["1s", "5s", "45s"]);
            let command = "simulate templates.yaml one.yaml --release broken --resume --pod-start";
            let broken = run(folder.path(), &format!("{command} {pod_start}"));
            let is_stopped = broken["outcome"] == "aborted" || broken["outcome"] == "invalid";
            let is_within = broken["peakWeight"].as_f64().unwrap() <= AT_MOST;
            assert!(is_stopped && is_within, "seed {seed}, {pod_start}: {rollout}\n{broken:#}");
        }
    }
}
