//! A step that ends when its pods are up, and drops the analysis beside them.

use crate::argo::{Rollout, SiteKind};
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};

pub static RULE: Rule = Rule::new(
    "step-skips-analysis",
    Level::Deny,
    include_str!("../../../docs/rules/step-skips-analysis.md"),
    &[Check::Rollout(check)],
);

fn check(scope: &RolloutScope<'_>, findings: &mut Findings) {
    for (index, step) in scope.rollout.spec.steps().iter().enumerate() {
        // With a setWeight or a pause as well, Argo refuses the step.
        let is_valid = step.set_weight.is_none() && step.pause.is_none();
        if !(is_valid && step.set_canary_scale.is_some() && step.runs_analysis()) {
            continue;
        }
        let (field, site) = match step.experiment {
            Some(_) => ("experiment", SiteKind::Experiment),
            None => ("analysis", SiteKind::Step),
        };
        let message = format!(
            "the {field} shares its step with setCanaryScale.\n\
             The step ends as soon as the pods are up, and the release goes on without a verdict."
        );
        let fix = format!("make it the next step: start its line with \"- {field}:\"");
        findings.add(Rollout::step_path(index).at(field), message, fix).at_site(site);
    }
}
