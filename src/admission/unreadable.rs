//! A write whose object cannot be read. It is admitted unchecked, unless a policy demands proof.

use serde::Deserialize;

use super::decide::Admission;
use super::decision::CannotJudge;
use super::review::{Operation, Review};
use super::size::check_size;
use crate::argo::{Kind, Metadata, Object, ObjectRef, Unreadable};
use crate::engine::Judgement;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    metadata: Metadata,
}

impl Admission<'_> {
    pub(super) fn judge_unreadable(&self, cause: &Unreadable) -> Result<Judgement, CannotJudge> {
        let cause = CannotJudge::Unreadable(cause.clone());
        let subject = self.engine.has_policies().then(|| self.review.newly_unreadable()).flatten();
        let refusal = subject.and_then(|(id, metadata)| {
            let cause = format!("we {cause}");
            self.engine.refusal_of_unjudged((&id, &metadata), &cause, &self.world)
        });
        refusal.ok_or(cause)
    }
}

impl Review<'_> {
    /// What is known of the object, unless it was unreadable before or is none that we judge.
    fn newly_unreadable(&self) -> Option<(ObjectRef, Metadata)> {
        let kind = self.kind().filter(|_| !self.is_for_a_subresource())?;
        let [new, old] = self.objects_as_sent();
        if self.operation == Operation::Update {
            check_size(old).and_then(|()| Object::from_json(kind, &self.namespace, old)).ok()?;
        }
        let Head { metadata } = serde_json::from_str(new).unwrap_or_default();
        let is_argos = kind == Kind::Experiment && metadata.controller(Kind::Rollout).is_some();
        let id = ObjectRef::new(kind, &self.namespace, &self.name);
        (!is_argos && metadata.deletion_timestamp.is_none()).then_some((id, metadata))
    }
}
