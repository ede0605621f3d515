//! The input's Rollouts, each in the world that its file sees.

use super::catalogue::Catalogue;
use super::input::Input;
use super::namespaces::Namespaces;
use crate::argo::{Kind, Object, ObjectRef, Unreadable};
use crate::engine::World;

impl Input {
    pub(crate) fn map_rollouts<T>(
        &self,
        mut each: impl FnMut(&ObjectRef, &Result<Object, Unreadable>, &World<'_>) -> T,
    ) -> Vec<T> {
        let (templates, namespaces) = (Catalogue::of(self), Namespaces::of(self));
        let neighbours = self.neighbours();
        let rollouts = self.argo_items().filter(|(.., item)| item.id.kind == Kind::Rollout);
        let answers = rollouts.map(|(_, file, item)| {
            let labels = namespaces.labels(&item.id, file.path());
            let templates = templates.seen_from(file.path());
            let around = Some(neighbours.around(&item.id.namespace, Some(file.path())));
            each(&item.id, &item.object, &World { around, ..World::new(&labels, &templates) })
        });
        answers.collect()
    }
}
