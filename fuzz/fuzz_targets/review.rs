//! Both handlers, on a raw body or on YAML objects that are wrapped in reviews.

#![no_main]

#[path = "../yaml_lines.rs"]
mod yaml_lines;

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use rollout_guard::admission::{Facts, RetryObjects, Review, mutate, response, validate};
use rollout_guard::argo::{ArgoVersion, Kind, Object, Version};
use rollout_guard::files::parse_documents;
use rollout_guard::policy::{Config, Judge};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut config = Config::default();
    config.defaults.progress_deadline_abort = true;
    let versions = [ArgoVersion::Unknown, Version::V1_5.into(), Version::V1_9.into()];
    let judge = Judge::at(jiff::Timestamp::UNIX_EPOCH, &config, versions[input.len() % 3]);
    let no_runs = RetryObjects::default();
    let facts = Facts { retry: Some(&no_runs), ..Facts::offline(judge) };
    if Review::parse(input).is_ok() {
        replies(input, &facts);
    } else if let Ok(Ok(objects)) = str::from_utf8(input).map(parse_documents) {
        apply_all(&objects, &facts);
    }
});

fn apply_all(objects: &[Value], facts: &Facts<'_>) {
    let template = |object: &Value| match Object::from_value(
        Kind::from_name(object["kind"].as_str()?)?,
        "team",
        object,
    ) {
        Ok(Object::Template(template)) => Some((template.id.clone(), template)),
        _ => None,
    };
    let templates: HashMap<_, _> = objects.iter().filter_map(template).collect();
    let facts = Facts { templates: &templates, ..*facts };
    for object in objects.iter().filter(|object| object["kind"].is_string()) {
        let [_, mutated] = replies(&review(object, None), &facts);
        if let Some(patch) = mutated["patch"].as_str() {
            let patch: json_patch::Patch =
                serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
            let mut patched = object.clone();
            json_patch::patch(&mut patched, &patch).expect("a patch applies");
            let [_, again] = replies(&review(&patched, None), &facts);
            assert_eq!(again["patch"], Value::Null, "a patch is idempotent");
        }
        let [validated, mutated] = replies(&review(object, Some(object)), &facts);
        assert_eq!(validated["allowed"], true, "an update that changes nothing: {validated}");
        assert_eq!(mutated["patch"], Value::Null, "an update that changes nothing is not patched");
    }
}

fn review(object: &Value, old: Option<&Value>) -> Vec<u8> {
    let request = json!({
        "uid": "1", "kind": {"group": Kind::GROUP, "kind": object["kind"]}, "namespace": "team",
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" }, "object": object, "oldObject": old,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
        .into()
}

/// Of `/validate` and of `/mutate`.
fn replies(body: &[u8], facts: &Facts<'_>) -> [Value; 2] {
    let review = Review::parse(body).expect("an object cannot spoil its envelope");
    let write = review.write();
    let replies = [validate, mutate].map(|handler| {
        let reply = response(&review.uid, &handler(&review, &write, facts));
        let reply = serde_json::from_slice::<Value>(&reply).unwrap()["response"].take();
        assert_eq!(reply["uid"], *review.uid);
        let warnings = reply["warnings"].as_array().into_iter().flatten();
        for warning in warnings.filter_map(Value::as_str) {
            assert!(!warning.contains(char::is_control), "the API server drops {warning:?}");
        }
        reply
    });
    assert_eq!(replies[1]["allowed"], true, "/mutate never denies");
    replies
}
