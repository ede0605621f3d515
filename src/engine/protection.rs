//! Whether a Rollout has a gate that can fail: a metric whose bad measurements abort a release.

use super::budget::{Budget, TooLarge};
use super::nesting::merged_at;
use super::runs::{Filled, Patterns, Scopes};
use super::settings::Engine;
use crate::argo::{Pattern, Phase, Rollout, Site, Templates, has_placeholder};
use crate::assess::Possible;
use crate::assess::release::steps::has_time_to_fail;
use crate::rules::{MetricScope, RunScope};

/// From the least to the most, so that a Rollout has that of its best metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protection {
    NoAnalysis,
    OnlyDryRun,
    /// Its analysis never starts, or ends before it could fail.
    NoTime,
    CannotFail,
    /// A template is missing, or could not be read.
    TemplateUnknown,
    /// A metric can neither pass nor fail, so it stops good releases and bad ones alike.
    OnlyErrors,
    Undecided,
    CanFail,
}

impl Protection {
    pub fn can_fail(self) -> Possible {
        match self {
            Self::NoAnalysis | Self::OnlyDryRun | Self::NoTime | Self::CannotFail => {
                Possible::Never
            }
            Self::TemplateUnknown | Self::OnlyErrors | Self::Undecided => Possible::Unknown,
            Self::CanFail => Possible::Yes,
        }
    }
}

impl Engine<'_> {
    /// Levels and waivers have no say: a waived gate that cannot fail still cannot.
    pub fn protection(&self, rollout: &Rollout, templates: &dyn Templates) -> Protection {
        let (budget, mut best) = (Budget::new(self.effort), Protection::NoAnalysis);
        for site in rollout.sites() {
            let at_site = self.protection_at(&site, rollout, templates, &budget);
            best = best.max(at_site.unwrap_or(Protection::Undecided));
            if best == Protection::CanFail {
                break;
            }
        }
        best
    }

    fn protection_at(
        &self,
        site: &Site<'_>,
        rollout: &Rollout,
        templates: &dyn Templates,
        budget: &Budget,
    ) -> Result<Protection, TooLarge> {
        let merged = merged_at(site, &rollout.id.namespace, templates, budget)?;
        let filled = Filled::new(&merged, merged.declared_args().called_from(site), budget)?;
        let mut patterns = Patterns::default();
        let answers = self.version.answers(merged.oldest_argo(), |controller| {
            let mut scopes = Scopes::new(controller, budget);
            let run = scopes.of_run(Some(site), &filled, None, &mut patterns);
            run.map_or(Protection::Undecided, |run| of_run(&run, site, rollout))
        });
        let agreed = |a: Protection, b: Protection| {
            if a.can_fail() == b.can_fail() { a } else { Protection::Undecided }
        };
        Ok(answers.into_iter().map(|(_, it)| it).reduce(agreed).unwrap_or(Protection::Undecided))
    }
}

fn of_run(run: &RunScope<'_>, site: &Site<'_>, rollout: &Rollout) -> Protection {
    let is_unreadable = |it: &Pattern<'_>| matches!(it, Pattern::Invalid(_) | Pattern::Unknown);
    let has_unreadable =
        run.patterns.iter().any(|it| it.is_dry_run() && is_unreadable(&it.pattern));
    let of_metric = |scope: &MetricScope<'_>| {
        if scope.is_dry_run {
            let is_doubtful = has_unreadable || has_placeholder(&scope.metric.name);
            return if is_doubtful { Protection::Undecided } else { Protection::OnlyDryRun };
        }
        let reach = scope.reach();
        if [reach.pass, reach.fail, reach.inconclusive] == [Possible::Never; 3] {
            return Protection::OnlyErrors;
        }
        match (can_fail(scope), has_time_to_fail(&rollout.spec, site, scope.schedule())) {
            (Possible::Never, _) => Protection::CannotFail,
            (_, Possible::Never) => Protection::NoTime,
            (Possible::Yes, Possible::Yes) => Protection::CanFail,
            _ => Protection::Undecided,
        }
    };
    let unseen = (!run.merged.is_complete()).then_some(Protection::TemplateUnknown);
    run.metrics.iter().map(of_metric).chain(unseen).max().unwrap_or(Protection::NoAnalysis)
}

/// A metric that can stop a release only by a pause is neither a gate nor harmless.
fn can_fail(scope: &MetricScope<'_>) -> Possible {
    let Some(gate) = scope.gate() else { return Possible::Unknown };
    let verdict_on = |phase| gate.limits.when_all(phase).map(|(verdict, _)| verdict);
    let may_stop = |phase, reach| {
        reach != Possible::Never && verdict_on(phase).is_some_and(|it| it != Phase::Successful)
    };
    if gate.reach.fail == Possible::Yes && verdict_on(Phase::Failed) == Some(Phase::Failed) {
        Possible::Yes
    } else if may_stop(Phase::Failed, gate.reach.fail)
        || may_stop(Phase::Inconclusive, gate.reach.inconclusive)
    {
        Possible::Unknown
    } else {
        Possible::Never
    }
}
