//! Inputs that ask for much work or memory, for benchmarks and tests.

use serde_json::{Value, json};

use super::{job_template, review, rollout, success_rate, template_of};

/// Templates and Rollouts, all in the namespace `team-0`.
pub struct Costly {
    pub name: &'static str,
    /// In the cluster beforehand.
    pub stored: Vec<Value>,
    /// Created at the same moment.
    pub sent: Vec<Value>,
}

pub fn all() -> Vec<Costly> {
    let case = |name, stored, sent| Costly { name, stored, sent };
    let same = |_| None;
    let query = |text| move |n| prometheus(n, "result[0] > 0", text);
    let query_arg = |size| template("used", 100, query("{{args.text}}"), &long_query(size, 0));
    let own_queries = |n| prometheus(n, "result[0] > 0", &format!("{{{{args.text}}}} + {n}"));
    let conditions = |metric: &dyn Fn(usize) -> String| {
        template("used", 100, |n| prometheus(n, &metric(n), "up"), "1")
    };
    let numbered = |step: usize| Some(step.to_string());
    let two = |pattern: fn(usize) -> String| vec![dry_run(0, pattern), dry_run(1, pattern)];
    let cannot_fail = |n| with(prometheus(n, "result[0] > 0", "up"), json!({"failureLimit": 5}));
    let matching = |n| {
        let one = |part| format!(r"string(result[0]) matches '^\\w{{9,30}}-{n}-{part}$'");
        prometheus(n, &(0..10).map(one).collect::<Vec<_>>().join(" || "), "up")
    };
    vec![
        case(
            "190 steps, 100 metrics, a 14 KB query as an arg",
            vec![query_arg(14_000)],
            vec![user(190, same)],
        ),
        case(
            "The same, with every metric's query different",
            vec![template("used", 100, own_queries, &long_query(14_000, 0))],
            vec![user(190, same)],
        ),
        case(
            "90 steps that each pass another 14 KB query",
            vec![template("used", 100, own_queries, "up")],
            vec![user(90, |step| Some(long_query(14_000, step)))],
        ),
        case(
            "190 steps, 100 metrics, a 1 MB arg",
            vec![query_arg(1_000_000)],
            vec![user(190, same)],
        ),
        case(
            r"Two templates with 1,900 patterns like `^\w+-\w+-\w+-\w+-7$`",
            vec![],
            two(|n| format!(r"^\w+-\w+-\w+-\w+-{n}$")),
        ),
        case(
            r"Two templates with 1,900 patterns like `^\w{3,9}-7$`",
            vec![],
            two(|n| format!(r"^\w{{3,9}}-{n}$")),
        ),
        case(
            r"Two templates with 1,900 patterns like `(?i)\pL{200}7`",
            vec![],
            two(|n| format!(r"(?i)\pL{{200}}{n}")),
        ),
        case(
            "190 steps on a template with 1,900 patterns",
            vec![named("used", dry_run(0, |n| format!(r"^\w{{3,9}}-{n}$")))],
            vec![user(190, same)],
        ),
        case(
            "190 steps, 100 metrics with 1 KB conditions",
            vec![conditions(&|_| long_condition("0"))],
            vec![user(190, same)],
        ),
        case(
            "The same, with every metric's and step's condition different",
            vec![conditions(&|n| long_condition(&format!("{n}.{{{{args.text}}}}")))],
            vec![user(190, numbered)],
        ),
        case(
            "700 metrics with 1 KB conditions",
            vec![],
            vec![template(
                "long",
                700,
                |n| prometheus(n, &long_condition(&n.to_string()), "up"),
                "",
            )],
        ),
        case(
            "500 conditions with 10 patterns each",
            vec![],
            vec![template("matching", 500, matching, "")],
        ),
        case(
            "500 conditions with nested loops",
            vec![],
            vec![template(
                "loops",
                500,
                |n| prometheus(n, &format!("all(1..900, all(1..900, result[0] > {n} - #))"), "up"),
                "",
            )],
        ),
        case(
            "3,000 metrics that cannot fail",
            vec![],
            vec![template("findings", 3000, cannot_fail, "")],
        ),
        case(
            "190 steps, 100 metrics that cannot fail",
            vec![template("used", 100, cannot_fail, "")],
            vec![user(190, numbered)],
        ),
        case(
            "A costly template that 50 Rollouts of 190 steps use",
            (0..50).map(|n| named(&format!("user-{n}"), user(190, numbered))).collect(),
            vec![conditions(&|n| long_condition(&format!("{n}.{{{{args.text}}}}")))],
        ),
        case(
            "1,000 `fieldRef` paths to one 1 MB text",
            vec![query_arg(10)],
            vec![many_field_refs(1000)],
        ),
        case("2,000 nested templates", chain(2000), vec![user(1, same)]),
    ]
}

fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

fn named(name: &str, object: Value) -> Value {
    with(object, json!({"metadata": {"name": name}}))
}

fn prometheus(n: usize, condition: &str, query: &str) -> Value {
    let own = json!({
        "name": format!("metric-{n}"), "successCondition": condition,
        "provider": {"prometheus": {"query": query}},
    });
    with(success_rate(0), own)
}

/// It declares the arg `text`, with this default.
fn template(name: &str, metrics: usize, metric: impl Fn(usize) -> Value, text: &str) -> Value {
    let template = template_of("AnalysisTemplate", name, 0, (0..metrics).map(metric).collect());
    named(name, with(template, json!({"spec": {"args": [{"name": "text", "value": text}]}})))
}

/// Each step runs the template `used`, and may pass it `text`.
fn user(steps: usize, text: impl Fn(usize) -> Option<String>) -> Value {
    let step = |n| {
        let args: Vec<_> =
            text(n).map(|text| json!({"name": "text", "value": text})).into_iter().collect();
        json!({"analysis": {"templates": [{"templateName": "used"}], "args": args}})
    };
    let steps: Vec<Value> = (0..steps).map(step).collect();
    with(rollout(0, json!([])), json!({"spec": {"strategy": {"canary": {"steps": steps}}}}))
}

fn long_query(bytes: usize, variant: usize) -> String {
    let term = |n| format!(r#"sum(rate(requests_total{{shard="{variant:03}-{n:05}"}}[2m]))"#);
    let terms: Vec<String> = (0..bytes.div_ceil(term(0).len() + 3)).map(term).collect();
    // In groups, so that it is long without being deep.
    let groups: Vec<String> = terms.chunks(16).map(|it| format!("({})", it.join(" + "))).collect();
    groups.join(" + ")
}

/// About 1 KB.
fn long_condition(first: &str) -> String {
    let ranges = (1..28).map(|n| format!("(result[0] > {n} && result[0] < {n}.5)"));
    format!("result[0] == {first} || {}", ranges.collect::<Vec<_>>().join(" || "))
}

fn dry_run(variant: usize, pattern: impl Fn(usize) -> String) -> Value {
    let rules: Vec<Value> =
        (0..1900).map(|n| json!({"metricName": pattern(variant * 1900 + n)})).collect();
    let plain =
        template(&format!("dry-{variant}"), 1, |n| prometheus(n, "result[0] > 0", "up"), "");
    with(plain, json!({"spec": {"dryRun": rules}}))
}

/// Argo passes over empty keys, so these paths all differ and all name the same field.
fn many_field_refs(paths: usize) -> Value {
    let arg = |n: usize| {
        let dots = format!("{n:b}").replace('0', ".").replace('1', "[]");
        let path = format!("spec{dots}template.spec.containers[0].image");
        json!({"name": "text", "valueFrom": {"fieldRef": {"fieldPath": path}}})
    };
    let mut user = user(1, |_| None);
    user["spec"]["template"]["spec"]["containers"][0]["image"] = "x".repeat(1_000_000).into();
    user["spec"]["strategy"]["canary"]["steps"][0]["analysis"]["args"] =
        (0..paths).map(arg).collect();
    user
}

/// `used` nests the next, and so on.
fn chain(length: usize) -> Vec<Value> {
    let name = |n| if n == 0 { "used".to_owned() } else { format!("nested-{n}") };
    let link = |n| {
        let next = (n + 1 < length).then(|| json!([{"templateName": name(n + 1)}]));
        let own = template(&name(n), 1, |_| prometheus(n, "result[0] > 0", "up"), "");
        with(own, json!({"spec": {"templates": next}}))
    };
    (0..length).map(link).collect()
}

/// YAML in which every metric lacks a default, in a Job that they share through an anchor.
pub fn uneditable(metrics: usize) -> String {
    let job = "&job {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: b}]}}}}}";
    let metric = |n| {
        let provider = if n == 0 { job } else { "*job" };
        format!("    - name: metric-{n}\n      failureLimit: 0\n      provider: {provider}\n")
    };
    let head = "apiVersion: argoproj.io/v1alpha1\nkind: AnalysisTemplate\nmetadata: {name: shared}";
    format!("{head}\nspec:\n  metrics:\n{}", (0..metrics).map(metric).collect::<String>())
}

/// The review of an update that is mostly this text.
pub fn padded(padding: &str) -> String {
    let mut template = job_template("large", 0);
    template["spec"]["metrics"][0]["provider"]["job"]["metadata"] =
        json!({"annotations": {"note": "PAD"}});
    // The last-applied annotation repeats the padding, so there are four copies.
    review(template.clone(), Some(template)).replace("PAD", padding)
}

/// The review of a template that the schema refuses. The wrong type makes us read it a second
/// time, as a tree, to say where.
pub fn dense(maps: usize) -> String {
    let mut template = job_template("dense", 0);
    template["spec"]["args"] =
        std::iter::repeat_n(json!({"": 0}), maps).chain([json!(0)]).collect();
    review(template, None)
}

/// The review of a template with this many metrics.
pub fn wide(metrics: usize) -> String {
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
