//! `/validate`: which findings a write has, and whether they block it.

use super::users::judge_users;
use super::{Decision, Facts, Review, Write};
use crate::argo::{Object, Rollout};
use crate::policy::{Judgement, Mode, StaleRetry, cap_for_admission, ratchet};
use crate::rules::{Level, TooLarge, judge_retry};

pub fn validate(review: &Review<'_>, write: &Write, facts: &Facts<'_>) -> Decision {
    let judged = match write {
        _ if facts.mode() == Mode::Off => Ok(Judgement::default()),
        Write::NotJudged => Ok(Judgement::default()),
        Write::Unreadable(cause) => Err(format!("cannot read it: {cause}")),
        Write::Put { object, stored } => {
            judge_put(object, stored.as_ref(), facts).map_err(|e| e.to_string())
        }
        Write::Retry(rollout) => Ok(judge_retried(rollout, facts)),
        Write::Delete(template) => Ok(judge_users(template, None, &[], facts)),
    };
    let notice =
        judged.as_ref().err().map(|cause| format!("admitted this object unchecked: {cause}"));
    let mut decision = Decision::new(review, facts, judged.unwrap_or_default());
    decision.notices.extend(notice);
    decision
}

fn judge_put(
    object: &Object,
    stored: Option<&Object>,
    facts: &Facts<'_>,
) -> Result<Judgement, TooLarge> {
    let judge = |object| {
        let mut judgement =
            facts.judge.judge_without_advice(object, facts.templates, facts.namespace)?;
        cap_for_admission(&mut judgement.findings);
        Ok(judgement)
    };
    let mut judgement = judge(object)?;
    let of_users = match object {
        Object::Template(template) => {
            judge_users(template, Some(template), &judgement.findings, facts)
        }
        _ => Judgement::default(),
    };
    if let Some(stored) = stored.filter(|_| !judgement.findings.is_empty()) {
        let old = if is_same_to_the_rules(object, stored) {
            judgement.findings.clone()
        } else {
            judge(stored)?.findings
        };
        ratchet(&mut judgement.findings, &old);
    }
    judgement.findings.extend(of_users.findings);
    judgement.waived.extend(of_users.waived);
    Ok(judgement)
}

/// A new image can change what a `fieldRef` resolves to, and must go through even so.
fn is_same_to_the_rules(object: &Object, stored: &Object) -> bool {
    let (Object::Rollout(new), Object::Rollout(old)) = (object, stored) else { return false };
    new.spec.judged_settings() == old.spec.judged_settings()
        && new.metadata.waivers().eq(old.metadata.waivers())
}

pub(super) fn judge_retried(rollout: &Rollout, facts: &Facts<'_>) -> Judgement {
    let Some(objects) = facts.retry else { return Judgement::default() };
    let mut findings = judge_retry(objects.retry_of(rollout), facts.judge.version);
    if facts.judge.config.stale_retry == StaleRetry::Warn {
        for finding in &mut findings {
            finding.at_most(Level::Warn);
        }
    }
    facts.judge.apply(findings, &rollout.metadata, facts.templates, facts.namespace)
}
