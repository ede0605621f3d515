//! A denial rests on the labels that its namespace has, whatever the cache says.

use serde_json::{Value, json};

use crate::fake_api::{FakeApi, Get};
use crate::server::template_review;

fn labelled(labels: Value) -> Get {
    Get::Found(json!({"metadata": {"name": "demo", "labels": labels}}))
}

#[test]
fn labels_that_the_watch_missed_decide_the_mode_and_the_overrides() {
    let api = FakeApi::default();
    let server = api.serve_with(
        "overrides: [{namespaceSelector: {matchLabels: {team: lab}}, rules: {cannot-fail: warn}}]",
    );
    api.set(|script| script.namespace = labelled(json!({"team": "shop"})));
    assert!(server.denies_bad_template());

    for labels in [json!({"rollout-guard.io/mode": "warn"}), json!({"team": "lab"})] {
        api.set(|script| script.namespace = labelled(labels));
        let response = server.send("/validate", &template_review(json!({"failureLimit": 1})));
        let warnings = response["warnings"].to_string();
        assert!(response["allowed"] == true && warnings.contains("[cannot-fail]"), "{response}");
    }
    server.wait_for_metric(r#"rollout_guard_unchecked_total{reason="mode_unreadable"} 0"#);
}

#[test]
fn a_mode_that_cannot_be_confirmed_denies_nothing() {
    let api = FakeApi::default();
    let server = api.serve();
    for fault in [Get::Fails(429), Get::Fails(500), Get::Hangs] {
        api.set(|script| script.namespace = fault);
        for namespace in ["demo", "not-cached"] {
            let response = server.send("/validate?timeout=1s", &bad_template_in(namespace));
            assert_eq!(response["allowed"], true, "{response}");
            let cause = format!("could not read namespace {namespace}");
            for words in ["[cannot-fail]", "mode could not be confirmed", &cause] {
                assert!(response["warnings"].to_string().contains(words), "{response}");
            }
        }
    }
    assert_eq!(server.logged("decision")["unchecked"], "mode_unreadable");
    server.wait_for_metric(r#"rollout_guard_unchecked_total{reason="mode_unreadable"} 6"#);

    let sound = server.send("/validate", &template_review(json!({"failureLimit": 0})));
    assert_eq!(sound, json!({"uid": "the-uid", "allowed": true}), "only a denial needs a read");
}

#[test]
fn no_defaults_are_added_in_a_namespace_that_cannot_be_read() {
    let api = FakeApi::default();
    let server = api.serve();
    let review = moved_to("not-cached", template_review(json!({})));
    api.set(|script| script.namespace = labelled(json!({})));
    assert_eq!(server.send("/mutate", &review)["patchType"], "JSONPatch");

    api.set(|script| script.namespace = Get::Fails(500));
    let response = server.send("/mutate", &review);
    let warnings = response["warnings"].to_string();
    assert!(response["patch"].is_null() && warnings.contains("added no defaults"), "{response}");
}

fn bad_template_in(namespace: &str) -> Value {
    moved_to(namespace, template_review(json!({"failureLimit": 1})))
}

fn moved_to(namespace: &str, mut review: Value) -> Value {
    let place = json!({"namespace": namespace, "object": {"metadata": {"namespace": namespace}}});
    json_patch::merge(&mut review["request"], &place);
    review
}
