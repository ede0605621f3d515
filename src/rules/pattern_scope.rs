//! The entries of `dryRun` and `measurementRetention` that apply to a run.

use std::rc::Rc;

use super::{Finding, Findings, RunScope};
use crate::argo::{FieldPath, Member, Merged, MetricRule, Pattern, Site};
use crate::text::quoted;

const DRY_RUN: &str = "dryRun";
const RETENTION: &str = "measurementRetention";

pub(crate) struct PatternScope<'a> {
    /// The list that it is in.
    pub field: &'static str,
    pub text: &'a str,
    pub pattern: Rc<Pattern<'a>>,
    /// Its template and that one's place among the members; `None` if the caller has it.
    pub holder: Option<(usize, &'a Member)>,
    index: usize,
}

impl<'a> PatternScope<'a> {
    /// Those of the templates first, then the caller's.
    pub fn all<E>(
        site: Option<&'a Site<'a>>,
        merged: &'a Merged,
        mut compile: impl FnMut(&'a str) -> Result<Rc<Pattern<'a>>, E>,
    ) -> Result<Vec<Self>, E> {
        let mut all = Vec::new();
        let mut add = |holder, dry_run: &'a [MetricRule], retention: &'a [MetricRule]| {
            for (field, rules) in [(DRY_RUN, dry_run), (RETENTION, retention)] {
                for (index, MetricRule { metric_name: text }) in rules.iter().enumerate() {
                    all.push(Self { field, text, pattern: compile(text)?, holder, index });
                }
            }
            Ok(())
        };
        for (place, member) in merged.members.iter().enumerate() {
            let spec = &member.template.spec;
            add(Some((place, member)), &spec.dry_run, &spec.measurement_retention)?;
        }
        if let Some(site) = site {
            add(None, site.dry_run, site.measurement_retention)?;
        }
        Ok(all)
    }

    pub fn is_dry_run(&self) -> bool {
        self.field == DRY_RUN
    }

    /// `dryRun pattern "smoke"`, to start a message with.
    pub fn title(&self) -> String {
        format!("{} pattern {}", self.field, quoted(self.text))
    }

    /// Whether a fault that it has on its own is for `run` to report, and not for another run.
    pub fn is_reported_by(&self, run: &RunScope<'_>) -> bool {
        match self.holder {
            Some((_, member)) => run.answers_for(member),
            None => !run.site.is_some_and(Site::shares_rules),
        }
    }

    /// Adds a finding about this entry, wherever it stands.
    pub fn report<'r>(
        &self,
        run: &RunScope<'_>,
        findings: &'r mut Findings,
        message: String,
        fix: impl Into<String>,
    ) -> &'r mut Finding {
        let site = run.site.filter(|_| self.holder.is_none());
        let block = site.map_or_else(|| FieldPath::of("spec"), Site::rules_path);
        let path = block.at(self.field).index(self.index).at("metricName");
        let finding = findings.add(path, message, fix).about(self.text);
        if let Some((_, member)) = self.holder {
            run.place_in(member, finding);
        }
        finding
    }
}
