//! Working in one namespace, as a team or as Argo's controller would.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Cluster, Output, run, wait_until};

pub struct Namespace<'a> {
    pub(super) cluster: &'a Cluster,
    pub name: String,
}

impl Namespace<'_> {
    /// The arguments are split at spaces, so write a JSON patch without any.
    pub fn kubectl(&self, arguments: &str) -> Output {
        self.kubectl_with(&arguments.split_whitespace().collect::<Vec<_>>(), "")
    }

    pub fn kubectl_with(&self, arguments: &[&str], input: &str) -> Output {
        run(self.cluster.command("kubectl").args(["-n", &self.name]).args(arguments), input)
    }

    /// The YAML must name no other namespace.
    pub fn apply(&self, yaml: &str) -> Output {
        self.kubectl_with(&["apply", "-f", "-"], yaml)
    }

    /// Takes `rollout/shop`.
    pub fn get(&self, object: &str) -> Value {
        self.kubectl(&format!("get {object} -o json")).json()
    }

    /// Our Events here, each as `Kind/name Reason`, sorted.
    pub fn events(&self) -> Vec<String> {
        let path =
            format!("/api/v1/namespaces/{}/events?fieldSelector=source=rollout-guard", self.name);
        let list = self.cluster.get(&path).unwrap();
        let brief = |event: &Value| {
            let about = &event["involvedObject"];
            format!("{}/{} {}", about["kind"], about["name"], event["reason"]).replace('"', "")
        };
        let mut events: Vec<String> = list["items"].as_array().unwrap().iter().map(brief).collect();
        events.sort();
        events
    }

    /// Runs a command line as a user would paste it, with our kubectl and cluster.
    pub fn shell(&self, line: &str) -> Output {
        let kubectl = self.cluster.command("kubectl");
        let mut shell = std::process::Command::new("bash");
        shell.args(["-ec", &format!("kubectl() {{ \"$KUBECTL\" \"$@\"; }}\n{line}")]);
        shell.env("KUBECTL", kubectl.get_program());
        for (name, value) in kubectl.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        run(&mut shell, "")
    }

    /// Creates the object without kubectl, and so without seeing warnings.
    pub fn create(&self, object: &Value) -> Result<Value, String> {
        self.cluster.request("POST", &self.collection(object), object)
    }

    /// Recreates a recorded state here, with its statuses and owners. The writes go through
    /// admission, so load what would be denied before the guard starts.
    pub fn load(&self, file: &Path) {
        self.load_objects(objects_in(file));
    }

    /// Also keeps which object is older, which takes a second for each step in time.
    pub fn load_in_order(&self, file: &Path) {
        self.recreate_all(objects_in(file), true);
    }

    pub fn load_objects(&self, objects: Vec<Value>) {
        self.recreate_all(objects, false);
    }

    fn recreate_all(&self, mut waiting: Vec<Value>, keeps_order: bool) {
        let made = |object: &Value| object["metadata"]["creationTimestamp"].to_string();
        waiting.sort_by_key(made);
        let (mut uids, mut last_made) = (HashMap::new(), None);
        while !waiting.is_empty() {
            let is_waiting =
                |uid: &Value| waiting.iter().any(|other| other["metadata"]["uid"] == *uid);
            let next = waiting.iter().position(|object| {
                let owners = object["metadata"]["ownerReferences"].as_array();
                !owners.into_iter().flatten().any(|owner| is_waiting(&owner["uid"]))
            });
            let object = waiting.remove(next.expect("the owners form a cycle"));
            if last_made.replace(made(&object)).is_some_and(|at| keeps_order && at != made(&object))
            {
                let second = Timestamp::now().as_second();
                wait_until("the next second", || Timestamp::now().as_second() > second);
            }
            uids.insert(object["metadata"]["uid"].clone(), self.recreate(object, &uids));
        }
    }

    /// Returns the new UID.
    fn recreate(&self, mut object: Value, uids: &HashMap<Value, Value>) -> Value {
        let assigned = json!({ "namespace": null, "uid": null, "resourceVersion": null });
        json_patch::merge(&mut object["metadata"], &assigned);
        let owners = object["metadata"].get_mut("ownerReferences").and_then(Value::as_array_mut);
        for owner in owners.into_iter().flatten() {
            owner["uid"] = uids.get(&owner["uid"]).unwrap_or(&owner["uid"]).clone();
        }
        let created = self.create(&object).unwrap();
        if object["status"].is_object() && created["status"] != object["status"] {
            let name = created["metadata"]["name"].as_str().unwrap();
            let path = format!("{}/{name}/status", self.collection(&object));
            self.cluster.request("PATCH", &path, &json!({ "status": object["status"] })).unwrap();
        }
        created["metadata"]["uid"].clone()
    }

    fn collection(&self, object: &Value) -> String {
        let (version, kind) =
            (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
        let root = if version.contains('/') { "apis" } else { "api" };
        let scope = if kind.starts_with("Cluster") {
            String::new()
        } else {
            format!("/namespaces/{}", self.name)
        };
        format!("/{root}/{version}{scope}/{}s", kind.to_lowercase())
    }
}

pub fn objects_in(file: &Path) -> Vec<Value> {
    objects(&std::fs::read_to_string(file).unwrap())
}

/// The objects in YAML documents or JSON, with a `List` unpacked.
pub fn objects(text: &str) -> Vec<Value> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(text).unwrap();
    let unpacked =
        |document: Value| document["items"].as_array().cloned().unwrap_or(vec![document]);
    documents.into_iter().flat_map(unpacked).filter(Value::is_object).collect()
}
