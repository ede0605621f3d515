//! What an Argo CD Application deploys.

use std::path::Path;

use serde_json::Value;

use super::application_set::is_unfilled;
use super::{Pointer, text_of};
use crate::argo::FieldPath;
use crate::render::chart::Chart;
use crate::render::library::{items, word};
use crate::render::overlay::kustomization_in;
use crate::render::target::{Release, Target, Values};

impl Pointer<'_> {
    pub(super) fn application(&self) -> Vec<Target> {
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
                _ if self.document.is_none() && is_unfilled(&source["kustomize"]) => return None,
                _ => {
                    let recurses = source["directory"]["recurse"] == true;
                    // Argo CD builds no kustomization that lies below a plain folder.
                    let target = self.overlay(&folder, &source["kustomize"], recurses);
                    target.filter(|it| is_overlay || !it.has_bases())?
                }
            };
            let forced = word(&source["kustomize"]["namespace"]);
            target.forces_namespace = forced.is_some();
            target.namespace = forced.or(word(&spec["destination"]["namespace"])).map(Into::into);
            Some(self.named("Application", target))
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
        if self.document.is_none() && is_unfilled(helm) {
            let why = "its values depend on a generator or a template function that is not followed; \
                       name the chart and its values in the config's render list";
            target.problem = Some(why.to_owned());
        }
        target
    }
}
