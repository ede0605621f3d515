//! A gate as Argo would run it: its metrics with their args put in, and how long it lasts.

use std::collections::HashSet;

use super::question::{Question, Window};
use crate::argo::{
    ArgValue, Args, Controller, FieldPath, Limit, Merged, Metric, MetricRule, ObjectRef, Pattern,
    ProviderKind, Version, arg_names, has_placeholder,
};
use crate::assess::{Length, Limits, Schedule, faults};
use crate::condition::{Conditions, Side, Stop};
use crate::prometheus::{Millis, SECOND, millis};
use crate::promql::{for_any_value, shortest_window};
use crate::text::{quoted, shell_word};

pub(super) struct Gate {
    /// Those that its caller names.
    pub templates: Vec<String>,
    pub metrics: Vec<Replayed>,
    pub omitted: Vec<Omitted>,
    /// The args that hold a pod hash and were not given.
    pub open_hashes: Vec<String>,
    pub cut: Option<Cut>,
}

/// When a run that is still going is terminated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cut {
    pub after: Millis,
    /// Nothing says how long it runs.
    pub is_assumed: bool,
}

#[derive(Clone)]
pub(super) struct Replayed {
    pub template: ObjectRef,
    pub path: FieldPath,
    pub metric: Metric,
    pub schedule: Schedule,
    pub question: Question,
    pub is_dry_run: bool,
}

#[derive(PartialEq)]
pub(super) struct Omitted {
    /// `None` for a whole template, or the whole gate.
    pub metric: Option<String>,
    pub reason: String,
    /// The input is at fault, where otherwise a backtest cannot know.
    pub is_error: bool,
}

/// What a run is made of.
pub(super) struct Parts<'a> {
    pub merged: &'a Merged,
    pub args: &'a Args<'a>,
    /// Of the caller.
    pub dry_run: &'a [MetricRule],
    /// The args that hold a pod hash.
    pub hashes: &'a [&'a str],
    pub controller: &'a Controller,
}

impl Gate {
    pub fn new(templates: Vec<String>, parts: &Parts<'_>) -> Self {
        let (metrics, omitted, open_hashes) = Default::default();
        let mut gate = Self { templates, metrics, omitted, open_hashes, cut: None };
        let whole = |reason| Omitted { metric: None, reason, is_error: true };
        let missing = parts.merged.unresolved.iter();
        gate.omitted.extend(missing.map(|it| whole(format!("{} is not in the input", it.id))));

        let written = parts.merged.templates().flat_map(|template| {
            template.spec.metrics.iter().enumerate().map(move |(index, it)| (template, index, it))
        });
        let all: Vec<_> = written.map(|(of, at, it)| (of, at, it.with_args(parts.args))).collect();
        let rules = parts.merged.templates().flat_map(|it| &it.spec.dry_run).chain(parts.dry_run);
        let dry_run: Vec<_> = rules.map(|rule| Pattern::new(&rule.metric_name)).collect();
        if let Some(reason) = parts.refusal(&Vec::from_iter(all.iter().map(|it| &*it.2)), &dry_run)
        {
            gate.omitted.push(whole(format!("{reason}; rollout-guard check says more")));
            return gate;
        }
        for (template, index, metric) in &all {
            match parts.prepare(metric, &dry_run) {
                Err(omitted) => gate.omitted.push(omitted),
                Ok((schedule, question, is_dry_run)) => {
                    let written = metric.provider.queries().flat_map(arg_names);
                    gate.open_hashes.extend(written.map(str::to_owned));
                    gate.metrics.push(Replayed {
                        template: template.id.clone(),
                        path: FieldPath::of("spec.metrics").index(*index),
                        metric: metric.clone().into_owned(),
                        schedule,
                        question,
                        is_dry_run,
                    });
                }
            }
        }
        gate.open_hashes.sort();
        gate.open_hashes.dedup();
        gate
    }

    /// Of a run in which every measurement passes; `None` if that never ends.
    pub fn length(&self) -> Option<Millis> {
        let longest = self.metrics.iter().map(|metric| metric.schedule.soonest_end()).max();
        let own = match longest.unwrap_or(Length::Finite(Default::default())) {
            Length::Finite(length) => Some(millis(length)),
            Length::Endless => None,
        };
        own.into_iter().chain(self.cut.map(|cut| cut.after)).min()
    }

    /// For how long its queries still see what has happened.
    pub fn memory(&self) -> Millis {
        let of_metric = |Replayed { question, .. }: &Replayed| {
            let range = question.range.filter(Window::slides).map_or(0, |it| -it.at(0).first);
            shortest_window(&question.query).map_or(0, millis) + range
        };
        self.metrics.iter().map(of_metric).max().unwrap_or(0).max(0)
    }

    /// Whether one replay serves both.
    pub fn is_like(&self, other: &Self) -> bool {
        fn parts(it: &Replayed) -> (&ObjectRef, &str, bool) {
            (&it.template, it.metric.source(), it.is_dry_run)
        }
        (&self.templates, self.cut, &self.omitted) == (&other.templates, other.cut, &other.omitted)
            && self.metrics.iter().map(parts).eq(other.metrics.iter().map(parts))
    }
}

impl Parts<'_> {
    /// Why the run would measure nothing.
    fn refusal(&self, metrics: &[&Metric], dry_run: &[Pattern<'_>]) -> Option<String> {
        let mut names = HashSet::new();
        let matches_none = |pattern: &Pattern<'_>| {
            matches!(pattern, Pattern::Invalid(_))
                || metrics.iter().all(|metric| pattern.matches(&metric.name) == Some(false))
        };
        let problem = if self.merged.cycle.is_some() {
            "its templates nest each other in a cycle".to_owned()
        } else if let Some(it) = metrics.iter().find(|it| !faults(it, self.controller).is_empty()) {
            format!("metric {} is invalid", quoted(&it.name))
        } else if let Some(it) = metrics.iter().find(|it| !names.insert(&it.name)) {
            format!("two metrics are named {}", quoted(&it.name))
        } else if self.merged.is_complete() && dry_run.iter().any(matches_none) {
            "a dryRun pattern matches no metric".to_owned()
        } else {
            return None;
        };
        Some(format!("Argo refuses to run it, since {problem}"))
    }

    fn prepare(
        &self,
        metric: &Metric,
        dry_run: &[Pattern<'_>],
    ) -> Result<(Schedule, Question, bool), Omitted> {
        let name = || Some(metric.name.clone());
        let beyond = |why: &str| Omitted { metric: name(), reason: why.into(), is_error: false };
        let Some(source) = &metric.provider.prometheus else {
            let key = metric.provider.kind().map_or("unknown", ProviderKind::key);
            return Err(beyond(&format!("its provider is {key}")));
        };
        let query = for_any_value(&source.query, self.hashes);
        let open_fields = metric.fields_with_placeholders();
        let open_fields = open_fields.iter().filter(|(path, _)| bears_on_verdict(path));
        let open: Vec<_> = open_fields.map(|(_, text)| text).chain([&query]).collect();
        if let Some(text) = open.into_iter().find(|text| has_placeholder(text)) {
            let (reason, is_error) = self.lack(text);
            return Err(Omitted { metric: name(), reason, is_error });
        }

        let is_known = metric.limits().all(|(_, limit)| *limit != Limit::FromArg);
        let limits = Limits::of(metric, self.controller).filter(|_| is_known);
        let schedule = limits.and_then(|limits| Schedule::of(metric, limits));
        let schedule = schedule.ok_or_else(|| beyond("its count, limits or times are unknown"))?;
        if schedule.limits.count.measurements() != Some(1) && millis(schedule.interval) < SECOND {
            return Err(beyond(
                "its interval is under 1s, so the controller's pace sets its times",
            ));
        }
        let conditions =
            Conditions::new(&metric.success_condition, &metric.failure_condition, self.controller);
        let is_unknown = |side: &Side| matches!(conditions.side(*side), Some(Err(Stop::Unknown)));
        if let Some(side) = Side::BOTH.into_iter().find(is_unknown) {
            return Err(beyond(&format!("its {} is beyond what we evaluate", side.field())));
        }
        let range = source.range_query.as_ref();
        let range = range.filter(|_| self.controller.is_at_least(Version::V1_8)).map(|range| {
            Window::of(range).ok_or_else(|| beyond("its rangeQuery cannot be moved into the past"))
        });
        let matches = dry_run.iter().map(|it| it.matches(&metric.name));
        let matches = matches.collect::<Option<Vec<_>>>();
        let matches = matches.ok_or_else(|| beyond("it may or may not be a dry run"))?;
        Ok((schedule, Question { query, range: range.transpose()? }, matches.contains(&true)))
    }

    /// What keeps a text from being known, and whether the user can mend that.
    fn lack(&self, text: &str) -> (String, bool) {
        let name = arg_names(text).next().filter(|name| !name.starts_with('$'));
        let Some((name, value)) = name.map(|name| (name, self.args.get(name))) else {
            return (
                "it has a placeholder or a variable with no value; see --var".to_owned(),
                true,
            );
        };
        let give = format!("give it with --arg {}=VALUE", shell_word(name));
        match value {
            None => (format!("no template declares its arg {}", quoted(name)), true),
            Some(ArgValue::Secret) => (format!("its arg {} is a Secret's", quoted(name)), false),
            Some(_) => (format!("its arg {} has no value; {give}", quoted(name)), true),
        }
    }
}

/// Of the provider's fields, the query is looked at apart, and the way to the server is ours.
fn bears_on_verdict(path: &FieldPath) -> bool {
    let path = path.to_string();
    path.contains("rangeQuery") || !(path.starts_with("provider") || path == "name")
}
