//! `--baseline` and `--write-baseline`.

use crate::workspace::{Workspace, template, toothless};

const CHECK: &str = ". --baseline known.json";

fn adopted() -> Workspace {
    let files = Workspace::new().with("prod/a.yaml", toothless("a"));
    assert_eq!(files.run("check . --write-baseline known.json").code, 0);
    files
}

#[test]
fn the_stored_format_is_stable() {
    let expected = r#"{
  "version": 1,
  "findings": [
    {"kind":"AnalysisTemplate","namespace":"","name":"a","rule":"cannot-fail","subject":"health","level":"deny","file":"prod/a.yaml"}
  ]
}
"#;
    assert_eq!(adopted().read("known.json"), expected);
}

#[test]
fn a_known_finding_stays_known_when_it_moves() {
    let files = adopted();
    std::fs::remove_file(files.path("prod/a.yaml")).unwrap();
    let first = "  metrics:\n  - {name: first, provider: {web: {url: http://shop}}}\n";
    files
        .write("moved.yaml", format!("# moved\n{}", toothless("a").replace("  metrics:\n", first)));
    let outcome = files.run(&format!("check {CHECK}"));
    assert!(outcome.code == 0 && outcome.stdout.contains("1 in the baseline"), "{outcome}");
}

#[test]
fn only_new_findings_fail() {
    let files = adopted();
    files.write("b.yaml", toothless("b"));
    files.write("dev/a.yaml", toothless("a"));
    assert_eq!(
        files.findings(CHECK),
        ["deny cannot-fail b.yaml:8", "deny cannot-fail dev/a.yaml:8"]
    );
}

#[test]
fn a_warning_that_became_a_denial_is_new() {
    let files = adopted();
    files.write("known.json", files.read("known.json").replace("deny", "warn"));
    assert_eq!(files.findings(CHECK), ["deny cannot-fail prod/a.yaml:8"]);
}

#[test]
fn a_finding_that_is_gone_is_pointed_out() {
    let files = adopted();
    files.write("prod/a.yaml", template("a", &[]));
    let outcome = files.run(&format!("check {CHECK}"));
    assert!(outcome.code == 0 && outcome.stderr.contains("--write-baseline"), "{outcome}");
}

#[test]
fn a_json_report_is_a_baseline_too() {
    let files = adopted();
    files.write("known.json", files.run("check . --format json").stdout);
    assert_eq!(files.run(&format!("check {CHECK}")).code, 0);
}

#[test]
fn a_baseline_that_cannot_be_trusted_is_refused() {
    let files = adopted();
    let known = files.read("known.json");
    files.write("broken.yaml", "a: [");
    files
        .run("check . --write-baseline known.json")
        .assert_refused("not everything could be checked");
    assert_eq!(files.read("known.json"), known);

    files.run("check prod --baseline absent.json").assert_refused("--write-baseline makes one");
    files.run("check prod --baseline broken.yaml").assert_refused("this is no baseline");
    files.write("known.json", r#"{"version": 2}"#);
    files.run("check prod --baseline known.json").assert_refused("has version 2");
}
