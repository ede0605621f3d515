//! Where a reference finds its template: in the input, in the files for reference, or in a cluster.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::index::{Index, SeenFrom};
use super::input::{ArgoItem, Input, Item};
use super::key::Key;
use crate::argo::{
    Lookup, Object, ObjectRef, Site, Template, TemplateRef, Templates, has_variable,
};

type Fetched = HashMap<ObjectRef, Option<Arc<Template>>>;

pub(super) struct Catalogue<'a> {
    checked: Index<'a>,
    for_reference: Index<'a>,
    fetched: &'a Fetched,
}

/// The catalogue as one file sees it.
pub(super) struct View<'a> {
    checked: SeenFrom<'a>,
    for_reference: SeenFrom<'a>,
    fetched: &'a Fetched,
}

impl<'a> Catalogue<'a> {
    pub fn of(input: &'a Input) -> Self {
        Self {
            checked: Index::of(&input.files),
            for_reference: Index::of(&input.surroundings.files),
            fetched: &input.surroundings.fetched_templates,
        }
    }

    pub fn seen_from(&'a self, file: &'a Path) -> View<'a> {
        View {
            checked: self.checked.seen_from(file),
            for_reference: self.for_reference.seen_from(file),
            fetched: self.fetched,
        }
    }
}

impl Templates for View<'_> {
    fn find(&self, id: &ObjectRef) -> Lookup {
        let own = self.checked.find(id);
        self.in_place_of(&own, id).unwrap_or(own)
    }
}

impl View<'_> {
    /// `None` if the template is not among the checked objects.
    pub fn key_of(&self, id: &ObjectRef) -> Option<Key> {
        let is_outside = self.in_place_of(&self.checked.find(id), id).is_some();
        self.checked.key_of(id).filter(|_| !is_outside)
    }

    /// The template as a file has it, checked or for reference.
    pub fn item<'i>(&self, input: &'i Input, id: &ObjectRef) -> Option<&'i ArgoItem> {
        let (files, key) = match self.key_of(id) {
            Some(key) => (&input.files, key),
            None => (&input.surroundings.files, self.for_reference.key_of(id)?),
        };
        match files.get(key.file)?.items.get(key.item)? {
            (_, Item::Argo(item)) => Some(item),
            _ => None,
        }
    }

    /// The input is what will be applied, so its `own` gives way only where it is absent or a guess.
    fn in_place_of(&self, own: &Lookup, id: &ObjectRef) -> Option<Lookup> {
        if matches!(own, Lookup::Found(_) | Lookup::Unknown) {
            return None;
        }
        match (own, self.for_reference.find(id)) {
            (Lookup::Missing, Lookup::Missing) => self.fetched.get(id)?.clone().map(Lookup::Found),
            (Lookup::Missing, other) | (_, other @ Lookup::Found(_)) => Some(other),
            _ => None,
        }
    }
}

impl Input {
    /// The templates that the checked objects reach, that no file has and no cluster was asked for.
    pub(crate) fn missing_templates(&self) -> BTreeSet<ObjectRef> {
        let catalogue = Catalogue::of(self);
        let (mut missing, mut seen) = (BTreeSet::new(), HashSet::new());
        for (_, file, item) in self.argo_items() {
            let Ok(object) = &item.object else { continue };
            let (templates, namespace) = (catalogue.seen_from(file.path()), &item.id.namespace);
            // What a cluster template nests by namespaced name depends on who calls it.
            let has_namespace = item.id.kind.is_namespaced();
            let mut open = references(object);
            while let Some(reference) = open.pop() {
                let id = reference.target(namespace);
                match templates.find(&id) {
                    _ if !has_namespace && !reference.cluster_scope => {}
                    Lookup::Found(it) | Lookup::Guessed(it) => {
                        if seen.insert((Arc::as_ptr(&it), has_namespace, namespace)) {
                            open.extend(it.spec.templates.iter().cloned());
                        }
                    }
                    Lookup::Missing if has_variable(&id.name) || has_variable(&id.namespace) => {}
                    Lookup::Missing if !catalogue.fetched.contains_key(&id) => {
                        missing.insert(id);
                    }
                    Lookup::Missing | Lookup::Unknown => {}
                }
            }
        }
        missing
    }
}

fn references(object: &Object) -> Vec<TemplateRef> {
    let at = |sites: Vec<Site<'_>>| sites.iter().flat_map(|it| it.references.to_vec()).collect();
    match object {
        Object::Template(template) => template.spec.templates.clone(),
        Object::Rollout(rollout) => at(rollout.sites()),
        Object::Experiment(experiment) if !object.is_made_by_argo() => at(experiment.sites()),
        Object::Experiment(_) | Object::Run(_) => Vec::new(),
    }
}
