//! Counts the advice that is not shown. Kept whole, a large cluster's would outweigh its objects.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::rules::Finding;

#[derive(Default)]
pub(super) struct HiddenAdvice {
    pub count: usize,
    of_templates: HashSet<u64>,
    hasher: RandomState,
}

impl HiddenAdvice {
    /// Templates come first, so that a user's repeat of their advice is not counted again.
    pub fn add(&mut self, finding: &Finding) {
        let key = |id| self.hasher.hash_one((finding.rule.id, id, &finding.subject.name));
        if !finding.rests_on.iter().any(|id| self.of_templates.contains(&key(id))) {
            self.count += 1;
        }
        if finding.object.kind.is_template() {
            self.of_templates.insert(key(&finding.object));
        }
    }
}
