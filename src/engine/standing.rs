//! The waivers that an object carries, and whether each of them holds.

use jiff::civil::Date;

use super::question::Question;
use super::settings::Engine;
use super::waiver::{self, Void};
use super::world::World;
use crate::argo::{Object, ObjectRef};
use crate::rules::waivers::UNUSED;

#[derive(Clone, Debug)]
pub(crate) struct Waiver {
    pub object: ObjectRef,
    /// As written, so it may be no rule's id.
    pub rule: String,
    /// The whole annotation, if its date cannot be read.
    pub reason: String,
    pub last_day: Option<Date>,
    /// Why it waives nothing.
    pub void: Option<Void>,
}

impl Engine<'_> {
    pub fn waivers_of(&self, object: &Object, world: &World<'_>) -> Vec<Waiver> {
        if object.metadata().waivers().next().is_none() {
            return Vec::new();
        }
        let judgement = self.judge(Question::Object(object), world).unwrap_or_default();
        let is_unused = |id: &str| {
            let waived = judgement.waived.iter().map(|waived| &waived.finding);
            let mut all = judgement.findings.iter().chain(waived);
            all.any(|finding| finding.rule.id == UNUSED.id && finding.subject.name == id)
        };
        let standing = |(id, text): (&str, &str)| {
            let (last_day, reason) = waiver::split_expiry(text.trim()).unwrap_or((None, text));
            let void = waiver::read(id, text, self).err();
            Waiver {
                object: object.id().clone(),
                rule: id.to_owned(),
                reason: reason.to_owned(),
                last_day,
                void: void.or_else(|| is_unused(id).then_some(Void::Unused)),
            }
        };
        object.metadata().waivers().map(standing).collect()
    }
}
