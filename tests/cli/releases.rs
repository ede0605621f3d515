//! The model of a release, against what Argo Rollouts 1.9.1 did with random configurations.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::workspace::{Workspace, in_repository};

const FLAGS: &str = "--argo-version 1.9.1 --format json";
/// The recorded pods and Jobs took 2 s, plus the controller's own delays.
const POD_START: &str = "3s";

fn records(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn manifests(record: &Value) -> String {
    record["objects"].as_array().unwrap().iter().map(|object| format!("---\n{object}\n")).collect()
}

/// The sample, or all the records where they are at hand.
fn all_records() -> Vec<Value> {
    let shared = in_repository("../shared/releases/1.9.1.jsonl");
    if !shared.exists() {
        eprintln!("../shared/releases is absent: only the sample in tests/data is played");
        return records(&in_repository("tests/data/releases.jsonl"));
    }
    records(&shared)
}

#[test]
fn the_model_agrees_with_the_controller() {
    let (files, records) = (Workspace::new(), all_records());
    let (mut unknown, mut wrong) = (Vec::new(), Vec::new());
    for record in &records {
        let args = format!("simulate - --release all --pod-start {POD_START} {FLAGS}");
        let played = files.pipe(&manifests(record), &args).json();
        for (index, name) in ["broken", "sound"].into_iter().enumerate() {
            let (ours, real) = (&played["releases"][index], &record[name]);
            assert_eq!(ours["release"], name);
            let figures = ["outcome", "seconds", "peakWeight"].map(|key| ours[key].to_string());
            let case = format!("seed {} {name}: {figures:?}, not {real}", record["seed"]);
            if ours["outcome"] == "unknown" {
                unknown.push(case);
            } else if !agrees(ours, real) {
                wrong.push(case);
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(unknown.len() * 20 <= records.len() * 2, "{}", unknown.join("\n"));
}

/// The real times hold the controller's own delays, which add up over a release.
fn agrees(ours: &Value, real: &Value) -> bool {
    let is_close =
        |seconds: f64| (ours["seconds"].as_f64().unwrap() - seconds).abs() <= 4.0 + seconds / 10.0;
    ours["outcome"] == real["outcome"]
        && real.get("peakWeight").is_none_or(|peak| *peak == ours["peakWeight"])
        && (real["outcome"] == "stuck" || real["seconds"].as_f64().is_none_or(is_close))
}

#[test]
fn no_configuration_that_worked_is_denied() {
    let files = Workspace::new();
    let mut working = all_records();
    working
        .retain(|it| it["sound"]["outcome"] == "promoted" && it["broken"]["outcome"] == "aborted");
    assert!(working.len() >= 10);
    for record in working {
        let findings = files.pipe(&manifests(&record), &format!("check - {FLAGS}")).json();
        let excused = record["rightlyDenied"].as_array().cloned().unwrap_or_default();
        for finding in findings["findings"].as_array().unwrap() {
            let is_right = finding["level"] != "deny" || excused.contains(&finding["rule"]);
            assert!(is_right, "seed {}: {finding}", record["seed"]);
        }
    }
}

/// The rules whose findings say why a gate does not stop a broken release.
const NAMING_A_CAUSE: [&str; 13] = [
    "analysis-before-canary",
    "analysis-without-templates",
    "background-never-starts",
    "background-stops-early",
    "background-too-short",
    "broken-release-promoted",
    "cannot-fail",
    "condition-constant",
    "dry-run-too-wide",
    "experiment-outruns-analysis",
    "no-condition",
    "passes-without-success",
    "step-skips-analysis",
];

#[test]
fn a_configuration_that_shipped_a_broken_release_is_warned_of_and_no_other() {
    let (files, mut shipped, mut silent) = (Workspace::new(), 0, Vec::new());
    for record in all_records() {
        let found = files.pipe(&manifests(&record), &format!("check - --pedantic {FLAGS}"));
        let found = found.columns(&["level", "rule"]);
        let has = |level, rule: &str| found.contains(&format!("{level} {rule}"));
        if record["broken"]["outcome"] != "promoted" {
            assert!(!has("warn", "broken-release-promoted"), "seed {}", record["seed"]);
        } else if !has("advice", "broken-release-promoted") {
            shipped += 1;
            if !NAMING_A_CAUSE.iter().any(|rule| has("warn", rule) || has("deny", rule)) {
                silent.push(format!("seed {}: {found:?}", record["seed"]));
            }
        }
    }
    assert!(shipped > 0 && silent.len() * 10 <= shipped, "of {shipped}: {silent:#?}");
}
