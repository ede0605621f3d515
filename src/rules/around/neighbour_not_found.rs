//! A Service, route or Deployment that a Rollout names, and that does not exist.

use super::stand_in::stand_in;
use super::{REFUSED, found};
use crate::argo::neighbour::{Around, MeshService, Neighbour, NeighbourKind, Sought};
use crate::argo::references::Reference;
use crate::argo::{Kind, Rollout, fits_in_a_name, is_unrendered};
use crate::rules::renaming::{is_renaming, teach_kustomize};
use crate::rules::{Check, Findings, Level, RolloutScope, Rule};
use crate::text::{printable, quoted};

pub static RULE: Rule = Rule::new(
    "neighbour-not-found",
    Level::Warn,
    include_str!("../../../docs/rules/neighbour-not-found.md"),
    &[Check::Around(check)],
);

/// Argo stops at the first, and the search for a likely name is not free.
const MAX_REPORTED: usize = 16;

fn check(scope: &RolloutScope<'_>, around: Around<'_>, findings: &mut Findings) {
    let rollout = scope.rollout;
    let mut all = rollout.references();
    all.extend(mesh_router(rollout, around));
    let missing = all.iter().filter_map(|reference| {
        let around = around.in_namespace(reference.namespace);
        match around.find::<Neighbour>(reference.kind, reference.name) {
            Sought::Missing => Some((reference, around, true)),
            Sought::NotInFiles => Some((reference, around, false)),
            Sought::Found(_) | Sought::Unknown => None,
        }
    });
    for (reference, around, is_fact) in missing.take(MAX_REPORTED) {
        let Reference { kind, name, .. } = *reference;
        let fellows = Vec::from_iter(all.iter().filter(|it| it.kind == kind).map(|it| it.name));
        let meant = stand_in(rollout, around, reference, &fellows);
        let fellow = || {
            fellows
                .iter()
                .filter_map(|it| around.find::<Neighbour>(kind, it).found())
                .find(|it| it.is_certain)
        };
        let other = meant.or_else(|| Some(fellow()?.object));
        let state = match other {
            _ if around.is_in_cluster() => "does not exist".to_owned(),
            _ if is_fact => "is neither in the input nor in the cluster".to_owned(),
            Some(other) if fits_in_a_name(name) && !may_be_unrendered(around, kind) => {
                format!("is not in the input, although {} is", other.title())
            }
            _ => continue,
        };
        let place = match reference.namespace {
            "" => String::new(),
            namespace => format!(" of namespace {}", printable(namespace)),
        };
        let is_refused = is_validated(rollout, reference);
        let harm = match is_refused {
            true if around.is_in_cluster() => REFUSED.to_owned(),
            true => format!("Without it, {REFUSED}"),
            false => "Without it, Argo cannot set a weight, and the release hangs.".to_owned(),
        };
        let fix = match meant {
            Some(other) if is_renaming(&rollout.id.name, name, &other.name) => {
                teach_kustomize(kind.api().kind, Kind::Rollout, &reference.name_path())
            }
            Some(other) => format!(
                "write {} if that is the one meant, or create the {kind}",
                quoted(&other.name)
            ),
            None => format!("create the {kind}, or correct the name"),
        };
        let message = format!("{kind} {}{place} {state}.\n{harm}", quoted(name));
        let finding = findings.add(reference.path.clone(), message, fix);
        finding.about(format!("{kind}/{name}"));
        if around.is_in_cluster() && is_refused {
            finding.raised_to(Level::Deny);
        }
    }
}

/// App Mesh's is named by the VirtualService, and not by the Rollout.
fn mesh_router<'a>(rollout: &'a Rollout, around: Around<'a>) -> Option<Reference<'a>> {
    let service = rollout.mesh_service()?;
    let router = found::<MeshService>(around, &service)?.view.router()?;
    let (namespace, name) = (&*router.namespace, &*router.name);
    Some(Reference { kind: NeighbourKind::MeshRouter, namespace, name, path: service.path })
}

/// Argo looks these up before it reconciles. With both routers it looks up only ALB's Ingresses.
fn is_validated(rollout: &Rollout, reference: &Reference<'_>) -> bool {
    match reference.kind {
        NeighbourKind::HttpRoute | NeighbourKind::DestinationRule => false,
        NeighbourKind::Ingress => {
            let of_alb = rollout.alb_ingresses();
            of_alb.is_empty() || of_alb.iter().any(|it| it.name == reference.name)
        }
        _ => true,
    }
}

/// Whether one of the kind has a name that is yet to be filled in, and so may be the one.
fn may_be_unrendered(around: Around<'_>, kind: NeighbourKind) -> bool {
    around.some::<Neighbour>(kind).iter().any(|it| is_unrendered(&it.name))
}
