//! All neighbours, sorted so that each lookup is a binary search and a bounded scan.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::{Around, Autoscaler, Ingress, Neighbour, NeighbourKind, Service};
use crate::argo::Rollout;

/// Where an object was read.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Cluster,
    File(&'a Path),
    /// A file that the user gave for others to refer to.
    Reference(&'a Path),
}

/// The kinds that were listed in a cluster, each with a namespace or with `None` for all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listed(BTreeSet<(NeighbourKind, Option<String>)>);

impl Listed {
    pub fn add(&mut self, kind: NeighbourKind, namespace: Option<&str>) {
        self.0.insert((kind, namespace.map(str::to_owned)));
    }

    pub fn covers(&self, kind: NeighbourKind, namespace: &str) -> bool {
        self.0.contains(&(kind, None)) || self.0.contains(&(kind, Some(namespace.to_owned())))
    }
}

/// A folder's number, then a file's.
pub(super) type Place = (u32, u32);

pub(super) const CLUSTER: Place = (u32::MAX, u32::MAX);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum By<'a> {
    Name(&'a str),
    /// The rarest label of a Service's selector.
    Label(&'a str, &'a str),
    /// What an autoscaler scales, or a Service that an Ingress leads to.
    Target(&'a str),
    Kind,
}

/// The namespace `None` gathers the files' objects of every namespace.
pub(super) type Key<'a> = (NeighbourKind, Option<&'a str>, By<'a>);

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub key: Key<'a>,
    pub place: Place,
    pub is_reference: bool,
    pub object: &'a Neighbour,
}

#[derive(Default)]
pub(crate) struct Neighbours<'a> {
    /// By key, then by place.
    pub(super) entries: Vec<Entry<'a>>,
    /// The first few Rollouts of a folder that name a Service.
    pub(super) users: HashMap<(u32, &'a str), Vec<(Place, &'a Rollout)>>,
    pub(super) files_with_rollouts: HashSet<Place>,
    pub(super) folders_with_rollouts: HashSet<u32>,
    pub(super) listed: Listed,
    pub(super) has_files: bool,
    files: HashMap<&'a Path, Place>,
    folders: HashMap<&'a Path, u32>,
}

/// No lookup goes through more objects in one place, so that judging stays linear.
pub(super) const MAX_SCANNED: usize = 64;

impl<'a> Neighbours<'a> {
    /// `rollouts` are those in files, where they tell whose a neighbour is.
    pub fn new(
        objects: impl IntoIterator<Item = (Origin<'a>, &'a Neighbour)>,
        rollouts: impl IntoIterator<Item = (&'a Path, &'a Rollout)>,
        listed: Listed,
    ) -> Self {
        let mut all = Self { listed, ..Self::default() };
        for (file, rollout) in rollouts {
            all.add_rollout(file, rollout);
        }
        let objects = Vec::from_iter(objects);
        let mut selectors: HashMap<_, usize> = HashMap::new();
        let services = objects.iter().filter_map(|(_, object)| object.view::<Service>());
        for label in services.flat_map(Service::selector) {
            *selectors.entry(label).or_default() += 1;
        }
        for (origin, object) in objects {
            let labels = object.view::<Service>().into_iter().flat_map(Service::selector);
            let rarest = labels.min_by_key(|label| selectors.get(label).copied());
            all.add(origin, object, rarest.map(|(key, value)| By::Label(key, value)));
        }
        all.entries.sort_by_key(|entry| (entry.key, entry.place));
        all
    }

    fn add_rollout(&mut self, file: &'a Path, rollout: &'a Rollout) {
        let place = self.place_of(file);
        self.files_with_rollouts.insert(place);
        self.folders_with_rollouts.insert(place.0);
        for service in rollout.services() {
            let users = self.users.entry((place.0, service.name)).or_default();
            users.extend((users.len() < MAX_SCANNED).then_some((place, rollout)));
        }
    }

    fn add(&mut self, origin: Origin<'a>, object: &'a Neighbour, label: Option<By<'a>>) {
        let place = match origin {
            Origin::Cluster => CLUSTER,
            Origin::File(file) | Origin::Reference(file) => self.place_of(file),
        };
        let is_reference = matches!(origin, Origin::Reference(_));
        let scaled = object.view::<Autoscaler>().map(|it| &it.target.name);
        let ingress = object.view::<Ingress>().into_iter();
        let backends = ingress.flat_map(|it| it.backends.iter().chain(&it.default_backend));
        let targets = backends.chain(scaled).map(|name| By::Target(name));
        for by in [By::Name(&object.name), By::Kind].into_iter().chain(label).chain(targets) {
            let own = Some(object.namespace.as_str());
            for namespace in [own].into_iter().chain((place != CLUSTER).then_some(None)) {
                let key = (object.kind, namespace, by);
                self.entries.push(Entry { key, place, is_reference, object });
            }
        }
    }

    fn place_of(&mut self, file: &'a Path) -> Place {
        let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let next = (number(self.folders.len()), number(self.files.len()));
        let folder = *self.folders.entry(file.parent().unwrap_or(file)).or_insert(next.0);
        self.has_files = true;
        *self.files.entry(file).or_insert((folder, next.1))
    }

    /// As an object in `namespace` sees them, from its file or else from the cluster.
    pub fn around(&'a self, namespace: &'a str, file: Option<&Path>) -> Around<'a> {
        let place = file.and_then(|file| self.files.get(file)).copied().unwrap_or(CLUSTER);
        Around { all: self, namespace, place }
    }

    pub(super) fn under(&self, key: Key<'_>) -> &[Entry<'a>] {
        let rest = self.starting_at(key);
        &rest[..rest.partition_point(|entry| entry.key == key)]
    }

    pub(super) fn starting_at(&self, key: Key<'_>) -> &[Entry<'a>] {
        &self.entries[self.entries.partition_point(|entry| entry.key < key)..]
    }
}
