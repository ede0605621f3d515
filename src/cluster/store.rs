//! Templates and Rollouts in memory, with an index of who refers to whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::argo::{Object, ObjectRef, Rollout};

#[derive(Default)]
pub(super) struct Store {
    objects: HashMap<ObjectRef, Object>,
    /// By template. What a cluster template nests by namespaced name stands under no namespace.
    referrers: HashMap<ObjectRef, HashSet<ObjectRef>>,
}

impl Store {
    pub fn get(&self, id: &ObjectRef) -> Option<&Object> {
        self.objects.get(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &ObjectRef> {
        self.objects.keys()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    pub fn insert(&mut self, object: Object) {
        self.remove(object.id());
        for template in references(&object) {
            self.referrers.entry(template).or_default().insert(object.id().clone());
        }
        self.objects.insert(object.id().clone(), object);
    }

    pub fn remove(&mut self, id: &ObjectRef) {
        for template in self.objects.remove(id).iter().flat_map(references) {
            if self.referrers.get_mut(&template).is_some_and(|ids| ids.remove(id) && ids.is_empty())
            {
                self.referrers.remove(&template);
            }
        }
    }

    /// The Rollouts that use `template`, directly or through nested templates.
    pub fn users_of(&self, template: &ObjectRef) -> Vec<Arc<Rollout>> {
        let is_in_reach = |id: &&ObjectRef| {
            template.namespace.is_empty()
                || id.namespace.is_empty()
                || id.namespace == template.namespace
        };
        let mut seen = HashSet::from([template]);
        let mut waiting = vec![template];
        let mut users = Vec::new();
        while let Some(id) = waiting.pop() {
            let in_any_namespace = ObjectRef::new(id.kind, "", &id.name);
            let referrers = [id, &in_any_namespace].map(|key| self.referrers.get(key));
            for referrer in referrers.into_iter().flatten().flatten().filter(is_in_reach) {
                match self.objects.get(referrer) {
                    _ if !seen.insert(referrer) => {}
                    Some(Object::Rollout(rollout)) => users.push(Arc::clone(rollout)),
                    _ => waiting.push(referrer),
                }
            }
        }
        users
    }
}

fn references(object: &Object) -> Vec<ObjectRef> {
    let namespace = &object.id().namespace;
    match object {
        Object::Template(template) => {
            template.spec.templates.iter().map(|it| it.target(namespace)).collect()
        }
        Object::Rollout(rollout) => {
            let sites = rollout.sites();
            sites
                .iter()
                .flat_map(|site| site.references.iter())
                .map(|it| it.target(namespace))
                .collect()
        }
        Object::Experiment(_) | Object::Run(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::argo::Kind;

    fn referring(kind: Kind, namespace: &str, name: &str, to: &str, cluster_scope: bool) -> Object {
        let templates = json!([{"templateName": to, "clusterScope": cluster_scope}]);
        let spec = json!({"templates": templates, "strategy": {"canary": {"analysis": {"templates": templates}}}});
        Object::from_value(kind, namespace, &json!({"metadata": {"name": name}, "spec": spec}))
            .unwrap()
    }

    #[test]
    fn users_are_found_through_nesting_and_forgotten_with_their_references() {
        let mut store = Store::default();
        store.insert(referring(Kind::ClusterAnalysisTemplate, "", "outer", "inner", false));
        store.insert(referring(Kind::Rollout, "a", "shop", "outer", true));
        store.insert(referring(Kind::Rollout, "b", "blog", "outer", true));
        let users = |store: &Store, kind, name| {
            let users = store.users_of(&ObjectRef::new(kind, "a", name));
            let mut names: Vec<String> = users.iter().map(|user| user.id.name.clone()).collect();
            names.sort();
            names
        };
        assert_eq!(users(&store, Kind::AnalysisTemplate, "inner"), ["shop"]);
        assert_eq!(users(&store, Kind::ClusterAnalysisTemplate, "outer"), ["blog", "shop"]);

        store.insert(referring(Kind::Rollout, "a", "shop", "other", false));
        assert_eq!(users(&store, Kind::ClusterAnalysisTemplate, "outer"), ["blog"]);
        for id in store.ids().cloned().collect::<Vec<_>>() {
            store.remove(&id);
        }
        assert!(store.referrers.is_empty());
    }
}
