//! What an edit of the strategy takes from the gates that are still ahead.

use std::collections::{HashMap, HashSet};

use super::grip::{Grip, Strength};
use crate::argo::ObjectRef;
use crate::assess::release::Cause;

#[derive(Debug)]
pub(crate) struct Loss {
    pub template: ObjectRef,
    pub metric: Option<String>,
    /// Why it no longer stops the release; `None` if it is gone.
    pub cause: Option<Cause>,
}

/// For each gate, the first of its grips that no grip of the same metric makes up for.
pub(super) fn losses(before: &[Grip], after: &[Grip]) -> impl Iterator<Item = (usize, Loss)> {
    #[derive(Default)]
    struct Left {
        weak: usize,
        strong: usize,
        cause: Option<Cause>,
    }
    let identities = Identities::of(before);
    let mut left: HashMap<_, Left> = HashMap::new();
    for grip in after {
        let left = left.entry(identities.find(grip)).or_default();
        match grip.strength {
            Strength::None(cause) => left.cause = Some(cause),
            Strength::Weak(cause) => (left.weak, left.cause) = (left.weak + 1, Some(cause)),
            Strength::Unknown | Strength::Stops => left.strong += 1,
        }
    }
    // A new template that we cannot see may nest all that seems to be gone.
    let had: HashSet<_> = before.iter().map(|grip| &grip.template).collect();
    let is_unseen =
        |it: &Grip| it.metric.is_none() && !it.is_missing && it.strength == Strength::Unknown;
    let may_be_nested = after.iter().any(|it| is_unseen(it) && !had.contains(&it.template));

    let mut last_gate = None;
    before.iter().filter_map(move |grip @ Grip { gate, template, metric, strength, .. }| {
        let left = left.entry(identities.find(grip)).or_default();
        let takes_weak = *strength != Strength::Stops && left.weak > 0;
        let count = if takes_weak { &mut left.weak } else { &mut left.strong };
        if *count > 0 || may_be_nested {
            *count = count.saturating_sub(1);
            return None;
        }
        let is_first = last_gate.replace(gate) != Some(gate);
        let loss =
            || Loss { template: template.clone(), metric: metric.clone(), cause: left.cause };
        is_first.then(|| (*gate, loss()))
    })
}

/// Numbers the metrics from before an edit. One is the same metric afterwards if it has the same
/// template and name, or is an exact copy, as in a template that was renamed.
#[derive(Default)]
struct Identities<'a> {
    by_name: HashMap<(&'a ObjectRef, &'a Option<String>), usize>,
    by_contents: HashMap<u64, usize>,
}

impl<'a> Identities<'a> {
    fn of(before: &'a [Grip]) -> Self {
        let mut all = Self::default();
        for (new, grip) in before.iter().enumerate() {
            let number = all.find(grip).unwrap_or(new);
            all.by_name.insert((&grip.template, &grip.metric), number);
            all.by_contents.extend(grip.contents.map(|contents| (contents, number)));
        }
        all
    }

    fn find(&self, grip: &Grip) -> Option<usize> {
        let by_name = self.by_name.get(&(&grip.template, &grip.metric));
        by_name.or_else(|| self.by_contents.get(&grip.contents?)).copied()
    }
}
