//! How many Rollouts meet each of the organisation's policies, namespace by namespace.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::table::aligned;
use crate::argo::ObjectRef;
use crate::policy::Policy;
use crate::rules::Level;
use crate::text::printable;

/// Of one Rollout under one policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Compliant,
    /// Every breach is waived.
    Waived,
    Breaking,
}

#[derive(Debug, Serialize)]
pub(crate) struct Compliance {
    pub policy: &'static str,
    pub level: Level,
    #[serde(flatten)]
    pub counts: Counts,
    /// Worst first.
    pub namespaces: Vec<InNamespace>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct InNamespace {
    pub namespace: String,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(rename = "breakingRollouts")]
    pub breaking_rollouts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub rollouts: usize,
    pub compliant: usize,
    pub waived: usize,
    pub breaking: usize,
}

impl Compliance {
    /// `rollouts` are those in the policy's scope.
    pub fn new(policy: &Policy, rollouts: &[(&ObjectRef, Standing)]) -> Self {
        let (mut counts, mut by_name) = (Counts::default(), BTreeMap::new());
        for (id, standing) in rollouts {
            let new = || InNamespace { namespace: id.namespace.clone(), ..InNamespace::default() };
            let own = by_name.entry(&id.namespace).or_insert_with(new);
            own.breaking_rollouts
                .extend((*standing == Standing::Breaking).then(|| id.name.clone()));
            own.counts.add(*standing);
            counts.add(*standing);
        }
        let mut namespaces: Vec<_> = by_name.into_values().collect();
        namespaces.sort_by_key(|it| it.counts.worst_first());
        Self { policy: policy.name, level: policy.level, counts, namespaces }
    }
}

impl Counts {
    fn add(&mut self, standing: Standing) {
        self.rollouts += 1;
        *match standing {
            Standing::Compliant => &mut self.compliant,
            Standing::Waived => &mut self.waived,
            Standing::Breaking => &mut self.breaking,
        } += 1;
    }

    /// A key to sort by.
    pub fn worst_first(&self) -> Reverse<(usize, usize)> {
        Reverse((self.breaking, self.waived))
    }

    pub fn columns(&self) -> [usize; 4] {
        [self.rollouts, self.compliant, self.waived, self.breaking]
    }
}

pub(super) fn table(all: &[Compliance]) -> String {
    let mut rows = vec![
        ["POLICY", "NAMESPACE", "ROLLOUTS", "COMPLIANT", "WAIVED", "BREAKING"].map(String::from),
    ];
    for Compliance { policy, counts, namespaces, .. } in all {
        let total = match namespaces.len() {
            0 => Some(("(none in scope)", counts)),
            1 => None,
            _ => Some(("(all)", counts)),
        };
        let each = namespaces.iter().map(|it| (it.namespace.as_str(), &it.counts));
        rows.extend(total.into_iter().chain(each).map(|(namespace, counts)| {
            let [rollouts, compliant, waived, breaking] = counts.columns().map(|it| it.to_string());
            [
                printable(policy).into(),
                printable(namespace).into(),
                rollouts,
                compliant,
                waived,
                breaking,
            ]
        }));
    }
    aligned(rows.into_iter())
}
