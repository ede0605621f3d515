//! Asks the rules about past releases, and about the one under way.

use super::Inventory;
use super::inventory::Remains;
use crate::admission::{Facts, RetryObjects, denial_of_retry};
use crate::argo::{Labels, Object, Rollout};
use crate::policy::{Judge, Judgement};
use crate::rules::{HistoryScope, judge_history};

/// Says nothing where runs could not be read: their absence would look like evidence.
pub(super) fn judge(
    owner: &Object,
    inventory: &Inventory,
    judge: Judge<'_>,
    namespace: &Labels,
) -> Judgement {
    let Some(remains) = inventory.remains_of(owner.id()) else { return Judgement::default() };
    let retry_denial = match owner {
        Object::Rollout(rollout) if rollout.status.abort && remains.has_replica_sets => {
            let retry = retry_objects(rollout, remains);
            let facts = Facts { namespace, retry: Some(&retry), ..Facts::offline(judge) };
            denial_of_retry(rollout, &facts)
        }
        _ => None,
    };
    let scope = HistoryScope {
        owner,
        runs: &remains.runs,
        revisions: &remains.revisions,
        retry_denial: retry_denial.as_ref(),
    };
    judge.apply(judge_history(&scope), owner.metadata(), inventory, namespace)
}

fn retry_objects(rollout: &Rollout, remains: &Remains) -> RetryObjects {
    let name = rollout.new_replica_set_name();
    let mut replica_sets = remains.revisions.iter().map(|revision| &revision.replica_set);
    RetryObjects {
        runs: remains.pointed_to.clone(),
        replica_set: replica_sets.find(|it| it.metadata.name == name).cloned(),
    }
}
