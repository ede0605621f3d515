//! The rules' findings, at the config's levels and less the waivers. Every command judges through this.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::Config;
use super::waiver::{self, Void};
use crate::argo::{
    ArgoVersion, Labels, Limit, Metadata, Metric, Object, Templates, has_placeholder,
};
use crate::rules::{self, Finding, Level, Rule, TooLarge};

#[derive(Clone, Copy, Debug)]
pub struct Judge<'a> {
    pub config: &'a Config,
    pub version: ArgoVersion,
    /// In UTC; waivers expire by it.
    pub today: Date,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// Advice and above, in a stable order.
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
}

#[derive(Clone, Debug)]
pub struct Waived {
    pub finding: Finding,
    pub reason: String,
}

impl<'a> Judge<'a> {
    pub fn at(now: Timestamp, config: &'a Config, version: ArgoVersion) -> Self {
        Self { config, version, today: Offset::UTC.to_datetime(now).date() }
    }

    /// `namespace` holds the labels of the object's namespace.
    pub fn judge(
        &self,
        object: &Object,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Result<Judgement, TooLarge> {
        self.judge_with(object, templates, namespace, true)
    }

    /// Only the warnings and denials, which is quicker.
    pub fn judge_without_advice(
        &self,
        object: &Object,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Result<Judgement, TooLarge> {
        // Advice still counts where the config raises it, or where it shows that a waiver is in use.
        let needs_advice =
            self.config.raises_advice() || object.metadata().waivers().next().is_some();
        let mut judgement = self.judge_with(object, templates, namespace, needs_advice)?;
        judgement.findings.retain(|finding| finding.level >= Level::Warn);
        judgement.waived.retain(|waived| waived.finding.level >= Level::Warn);
        Ok(judgement)
    }

    fn judge_with(
        &self,
        object: &Object,
        templates: &dyn Templates,
        namespace: &Labels,
        wants_advice: bool,
    ) -> Result<Judgement, TooLarge> {
        if object.is_made_by_argo() {
            return Ok(Judgement::default());
        }
        let rules::Judged { mut findings, is_complete } =
            rules::judge_with(object, templates, self.version, wants_advice)?;
        let fired: HashSet<&str> = findings.iter().map(|finding| finding.rule.id).collect();
        for (id, text) in object.metadata().waivers() {
            let is_unused = || {
                is_complete
                    && !fired.contains(id)
                    && Rule::find(id).is_some_and(|rule| would_show_here(rule, object))
            };
            let void = waiver::read(id, text, self.config, self.today).err();
            let void = void.or_else(|| is_unused().then_some(Void::Unused));
            findings.extend(void.map(|void| waiver::report(object.id(), id, void)));
        }
        rules::sort(&mut findings);
        Ok(self.apply(findings, object.metadata(), templates, namespace))
    }

    /// Applies levels and waivers to findings about the object that has this `metadata`.
    pub fn apply(
        &self,
        findings: Vec<Finding>,
        metadata: &Metadata,
        templates: &dyn Templates,
        namespace: &Labels,
    ) -> Judgement {
        let mut judgement = Judgement::default();
        for mut finding in findings {
            let namespace = finding.object.kind.is_namespaced().then_some(namespace);
            if let Some(level) = self.config.level_of(finding.rule, namespace) {
                finding.level = level.min(finding.ceiling);
            }
            if finding.level == Level::Off {
                continue;
            }
            let of_templates = || {
                let ids = finding.rests_on.iter().filter(|id| id.kind.is_template());
                ids.filter_map(|id| templates.find(id).template())
                    .find_map(|template| self.reason_to_waive(finding.rule, &template.metadata))
            };
            match self.reason_to_waive(finding.rule, metadata).or_else(of_templates) {
                Some(reason) => judgement.waived.push(Waived { finding, reason }),
                None => judgement.findings.push(finding),
            }
        }
        judgement
    }

    fn reason_to_waive(&self, rule: &Rule, metadata: &Metadata) -> Option<String> {
        let (id, text) = metadata.waivers().find(|(id, _)| *id == rule.id)?;
        waiver::read(id, text, self.config, self.today).ok().map(str::to_owned)
    }
}

/// Whether a waiver that is needed would have been needed in this judgement. A template's may serve
/// a run that uses it, and a Rollout's may serve a retry or an audit.
fn would_show_here(rule: &Rule, object: &Object) -> bool {
    let Object::Template(template) = object else { return rule.is_about_a_manifest() };
    let depends_on_caller = |metric: &Metric| {
        let texts = [
            &metric.interval,
            &metric.initial_delay,
            &metric.success_condition,
            &metric.failure_condition,
        ];
        metric.limits().any(|(_, limit)| *limit == Limit::FromArg)
            || texts.iter().any(|text| has_placeholder(text))
    };
    rule.is_about_a_metric()
        && template.spec.templates.is_empty()
        && !template.spec.metrics.iter().any(depends_on_caller)
}
