//! What an audit shows besides findings. Each is a pass of its own, for the formats that show it.

use super::inventory::Inventory;
use crate::argo::Object;
use crate::engine::{Engine, Waiver};
use crate::report::RolloutRow;

/// By namespace, object and rule.
pub(crate) fn waivers(inventory: &Inventory, engine: Engine<'_>) -> Vec<Waiver> {
    let of = |object: &Object| engine.waivers_of(object, &inventory.world_of(object.id()));
    let mut all: Vec<_> = inventory.audited().flat_map(of).collect();
    all.sort_by(|a, b| {
        (&a.object.namespace, &a.object, &a.rule).cmp(&(&b.object.namespace, &b.object, &b.rule))
    });
    all
}

pub(crate) fn rollouts(inventory: &Inventory, engine: Engine<'_>) -> Vec<RolloutRow> {
    let row = |object: &Object| match object {
        Object::Rollout(it) => {
            Some(RolloutRow { id: it.id.clone(), protection: engine.protection(it, inventory) })
        }
        _ => None,
    };
    inventory.audited().filter_map(row).collect()
}
