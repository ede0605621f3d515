//! What a change to a template does to the Rollouts that use it.

use std::collections::HashSet;
use std::sync::Arc;

use super::ask::ask_about_change;
use super::budget::{Budget, TooLarge};
use super::judgement::Judgement;
use super::nesting::Searched;
use super::settings::Engine;
use super::world::{User, World};
use crate::argo::{Object, Overlay, Template, Templates};
use crate::policy::Mode;
use crate::rules::{ChangeScope, Finding, Level};

/// With this many to show, judging more would add nothing to the message.
const ENOUGH_BROKEN: usize = 50;

impl Engine<'_> {
    pub(super) fn judge_deletion(&self, template: &Template, world: &World<'_>) -> Judgement {
        let broken = self.guarded_users(world).map(|user| (&user.rollout.id, None)).collect();
        self.judge_change(template, &ChangeScope { broken, unjudged: 0 }, world)
    }

    /// `own` are the new template's own findings.
    pub(super) fn judge_users(
        &self,
        template: &Arc<Template>,
        own: &[Finding],
        world: &World<'_>,
        budget: &Budget,
    ) -> Result<Judgement, TooLarge> {
        let Some(users) = world.users else { return Ok(Judgement::default()) };
        let said_already = own.iter().filter(|own| own.level == Level::Deny);
        let said_already: HashSet<_> =
            said_already.map(|own| (own.rule.id, own.subject.name.as_str())).collect();
        let new_denial = |user: &User, budget: &Budget| {
            let mut after = self.denials(user, &Overlay(template, users.templates), budget)?;
            after.retain(|it| !said_already.contains(&(it.rule.id, it.subject.name.as_str())));
            if after.is_empty() {
                return Ok(None);
            }
            let before = self.denials(user, users.templates, budget)?;
            let before: HashSet<_> = before.iter().map(Finding::identity).collect();
            Ok(after.into_iter().find(|finding| !before.contains(&finding.identity())))
        };

        let mut change = ChangeScope { broken: Vec::new(), unjudged: 0 };
        let mut waiting = self.guarded_users(world);
        while change.broken.len() < ENOUGH_BROKEN
            && !(users.is_out_of_time)()
            && let Some(user) = waiting.next()
        {
            match budget.aside(|budget| new_denial(user, budget))? {
                Some(None) => {}
                Some(denial) => change.broken.push((&user.rollout.id, denial)),
                None => change.unjudged += 1,
            }
        }
        change.unjudged += waiting.count();
        Ok(self.judge_change(template, &change, world))
    }

    fn guarded_users<'w>(&self, world: &World<'w>) -> impl Iterator<Item = &'w User> {
        world.users.into_iter().flat_map(|users| users.rollouts).filter(|user| {
            user.rollout.metadata.deletion_timestamp.is_none()
                && self.config.mode_in(&user.namespace) != Mode::Off
        })
    }

    fn denials(
        &self,
        user: &User,
        templates: &dyn Templates,
        budget: &Budget,
    ) -> Result<Vec<Finding>, TooLarge> {
        let rollout = Object::Rollout(Arc::clone(&user.rollout));
        let world = World::new(&user.namespace, templates);
        let judgement = self.judge_object(&rollout, &world, budget, &Searched::default())?;
        Ok(judgement.findings.into_iter().filter(|it| it.level == Level::Deny).collect())
    }

    fn judge_change(
        &self,
        template: &Template,
        change: &ChangeScope<'_>,
        world: &World<'_>,
    ) -> Judgement {
        self.apply(ask_about_change(self.rules, &template.id, change), &template.metadata, world)
    }
}
