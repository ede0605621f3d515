//! A release that gets more traffic than the organisation allows before it has been analysed.

use std::time::Duration;

use super::demands::{Demands, RequiredTemplate, Tier};
use super::plays::{Breach, broken_play_unless, certain, family, once, rest_on_templates};
use super::unknown::report_unseen_template;
use crate::argo::{FieldPath, ObjectRef, Rollout, format_duration};
use crate::assess::release::{Doubt, Event, Focus, Outcome, Release, Scenario, Wording, percent};
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "exposed-before-analysis",
    Level::Deny,
    include_str!("../../../docs/rules/exposed-before-analysis.md"),
    &[Check::ReleaseDemand(check)],
)
.across_objects();

fn check(scope: &RolloutScope<'_>, policies: &[&Demands], findings: &mut Findings) {
    let is_complete = scope.runs.iter().all(|run| run.merged.is_complete());
    let mut known = Vec::new();
    for demands in policies.iter().filter(|demands| !demands.exposure.is_empty()) {
        let before = findings.all.len();
        for tier in demands.exposure.iter().filter(|tier| tier.at_most < 100) {
            let question = (&demands.templates, tier);
            let work = || breach(scope, &demands.templates, *tier, is_complete);
            let Some(breach) = once(&mut known, question, work) else { continue };
            let until = match tier.until_analysed_for {
                Duration::ZERO => "a gate has judged it".to_owned(),
                length => format!("it has been analysed for {}", format_duration(length)),
            };
            let message = format!(
                "{}.\nPolicy {} allows the new version {}% until {until}.",
                breach.problem,
                quoted(demands.policy),
                tier.at_most,
            );
            let finding = demands.report(findings, breach.path.clone(), message, &breach.fix);
            rest_on_templates(finding.about(format!("{}% until {until}", tier.at_most)), scope);
        }
        // With `templates`, `required-template` says so.
        if findings.all.len() == before && demands.templates.is_empty() {
            let _ = scope.runs.iter().any(|run| report_unseen_template(run, demands, findings));
        }
    }
}

fn breach(
    scope: &RolloutScope<'_>,
    required: &[RequiredTemplate],
    tier: Tier,
    is_complete: bool,
) -> Option<Breach> {
    let families = required.iter().flat_map(|it| scope.runs.iter().flat_map(|run| family(run, it)));
    let mut ids: Vec<ObjectRef> = families.map(|member| member.template.id.clone()).collect();
    ids.sort();
    ids.dedup();
    // The organisation vouches for its own templates. A team's metric must be shown to fail.
    let templates = (!required.is_empty()).then_some(ids.as_slice());
    let focus = Focus { templates, needs_proof: required.is_empty(), ..Focus::default() };
    let witness = Witness { scope, required, tier };
    let is_over = |event: &&Event| event.state.traffic > f64::from(tier.at_most) + 1e-9;

    if !tier.until_analysed_for.is_zero() || !is_complete {
        let sound = scope.release.play(&certain(Scenario::Sound, focus));
        let exposure = sound.exposure(tier.until_analysed_for)?;
        let excess = sound.events.iter().find(is_over).filter(|_| is_over(&exposure.peak));
        // A background gate whose template is missing may yet turn out to have judged in time.
        let is_certain = |event: &&Event| {
            is_complete || sound.gates.iter().all(|it| it.started.is_none_or(|at| at > event.at))
        };
        if let Some(event) = excess.filter(is_certain) {
            return Some(witness.excess(&sound, event));
        } else if !is_complete {
            return None;
        } else if let (false, Outcome::Unknown(doubt)) = (exposure.is_analysed, sound.outcome) {
            return Some(witness.doubt(doubt));
        }
    }
    // A gate has had its say when it would have stopped a broken release.
    let is_held = |release: &Release| {
        !matches!(release.outcome, Outcome::Promoted | Outcome::Unknown(_))
            && !(tier.until_analysed_for.is_zero() && release.events.iter().any(|it| is_over(&it)))
    };
    let broken = broken_play_unless(scope, focus, is_held)?;
    match (broken.events.iter().find(is_over), broken.outcome) {
        (Some(event), _) => Some(witness.excess(&broken, event)),
        (None, Outcome::Unknown(doubt)) => Some(witness.doubt(doubt)),
        (None, _) => None,
    }
}

struct Witness<'a, 's> {
    scope: &'a RolloutScope<'s>,
    required: &'a [RequiredTemplate],
    tier: Tier,
}

impl Witness<'_, '_> {
    fn doubt(&self, doubt: Doubt) -> Breach {
        let doubt = Wording::of(self.scope.release.plan()).doubt(doubt);
        Breach {
            path: FieldPath::of("spec.strategy"),
            problem: format!("how much traffic comes before the analysis is unknown: {doubt}"),
            fix: "put a step whose analysis has plain values before that".into(),
        }
    }

    fn excess(&self, release: &Release, event: &Event) -> Breach {
        let (rollout, state) = (self.scope.rollout, &event.state);
        let step = state.step.filter(|step| *step < rollout.spec.steps().len());
        let (path, who) = match (step, state.step) {
            (Some(step), _) => (Rollout::step_path(step), format!("step {step}")),
            (None, Some(_)) => {
                (FieldPath::of("spec.strategy.canary.steps"), "the end of the steps".into())
            }
            (None, None) => (
                FieldPath::of("spec.strategy.blueGreen"),
                "the switch of the active Service".into(),
            ),
        };
        let analysed = release.time_watched_by(event.at);
        let has_judged =
            release.gates.iter().any(|it| it.first_judged.is_some_and(|at| at <= event.at));
        let when = match has_judged {
            false => format!("before {} has judged the new pods", self.gate()),
            true if analysed < self.tier.until_analysed_for => {
                format!("after {} of analysis", format_duration(analysed))
            }
            true => format!(
                "after {} of analysis, too little for a broken release to fail it",
                format_duration(analysed)
            ),
        };
        let is_routed =
            rollout.spec.strategy.canary.as_ref().is_none_or(|it| it.traffic_routing.is_some());
        let is_rounded =
            !is_routed && step.is_some() && state.weight <= f64::from(self.tier.at_most);
        let rounding = match (is_rounded, rollout.spec.replicas) {
            (false, _) => "",
            (true, Some(_)) => ".\nWithout a traffic router, traffic follows the share of pods",
            (true, None) => {
                ".\nWithout a traffic router, traffic follows the share of pods, and replicas is not set"
            }
        };
        let problem =
            format!("{who} sends {} of the traffic {when}{rounding}", percent(state.traffic));
        let fix = match 100_u32.checked_div(self.tier.at_most).filter(|_| is_rounded) {
            Some(replicas) => {
                let replicas = replicas + u32::from(!100_u32.is_multiple_of(self.tier.at_most));
                format!(
                    "use a traffic router, or enough replicas: one pod is within the limit from {replicas} up"
                )
            }
            None => self.more_analysis(event, step, has_judged.then_some(analysed)),
        };
        Breach { path, problem, fix }
    }

    fn gate(&self) -> String {
        match self.required {
            [] => "a gate that is shown to be able to fail".to_owned(),
            [only] => format!("the template {}", quoted(&only.name)),
            _ => "one of the policy's templates".to_owned(),
        }
    }

    /// `analysed` is `None` if no gate has judged the pods yet.
    fn more_analysis(
        &self,
        event: &Event,
        step: Option<usize>,
        analysed: Option<Duration>,
    ) -> String {
        let Tier { at_most, until_analysed_for } = self.tier;
        let lacking = until_analysed_for.saturating_sub(analysed.unwrap_or_default());
        let analysis = match (event.state.step, analysed) {
            (None, None) if lacking.is_zero() => {
                return format!("run {} as prePromotionAnalysis", self.gate());
            }
            (None, _) => {
                return format!(
                    "run {} as prePromotionAnalysis, for {}",
                    self.gate(),
                    format_duration(until_analysed_for)
                );
            }
            (_, Some(_)) if !lacking.is_zero() => {
                format!("analyse for {} more", format_duration(lacking))
            }
            (_, Some(_)) => "pause until the gate can have failed".to_owned(),
            (_, None) if lacking.is_zero() => format!("run {} at up to {at_most}%", self.gate()),
            (_, None) => {
                format!("run {} for {} at up to {at_most}%", self.gate(), format_duration(lacking))
            }
        };
        let steps = self.scope.rollout.spec.steps();
        // Lowering the weight is enough only if analysis follows.
        let is_analysed_later = self
            .scope
            .runs
            .iter()
            .any(|run| run.site.is_some_and(|it| it.step > step || it.step.is_none()));
        match step {
            Some(step) if steps[step].set_weight.is_some() && is_analysed_later && at_most > 0 => {
                format!("lower this step to setWeight: {at_most}, or before it {analysis}")
            }
            Some(_) => format!("before this step, {analysis}"),
            None => format!("before the steps end, {analysis}"),
        }
    }
}
