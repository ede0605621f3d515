//! Which metrics to simulate, and with what args.

use std::sync::Arc;

use super::{SimulationError, Subject};
use crate::argo::{
    Arg, ArgValue, Args, Kind, Lookup, Merged, Metric, MetricRule, Object, ObjectRef, Overlay,
    Pattern, Template, TemplateRef, Templates, Version,
};
use crate::text::{listed, quoted};

pub struct Choice<'a> {
    pub template: Option<&'a str>,
    pub metric: Option<&'a str>,
    pub args: &'a [(String, String)],
    pub version: Version,
}

/// The templates of the file. One that names no namespace is in any.
struct InFile<'a>(&'a [Object]);

impl Templates for InFile<'_> {
    fn find(&self, id: &ObjectRef) -> Lookup {
        let fits = |it: &ObjectRef| {
            (it.kind, &it.name) == (id.kind, &id.name)
                && (it.namespace == id.namespace
                    || it.namespace.is_empty()
                    || id.namespace.is_empty())
        };
        let fitting = self.0.iter().filter(|object| fits(object.id()));
        match fitting.min_by_key(|object| object.id().namespace != id.namespace) {
            Some(Object::Template(template)) => Lookup::Found(Arc::clone(template)),
            _ => Lookup::Missing,
        }
    }
}

/// What a template and a run have in common.
struct Part<'a> {
    id: &'a ObjectRef,
    metrics: &'a [Metric],
    args: &'a [Arg],
    dry_run: &'a [MetricRule],
}

impl<'a> From<&'a Template> for Part<'a> {
    fn from(Template { id, spec, .. }: &'a Template) -> Self {
        Self { id, metrics: &spec.metrics, args: &spec.args, dry_run: &spec.dry_run }
    }
}

/// A run, or a template with those that it nests.
struct Analysis<'a> {
    object: &'a Object,
    /// Empty for a run, and before Argo 1.7, which has no nesting.
    merged: Merged,
}

impl<'a> Analysis<'a> {
    fn of(object: &'a Object, file: &InFile<'_>, version: Version) -> Self {
        let merged = match object {
            Object::Template(template) if version >= Version::V1_7 => {
                let id = &template.id;
                let itself = TemplateRef {
                    template_name: id.name.clone(),
                    cluster_scope: id.kind == Kind::ClusterAnalysisTemplate,
                };
                Merged::of(&[itself], &id.namespace, &Overlay(template, file))
            }
            _ => Merged::default(),
        };
        Self { object, merged }
    }

    /// The object's own comes first.
    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let own = match self.object {
            Object::Template(template) => Some(Part::from(&**template)),
            Object::Run(run) => {
                let spec = &run.spec;
                Some(Part {
                    id: &run.id,
                    metrics: &spec.metrics,
                    args: &spec.args,
                    dry_run: &spec.dry_run,
                })
            }
            Object::Rollout(_) | Object::Experiment(_) => None,
        };
        own.into_iter().chain(self.merged.templates().skip(1).map(Part::from))
    }

    /// What the simulation of its metrics does not show.
    fn notes(&self) -> Vec<String> {
        let missing = self.merged.unresolved.iter().map(|it| {
            format!("The nested {} is not in the file, so its metrics are left out.", it.id)
        });
        let cycle = self.merged.cycle.as_ref().map(|_| {
            "The templates nest each other in a cycle, which crashes Argo's controller.".to_owned()
        });
        missing.chain(cycle).collect()
    }

    fn subjects(&self, choice: &Choice<'_>) -> Vec<Subject> {
        let mut args = Args::declared(self.parts().flat_map(|part| part.args));
        choice.args.iter().for_each(|(name, value)| args.pass(name, ArgValue::Known(value)));
        let dry_run = self.parts().flat_map(|part| part.dry_run);
        let dry_run: Vec<_> = dry_run.map(|it| Pattern::new(&it.metric_name)).collect();
        let notes = self.notes();
        let is_alone = notes.is_empty() && self.parts().flat_map(|part| part.metrics).count() == 1;
        // With no template chosen, a nested one has its own turn.
        let shown = self.parts().take(if choice.template.is_some() { usize::MAX } else { 1 });
        let metrics =
            shown.flat_map(|part| part.metrics.iter().map(move |metric| (part.id, metric)));
        let subject = |(id, metric): (&ObjectRef, &Metric)| {
            let metric = metric.with_args(&args).into_owned();
            let is_dry_run = dry_run.iter().any(|it| it.matches(&metric.name) == Some(true));
            let (object, notes) = (id.clone(), notes.clone());
            Subject { object, metric, is_dry_run, is_alone, notes, version: choice.version }
        };
        metrics.map(subject).collect()
    }
}

impl Choice<'_> {
    pub(super) fn subjects(&self, objects: &[Object]) -> Result<Vec<Subject>, SimulationError> {
        let is_analysis = |it: &&Object| matches!(it, Object::Template(_) | Object::Run(_));
        let all: Vec<_> = objects.iter().filter(is_analysis).collect();
        if all.is_empty() {
            return Err(SimulationError::NoMetrics);
        }
        let known = names(all.iter().map(|object| &object.id().name));
        let chosen = named("template", self.template, all, |it| &it.id().name)?;
        let analyses: Vec<_> =
            chosen.into_iter().map(|it| Analysis::of(it, &InFile(objects), self.version)).collect();
        let subjects: Vec<_> = analyses.iter().flat_map(|it| it.subjects(self)).collect();
        if subjects.is_empty() {
            let missing = analyses.iter().flat_map(|it| &it.merged.unresolved).next();
            return Err(missing.map_or(SimulationError::NoMetrics, |it| {
                SimulationError::NotFound {
                    what: "nested template",
                    name: quoted(&it.id.name),
                    known,
                }
            }));
        }
        for (name, _) in self.args {
            let declared =
                analyses.iter().flat_map(Analysis::parts).flat_map(|it| it.args).collect();
            named("arg", Some(name), declared, |arg| &arg.name)?;
        }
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
