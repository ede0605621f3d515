//! What a change to a template does to the Rollouts that use it.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Facts, User, Users};
use crate::argo::{Object, Overlay, Template, Templates};
use crate::policy::{Judgement, Mode};
use crate::rules::{ChangeScope, Finding, Level, judge_change};

/// With this many to show, judging more would add nothing to the message.
const ENOUGH_BROKEN: usize = 50;

/// `replacement` is `None` for a deletion. `own` are the new template's own findings.
pub(super) fn judge_users(
    template: &Template,
    replacement: Option<&Arc<Template>>,
    own: &[Finding],
    facts: &Facts<'_>,
) -> Judgement {
    let Some(users) = facts.users else { return Judgement::default() };
    let is_guarded = |user: &&User| {
        user.rollout.metadata.deletion_timestamp.is_none()
            && facts.judge.config.mode_in(&user.namespace) != Mode::Off
    };
    let mut waiting = users.rollouts.iter().filter(is_guarded);
    let mut broken = Vec::new();
    while (replacement.is_none() || (broken.len() < ENOUGH_BROKEN && !(users.is_out_of_time)()))
        && let Some(user) = waiting.next()
    {
        match replacement.map(|replacement| new_denial(user, replacement, own, users, facts)) {
            None => broken.push((&user.rollout.id, None)),
            Some(denial) => broken.extend(denial.map(|denial| (&user.rollout.id, Some(denial)))),
        }
    }
    let change = ChangeScope { broken, unjudged: waiting.count() };
    facts.judge.apply(
        judge_change(&template.id, &change),
        &template.metadata,
        facts.templates,
        facts.namespace,
    )
}

fn new_denial(
    user: &User,
    replacement: &Arc<Template>,
    own: &[Finding],
    users: &Users<'_>,
    facts: &Facts<'_>,
) -> Option<Finding> {
    let rollout = Object::Rollout(Arc::clone(&user.rollout));
    let denials = |templates: &dyn Templates| {
        let mut findings = facts
            .judge
            .judge_without_advice(&rollout, templates, &user.namespace)
            .unwrap_or_default()
            .findings;
        findings.retain(|finding| finding.level == Level::Deny);
        findings
    };
    let is_said_already = |finding: &Finding| {
        own.iter().any(|own| {
            own.level == Level::Deny
                && own.rule == finding.rule
                && own.subject.name == finding.subject.name
        })
    };
    let mut after = denials(&Overlay(replacement, users.templates));
    after.retain(|finding| !is_said_already(finding));
    if after.is_empty() {
        return None;
    }
    let before = denials(users.templates);
    let before: HashSet<_> = before.iter().map(Finding::identity).collect();
    after.into_iter().find(|finding| !before.contains(&finding.identity()))
}
