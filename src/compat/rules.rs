use std::hash::Hash;

use crate::argo::{ArgoVersion, Object, ObjectRef, Templates};
use crate::assess::retry::Retry;
use crate::engine::fold::{Claim, fold};
use crate::engine::{self, Engine, RuleSet};
use crate::policy::Config;
use crate::rules::{ChangeScope, Finding, HistoryScope, Level};

pub use crate::argo::SiteKind;
pub use crate::engine::TooLarge;

#[derive(Debug, Default)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub is_complete: bool,
}

pub fn judge(
    object: &Object,
    templates: &dyn Templates,
    version: ArgoVersion,
) -> Result<Judged, TooLarge> {
    let config = Config::default();
    let answers = Engine::new(&config, version, <_>::default()).answers(object, templates)?;
    Ok(Judged { findings: answers.findings, is_complete: answers.is_complete })
}

pub fn judge_retry(retry: Retry<'_>, version: ArgoVersion) -> Vec<Finding> {
    engine::ask_about_retry(RuleSet::built_in(), retry, version)
}

pub fn judge_change(template: &ObjectRef, change: &ChangeScope<'_>) -> Vec<Finding> {
    engine::ask_about_change(RuleSet::built_in(), template, change)
}

pub fn judge_history(history: &HistoryScope<'_>) -> Vec<Finding> {
    engine::ask_about_history(RuleSet::built_in(), history)
}

pub fn fold_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let keyed = findings.into_iter().map(|finding| (finding.object.clone(), finding)).collect();
    let folded = fold_repeats_among(keyed, |_, _, id| Some(id.clone()));
    folded.into_iter().map(|(_, finding)| finding).collect()
}

pub fn fold_repeats_among<K: Eq + Hash + Clone>(
    findings: Vec<(K, Finding)>,
    resolve: impl Fn(&K, &Finding, &ObjectRef) -> Option<K>,
) -> Vec<(K, Finding)> {
    let claim = |(key, finding)| Claim::new(key, finding, Level::Off, &resolve);
    fold(findings.into_iter().map(claim).collect()).0
}
