//! What reviews read from memory: templates, the Rollouts that use them, and namespaces' labels.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde::Deserialize;

use super::api::Resource;
use super::store::Store;
use crate::argo::{Kind, Labels, Lookup, Object, ObjectRef, Templates, Unreadable};
use crate::audit::Inventory;
use crate::engine::User;

/// One of the things that are watched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shelf {
    Namespaces,
    Argo(Kind),
}

impl Shelf {
    pub const ALL: [Self; 4] = [
        Self::Namespaces,
        Self::Argo(Kind::ClusterAnalysisTemplate),
        Self::Argo(Kind::AnalysisTemplate),
        Self::Argo(Kind::Rollout),
    ];

    pub fn resource(self) -> Resource {
        match self {
            Self::Namespaces => Resource::NAMESPACES,
            Self::Argo(kind) => kind.into(),
        }
    }
}

/// Enough of any object to keep track of it, even if the rest cannot be read.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Heading {
    pub namespace: String,
    pub name: String,
    pub resource_version: String,
    pub labels: Labels,
}

impl Heading {
    pub fn of(json: &str) -> Self {
        #[derive(Deserialize)]
        struct Any {
            metadata: Heading,
        }
        serde_json::from_str::<Any>(json).map(|object| object.metadata).unwrap_or_default()
    }

    pub fn id(&self, kind: Kind) -> ObjectRef {
        ObjectRef::new(kind, &self.namespace, &self.name)
    }
}

#[derive(Default)]
pub struct Cache {
    contents: RwLock<Contents>,
}

#[derive(Default)]
struct Contents {
    store: Store,
    unreadable: HashMap<ObjectRef, Unreadable>,
    namespaces: HashMap<String, Arc<Labels>>,
}

impl Cache {
    pub fn namespace(&self, name: &str) -> Option<Arc<Labels>> {
        self.read().namespaces.get(name).cloned()
    }

    /// The Rollouts that use `template`, by namespace and name.
    pub fn users_of(&self, template: &ObjectRef) -> Vec<User> {
        let contents = self.read();
        let labels = |name: &String| contents.namespaces.get(name).cloned().unwrap_or_default();
        let rollouts = contents.store.users_of(template).into_iter();
        let mut users: Vec<User> = rollouts
            .map(|rollout| User { namespace: labels(&rollout.id.namespace), rollout })
            .collect();
        drop(contents);
        users.sort_by(|a, b| a.rollout.id.cmp(&b.rollout.id));
        users
    }

    /// The objects are shared, not copied. `covers` picks the namespaces to report on.
    pub fn copy_into(&self, inventory: &mut Inventory, covers: impl Fn(&str) -> bool) {
        let Contents { store, unreadable, namespaces } = &*self.read();
        for object in store.objects() {
            inventory.add(object.clone(), covers(&object.id().namespace));
        }
        for (id, cause) in unreadable {
            inventory.add_unreadable(id.clone(), cause.clone(), covers(&id.namespace));
        }
        for (name, labels) in namespaces {
            inventory.add_namespace(name.clone(), Arc::clone(labels));
        }
    }

    pub(super) fn count(&self, shelf: Shelf) -> usize {
        match shelf {
            Shelf::Namespaces => self.read().namespaces.len(),
            Shelf::Argo(kind) => self.read().store.ids().filter(|id| id.kind == kind).count(),
        }
    }

    /// An object that we cannot read is left out, and so is looked up afresh when it is needed.
    pub(super) fn put(&self, shelf: Shelf, json: &str) -> Heading {
        let mut heading = Heading::of(json);
        match shelf {
            Shelf::Namespaces => {
                let labels = Arc::new(std::mem::take(&mut heading.labels));
                self.write().namespaces.insert(heading.name.clone(), labels);
            }
            Shelf::Argo(kind) => match Object::from_json(kind, "", json) {
                Ok(object) => {
                    let mut contents = self.write();
                    contents.unreadable.remove(object.id());
                    contents.store.insert(object);
                }
                Err(cause) => {
                    self.remove(shelf, &heading);
                    self.write().unreadable.insert(heading.id(kind), cause);
                }
            },
        }
        heading
    }

    pub(super) fn remove(&self, shelf: Shelf, heading: &Heading) {
        let Contents { store, unreadable, namespaces } = &mut *self.write();
        match shelf {
            Shelf::Namespaces => drop(namespaces.remove(&heading.name)),
            Shelf::Argo(kind) => {
                store.remove(&heading.id(kind));
                unreadable.remove(&heading.id(kind));
            }
        }
    }

    /// Drops what a fresh list, given as namespaces and names, did not hold.
    pub(super) fn keep_only(&self, shelf: Shelf, listed: &HashSet<(String, String)>) {
        let is_listed =
            |namespace: &str, name: &str| listed.contains(&(namespace.into(), name.into()));
        let Contents { store, unreadable, namespaces } = &mut *self.write();
        match shelf {
            Shelf::Namespaces => namespaces.retain(|name, _| is_listed("", name)),
            Shelf::Argo(kind) => {
                let is_gone =
                    |id: &ObjectRef| id.kind == kind && !is_listed(&id.namespace, &id.name);
                unreadable.retain(|id, _| !is_gone(id));
                let gone = store.ids().filter(|id| is_gone(id));
                gone.cloned().collect::<Vec<_>>().iter().for_each(|id| store.remove(id));
            }
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Contents> {
        self.contents.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Contents> {
        self.contents.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A cache can lag, so what it lacks is unknown and not missing.
impl Templates for Cache {
    fn find(&self, id: &ObjectRef) -> Lookup {
        match self.read().store.get(id) {
            Some(Object::Template(template)) => Lookup::Found(Arc::clone(template)),
            _ => Lookup::Unknown,
        }
    }
}
