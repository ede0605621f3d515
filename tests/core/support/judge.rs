//! Judging several YAML documents as one complete set, and asserting on what comes out.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rollout_guard::argo::{
    ArgoVersion, Kind, Labels, Object, ObjectRef, ReplicaSet, Rollout, Template, Version,
};
use rollout_guard::assess::retry::Retry;
use rollout_guard::assess::rollback::Revision;
use rollout_guard::audit::{Audit, Inventory};
use rollout_guard::check::{Check, Input, Selection};
use rollout_guard::files::parse_documents;
use rollout_guard::policy::{Config, Judge};
use rollout_guard::rules::{Finding, Level, fold_repeats, judge_retry};

/// The version that a test means unless it names one.
pub const ARGO: &str = "1.9.1";
/// The last release of each minor version that the model describes.
pub const EVERY_ARGO: [&str; 6] = ["1.5.1", "1.6.6", "1.7.2", "1.8.3", "1.9.1", "1.10.0"];

/// From `"1.8.1"` or `"unknown"`.
pub fn argo(version: &str) -> ArgoVersion {
    match version {
        "unknown" => ArgoVersion::Unknown,
        _ => version.parse::<Version>().expect("a version").into(),
    }
}

pub fn judge<'a>(version: &str, config: &'a Config) -> Judge<'a> {
    Judge { config, version: argo(version), today: jiff::civil::date(2026, 6, 1) }
}

pub fn findings(yaml: &str) -> Findings {
    findings_on(ARGO, yaml)
}

pub fn findings_on(version: &str, yaml: &str) -> Findings {
    Set::read(yaml).judge(version, &Config::default())
}

/// For neighbours, and for what is gone once the text is parsed.
pub fn check_as_file(yaml: &str, judge: Judge<'_>) -> Vec<Finding> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml).unwrap();
    let paths = &[file.path().to_owned()];
    let selection = Selection { paths, excluded: &[], namespace: "demo", version: judge.version };
    let report = Check { selection, judge, lowest: Level::Advice }.report(&Input::read(selection));
    assert!(report.errors.is_empty(), "{:?} in\n{yaml}", report.errors);
    report.entries.into_iter().map(|entry| entry.finding).collect()
}

/// The objects of a text, in the namespace `demo` unless they name another.
#[derive(Default)]
pub struct Set {
    pub objects: Vec<Object>,
    /// Each of `objects` as it is written.
    pub values: Vec<serde_json::Value>,
    pub templates: HashMap<ObjectRef, Arc<Template>>,
    pub replica_sets: Vec<ReplicaSet>,
    has_neighbours: bool,
    yaml: String,
}

impl Set {
    pub fn read(yaml: &str) -> Self {
        let mut set = Self { yaml: yaml.to_owned(), ..Self::default() };
        for value in parse_documents(yaml).unwrap_or_else(|error| panic!("{error} in\n{yaml}")) {
            let kind = value["kind"].as_str().unwrap_or_default();
            if kind == "ReplicaSet" {
                set.replica_sets.push(ReplicaSet::from_json(&value.to_string()).expect(yaml));
            }
            let Some(kind) = Kind::from_name(kind) else {
                set.has_neighbours |= !matches!(kind, "ReplicaSet" | "Namespace");
                continue;
            };
            let object = Object::from_value(kind, "demo", &value).expect(yaml);
            if let Object::Template(template) = &object {
                set.templates.insert(template.id.clone(), Arc::clone(template));
            }
            set.objects.push(object);
            set.values.push(value);
        }
        set
    }

    /// A Rollout whose status is as a retry leaves it is judged as that retry.
    pub fn judge(&self, version: &str, config: &Config) -> Findings {
        let judge = judge(version, config);
        let input = format!("On Argo {version}:\n{}", self.yaml);
        if self.has_neighbours {
            return Findings { all: check_as_file(&self.yaml, judge), input };
        }
        let (templates, labels) = (&self.templates, &Labels::new());
        let judgements = self.objects.iter().map(|object| match object {
            Object::Rollout(it) if it.status.aborted_at.is_some() && !it.status.abort => {
                judge.apply(self.retry(it, judge.version), &it.metadata, templates, labels)
            }
            _ => {
                let all = judge.judge(object, templates, labels).expect("small enough to judge");
                let quick = judge.judge_without_advice(object, templates, labels).unwrap();
                let shown =
                    Vec::from_iter(all.findings.iter().filter(|it| it.level >= Level::Warn));
                assert_eq!(format!("{:?}", quick.findings), format!("{shown:?}"));
                all
            }
        });
        Findings {
            all: fold_repeats(judgements.flat_map(|judgement| judgement.findings).collect()),
            input,
        }
    }

    /// What `audit` finds in the history of a cluster that holds these objects.
    pub fn history(&self, version: &str, config: &Config) -> Vec<Finding> {
        let mut inventory = Inventory::new(argo(version));
        for kind in Kind::ALL {
            for value in self.values.iter().filter(|value| value["kind"] == kind.name()) {
                let mut stored = value.clone();
                stored["metadata"]["namespace"] = "demo".into();
                inventory.add(Object::from_value(kind, "", &stored).unwrap(), true);
            }
        }
        let revision =
            |it: &ReplicaSet| Revision { replica_set: it.clone(), has_wanted_pods: false };
        for rollout in inventory.wanting_replica_sets().cloned().collect::<Vec<_>>() {
            inventory.set_revisions(&rollout.id, self.replica_sets.iter().map(revision).collect());
        }
        let report =
            Audit { judge: judge(version, config), lowest: Level::Advice }.report(&inventory);
        let findings = report.entries.into_iter().map(|entry| entry.finding);
        findings.filter(|finding| finding.rule.is_about_history()).collect()
    }

    fn retry(&self, rollout: &Rollout, version: ArgoVersion) -> Vec<Finding> {
        let as_run = |object: &Object| match object {
            Object::Run(run) => Some(Arc::clone(run)),
            _ => None,
        };
        let runs: Vec<_> = self.objects.iter().filter_map(as_run).collect();
        let name = rollout.new_replica_set_name();
        let replica_set = self.replica_sets.iter().find(|it| it.metadata.name == name);
        judge_retry(Retry { rollout, runs: &runs, replica_set }, version)
    }
}

/// Advice included, with repeats folded as `check` folds them. A failed assertion prints the input.
pub struct Findings {
    pub all: Vec<Finding>,
    input: String,
}

impl Findings {
    pub fn of(&self, rule: &str) -> Vec<&Finding> {
        assert!(rollout_guard::rules::Rule::find(rule).is_some(), "no rule is named {rule}");
        self.all.iter().filter(|finding| finding.rule.id == rule).collect()
    }

    /// The rule's one finding, whatever the other rules say.
    #[track_caller]
    pub fn one(&self, rule: &str, level: Level) -> &Finding {
        match self.of(rule)[..] {
            [finding] if finding.level == level => finding,
            _ => panic!("expected one {rule} at {level}\n{self}"),
        }
    }

    /// The rule's one finding, with no other at warn or above.
    #[track_caller]
    pub fn only(&self, rule: &str, level: Level) -> &Finding {
        let is_other = |finding: &Finding| finding.rule.id != rule && finding.level >= Level::Warn;
        assert!(!self.all.iter().any(is_other), "expected only {rule}\n{self}");
        self.one(rule, level)
    }

    #[track_caller]
    pub fn assert_lacks(&self, rule: &str) {
        assert!(self.of(rule).is_empty(), "expected no {rule}\n{self}");
    }

    /// Nothing at warn or above.
    #[track_caller]
    pub fn assert_quiet(&self) {
        assert!(self.all.iter().all(|it| it.level < Level::Warn), "expected no warning\n{self}");
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { rule, level, object, path, message, fix, .. } in &self.all {
            writeln!(f, "{level} [{}] {object} {path}: {message}\nfix: {fix}", rule.id)?;
        }
        f.write_str(&self.input)
    }
}

/// Asserts that the message or the fix has these words.
#[track_caller]
pub fn assert_says(finding: &Finding, words: &str) {
    let text = format!("{}\nfix: {}", finding.message, finding.fix);
    assert!(text.contains(words), "expected {words:?} in:\n{text}");
}
