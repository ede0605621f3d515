//! The labels of an object's namespace, as far as they are known.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::input::{File, Input, Item};
use super::surroundings::Surroundings;
use crate::argo::{Labels, ObjectRef, has_variable};

/// Kubernetes gives it to every namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub(super) struct Namespaces<'a> {
    checked: Definitions<'a>,
    for_reference: Definitions<'a>,
    surroundings: &'a Surroundings,
}

/// Those of each Namespace, sorted by path.
struct Definitions<'a>(HashMap<&'a str, Vec<(&'a Path, &'a Labels)>>);

impl<'a> Namespaces<'a> {
    pub fn of(input: &'a Input) -> Self {
        let surroundings = &input.surroundings;
        let checked = Definitions::of(&input.files);
        Self { checked, for_reference: Definitions::of(&surroundings.files), surroundings }
    }

    /// A namespace that nothing describes has only the label that Kubernetes adds.
    pub fn labels(&self, object: &ObjectRef, file: &Path) -> Labels {
        let name = &object.namespace;
        let described = self.described(name, file).filter(|_| object.kind.is_namespaced());
        let mut labels = described.cloned().unwrap_or_default();
        if !name.is_empty() {
            labels.insert(NAME_LABEL.to_owned(), name.clone());
        }
        labels
    }

    /// Whether [`Self::labels`] is sure of this label, or of its absence.
    pub fn knows(&self, label: &str, object: &ObjectRef, file: &Path) -> bool {
        let described = self.described(&object.namespace, file);
        match label {
            NAME_LABEL if object.namespace.is_empty() => {
                described.is_some_and(|labels| labels.contains_key(label))
            }
            NAME_LABEL => !has_variable(&object.namespace),
            _ => described.is_some(),
        }
    }

    fn described(&self, name: &str, file: &Path) -> Option<&'a Labels> {
        (self.checked.nearest(name, file))
            .or_else(|| self.for_reference.nearest(name, file))
            .or(self.surroundings.assumed_labels.as_ref())
            .or_else(|| self.surroundings.fetched_labels.get(name))
    }
}

impl<'a> Definitions<'a> {
    fn of(files: &'a [File]) -> Self {
        let mut by_name: HashMap<&str, Vec<(&Path, &Labels)>> = HashMap::new();
        for file in files {
            for (_, item) in &file.items {
                if let Item::Namespace { name, labels } = item {
                    by_name.entry(name).or_default().push((file.path(), labels));
                }
            }
        }
        by_name.values_mut().for_each(|definitions| definitions.sort());
        Self(by_name)
    }

    fn nearest(&self, name: &str, file: &Path) -> Option<&'a Labels> {
        let definitions = self.0.get(name)?;
        let after = definitions.partition_point(|(path, _)| *path < file);
        let neighbours = definitions.iter().skip(after.saturating_sub(1)).take(2);
        let shared = |path: &Path| path.iter().zip(file).take_while(|(a, b)| a == b).count();
        neighbours.max_by_key(|(path, _)| shared(path)).map(|(_, labels)| *labels)
    }
}

impl Input {
    /// The namespaces of checked objects that nothing describes. An empty name stands for none.
    pub(crate) fn unknown_namespaces(&self) -> BTreeSet<String> {
        let namespaces = Namespaces::of(self);
        let unknown = self.argo_items().filter(|(_, file, item)| {
            item.id.kind.is_namespaced()
                && !has_variable(&item.id.namespace)
                && namespaces.described(&item.id.namespace, file.path()).is_none()
        });
        unknown.map(|(.., item)| item.id.namespace.clone()).collect()
    }
}
