//! What each metric of each gate can do to a broken release, if all the others pass.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use crate::argo::{Merged, ObjectRef, Pattern};
use crate::assess::release::{
    Cause, Focus, GatePlan, Options, Outcome, Plan, Release, Scenario, Stop,
};

#[derive(Clone, Debug)]
pub(crate) struct Grip {
    /// An index into the Rollout's sites.
    pub(super) gate: usize,
    pub(super) template: ObjectRef,
    /// `None` stands for all those of a template that we do not have.
    pub(super) metric: Option<String>,
    /// A hash of the whole metric, if it was played. A copy in another template has the same.
    pub(super) contents: Option<u64>,
    pub(super) is_missing: bool,
    pub(super) strength: Strength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strength {
    None(Cause),
    /// It can fail, but in the play it lacked the pods or the time.
    Weak(Cause),
    Unknown,
    Stops,
}

/// Stands in for the templates of a gate that cannot be played, so that the play gets past it.
static NO_TEMPLATES: LazyLock<Merged> = LazyLock::new(Merged::default);

/// `pay` is asked before each play, with its size.
pub(crate) fn grips<E>(
    mut plan: Plan<'_>,
    pay: impl Fn(usize) -> Result<(), E>,
) -> Result<Vec<Grip>, E> {
    let (size, namespace) = (plan.size(), &plan.rollout.id.namespace);
    let (mut grips, mut to_play, mut has_gap) = (Vec::new(), Vec::new(), false);
    for (index, gate) in plan.gates.iter_mut().enumerate() {
        let is_playable =
            gate.doubt(index).is_none() && !gate.merged.has_guess && gate.defect.is_none();
        for (place, metric) in gate.metrics.iter_mut().enumerate() {
            let is_dry_run = std::mem::replace(&mut metric.is_dry_run, true);
            to_play.extend((is_playable && !is_dry_run).then_some((grips.len(), place)));
            let (template, metric) = (metric.template.clone(), Some(metric.name.to_owned()));
            let strength = unplayed(is_dry_run);
            grips.push(Grip {
                gate: index,
                template,
                metric,
                contents: None,
                is_missing: false,
                strength,
            });
        }
        if !is_playable {
            grips.extend(of_absent_templates(gate, index, namespace));
            has_gap |= !gate.site.references.is_empty();
            (gate.merged, gate.metrics, gate.defect) = (&NO_TEMPLATES, Vec::new(), None);
        }
    }

    let broken = Options { has_a_replica: true, ..Options::new(Scenario::Broken) };
    let play = |plan: &Plan<'_>, options: Options<'_>| pay(size).map(|()| plan.play(&options));
    let passing = play(&plan, broken.resuming_pauses())?;
    for grip in &mut grips {
        let cause = passing.gates[grip.gate].miss.map(|miss| miss.cause);
        if let Some(cause @ (Cause::NeverStarted | Cause::Dropped)) = cause {
            grip.strength = Strength::None(cause);
        }
    }
    for (index, place) in to_play {
        let Grip { gate, template, metric, .. } = &grips[index];
        let templates = Some(&[template][..]);
        let alone = Options {
            focus: Focus { templates, metric: metric.as_deref(), ..Focus::default() },
            ..broken
        };
        plan.gates[*gate].metrics[place].is_dry_run = false;
        let mut strength = strength_in(&play(&plan, alone.resuming_pauses())?, *gate);
        // A manual pause, or a gate that was not played, may give it the time that it lacked.
        if matches!(strength, Strength::Weak(_)) {
            if strength_in(&play(&plan, alone)?, *gate) == Strength::Stops {
                strength = Strength::Stops;
            } else if has_gap {
                strength = Strength::Unknown;
            }
        }
        let played = &mut plan.gates[*gate].metrics[place];
        played.is_dry_run = true;
        let contents = BuildHasherDefault::<DefaultHasher>::default().hash_one(played.source);
        (grips[index].strength, grips[index].contents) = (strength, Some(contents));
    }
    Ok(grips)
}

fn unplayed(is_dry_run: bool) -> Strength {
    if is_dry_run { Strength::None(Cause::DryRun) } else { Strength::Unknown }
}

fn of_absent_templates(gate: &GatePlan<'_>, index: usize, namespace: &str) -> Vec<Grip> {
    let matches_all = |text| matches!(Pattern::literal(text), Some(Pattern::Literal("")));
    let strength = unplayed(gate.site.dry_run.iter().any(|it| matches_all(&it.metric_name)));
    let missing = gate.merged.unresolved.iter().map(|it| &it.id);
    let known: BTreeSet<_> =
        gate.merged.templates().map(|it| &it.id).chain(missing.clone()).collect();
    let named = gate.site.references.iter().map(|reference| reference.target(namespace));
    let unknown = named.filter(|id| !known.contains(id)).map(|id| (id, false));
    (missing.map(|id| (id.clone(), true)).chain(unknown))
        .map(|(template, is_missing)| Grip {
            gate: index,
            template,
            metric: None,
            contents: None,
            is_missing,
            strength,
        })
        .collect()
}

fn strength_in(release: &Release, gate: usize) -> Strength {
    match (release.outcome, release.gates[gate].miss) {
        (Outcome::Aborted(Stop::Gate(by)) | Outcome::Paused { gate: Some(by) }, _)
            if by == gate =>
        {
            Strength::Stops
        }
        (_, Some(miss)) if miss.cause >= Cause::NoCanaryPod => Strength::Weak(miss.cause),
        (_, Some(miss)) => Strength::None(miss.cause),
        (_, None) => Strength::Unknown,
    }
}
