//! What Argo would do with a whole Rollout. The releases come from `assess::release`.

mod axis;
mod chart;
mod html;
mod json;
mod prose;
mod svg;
mod text;

pub(crate) use html::render as html;
pub(crate) use json::render as json;
pub(crate) use text::render as text;

use crate::argo::{ObjectRef, Version};
use crate::assess::release::{Options, Outcome, Release, Scenario};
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

    /// Those that the chart draws. Pods that are never ready get no traffic to draw beside others'.
    fn featured(&self) -> impl Iterator<Item = (Scenario, &Release)> {
        let all = self.releases().map(|(options, release)| (options.scenario, release));
        all.filter(|(scenario, _)| *scenario != Scenario::NeverReady || self.options.len() == 1)
    }

    fn is_invalid(&self) -> bool {
        self.played.releases.iter().any(|release| release.outcome == Outcome::Invalid)
    }
}

fn scenario_id(scenario: Scenario) -> &'static str {
    match scenario {
        Scenario::Sound => "sound",
        Scenario::Broken => "broken",
        Scenario::NeverReady => "never-ready",
    }
}
