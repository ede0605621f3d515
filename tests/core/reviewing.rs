//! Sending a review through the admission core, with the facts that a server would gather.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rollout_guard::admission::{self, Decision, Facts, RetryObjects, Review, User, Users, Write};
use rollout_guard::argo::{Labels, Object};
use rollout_guard::files::parse_documents;
use rollout_guard::policy::{Config, Judge};
use serde_json::{Value, json};

use crate::support::{ARGO, Set, argo};

pub fn yaml(text: &str) -> Value {
    parse_documents(text).unwrap().remove(0)
}

pub fn data(path: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/data/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn review(operation: &str, object: &Value, old: &Value) -> Value {
    let kind = if object.is_null() { &old["kind"] } else { &object["kind"] };
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "the-uid", "kind": {"group": "argoproj.io", "version": "v1alpha1", "kind": kind},
        "namespace": "demo", "operation": operation, "object": object, "oldObject": old,
        "userInfo": {"username": "dev", "groups": ["team"]},
    }})
}

pub fn create(object: &Value) -> Value {
    review("CREATE", object, &Value::Null)
}

pub fn update(old: &Value, object: &Value) -> Value {
    review("UPDATE", object, old)
}

pub fn delete(old: &Value) -> Value {
    review("DELETE", &Value::Null, old)
}

pub fn status_update(old: &Value, object: &Value) -> Value {
    merged(&update(old, object), json!({"request": {"subResource": "status"}}))
}

pub fn merged(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

/// A cluster as the webhook sees it. Today is 2026-06-01.
pub struct World {
    pub config: Config,
    pub version: &'static str,
    pub labels: Labels,
    pub stored: Set,
}

impl World {
    pub fn holding(yaml: &str) -> Self {
        Self {
            config: Config::default(),
            version: ARGO,
            labels: Labels::new(),
            stored: Set::read(yaml),
        }
    }

    pub fn with_config(self, config: &str) -> Self {
        Self { config: Config::from_value(&yaml(config)).unwrap(), ..self }
    }

    pub fn labelled(mut self, key: &str, value: &str) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    pub fn validate(&self, review: &Value) -> Reply {
        self.send(review, admission::validate)
    }

    pub fn mutate(&self, review: &Value) -> Reply {
        self.send(review, admission::mutate)
    }

    fn send(&self, sent: &Value, route: fn(&Review<'_>, &Write, &Facts<'_>) -> Decision) -> Reply {
        let mut retry = RetryObjects::default();
        let mut rollouts = Vec::new();
        for object in &self.stored.objects {
            match object.clone() {
                Object::Run(run) => retry.runs.push(run),
                Object::Rollout(rollout) => {
                    rollouts.push(User { rollout, namespace: Arc::new(self.labels.clone()) })
                }
                _ => {}
            }
        }
        let body = sent.to_string();
        let review = Review::parse(body.as_bytes()).unwrap();
        let write = review.write();
        if let Write::Retry(rollout) = &write {
            let name = rollout.new_replica_set_name();
            retry.replica_set =
                self.stored.replica_sets.iter().find(|it| it.metadata.name == name).cloned();
        }
        let templates = &self.stored.templates;
        let facts = Facts {
            judge: Judge {
                config: &self.config,
                version: argo(self.version),
                today: jiff::civil::date(2026, 6, 1),
            },
            namespace: &self.labels,
            templates,
            retry: Some(&retry),
            users: Some(&Users { rollouts: &rollouts, templates, is_out_of_time: &|| false }),
        };
        let reply: Value = serde_json::from_slice(&admission::response(
            &review.uid,
            &route(&review, &write, &facts),
        ))
        .unwrap();
        assert_eq!(reply["response"]["uid"], sent["request"]["uid"]);
        Reply { json: reply["response"].clone(), object: sent["request"]["object"].clone() }
    }
}

pub struct Reply {
    pub json: Value,
    object: Value,
}

impl Reply {
    pub fn is_allowed(&self) -> bool {
        self.json["allowed"] == true
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.json["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it.as_str().unwrap())
            .collect()
    }

    /// Returns the message.
    #[track_caller]
    pub fn denied(&self, rule: &str) -> &str {
        let message = self.json["status"]["message"].as_str().unwrap_or_default();
        assert!(
            !self.is_allowed() && message.contains(&format!("[{rule}]")),
            "expected a denial by {rule}: {:#}",
            self.json
        );
        assert_eq!(
            (&self.json["status"]["code"], &self.json["status"]["reason"]),
            (&json!(403), &json!("Forbidden"))
        );
        message
    }

    /// Allowed, with a warning that has these words, which is returned.
    #[track_caller]
    pub fn warned(&self, words: &str) -> &str {
        let warning = self.warnings().into_iter().find(|warning| warning.contains(words));
        warning
            .filter(|_| self.is_allowed())
            .unwrap_or_else(|| panic!("expected a warning {words}: {:#}", self.json))
    }

    #[track_caller]
    pub fn quiet(&self) {
        assert!(
            self.is_allowed() && self.warnings().is_empty(),
            "expected silence: {:#}",
            self.json
        );
    }

    #[track_caller]
    pub fn unpatched(&self) {
        self.quiet();
        assert!(
            self.json["patch"].is_null() && self.json["patchType"].is_null(),
            "expected no patch: {:#}",
            self.json
        );
    }

    /// The object after the reply's patch, if it has one.
    pub fn patched(&self) -> Value {
        let mut object = self.object.clone();
        if let Some(patch) = self.json["patch"].as_str() {
            assert_eq!(self.json["patchType"], "JSONPatch");
            let patch: json_patch::Patch =
                serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
        }
        object
    }
}
