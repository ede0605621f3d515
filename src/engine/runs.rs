//! Makes the runs that rules are shown. What is costly is done once, and paid for as it is done.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::budget::{Budget, Cost, TooLarge};
use super::recent;
use crate::argo::{Args, Controller, Member, Merged, Metric, Pattern, Site, has_placeholder};
use crate::assess::Reach;
use crate::assess::survey::Results;
use crate::rules::{MetricScope, PatternScope, RunScope};

/// A pattern is compiled within each of these sizes in turn, so that it pays for the one it needs.
const PATTERN_SIZES: [usize; 3] = [3 << 10, 24 << 10, 256 << 10];

/// A run's metrics with its args put in. This holds on every version of Argo.
pub(super) struct Filled<'a> {
    merged: &'a Merged,
    args: Args<'a>,
    metrics: Vec<Cow<'a, Metric>>,
}

impl<'a> Filled<'a> {
    pub fn new(merged: &'a Merged, args: Args<'a>, budget: &Budget) -> Result<Self, TooLarge> {
        let fill = |(_, _, written): (_, _, &'a Metric)| {
            let metric = written.with_args(&args);
            let is_copy = matches!(metric, Cow::Owned(_));
            let cost = if is_copy { Cost::of_filling(&metric) } else { Cost::of_listing(written) };
            budget.spend(cost).map(|()| metric)
        };
        let metrics = written_metrics(merged).map(fill).collect::<Result<_, _>>()?;
        Ok(Self { merged, args, metrics })
    }
}

fn written_metrics(merged: &Merged) -> impl Iterator<Item = (&Member, usize, &Metric)> {
    merged.members.iter().flat_map(|member| {
        let metrics = member.template.spec.metrics.iter().enumerate();
        metrics.map(move |(index, metric)| (member, index, metric))
    })
}

/// Each distinct pattern of an object's runs, with the size of its program.
#[derive(Default)]
pub(super) struct Patterns<'a>(HashMap<&'a str, (Rc<Pattern<'a>>, usize)>);

impl<'a> Patterns<'a> {
    fn get(
        &mut self,
        text: &'a str,
        budget: &Budget,
    ) -> Result<(Rc<Pattern<'a>>, usize), TooLarge> {
        let slot = match self.0.entry(text) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(slot) => slot,
        };
        let mut compiled = Pattern::literal(text).map(|literal| (literal, 0));
        for size in PATTERN_SIZES {
            if compiled.is_none() {
                budget.spend(Cost::of_compiling(text, size))?;
                compiled = Pattern::within(text, size).map(|pattern| (pattern, size));
            }
        }
        let (pattern, size) = compiled.unwrap_or((Pattern::Unknown, 0));
        Ok(slot.insert((Rc::new(pattern), size)).clone())
    }
}

/// Makes scopes for one version of Argo, reading each distinct query and pair of conditions once.
pub(super) struct Scopes<'a> {
    controller: &'a Controller,
    budget: &'a Budget,
    /// By Prometheus' query and address, and whether it is a range query.
    results: HashMap<(&'a str, &'a str, bool), Option<Results>>,
    /// By the conditions, and whether the provider is `web`.
    reaches: HashMap<(&'a str, &'a str, bool), Rc<Reach>>,
}

impl<'a> Scopes<'a> {
    pub fn new(controller: &'a Controller, budget: &'a Budget) -> Self {
        Self { controller, budget, results: HashMap::new(), reaches: HashMap::new() }
    }

    /// `earlier` is the scope of a site that this one repeats.
    pub fn of_run<'p: 'a>(
        &mut self,
        site: Option<&'p Site<'p>>,
        filled: &'a Filled<'p>,
        earlier: Option<&RunScope<'a>>,
        compiled: &mut Patterns<'p>,
    ) -> Result<RunScope<'a>, TooLarge> {
        let Self { controller, budget, .. } = *self;
        let Filled { merged, args, metrics: all } = filled;
        let specs = merged.templates().map(|template| &template.spec);
        let items: usize = specs.map(|spec| 2 + spec.args.len() + spec.templates.len()).sum();
        budget.spend(Cost::of_items(items + site.map_or(0, |site| site.args.len())))?;

        let names_length = all.iter().map(|metric| metric.name.len()).sum();
        let patterns = PatternScope::all(site, merged, |text| {
            let (pattern, size) = compiled.get(text, budget)?;
            budget.spend(Cost::of_matching(size, all.len(), names_length)).map(|()| pattern)
        })?;

        let mut metrics = Vec::with_capacity(all.len());
        for (metric, (member, index, written)) in all.iter().zip(written_metrics(merged)) {
            budget.spend(Cost::of_listing(written))?;
            let (reach, is_dry_run) = match earlier.and_then(|run| run.metrics.get(metrics.len())) {
                Some(same) => (Rc::clone(&same.reach), same.is_dry_run),
                None => (self.reach_of(metric)?, may_be_dry_run(metric, &patterns)),
            };
            let limits = Default::default();
            let scope = MetricScope {
                metric,
                written,
                member,
                index,
                site,
                is_dry_run,
                controller,
                limits,
                reach,
            };
            metrics.push(scope);
        }
        Ok(RunScope { site, merged, args, metrics, patterns, controller })
    }

    fn reach_of(&mut self, metric: &'a Metric) -> Result<Rc<Reach>, TooLarge> {
        let Some(results) = self.results_of(metric)? else {
            return Ok(Rc::new(Reach::of(metric, self.controller)));
        };
        let is_web = metric.provider.web.is_some();
        let key = (&*metric.success_condition, &*metric.failure_condition, is_web);
        let fits =
            |reach: &&Rc<Reach>| reach.survey.as_ref().is_some_and(|it| it.results == results);
        if let Some(known) = self.reaches.get(&key).filter(fits) {
            return Ok(Rc::clone(known));
        }
        let reach = recent::reach_of(metric, results, self.controller);
        self.budget.spend(Cost::of_survey(metric, &reach))?;
        self.reaches.insert(key, Rc::clone(&reach));
        Ok(reach)
    }

    fn results_of(&mut self, metric: &'a Metric) -> Result<Option<Results>, TooLarge> {
        let provider = &metric.provider;
        let Some(source) = provider.prometheus.as_deref().filter(|_| provider.kind().is_some())
        else {
            return Ok(Results::of(provider, self.controller));
        };
        match self.results.entry((&source.query, &source.address, source.range_query.is_some())) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(slot) => {
                let results = slot.insert(Results::of(provider, self.controller));
                let is_understood = results.as_ref().is_some_and(|results| !results.is_guess);
                self.budget.spend(Cost::of_query(source.query.len(), is_understood))?;
                Ok(results.clone())
            }
        }
    }
}

fn may_be_dry_run(metric: &Metric, patterns: &[PatternScope<'_>]) -> bool {
    let mut patterns = patterns.iter().filter(|entry| entry.is_dry_run());
    let name = &metric.name;
    patterns.any(|entry| has_placeholder(name) || entry.pattern.matches(name) != Some(false))
}
