use super::policy::Judge;
use crate::admission::{Admission, Decision, Review, Write, repairs_retries};
use crate::argo::{Labels, Rollout, Templates};
use crate::engine::World;
use crate::policy::Mode;
use crate::rules::Finding;

pub use crate::admission::decision::Pardon as Waved;
pub use crate::engine::{RetryObjects, User, Users};

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub judge: Judge<'a>,
    pub namespace: &'a Labels,
    pub templates: &'a dyn Templates,
    pub retry: Option<&'a RetryObjects>,
    pub users: Option<&'a Users<'a>>,
}

impl<'a> Facts<'a> {
    pub fn offline(judge: Judge<'a>) -> Self {
        let World { namespace, templates, retry, users, .. } = World::unknown();
        Self { judge, namespace, templates, retry, users }
    }

    pub fn mode(&self) -> Mode {
        self.judge.config.mode_in(self.namespace)
    }

    fn world(&self) -> World<'a> {
        World { retry: self.retry, users: self.users, ..World::new(self.namespace, self.templates) }
    }

    fn admission(&self, review: &'a Review<'a>, write: &'a Write) -> Admission<'a> {
        Admission { review, write, engine: self.judge.engine(), world: self.world() }
    }
}

pub fn validate(review: &Review<'_>, write: &Write, facts: &Facts<'_>) -> Decision {
    let decision = facts.admission(review, write).validate();
    decision.unwrap_or_else(|cause| Decision::unchecked(facts.mode(), &cause))
}

pub fn mutate(review: &Review<'_>, write: &Write, facts: &Facts<'_>) -> Decision {
    facts.admission(review, write).mutate()
}

pub fn may_repair(facts: &Facts<'_>) -> bool {
    repairs_retries(facts.judge.config, facts.mode())
}

pub fn denial_of_retry(rollout: &Rollout, facts: &Facts<'_>) -> Option<Finding> {
    facts.judge.engine().denial_of_retry(rollout, &facts.world())
}
