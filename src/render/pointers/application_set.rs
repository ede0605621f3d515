//! The Applications of an ApplicationSet, as far as the repository tells.

use std::collections::BTreeMap;
use std::path::Path;

use ignore::WalkBuilder;
use ignore::gitignore::GitignoreBuilder;
use serde_json::{Value, json};

use super::{Pointer, text_of};
use crate::render::library::{items, word};
use crate::render::target::Target;

/// A matrix multiplies.
const MAX_APPLICATIONS: usize = 1000;

/// By the name that a template knows each by, less a leading dot.
type Parameters = BTreeMap<String, String>;

impl Pointer<'_> {
    pub(super) fn application_set(&self) -> Vec<Target> {
        let spec = &self.object["spec"];
        let generators = items(&spec["generators"]).iter();
        let all: Vec<_> = generators.flat_map(|it| self.generate(it)).collect();
        let is_followed = all.len() <= MAX_APPLICATIONS && spec["templatePatch"].is_null();
        let all = if is_followed { all } else { vec![Parameters::new()] };

        let mut applications = Vec::new();
        for parameters in all {
            let application = filled(&spec["template"], &parameters);
            let known = |pointer| application.pointer(pointer).filter(|it| !is_unfilled(it));
            let application = json!({
                "metadata": {"name": known("/metadata/name").unwrap_or(&self.name().into())},
                "spec": {
                    "destination": {"namespace": known("/spec/destination/namespace")},
                    "source": application["spec"]["source"],
                    "sources": application["spec"]["sources"],
                },
            });
            if !applications.contains(&application) {
                applications.push(application);
            }
        }
        let targets = |object| Pointer { object, document: None, ..*self }.application();
        applications.iter().flat_map(targets).collect()
    }

    /// A generator that asks a cluster or a service gives one Application, and no parameters.
    fn generate(&self, generator: &Value) -> Vec<Parameters> {
        let unknown = || vec![Parameters::new()];
        let (list, git) = (&generator["list"]["elements"], &generator["git"]);
        if !generator["selector"].is_null() {
            unknown()
        } else if !items(list).is_empty() {
            items(list).iter().map(flattened).collect()
        } else if git.is_object() && self.is_this_repository(&git["repoURL"]) {
            self.in_git(git)
        } else if let [first, second] = items(&generator["matrix"]["generators"]) {
            let pairs = self.generate(first).into_iter().flat_map(|first| {
                let seconds = self.generate(&filled(second, &first)).into_iter();
                seconds.map(move |second| second.into_iter().chain(first.clone()).collect())
            });
            pairs.take(MAX_APPLICATIONS + 1).collect()
        } else {
            unknown()
        }
    }

    fn in_git(&self, git: &Value) -> Vec<Parameters> {
        let wants_folders = git["files"].is_null();
        let mut entries = items(&git[if wants_folders { "directories" } else { "files" }]).to_vec();
        entries.sort_by_key(|entry| entry["exclude"] == true);
        let mut patterns = GitignoreBuilder::new(self.top);
        for entry in &entries {
            let not = if entry["exclude"] == true { "!" } else { "" };
            let path = word(&entry["path"]).unwrap_or_default().trim_start_matches("./");
            let _ = patterns.add_line(None, &format!("{not}/{path}"));
        }
        let Ok(patterns) = patterns.build() else { return Vec::new() };
        let mut walk = WalkBuilder::new(self.top);
        let paths = walk.sort_by_file_name(Ord::cmp).build().flatten().map(|it| it.into_path());
        let paths = paths.filter(|path| {
            path.is_dir() == wants_folders && patterns.matched(path, wants_folders).is_ignore()
        });
        let mut all = Vec::new();
        for path in paths {
            let folder = if wants_folders { &path } else { path.parent().unwrap_or(&path) };
            let mut known = of_folder(folder.strip_prefix(self.top).unwrap_or(folder));
            known.extend(flattened(&json!({"values": git["values"]})));
            if !wants_folders {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                known.insert("path.filename".to_owned(), name.into_owned());
            }
            let text = self.library.text(&path);
            let content = text.first().1;
            let contents = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
            all.extend(
                contents.iter().map(|it| flattened(it).into_iter().chain(known.clone()).collect()),
            );
        }
        all
    }
}

/// With the names of both of Argo CD's template languages.
fn of_folder(folder: &Path) -> Parameters {
    let segments: Vec<_> = folder.iter().map(|it| it.to_string_lossy().into_owned()).collect();
    let (path, base) = (segments.join("/"), segments.last().cloned().unwrap_or_default());
    let normalized = base.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '.', "-");
    let mut parameters = Parameters::from([
        ("path".to_owned(), path.clone()),
        ("path.path".to_owned(), path),
        ("path.basename".to_owned(), base),
        ("path.basenameNormalized".to_owned(), normalized),
    ]);
    for (index, segment) in segments.into_iter().enumerate() {
        parameters.insert(format!("path[{index}]"), segment.clone());
        parameters.insert(format!("index .path.segments {index}"), segment);
    }
    parameters
}

fn flattened(value: &Value) -> Parameters {
    let entries = value.as_object().into_iter().flatten().flat_map(|(key, value)| match value {
        Value::Object(_) => {
            flattened(value).into_iter().map(|(below, it)| (format!("{key}.{below}"), it)).collect()
        }
        _ => vec![(key.clone(), text_of(value))],
    });
    entries.collect()
}

/// An action that does more than name a parameter is left as it is.
fn filled(template: &Value, parameters: &Parameters) -> Value {
    let fill = |piece: &str| {
        let (before, action) = piece.strip_suffix("}}")?.rsplit_once("{{")?;
        Some(format!("{before}{}", parameters.get(action.trim().trim_start_matches('.'))?))
    };
    match template {
        Value::String(text) => {
            let pieces = text.split_inclusive("}}");
            pieces.map(|it| fill(it).unwrap_or_else(|| it.to_owned())).collect::<String>().into()
        }
        Value::Array(items) => items.iter().map(|it| filled(it, parameters)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, it)| (key.clone(), filled(it, parameters))).collect()
        }
        other => other.clone(),
    }
}

/// Whether an action is left, other than one of Argo Rollouts' own.
pub(super) fn is_unfilled(value: &Value) -> bool {
    let text = value.to_string();
    text.split("{{").skip(1).any(|action| !action.trim_start().starts_with("args."))
}
