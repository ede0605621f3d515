//! What Argo would do with a whole Rollout. The releases come from `assess::release`.

mod json;
mod text;

pub(crate) use json::render as json;
pub(crate) use text::render as text;

use crate::argo::{ObjectRef, Version};
use crate::assess::release::{Options, Release, Scenario};
use crate::engine::Played;

pub(crate) struct Simulation<'a> {
    pub rollout: &'a ObjectRef,
    pub version: Version,
    /// One for each of the releases.
    pub options: &'a [Options<'a>],
    pub played: Played,
}

impl Simulation<'_> {
    fn releases(&self) -> impl Iterator<Item = (&Options<'_>, &Release)> {
        self.options.iter().zip(&self.played.releases)
    }

    /// Why it ended as it did, unless it was promoted.
    fn reason(&self, release: &Release) -> Option<String> {
        let Played { wording, refusal, .. } = &self.played;
        let refusal = refusal.as_ref().map(|finding| {
            let problem = finding.message.lines().next().unwrap_or_default().trim_end_matches('.');
            format!("{problem} [{}]", finding.rule.id)
        });
        refusal.or_else(|| wording.reason(release.outcome))
    }
}

fn scenario_id(scenario: Scenario) -> &'static str {
    match scenario {
        Scenario::Sound => "sound",
        Scenario::Broken => "broken",
        Scenario::NeverReady => "never-ready",
    }
}
