//! Which of the input's templates a reference means, when files may define one name many times.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::input::{File, argo_items};
use super::key::Key;
use crate::argo::{Kind, Lookup, Object, ObjectRef, Template, Templates};

#[derive(Clone, Copy)]
struct Definition<'a> {
    key: Key,
    id: &'a ObjectRef,
    /// `None` if it could not be read.
    template: Option<&'a Arc<Template>>,
    file: &'a Path,
    /// Equal for definitions that say the same.
    fingerprint: u64,
}

/// The definitions of one name, sorted by folder and file, so that those near a file are a slice.
#[derive(Default)]
struct Group<'a> {
    /// Each with the number of times that the fingerprint has changed before it.
    sorted: Vec<(Definition<'a>, usize)>,
}

/// By kind, name and namespace; `None` gathers every namespace.
pub(super) struct Index<'a>(HashMap<(Kind, &'a str, Option<&'a str>), Group<'a>>);

/// The input's templates as one file sees them.
pub(super) struct SeenFrom<'a> {
    index: &'a Index<'a>,
    file: &'a Path,
}

impl<'a> Index<'a> {
    pub fn of(files: &'a [File]) -> Self {
        let templates = argo_items(files).filter(|(.., item)| item.id.kind.is_template());
        let definitions = templates.map(|(key, file, item)| {
            let template = match &item.object {
                Ok(Object::Template(template)) => Some(template),
                _ => None,
            };
            let (id, fingerprint) = (&item.id, item.fingerprint);
            Definition { key, id, template, file: file.path(), fingerprint }
        });
        let mut definitions: Vec<_> = definitions.collect();
        definitions.sort_by_key(|definition| (folder(definition.file), definition.file));
        let mut groups: HashMap<_, Group> = HashMap::new();
        for definition in definitions {
            let id = definition.id;
            for namespace in [Some(id.namespace.as_str()), None] {
                groups.entry((id.kind, id.name.as_str(), namespace)).or_default().push(definition);
            }
        }
        Self(groups)
    }

    pub fn seen_from(&'a self, file: &'a Path) -> SeenFrom<'a> {
        SeenFrom { index: self, file }
    }
}

impl<'a> Group<'a> {
    fn push(&mut self, definition: Definition<'a>) {
        let changes = self.sorted.last().map_or(0, |(last, changes)| {
            changes + usize::from(last.fingerprint != definition.fingerprint)
        });
        self.sorted.push((definition, changes));
    }

    /// The first definition from `start` on for which `is_inside` holds, and whether all such agree.
    fn first(
        &self,
        start: (&Path, &Path),
        is_inside: impl Fn(&Path) -> bool,
    ) -> Option<(Definition<'a>, bool)> {
        let skipped = self.sorted.partition_point(|(d, _)| (folder(d.file), d.file) < start);
        let rest = self.sorted.get(skipped..)?;
        let inside = rest.get(..rest.partition_point(|(d, _)| is_inside(d.file)))?;
        let ((first, changes), (_, changes_at_end)) = inside.first().zip(inside.last())?;
        Some((*first, changes == changes_at_end))
    }

    fn all_say(&self, fingerprint: u64) -> bool {
        self.sorted
            .last()
            .is_some_and(|(last, changes)| *changes == 0 && last.fingerprint == fingerprint)
    }
}

impl Templates for SeenFrom<'_> {
    fn find(&self, id: &ObjectRef) -> Lookup {
        match self.nearest(id).map(|(found, is_certain)| (found.template.cloned(), is_certain)) {
            Some((Some(template), true)) => Lookup::Found(template),
            Some((Some(template), false)) => Lookup::Guessed(template),
            Some((None, _)) => Lookup::Unknown,
            None => Lookup::Missing,
        }
    }
}

impl<'a> SeenFrom<'a> {
    pub fn key_of(&self, id: &ObjectRef) -> Option<Key> {
        self.nearest(id).map(|(found, _)| found.key)
    }

    /// The nearest definition, and whether it is certain: beside the file, or like all the others.
    fn nearest(&self, id: &'a ObjectRef) -> Option<(Definition<'a>, bool)> {
        // An object with no namespace goes to whichever one it is applied in.
        let loosely = if id.namespace.is_empty() { None } else { Some("") };
        let groups = [Some(id.namespace.as_str()), loosely]
            .map(|namespace| self.index.0.get(&(id.kind, id.name.as_str(), namespace)));
        let groups = || groups.iter().flatten();
        let nearest = |start, is_inside: &dyn Fn(&Path) -> bool| {
            groups().find_map(|group| group.first(start, is_inside))
        };
        let (here, nothing) = (folder(self.file), Path::new(""));
        let beside = nearest((here, self.file), &|file| file == self.file)
            .or_else(|| nearest((here, nothing), &|file| folder(file) == here));
        let further = || {
            let mut above = here.ancestors().chain([nothing]);
            let (found, _) =
                above.find_map(|top| nearest((top, nothing), &|file| file.starts_with(top)))?;
            Some((found, groups().all(|group| group.all_say(found.fingerprint))))
        };
        beside.or_else(further)
    }
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
