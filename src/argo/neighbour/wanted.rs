//! Which kinds are worth listing in a cluster, and where.

use std::collections::{BTreeMap, BTreeSet};

use super::NeighbourKind;
use crate::argo::Rollout;
use crate::argo::references::Reference;

/// Kinds, each with some namespaces.
#[derive(Debug, Default)]
pub(crate) struct Wanted(BTreeMap<NeighbourKind, BTreeSet<String>>);

impl Wanted {
    /// Adds what some rule would look up.
    pub fn add_needs_of(&mut self, rollout: &Rollout) {
        use NeighbourKind::{Hpa, Ingress, ScaledObject, Service};
        let own = &*rollout.id.namespace;
        rollout.references().iter().for_each(|reference| self.add_for(reference, rollout));
        let strategy = &rollout.spec.strategy;
        let is_routed = strategy.canary.as_ref().is_some_and(|it| it.traffic_routing.is_some());
        // These refer to the Rollout or its pods, and the Rollout does not show them.
        let unnamed = [
            (Service, true),
            (Hpa, true),
            (ScaledObject, true),
            (Ingress, is_routed || strategy.blue_green.is_some()),
        ];
        for (kind, _) in unnamed.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            self.add(kind, own);
        }
    }

    /// Adds what it takes to follow one reference.
    pub fn add_for(&mut self, reference: &Reference<'_>, rollout: &Rollout) {
        let namespace = reference.namespace_from(rollout);
        self.add(reference.kind, namespace);
        if reference.kind == NeighbourKind::MeshService {
            self.add(NeighbourKind::MeshRouter, namespace);
        }
    }

    pub fn add(&mut self, kind: NeighbourKind, namespace: &str) {
        if !self.has(kind, namespace) {
            self.0.entry(kind).or_default().insert(namespace.to_owned());
        }
    }

    pub fn has(&self, kind: NeighbourKind, namespace: &str) -> bool {
        self.0.get(&kind).is_some_and(|namespaces| namespaces.contains(namespace))
    }

    pub fn iter(&self) -> impl Iterator<Item = (NeighbourKind, &BTreeSet<String>)> {
        self.0.iter().map(|(kind, namespaces)| (*kind, namespaces))
    }
}
