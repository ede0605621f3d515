//! What a Flux Kustomization or HelmRelease deploys.

use serde_json::{Value, json};

use super::{Pointer, text_of};
use crate::argo::FieldPath;
use crate::render::chart::Chart;
use crate::render::library::{items, word};
use crate::render::target::{Release, Target, Values};
use crate::text::{printable, quoted};

impl Pointer<'_> {
    pub(super) fn flux(&self) -> Option<Target> {
        let spec = &self.object["spec"];
        self.is_local(&spec["sourceRef"]).then_some(())?;
        let (_, folder) = self.folder(spec.get("path").unwrap_or(&json!(".")))?;
        let variables = spec["postBuild"]["substitute"].as_object().into_iter().flatten();
        Some(Target {
            namespace: word(&spec["targetNamespace"]).map(Into::into),
            forces_namespace: true,
            variables: variables.map(|(name, value)| (name.clone(), text_of(value))).collect(),
            has_unseen_variables: !items(&spec["postBuild"]["substituteFrom"]).is_empty(),
            ..self.overlay(&folder, spec, true)?
        })
    }

    pub(super) fn helm_release(&self) -> Option<Target> {
        let spec = &self.object["spec"];
        let wanted = &spec["chart"]["spec"];
        self.is_local(&wanted["sourceRef"]).then_some(())?;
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

    /// A GitRepository that the input does not define is taken to be this one.
    fn is_local(&self, source: &Value) -> bool {
        let named = self.repositories.iter().filter(|it| it["metadata"]["name"] == source["name"]);
        let is_this = named.map(|it| self.is_this_repository(&it["spec"]["url"]));
        source["kind"] == "GitRepository" && is_this.reduce(|any, one| any || one) != Some(false)
    }
}
