//! Everything that the paths hold, as typed objects. No text is kept.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::index::{Definition, Index};
use super::key::Key;
use crate::argo::{ArgoVersion, Kind, Labels, Object, ObjectRef, Unreadable};
use crate::files::{self, Decoded, Place, Source, Written};
use crate::report::Notice;
use crate::rules::{Finding, duplicate_key, unknown_fields};

/// What to read, and how.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub paths: &'a [PathBuf],
    /// Patterns as in `.gitignore`.
    pub excluded: &'a [String],
    /// For objects that name none; may be empty.
    pub namespace: &'a str,
    pub version: ArgoVersion,
}

pub struct Input {
    pub(super) files: Vec<File>,
    /// The names of the files that hold none of our objects.
    others: HashSet<String>,
    pub notes: Vec<Notice>,
    pub errors: Vec<Notice>,
}

pub(super) struct File {
    pub source: Source,
    pub items: Vec<(Place, Item)>,
    /// The text after `--fix`, until it is written.
    pub edited: Option<Decoded>,
}

pub(super) enum Item {
    Argo(ArgoItem),
    Namespace { name: String, labels: Labels },
}

pub(super) struct ArgoItem {
    pub id: ObjectRef,
    pub object: Result<Object, Unreadable>,
    /// What only the text shows: unknown fields, unquoted text and duplicate keys.
    pub of_text: Vec<Finding>,
    fingerprint: u64,
}

impl Input {
    pub fn read(selection: Selection<'_>) -> Self {
        let (sources, errors) = files::discover(selection.paths, selection.excluded);
        let manifests = files::read_all_written(&sources, |written| Item::of(written, selection));
        let mut input =
            Self { files: Vec::new(), others: HashSet::new(), notes: Vec::new(), errors };
        for (source, mut manifest) in sources.into_iter().zip(manifests) {
            let is_skipped = !manifest.notes.is_empty();
            input.notes.extend(manifest.notes);
            input.errors.extend(manifest.errors);
            if !manifest.objects.is_empty() {
                manifest.objects.shrink_to_fit();
                input.files.push(File { source, items: manifest.objects, edited: None });
            } else if !is_skipped {
                input.others.insert(source.name);
            }
        }
        input
    }

    /// The names of the files that were read and not skipped.
    pub(crate) fn into_names(mut self) -> HashSet<String> {
        self.others.extend(self.files.into_iter().map(|file| file.source.name));
        self.others
    }

    /// Each of Argo's objects, or why it cannot be read.
    pub fn objects(&self) -> impl Iterator<Item = (&ObjectRef, &Result<Object, Unreadable>)> {
        self.argo_items().map(|(_, _, item)| (&item.id, &item.object))
    }

    pub(super) fn argo_items(&self) -> impl Iterator<Item = (Key, &File, &ArgoItem)> {
        self.files.iter().enumerate().flat_map(|(index, file)| {
            file.items.iter().enumerate().filter_map(move |(item, (_, found))| match found {
                Item::Argo(found) => Some((Key { file: index, item }, file, found)),
                Item::Namespace { .. } => None,
            })
        })
    }

    pub(super) fn argo_item(&self, key: Key) -> Option<(&File, &ArgoItem)> {
        let file = self.files.get(key.file)?;
        match file.items.get(key.item)? {
            (_, Item::Argo(item)) => Some((file, item)),
            _ => None,
        }
    }

    pub(super) fn place(&self, key: Key) -> Option<&Place> {
        self.files.get(key.file)?.items.get(key.item).map(|(place, _)| place)
    }

    pub(super) fn index(&self) -> Index<'_> {
        let templates = self.argo_items().filter(|(_, _, item)| item.id.kind.is_template());
        Index::new(templates.map(|(key, file, item)| {
            let template = match &item.object {
                Ok(Object::Template(template)) => Some(template),
                _ => None,
            };
            let (id, fingerprint) = (&item.id, item.fingerprint);
            Definition { key, id, template, file: file.path(), fingerprint }
        }))
    }

    pub(super) fn namespaces(&self) -> Namespaces<'_> {
        let mut by_name: HashMap<&str, Vec<(&Path, &Labels)>> = HashMap::new();
        for file in &self.files {
            for (_, item) in &file.items {
                if let Item::Namespace { name, labels } = item {
                    by_name.entry(name).or_default().push((file.path(), labels));
                }
            }
        }
        by_name.values_mut().for_each(|definitions| definitions.sort());
        Namespaces(by_name)
    }
}

/// The definitions of each Namespace, sorted by path.
pub(super) struct Namespaces<'a>(HashMap<&'a str, Vec<(&'a Path, &'a Labels)>>);

impl Namespaces<'_> {
    /// Those of the definition nearest to `file`, and the one that Kubernetes adds.
    pub fn labels(&self, name: &str, file: &Path) -> Labels {
        let definitions = self.0.get(name).map(Vec::as_slice).unwrap_or_default();
        let after = definitions.partition_point(|(path, _)| *path < file);
        let neighbours = definitions.iter().skip(after.saturating_sub(1)).take(2);
        let shared = |path: &Path| path.iter().zip(file).take_while(|(a, b)| a == b).count();
        let nearest = neighbours.max_by_key(|(path, _)| shared(path));
        let mut labels = nearest.map(|(_, labels)| (*labels).clone()).unwrap_or_default();
        if !name.is_empty() {
            labels.insert("kubernetes.io/metadata.name".to_owned(), name.to_owned());
        }
        labels
    }
}

impl File {
    pub fn path(&self) -> &Path {
        self.source.path().unwrap_or(Path::new(&self.source.name))
    }

    pub fn text(&self) -> io::Result<Decoded> {
        self.edited.clone().map_or_else(|| self.source.read(), Ok)
    }
}

impl Item {
    pub fn of(written: Written, selection: Selection<'_>) -> Self {
        let value = &written.value;
        let metadata = &value["metadata"];
        let text = |key| metadata[key].as_str().filter(|text| !text.is_empty());
        let name = text("name").or(text("generateName")).unwrap_or_default();
        let Some(kind) = value["kind"].as_str().and_then(Kind::from_name) else {
            let labels = Labels::deserialize(&metadata["labels"]).unwrap_or_default();
            return Self::Namespace { name: name.to_owned(), labels };
        };
        let object = Object::from_value(kind, selection.namespace, value);
        let id = match &object {
            Ok(object) => object.id().clone(),
            Err(_) => ObjectRef::new(kind, text("namespace").unwrap_or(selection.namespace), name),
        };
        let mut of_text = match &object {
            Ok(object) if object.is_made_by_argo() => Vec::new(),
            _ => unknown_fields(&id, value, selection.version),
        };
        of_text
            .extend(written.duplicate_keys.into_iter().filter_map(|key| duplicate_key(&id, key)));
        let mut hasher = DefaultHasher::new();
        if kind.is_template() {
            (&value["spec"], &metadata["annotations"]).hash(&mut hasher);
        }
        Self::Argo(ArgoItem { id, object, of_text, fingerprint: hasher.finish() })
    }
}
