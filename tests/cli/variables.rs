//! `${VAR}` in files, and in what reached a cluster.

use serde_json::json;

use crate::server::{Server, template_review};
use crate::workspace::{Workspace, endless, in_namespace, rollout, template, toothless};

const NONE: [&str; 0] = [];
const OPT_OUT: &str = "metadata:\n  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\n";

fn file(text: impl AsRef<[u8]>) -> Workspace {
    Workspace::new().with("a.yaml", text)
}

#[track_caller]
fn assert_clean(text: &str) {
    let outcome = file(text).run("check . --format json");
    assert!(outcome.code == 0 && outcome.findings().is_empty(), "{text}\n{outcome}");
}

fn with_step(step: &str) -> String {
    format!("{}      - {step}\n---\n{}", rollout("a"), template("a", &[]))
}

#[test]
fn an_unknown_value_in_a_metric_is_no_finding() {
    let limits =
        ["interval: ${EVERY}", "count: ${N}", "failureLimit: ${MOST}", "initialDelay: ${S}s"];
    let sound = template("a", &[]);
    for template in [
        template("a", &limits),
        sound.replace(">= 1", ">= ${LEAST}"),
        sound.replace("result >= 1", "${CONDITION}"),
        sound.replace("http://shop/health", "$(URL)"),
        sound.replace("name: health", "name: ${APP}-health"),
        sound.replace("web: {", "web: {timeoutSeconds: ${T}, insecure: ${I}, headers: ${H}, "),
    ] {
        assert_clean(&format!("{}---\n{template}", rollout("a")));
    }
}

#[test]
fn an_unknown_value_in_a_rollout_is_no_finding() {
    for step in [
        "setWeight: ${WEIGHT}",
        "pause: {duration: ${PAUSE}}",
        "analysis: {templates: [{templateName: '${OTHER}'}]}",
    ] {
        assert_clean(&with_step(step));
    }
    let fields = "Abort: ${ABORT}\n  replicas: ${N}\n  minReadySeconds: ${A}\n  progressDeadlineSeconds: ${B}";
    assert_clean(&with_step("setWeight: 50").replace("Abort: true", fields));
}

#[test]
fn names_and_namespaces_match_what_they_may_be() {
    let both = |rollout: String, template: String| format!("{rollout}---\n{template}");
    assert_clean(&both(rollout("shop-a"), template("${APP}-a", &[])));
    assert_clean(&both(
        in_namespace(&rollout("a"), "${NS}"),
        in_namespace(&template("a", &[]), "b"),
    ));
    let found = |text| file(text).findings(".");
    assert_eq!(
        found(both(rollout("b"), template("${APP}-a", &[]))),
        ["warn template-not-found a.yaml:16"]
    );
    assert_eq!(
        found(both(rollout("${APP}"), endless("${APP}"))),
        ["deny metric-never-ends a.yaml:16"]
    );
}

#[test]
fn a_fault_beside_a_variable_is_still_denied() {
    let outcome = file(toothless("a").replace("health\n", "${APP}\n")).run("check . --format json");
    assert_eq!(outcome.findings(), ["deny cannot-fail a.yaml:8"]);
    assert!(outcome.stdout.contains("${APP}") && !outcome.stdout.contains("args."), "{outcome}");
    let text = with_step("setWeight: 120").replace("setWeight: 20", "setWeight: ${WEIGHT}");
    assert_eq!(file(text).findings("."), ["deny invalid-rollout a.yaml:17"]);
}

#[test]
fn a_default_is_judged_and_a_given_value_wins() {
    let files = file(template("a", &["failureLimit: ${MOST:=1}"]));
    assert_eq!(files.findings("."), ["deny cannot-fail a.yaml:8"]);
    assert_eq!(files.findings(". --var MOST=0"), NONE);
    files.run("check . --var MOST").assert_refused("NAME=VALUE");

    let files = file(with_step("setWeight: ${WEIGHT}"));
    assert!(files.run("check .").stderr.contains("no value for ${WEIGHT}"));
    assert_eq!(files.findings(". --var WEIGHT=120"), ["deny invalid-rollout a.yaml:17"]);
}

#[test]
fn simulate_takes_values_too() {
    let given =
        file(template("a", &["count: ${N}", "interval: ${EVERY:=1m}"])).run("simulate . --var N=7");
    let written = file(template("a", &["count: 7", "interval: 1m"])).run("simulate .");
    assert_eq!((given.code, given.stdout), (0, written.stdout));
}

#[test]
fn simulate_takes_an_unknown_variable_for_no_fault_and_shows_it_as_written() {
    let text = template("a", &[]).replace("http://shop/health", "'http://${HOST}/'");
    let files = file(format!("{text}---\n{}", rollout("a")));
    assert_eq!(files.run("simulate . --release sound --format json").json()["outcome"], "promoted");

    let outcome = file(template("a", &["failureCondition: result == ${BAD}"])).run("simulate .");
    assert!(outcome.stdout.contains("result == ${BAD}"), "{outcome}");
}

#[test]
fn fix_writes_around_variables() {
    let text = with_step("setWeight: ${WEIGHT}").replace("http://shop/health", " http://shop");
    let files = file(&text);
    files.run("check . --fix");
    assert!(files.read("a.yaml").contains("\"http://shop\""), "{}", files.read("a.yaml"));
    assert!(files.read("a.yaml").contains("setWeight: ${WEIGHT}"));

    let text =
        text.replace("//shop", "//${HOST:=shop}").replace("Abort: true", "Abort: ${ABORT:=}");
    files.write("a.yaml", &text);
    files.run("check . --fix");
    let fixed = files.read("a.yaml");
    assert!(text.lines().all(|line| fixed.contains(line)), "{fixed}");
}

#[test]
fn a_variable_that_nothing_will_fill_in_is_denied_as_the_cause() {
    let sound = template("a", &[]);
    for text in [
        template("a", &["count: ${X}", "interval: 1m"]),
        template("a", &["count: 2", "interval: ${X}"]),
        sound.replace(">= 1", ">= ${X}"),
        sound.replace("http://shop/health", "${X}"),
        with_step("pause: {duration: '${X}'}"),
    ] {
        for text in [text.replacen("metadata:\n", OPT_OUT, 1), text.replace("${", "$${")] {
            let outcome = file(text).run("check .");
            let says_why = outcome.stdout.contains("the variable X, which was never substituted");
            assert!(outcome.code == 1 && says_why, "{outcome}");
        }
    }
}

#[test]
fn the_webhook_names_a_variable_as_the_cause() {
    let server = Server::start("--no-cluster --shutdown-delay 0s", &[]);
    let review = template_review(json!({"count": 2, "interval": "${EVERY}"}));
    let (_, reply) = server.post("/validate", review.to_string().as_bytes());
    let says_why = reply.contains("the variable EVERY, which was never substituted");
    assert!(reply.contains(r#""allowed":false"#) && says_why, "{reply}");
}

#[test]
fn a_script_in_a_job_is_left_as_it_is() {
    let script = "for N in 1 2; do curl shop/${N:=1}/${PAGE}; done";
    let job = format!(
        "job: {{spec: {{template: {{spec: {{restartPolicy: Never, containers: \
         [{{name: a, image: a, command: [sh, -c, '{script}']}}]}}}}}}}}"
    );
    let text = template("a", &[]).replace("    successCondition: result >= 1\n", "");
    let files = file(format!("{}{job}\n", text.split_once("web:").unwrap().0));
    let outcome = files.run("check . --fix --var N=5");
    assert!(outcome.code == 0 && !outcome.stderr.contains("no value"), "{outcome}");
    assert!(files.read("a.yaml").contains("backoffLimit") && files.read("a.yaml").contains(script));
}
