//! Follows references to templates, within the budget.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use super::budget::{Budget, Cost, TooLarge};
use crate::argo::{Lookup, Merged, ObjectRef, Site, Template, Templates};

/// A template alone is judged with this many of those that it nests, or a chain of templates would
/// cost the square of its length. A run is judged with all of them, and a cycle is found at any depth.
const MAX_NESTED: usize = 32;

/// The addresses of the templates that a long search for a cycle has been through already.
#[derive(Default)]
pub(super) struct Searched(Mutex<HashSet<usize>>);

/// Templates, of which those that `admits` refuses are unknown.
struct Filtered<'a, F> {
    templates: &'a dyn Templates,
    budget: &'a Budget,
    admits: F,
}

impl<F: Fn(&Template) -> bool> Templates for Filtered<'_, F> {
    fn find(&self, id: &ObjectRef) -> Lookup {
        if self.budget.spend(Cost::LOOKUP).is_err() {
            return Lookup::Unknown;
        }
        match self.templates.find(id) {
            Lookup::Found(it) | Lookup::Guessed(it) if !(self.admits)(&it) => Lookup::Unknown,
            lookup => lookup,
        }
    }
}

pub(super) fn merged_at(
    site: &Site<'_>,
    namespace: &str,
    templates: &dyn Templates,
    budget: &Budget,
) -> Result<Merged, TooLarge> {
    let templates = Filtered { templates, budget, admits: |_: &Template| true };
    let merged = Merged::of(&site.references, namespace, &templates);
    let nested: usize = merged.templates().map(|template| template.spec.templates.len()).sum();
    budget.spend(Cost::of_items(site.references.len() + nested)).map(|()| merged)
}

pub(super) fn merged_around(
    template: &Arc<Template>,
    templates: &dyn Templates,
    budget: &Budget,
    searched: &Searched,
) -> Result<Merged, TooLarge> {
    // Its own references are as many as its text is long, so they are all followed.
    let limit = MAX_NESTED + template.spec.templates.len();
    let found = Cell::new(0);
    let admits = |_: &Template| found.replace(found.get() + 1) < limit;
    let near = Merged::around(template, &Filtered { templates, budget, admits });
    if found.get() <= limit || closes_cycle(&near) {
        return budget.check().map(|()| near);
    }

    budget.spend(Cost::OF_LONG_WALK)?;
    let mut searched = searched.0.lock().unwrap_or_else(PoisonError::into_inner);
    let admits = |it: &Template| !searched.contains(&address(it));
    let far = Merged::around(template, &Filtered { templates, budget, admits });
    budget.check()?;
    // A cycle that this template only leads to is left for one of its own members to report.
    if far.cycle.is_none() || closes_cycle(&far) {
        searched.extend(far.templates().map(address));
    } else {
        searched.insert(address(template));
    }
    Ok(if far.cycle.is_some() { far } else { near })
}

fn closes_cycle(merged: &Merged) -> bool {
    merged.cycle.as_ref().is_some_and(|(_, members)| members.first() == Some(&0))
}

fn address(template: &Template) -> usize {
    std::ptr::from_ref(template).addr()
}
