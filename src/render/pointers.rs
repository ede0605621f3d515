//! Argo CD Applications, and Flux Kustomizations and HelmReleases, that deploy a local path.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::chart::Chart;
use super::library::{Library, canonical, files_below, is_yaml, items, word};
use super::overlay::{Overlay, kustomization_in};
use super::target::{Recipe, Release, Target, Values};
use crate::argo::{FieldPath, Kind};
use crate::files::read_text;
use crate::text::{printable, quoted};

/// The keys that Argo CD's `kustomize` and Flux's `spec` share with a kustomization.
const WRAPPED: [&str; 4] = ["components", "namePrefix", "nameSuffix", "patches"];

pub(super) fn may_point(text: &str) -> bool {
    text.contains("toolkit.fluxcd.io") || text.contains("repoURL") && text.contains(Kind::GROUP)
}

/// `is_input` tells whether a file is among those to check.
pub(super) fn targets_in(
    file: &Path,
    is_input: &dyn Fn(&Path) -> bool,
    library: &Library,
) -> Vec<Target> {
    let (text, top) = (library.text(file), library.top(file));
    let mut targets = Vec::new();
    for (document, object) in text.documents().unwrap_or_default().iter().enumerate() {
        let pointer = Pointer { file, document, object, top: &top, is_input, library };
        let group = word(&object["apiVersion"]).and_then(|it| it.split('/').next());
        let kind = word(&object["kind"]).unwrap_or_default();
        let found = match (group.unwrap_or_default(), kind) {
            (Kind::GROUP, "Application") => pointer.application(),
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Vec::from_iter(pointer.flux()),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Vec::from_iter(pointer.helm_release()),
            _ => continue,
        };
        targets.extend(found.into_iter().map(|target| Target {
            name: format!("{} ({kind} {})", target.name, pointer.name()),
            file: file.to_owned(),
            ..target
        }));
    }
    targets
}

struct Pointer<'a> {
    file: &'a Path,
    document: usize,
    object: &'a Value,
    top: &'a Path,
    is_input: &'a dyn Fn(&Path) -> bool,
    library: &'a Library,
}

impl Pointer<'_> {
    fn name(&self) -> &str {
        word(&self.object["metadata"]["name"]).unwrap_or_default()
    }

    /// The root that the path starts from, and the folder. A copy of a repository has no `.git`, so
    /// each folder above the file may be its root.
    fn folder(&self, path: &Value) -> Option<(PathBuf, PathBuf)> {
        let path = path.as_str()?.trim_start_matches('/');
        let mut roots: Vec<_> = self.file.ancestors().skip(1).collect();
        roots.retain(|root| root.starts_with(self.top));
        roots.into_iter().rev().find_map(|root| {
            let folder = root.join(path).canonicalize().ok()?;
            (folder.is_dir() && folder.starts_with(self.top)).then(|| (root.to_owned(), folder))
        })
    }

    /// A fork has another owner, and a mirror another host, so only the last part of a name counts.
    fn is_this_repository(&self, url: &Value) -> bool {
        let last = |url: &str| {
            let url = url.trim().trim_end_matches('/').trim_end_matches(".git");
            url.rsplit(['/', ':']).next().unwrap_or_default().to_lowercase()
        };
        let config = read_text(&self.top.join(".git/config")).map(|it| it.text).unwrap_or_default();
        let remotes = config.lines().filter_map(|line| line.trim().strip_prefix("url = "));
        let remotes: Vec<_> = remotes.map(last).collect();
        remotes.is_empty() || word(url).is_some_and(|url| remotes.contains(&last(url)))
    }

    fn application(&self) -> Vec<Target> {
        let spec = &self.object["spec"];
        let sources = items(&spec["sources"]).iter().enumerate();
        let mut sources: Vec<_> =
            sources.map(|(at, it)| (it, FieldPath::of("spec.sources").index(at))).collect();
        if sources.is_empty() {
            sources.push((&spec["source"], FieldPath::of("spec.source")));
        }
        let target = |(source, place): (&Value, FieldPath)| {
            let is_local = source["chart"].is_null() && source["plugin"].is_null();
            let (root, folder) = self.folder(&source["path"]).filter(|_| is_local)?;
            self.is_this_repository(&source["repoURL"]).then_some(())?;
            let is_overlay = kustomization_in(&folder, self.library).is_some();
            let mut target = match Chart::at(&folder, self.library) {
                Some(chart) if !is_overlay || source["helm"].is_object() => {
                    self.argo_release(chart, &source["helm"], place.at("helm"), &root)
                }
                // Its patterns are not followed, so its files are read as they are.
                _ if ["include", "exclude"].iter().any(|it| !source["directory"][it].is_null()) => {
                    return None;
                }
                _ => {
                    let recurses = source["directory"]["recurse"] == true;
                    self.overlay(&folder, &source["kustomize"], recurses)?
                }
            };
            let forced = word(&source["kustomize"]["namespace"]);
            target.forces_namespace = forced.is_some();
            target.namespace = forced.or(word(&spec["destination"]["namespace"])).map(Into::into);
            Some(target)
        };
        sources.into_iter().filter_map(target).collect()
    }

    fn argo_release(&self, chart: Chart, helm: &Value, place: FieldPath, root: &Path) -> Target {
        let file = |name: &str| match name.split_once('/') {
            Some((first, rest)) if first.is_empty() || first.starts_with('$') => root.join(rest),
            _ => chart.folder.join(name),
        };
        let mut files: Vec<_> =
            items(&helm["valueFiles"]).iter().filter_map(word).map(file).collect();
        files.retain(|file| file.exists() || helm["ignoreMissingValueFiles"] != true);
        let mut values: Vec<_> = files.iter().map(|file| Values::file(file)).collect();
        values.extend(match &helm["valuesObject"] {
            Value::Object(_) => Some(self.inline(place.at("valuesObject"))),
            _ => word(&helm["values"]).map(|text| Values::Text(text.to_owned())),
        });
        let setting = |parameter: &Value| {
            let flag = if parameter["forceString"] == true { "--set-string" } else { "--set" };
            let value = text_of(&parameter["value"]);
            let is_list = value.starts_with('{') && value.ends_with('}');
            let value = if is_list { value } else { value.replace("\\,", ",").replace(',', "\\,") };
            Some(format!("{flag}={}={value}", word(&parameter["name"])?))
        };
        let settings = items(&helm["parameters"]).iter().filter_map(setting).collect();
        let name = Some(word(&helm["releaseName"]).unwrap_or(self.name()).to_owned());
        let mut target = self.release(Release { chart, name, values, settings });
        if !items(&helm["fileParameters"]).is_empty() {
            target.problem = Some("its fileParameters are not followed".to_owned());
        }
        target
    }

    fn flux(&self) -> Option<Target> {
        let spec = &self.object["spec"];
        (spec["sourceRef"]["kind"] == "GitRepository").then_some(())?;
        let (_, folder) = self.folder(spec.get("path").unwrap_or(&json!(".")))?;
        let variables = spec["postBuild"]["substitute"].as_object().into_iter().flatten();
        Some(Target {
            namespace: word(&spec["targetNamespace"]).map(Into::into),
            forces_namespace: true,
            variables: variables.map(|(name, value)| (name.clone(), text_of(value))).collect(),
            ..self.overlay(&folder, spec, true)?
        })
    }

    fn helm_release(&self) -> Option<Target> {
        let spec = &self.object["spec"];
        let wanted = &spec["chart"]["spec"];
        (wanted["sourceRef"]["kind"] == "GitRepository").then_some(())?;
        let (root, folder) = self.folder(&wanted["chart"])?;
        let files = items(&wanted["valuesFiles"]).iter().filter_map(word);
        let mut files: Vec<_> = files.map(|name| root.join(name.trim_start_matches('/'))).collect();
        files.retain(|file| file.exists() || wanted["ignoreMissingValuesFiles"] != true);
        let mut values: Vec<_> = files.iter().map(|file| Values::file(file)).collect();
        values
            .extend(spec["values"].is_object().then(|| self.inline(FieldPath::of("spec.values"))));

        let namespace = word(&spec["targetNamespace"]);
        let prefix = namespace.map(|namespace| format!("{namespace}-")).unwrap_or_default();
        let name = word(&spec["releaseName"]).map_or(prefix + self.name(), str::to_owned);
        let chart = Chart::at(&folder, self.library)?;
        let mut target = self.release(Release { name: Some(name), ..Release::of(chart, values) });
        target.namespace =
            namespace.or(word(&self.object["metadata"]["namespace"])).map(Into::into);
        if let Some(from) = items(&spec["valuesFrom"]).iter().find(|it| it["optional"] != true) {
            let [kind, name] = ["kind", "name"].map(|key| word(&from[key]).unwrap_or_default());
            target.problem = Some(format!(
                "it takes values from {} {}; name the chart and its values in the config's render list",
                printable(kind),
                quoted(name)
            ));
        }
        if !items(&spec["postRenderers"]).is_empty() {
            target.problem = Some("its postRenderers are not followed".to_owned());
        }
        Some(target)
    }

    fn inline(&self, place: FieldPath) -> Values {
        Values::In { file: self.file.to_owned(), part: Some((self.document, place)) }
    }

    /// A pull request must not be able to have a file of the machine printed.
    fn release(&self, release: Release) -> Target {
        let outside = release.values_files().find(|file| !file.starts_with(self.top));
        let problem = outside.map(|_| "one of its values files is outside the repository".into());
        let target = Target::new(Recipe::Release(release), self.file.to_owned(), self.library);
        Target { problem, ..target }
    }

    fn overlay(&self, folder: &Path, settings: &Value, recurses: bool) -> Option<Target> {
        let given = WRAPPED.iter().filter(|key| !settings[key].is_null());
        let mut wrapper: Map<_, _> = given.map(|it| ((*it).into(), settings[it].clone())).collect();
        let overlay = match kustomization_in(folder, self.library) {
            Some(_) if wrapper.is_empty() => Overlay::at(folder, self.library),
            own => {
                let resources =
                    own.map_or_else(|| self.contents(folder, recurses), |_| vec![".".into()]);
                (!resources.is_empty()).then_some(())?;
                wrapper.insert("resources".into(), resources.into());
                Overlay::wrapped(folder, wrapper.into(), self.file, self.library)
            }
        };
        Some(Target::new(Recipe::Overlay(overlay), self.file.to_owned(), self.library))
    }

    /// What a folder with no kustomization deploys: its files of ours, and the kustomizations below it.
    /// A file that does not parse is left to be read as it is, which says what is wrong.
    fn contents(&self, folder: &Path, recurses: bool) -> Vec<String> {
        let is_checked = (self.is_input)(folder);
        let mut contents = Vec::new();
        for file in files_below(folder).into_iter().filter(|file| is_yaml(file)) {
            let between: Vec<_> = file.ancestors().skip(1).take_while(|it| *it != folder).collect();
            if !recurses && !between.is_empty()
                || is_checked && !(self.is_input)(&canonical(&file))
                || between.iter().any(|it| it.join("Chart.yaml").is_file())
            {
                continue;
            }
            let base = between.iter().rev().find(|it| kustomization_in(it, self.library).is_some());
            let is_ours = || {
                let text = self.library.text(&file);
                text.documents().is_ok() && !text.objects().is_empty()
            };
            let path = base.copied().or_else(|| is_ours().then_some(&file));
            contents
                .extend(path.and_then(|it| Some(it.strip_prefix(folder).ok()?.to_str()?.into())));
        }
        contents.dedup();
        contents
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
