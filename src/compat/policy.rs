use jiff::Timestamp;
use jiff::civil::Date;

use crate::argo::{ArgoVersion, Labels, Metadata, Object, Templates};
use crate::engine::ratchet::{excuse, were_there};
use crate::engine::{self, Engine, Question, TooLarge, World};
use crate::policy::Config;
use crate::rules::Finding;

pub use crate::engine::{Judgement, Waived};

#[derive(Clone, Copy, Debug)]
pub struct Judge<'a> {
    pub config: &'a Config,
    pub version: ArgoVersion,
    pub today: Date,
}

impl<'a> Judge<'a> {
    pub fn at(now: Timestamp, config: &'a Config, version: ArgoVersion) -> Self {
        Self { config, version, today: engine::day_of(now) }
    }

    pub fn judge(
        &self,
        object: &Object,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Result<Judgement, TooLarge> {
        self.engine().judge(Question::Object(object), &World::new(namespace, templates))
    }

    pub fn judge_without_advice(
        &self,
        object: &Object,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Result<Judgement, TooLarge> {
        let engine = self.engine().without_advice();
        engine.judge(Question::Object(object), &World::new(namespace, templates))
    }

    pub fn apply(
        &self,
        findings: Vec<Finding>,
        metadata: &Metadata,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Judgement {
        let question = Question::Text { metadata, findings: &findings };
        self.engine().judge(question, &World::new(namespace, templates)).unwrap_or_default()
    }

    pub(super) fn engine(&self) -> Engine<'a> {
        Engine::new(self.config, self.version, self.today)
    }
}

pub fn cap_for_admission(findings: &mut [Finding]) {
    engine::cap(findings);
}

pub fn ratchet(findings: &mut Vec<Finding>, old: &[Finding]) {
    let were_there = were_there(findings, old);
    excuse(findings, were_there);
}
