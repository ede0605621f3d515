//! The chart that `simulate` draws of a Rollout, in a terminal and on a page.

use crate::workspace::{Workspace, template};

const ROUTER: &str =
    "stableService: a, canaryService: b, trafficRouting: {nginx: {stableIngress: a}}";
const SMOKE: &str = "{templates: [{templateName: smoke}]}";

fn files(strategy: &str) -> Workspace {
    let rollout = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {{name: shop}}\n\
         spec: {{replicas: 10, selector: {{matchLabels: {{app: shop}}}}, strategy: {{{strategy}}}, \
         template: {{metadata: {{labels: {{app: shop}}}}, spec: {{containers: [{{name: a, image: a}}]}}}}}}\n"
    );
    let templates = [
        template("smoke", &["count: 5", "interval: 2m", "failureLimit: 2"]),
        template("slo", &["initialDelay: 5m", "interval: 5m", "failureLimit: 3"]),
        template("once", &[]),
    ];
    Workspace::new().with("shop.yaml", rollout).with("gates.yaml", templates.join("---\n"))
}

/// Of a canary with a router, in which `GATE` is a step.
fn steps(steps: &str, more: &str) -> String {
    let steps = steps.replace("GATE", &format!("{{analysis: {SMOKE}}}"));
    format!("canary: {{{ROUTER}, steps: [{steps}], {more}}}")
}

fn ordinary() -> String {
    steps(
        "{setWeight: 10}, {pause: {duration: 2m}}, {setWeight: 25}, GATE, {setWeight: 50}, \
         {pause: {duration: 10m}}, {setWeight: 75}, GATE",
        "analysis: {templates: [{templateName: slo}]}",
    )
}

fn draw(strategy: &str, flags: &str) -> String {
    let run =
        files(strategy).run(&format!("simulate . --release all --argo-version 1.9.1 {flags}"));
    assert_eq!(run.code, 0, "{run}");
    run.stdout
}

#[test]
fn every_shape_of_release_is_drawn_within_80_columns() {
    let many: Vec<_> = (1..=95).map(|weight| format!("{{setWeight: {weight}}}, GATE")).collect();
    let experiment = "{experiment: {duration: 10m, templates: [{name: a, specRef: canary}], \
                      analyses: [{name: a, templateName: smoke}, {name: b, templateName: slo}]}}";
    let once = "{analysis: {templates: [{templateName: once}]}}";
    let year = "{setWeight: 5}, {pause: {duration: 10s}}, {setWeight: 20}, \
                {pause: {duration: 8760h}}, {setWeight: 60}, GATE";
    let blue_green = format!(
        "blueGreen: {{activeService: a, autoPromotionSeconds: 120, \
         prePromotionAnalysis: {SMOKE}, postPromotionAnalysis: {SMOKE}}}"
    );
    let shapes = [
        ("ordinary", ordinary(), ""),
        ("year", steps(year, ""), ""),
        (
            "manual",
            steps("{setWeight: 20}, {pause: {}}, {setWeight: 50}, GATE, {pause: {}}", ""),
            "",
        ),
        ("blue_green", blue_green, ""),
        ("experiment", format!("canary: {{steps: [{experiment}, {{setWeight: 50}}]}}"), ""),
        ("many", steps(&many.join(", "), ""), ""),
        ("missed", steps("GATE, {setWeight: 30}, {pause: {duration: 5m}}", ""), ""),
        ("instant", steps(&format!("{{setWeight: 30}}, {once}"), ""), "--pod-start 0s"),
        ("plugin", steps("{setWeight: 30}, {plugin: {name: a/b}}", ""), ""),
    ];
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m| +(?m:$)").unwrap();
    for (name, strategy, flags) in shapes {
        let text = draw(&strategy, flags);
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        let coloured = draw(&strategy, &format!("{flags} --color always"));
        assert_ne!(coloured, text);
        assert_eq!(colours.replace_all(&colours.replace_all(&coloured, ""), ""), text);
        insta::assert_snapshot!(name, text);
    }
}

#[test]
fn the_events_are_listed_on_request() {
    let event = "steps[2] begins";
    assert!(!draw(&ordinary(), "").contains(event));
    assert!(draw(&ordinary(), "--timeline").contains(&format!("2m5s    10%  {event}")));
}

#[test]
fn the_page_draws_the_same_and_loads_nothing() {
    let page = draw(&ordinary(), "--format html");
    for clause in draw(&ordinary(), "").lines().skip(2).take(2) {
        assert!(page.contains(clause), "{clause}");
    }
    assert_eq!(page.matches("<svg ").count(), 2);
    assert!(page.contains("<g class=\"bad\"><title>step analysis &quot;smoke&quot; at steps[3]"));
    assert!(page.contains("default-src 'none'"));
    for outside in ["<script", "src=", "href=", "url(", "NaN"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn a_name_stays_text_in_the_chart() {
    let strategy = ordinary().replace("templateName: slo", r#"templateName: "<u>\e[2J""#);
    let page = draw(&strategy, "--format html");
    assert!(page.contains("&lt;u&gt;") && !page.contains("<u>"), "{page}");
    assert!(!draw(&strategy, "").contains('\x1b'));
}

#[test]
fn a_page_needs_a_rollout() {
    let files = files(&ordinary());
    files.run("simulate gates.yaml --format html").assert_refused("the release of a Rollout");
    files.run("simulate . --format html --template slo").assert_refused("add --release all");
    assert!(files.run("simulate . --format html").stdout.contains("<svg "));
}
