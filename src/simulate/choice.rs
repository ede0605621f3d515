//! Which metrics to simulate, and with what args.

use super::{SimulationError, Subject};
use crate::argo::{Arg, ArgValue, Args, Metric, MetricRule, Object, ObjectRef, Pattern, Version};
use crate::text::{listed, quoted};

pub struct Choice<'a> {
    pub template: Option<&'a str>,
    pub metric: Option<&'a str>,
    pub args: &'a [(String, String)],
    pub version: Version,
}

/// What a template and a run have in common.
struct Analysis<'a> {
    id: &'a ObjectRef,
    metrics: &'a [Metric],
    args: &'a [Arg],
    dry_run: &'a [MetricRule],
}

impl<'a> Analysis<'a> {
    fn of(object: &'a Object) -> Option<Self> {
        let (metrics, args, dry_run) = match object {
            Object::Template(it) => (&it.spec.metrics, &it.spec.args, &it.spec.dry_run),
            Object::Run(it) => (&it.spec.metrics, &it.spec.args, &it.spec.dry_run),
            Object::Rollout(_) | Object::Experiment(_) => return None,
        };
        Some(Self { id: object.id(), metrics, args, dry_run }).filter(|_| !metrics.is_empty())
    }

    fn subjects(&self, choice: &'a Choice<'a>) -> impl Iterator<Item = Subject> {
        let mut args = Args::declared(self.args);
        choice.args.iter().for_each(|(name, value)| args.pass(name, ArgValue::Known(value)));
        let dry_run: Vec<_> = self.dry_run.iter().map(|it| Pattern::new(&it.metric_name)).collect();
        self.metrics.iter().map(move |metric| {
            let metric = metric.with_args(&args).into_owned();
            let is_dry_run = dry_run.iter().any(|it| it.matches(&metric.name) == Some(true));
            Subject { object: self.id.clone(), metric, is_dry_run, version: choice.version }
        })
    }
}

impl Choice<'_> {
    pub(super) fn subjects(&self, objects: &[Object]) -> Result<Vec<Subject>, SimulationError> {
        let analyses: Vec<_> = objects.iter().filter_map(Analysis::of).collect();
        if analyses.is_empty() {
            return Err(SimulationError::NoMetrics);
        }
        let analyses = named("template", self.template, analyses, |it| &it.id.name)?;
        for (name, _) in self.args {
            let declared = analyses.iter().flat_map(|analysis| analysis.args).collect();
            named("arg", Some(name), declared, |arg| &arg.name)?;
        }
        let subjects = analyses.iter().flat_map(|analysis| analysis.subjects(self)).collect();
        named("metric", self.metric, subjects, |subject| &subject.metric.name)
    }
}

/// Those with the wanted name, or all if none is wanted.
fn named<T>(
    what: &'static str,
    wanted: Option<&str>,
    mut all: Vec<T>,
    name: impl Fn(&T) -> &String,
) -> Result<Vec<T>, SimulationError> {
    let Some(wanted) = wanted else { return Ok(all) };
    if !all.iter().any(|item| name(item) == wanted) {
        let known = if all.is_empty() { "none".to_owned() } else { names(all.iter().map(name)) };
        return Err(SimulationError::NotFound { what, name: quoted(wanted), known });
    }
    all.retain(|item| name(item) == wanted);
    Ok(all)
}

pub(super) fn names<'a>(names: impl Iterator<Item = &'a String>) -> String {
    listed(&names.map(|name| quoted(name)).collect::<Vec<_>>(), 10)
}
