//! `/validate` and `/mutate`: puts a write to the engine, and applies the mode.

use super::decision::{CannotJudge, Decision};
use super::patchable::{applicable, may_edit_spec};
use super::review::{Review, Write};
use crate::argo::rollout::RolloutStatus;
use crate::argo::{Object, Rollout};
use crate::engine::{Engine, Judgement, Question, World};
use crate::policy::{Config, Mode, StaleRetry, defaults_for};
use crate::rules::Edit;
use crate::text::quoted;

/// One review, with all that was gathered for it.
pub(crate) struct Admission<'a> {
    pub review: &'a Review<'a>,
    pub write: &'a Write,
    pub engine: Engine<'a>,
    pub world: World<'a>,
}

/// An edit, and what to tell the user about it.
type Change = (Edit, Option<String>);

/// Whether `/mutate` needs the objects of a retry.
pub(crate) fn repairs_retries(config: &Config, mode: Mode) -> bool {
    config.stale_retry == StaleRetry::Repair && mode == Mode::Enforce
}

impl Admission<'_> {
    /// Which findings the write has, and whether they block it.
    pub fn validate(&self) -> Result<Decision, CannotJudge> {
        let mode = self.mode();
        let judge = |question| self.engine.without_advice().judge(question, &self.world);
        let judgement = match self.write {
            _ if mode == Mode::Off => Judgement::default(),
            Write::NotJudged => Judgement::default(),
            Write::Unreadable(cause) => self.judge_unreadable(cause)?,
            Write::Put { object, stored } => {
                judge(Question::Write { object, stored: stored.as_ref() })?
            }
            Write::Retry(rollout) => judge(Question::Retry(rollout))?,
            Write::Delete(template) => judge(Question::Deletion(template))?,
        };
        let user = &self.review.user_info;
        let is_exempt = self.engine.config.exempt.covers(&user.username, &user.groups);
        Ok(Decision::new(mode, is_exempt, judgement))
    }

    /// The safe defaults, and the repair of a stale retry.
    pub fn mutate(&self) -> Decision {
        let mode = self.mode();
        let changes = match self.write {
            Write::Put { object, stored } => self.defaults(object, stored.as_ref()),
            Write::Retry(rollout) if repairs_retries(self.engine.config, mode) => {
                self.repair(rollout)
            }
            _ => Vec::new(),
        };
        let mut decision = Decision { mode, ..Decision::default() };
        for (edit, notice) in applicable(self.review, changes, |(edit, _)| &edit.path) {
            decision.patch.push(edit);
            decision.notices.extend(notice);
        }
        decision
    }

    pub fn mode(&self) -> Mode {
        self.engine.config.mode_in(self.world.namespace)
    }

    fn defaults(&self, object: &Object, stored: Option<&Object>) -> Vec<Change> {
        let mut defaults = defaults_for(self.engine.config, object, stored);
        defaults.retain(|default| match self.mode() {
            Mode::Enforce => true,
            Mode::Warn | Mode::Audit => default.is_stored,
            Mode::Off => false,
        });
        if defaults.is_empty() || !may_edit_spec(self.review, stored) {
            return Vec::new();
        }
        defaults.into_iter().map(|default| (default.edit, default.notice)).collect()
    }

    fn repair(&self, rollout: &Rollout) -> Vec<Change> {
        let forget = |(site, run)| {
            let notice = format!(
                "[stale-retry] this retry gets a fresh {site}: the Rollout's status no longer \
                 points to the last attempt's AnalysisRun {}. That run is not deleted.",
                quoted(run),
            );
            Some((Edit { path: RolloutStatus::pointer_path(site)?, value: None }, Some(notice)))
        };
        self.engine.runs_to_forget(rollout, &self.world).into_iter().filter_map(forget).collect()
    }
}
