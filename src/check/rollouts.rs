//! The input's objects, each in the world that its file sees.

use super::catalogue::Catalogue;
use super::input::Input;
use super::key::Key;
use super::namespaces::Namespaces;
use crate::argo::{Kind, Object, ObjectRef, Unreadable};
use crate::engine::World;

impl Input {
    pub(crate) fn map_rollouts<T>(
        &self,
        mut each: impl FnMut(&ObjectRef, &Result<Object, Unreadable>, &World<'_>) -> T,
    ) -> Vec<T> {
        let answers = self.map_objects(|_, id, object, world| {
            (id.kind == Kind::Rollout).then(|| each(id, object, world))
        });
        answers.into_iter().flatten().collect()
    }

    pub(crate) fn map_objects<T>(
        &self,
        mut each: impl FnMut(Key, &ObjectRef, &Result<Object, Unreadable>, &World<'_>) -> T,
    ) -> Vec<T> {
        let (templates, namespaces) = (Catalogue::of(self), Namespaces::of(self));
        let neighbours = self.neighbours();
        let answers = self.argo_items().map(|(key, file, item)| {
            let labels = namespaces.labels(&item.id, file.path());
            let templates = templates.seen_from(file.path());
            let around = Some(neighbours.around(&item.id.namespace, Some(file.path())));
            each(key, &item.id, &item.object, &World { around, ..World::new(&labels, &templates) })
        });
        answers.collect()
    }
}
