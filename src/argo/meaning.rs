//! Whether two specs mean the same.
//!
//! At each revision the controller writes the whole Rollout back from its Go types, which leave out
//! a `false`, an empty text and an empty list. The next apply of the file puts them back.

use super::Arg;
use super::rollout::RolloutSpec;
use super::strategy::Analysis;

impl RolloutSpec {
    /// Whether Argo reads the same from both, in the settings that the rules judge.
    pub(crate) fn is_judged_like(&self, other: &Self) -> bool {
        let are_equal = |a: &Self, b: &Self| a.judged_settings().eq(&b.judged_settings());
        are_equal(self, other) || are_equal(&self.rewritten(), &other.rewritten())
    }

    /// Only what a view holds as an `Option` can differ: the rest reads as zero when it is absent.
    fn rewritten(&self) -> Self {
        let mut spec = self.clone();
        spec.progress_deadline_abort.take_if(|aborts| !*aborts);
        if let Some(blue_green) = spec.strategy.blue_green.as_deref_mut() {
            blue_green.pre_promotion_analysis.iter_mut().for_each(rewrite_analysis);
            blue_green.post_promotion_analysis.iter_mut().for_each(rewrite_analysis);
        }
        let Some(canary) = spec.strategy.canary.as_deref_mut() else { return spec };
        canary.analysis.as_deref_mut().into_iter().for_each(rewrite_analysis);
        if let Some(routing) = &mut canary.traffic_routing {
            routing.managed_routes.take_if(|routes| routes.is_empty());
        }
        for step in &mut canary.steps {
            step.analysis.as_deref_mut().into_iter().for_each(rewrite_analysis);
            if let Some(experiment) = &mut step.experiment {
                experiment.analyses.iter_mut().for_each(|it| rewrite_args(&mut it.args));
                // The view cannot tell an empty `matchLabels`, and no rule reads a step's selector.
                experiment.templates.iter_mut().for_each(|pods| pods.selector = None);
            }
        }
        spec
    }
}

fn rewrite_analysis(analysis: &mut Analysis) {
    analysis.templates.take_if(|templates| templates.is_empty());
    rewrite_args(&mut analysis.args);
}

fn rewrite_args(args: &mut [Arg]) {
    for arg in args {
        arg.value.take_if(|value| value.is_empty());
    }
}
