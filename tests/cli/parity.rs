//! `check` and the webhook give the same findings and the same defaults for the same objects.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use rollout_guard::admission::{self, Decision, Facts, Review, Write};
use rollout_guard::argo::{Kind, Object, ObjectRef, Template, Version};
use rollout_guard::files::parse_documents;
use rollout_guard::policy::{Config, Judge};
use rollout_guard::rules::{Finding, Level};
use serde_json::{Value, json};

use crate::workspace::{Workspace, files_below, in_repository};

const FLAGS: &str = "--argo-version 1.9.0 --namespace demo";
const IDENTITY: [&str; 6] = ["kind", "name", "rule", "path", "message", "fix"];

type Cluster = HashMap<ObjectRef, Arc<Template>>;
type Route = fn(&Review<'_>, &Write, &Facts<'_>) -> Decision;

fn argo_objects(text: &str) -> Vec<(Value, Object)> {
    let read = |value: Value| {
        let kind = Kind::from_name(value["kind"].as_str()?)?;
        let object = Object::from_value(kind, "demo", &value).unwrap();
        Some((value, object))
    };
    parse_documents(text).unwrap().into_iter().filter_map(read).collect()
}

/// What the webhook decides when `object` is created in `cluster`.
fn create(route: Route, (value, object): &(Value, Object), cluster: &Cluster) -> Decision {
    let id = object.id();
    let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "1",
        "kind": {"group": Kind::GROUP, "version": Kind::VERSION, "kind": id.kind},
        "resource": {"group": Kind::GROUP, "version": Kind::VERSION, "resource": id.kind.resource()},
        "namespace": id.namespace,
        "name": id.name,
        "operation": "CREATE",
        "userInfo": {"username": "someone"},
        "object": value,
    }});
    let body = body.to_string();
    let review = Review::parse(body.as_bytes()).unwrap();
    let today = jiff::civil::date(2026, 1, 1);
    let judge = Judge { config: &Config::default(), version: Version::V1_9.into(), today };
    route(&review, &review.write(), &Facts { templates: cluster, ..Facts::offline(judge) })
}

fn identity(f: &Finding) -> String {
    format!("{} {} {} {} {} {}", f.object.kind, f.object.name, f.rule.id, f.path, f.message, f.fix)
}

/// Returns how many findings were compared.
fn assert_same_findings(files: &Workspace, name: &str) -> usize {
    let text = files.read(name);
    // On standard input, a file is never passed over for being a patch.
    let outcome = files.pipe(&text, &format!("check --format json {FLAGS} -"));
    if parse_documents(&text).is_err() {
        outcome.assert_refused("helm template");
        return 0;
    }
    let objects = argo_objects(&text);
    if objects.is_empty() {
        outcome.assert_refused("found no Rollout");
        return 0;
    }
    outcome.assert_exit_follows_findings();
    let templates = objects.iter().filter_map(|(_, object)| match object {
        Object::Template(template) => Some((template.id.clone(), Arc::clone(template))),
        _ => None,
    });
    let cluster: Cluster = templates.collect();
    let report = outcome.json();
    let reported = report["findings"].as_array().unwrap();
    let in_files: HashMap<_, _> = outcome.columns(&IDENTITY).into_iter().zip(reported).collect();

    let mut at_admission = BTreeSet::new();
    for finding in objects.iter().flat_map(|it| create(admission::validate, it, &cluster).findings)
    {
        if let Some(same) = in_files.get(&identity(&finding)) {
            let is_capped = finding.level == Level::Warn && !finding.rests_on.is_empty();
            let may_be_a_patch = finding.message.contains("like a patch");
            assert!(
                same["level"] == finding.level.name() || is_capped || may_be_a_patch,
                "{name}: {finding:?}"
            );
        } else {
            let is_folded_into = |other: &Value| {
                let mut affected = other["alsoAffects"].as_array().into_iter().flatten();
                other["rule"] == finding.rule.id && affected.any(|id| *id == json!(finding.object))
            };
            assert!(reported.iter().any(is_folded_into), "{name}: check lacks {finding:?}");
        }
        at_admission.insert(identity(&finding));
    }
    for (identity, finding) in &in_files {
        let page =
            rollout_guard::rules::Rule::find(finding["rule"].as_str().unwrap()).unwrap().page;
        let is_of_files = page.lines().any(|it| it.starts_with("Level:") && it.contains("`check`"));
        let is_shared = at_admission.contains(identity) || is_of_files;
        assert!(is_shared, "{name}: the webhook lacks {identity}");
    }
    at_admission.len()
}

fn compare_all(folder: &Path) -> usize {
    let files = Workspace::copy_of(folder);
    let names = files_below(folder).into_iter();
    names.filter(|name| name.ends_with("ml")).map(|name| assert_same_findings(&files, &name)).sum()
}

#[test]
fn the_findings_are_the_webhooks() {
    assert!(compare_all(&in_repository("tests/data/cases")) >= 5);
    let corpus = in_repository("../shared/corpus");
    if !corpus.exists() {
        return eprintln!("there is no corpus in ../shared, so only the cases were compared");
    }
    assert!(compare_all(&corpus) >= 100);
}

#[test]
fn the_defaults_are_the_webhooks() {
    let text = std::fs::read_to_string(in_repository(
        "tests/data/cases/37-job-count-equals-limit.fixed.yaml",
    ))
    .unwrap();
    let bare: String =
        text.split_inclusive('\n').filter(|line| !line.contains("Limit: 0")).collect();
    let files = Workspace::new().with("a.yaml", &bare);
    assert_eq!(files.run(&format!("check --fix {FLAGS} a.yaml")).code, 0);

    let mut added = 0;
    for (object, (fixed, _)) in argo_objects(&bare).iter().zip(argo_objects(&files.read("a.yaml")))
    {
        let mut mutated = object.0.clone();
        for edit in create(admission::mutate, object, &Cluster::new()).patch {
            let pointer = edit.path.json_pointer();
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            mutated.pointer_mut(parent).unwrap()[key] = edit.value.unwrap();
            added += 1;
        }
        assert_eq!(fixed, mutated);
    }
    assert_eq!(added, 2);
}
