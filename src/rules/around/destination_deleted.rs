//! A third destination in a route that Argo manages.

use super::route_mismatch::istio::route_title;
use super::{doubt_unless, found};
use crate::argo::neighbour::{Around, Destination, VirtualService};
use crate::assess::istio::{Split, managed_routes};
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};
use crate::text::quoted;

pub static RULE: Rule = Rule::new(
    "destination-deleted",
    Level::Warn,
    include_str!("../../../docs/rules/destination-deleted.md"),
    &[Check::Around(check)],
);

fn check(scope: &RolloutScope<'_>, around: Around<'_>, findings: &mut Findings) {
    let rollout = scope.rollout;
    let Some(split) = Split::of(rollout) else { return };
    let experiments = rollout.spec.steps().iter().filter_map(|step| step.experiment.as_ref());
    let adds_destinations = experiments.flat_map(|it| &it.templates).any(|it| it.weight.is_some());
    for (reference, named) in rollout.virtual_services() {
        let Some(service) = found::<VirtualService>(around, &reference) else { continue };
        if service.is_in_cluster && adds_destinations {
            continue;
        }
        for managed in managed_routes(rollout, named, &service).unwrap_or_default() {
            // Argo refuses such a route, and so never changes it.
            if !split.lacking_in(managed.route).is_empty() {
                continue;
            }
            let mut destinations = managed.route.destinations.iter();
            let Some(Destination { to, weight }) = destinations.find(|it| split.deletes(it)) else {
                continue;
            };
            let (what, spare) = match &*to.subset {
                "" => (quoted(&to.host), ""),
                subset if split.is_by_subset() => (
                    format!("subset {}", quoted(subset)),
                    ", or from Argo 1.9 list it in destinationRule.additionalSubsetNames",
                ),
                subset => (format!("subset {} of {}", quoted(subset), quoted(&to.host)), ""),
            };
            let message = format!(
                "{} also sends a weight of {weight} to {what}.\n\
                 Argo deletes that destination as soon as it reconciles, and its traffic goes to this Rollout.",
                route_title(&managed, service.object)
            );
            let fix =
                format!("move the destination to a route that the Rollout does not manage{spare}");
            let finding = findings.add(reference.path.clone(), message, fix);
            doubt_unless(
                service.is_certain,
                finding.about(format!("{}/{}", reference.name, to.host)),
            );
        }
    }
}
