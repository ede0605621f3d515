//! An Ingress, route or Mapping through which Argo cannot split traffic as the Rollout says.

pub(super) mod istio;

use super::{REFUSED, doubt_unless, found};
use crate::argo::neighbour::{
    Around, HttpRoute, Ingress, Mapping, MeshRouter, MeshService, Near, NeighbourKind,
};
use crate::argo::references::Reference;
use crate::argo::{Rollout, is_unrendered};
use crate::rules::{Check, Finding, Findings, Level, RolloutScope, Rule};
use crate::text::{counted, listed, quoted};

pub static RULE: Rule = Rule::new(
    "route-mismatch",
    Level::Deny,
    include_str!("../../../../docs/rules/route-mismatch.md"),
    &[Check::Around(check)],
);

const HANGS: &str = "Each attempt to set a weight fails, and the release hangs.";

fn check(scope: &RolloutScope<'_>, around: Around<'_>, findings: &mut Findings) {
    let rollout = scope.rollout;
    ingresses(rollout, around, findings);
    istio::virtual_services(rollout, around, findings);
    istio::destination_rule(rollout, around, findings);
    http_routes(rollout, around, findings);
    mappings(rollout, around, findings);
    app_mesh(rollout, around, findings);
}

fn report<'f, V>(
    findings: &'f mut Findings,
    (reference, near): (&Reference<'_>, &Near<'_, V>),
    message: String,
    fix: impl Into<String>,
) -> &'f mut Finding {
    let finding = findings.add(reference.path.clone(), message, fix);
    doubt_unless(near.is_certain, finding.about(format!("{}/{}", reference.kind, reference.name)));
    finding
}

/// Whether it is certain that none of `names` is `wanted`.
fn lacks<'a>(mut names: impl Iterator<Item = &'a str>, wanted: &str) -> bool {
    !wanted.is_empty()
        && !is_unrendered(wanted)
        && !names.any(|it| it == wanted || is_unrendered(it))
}

fn all_quoted<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    listed(&Vec::from_iter(names.into_iter().map(|name| quoted(name.as_ref()))), 3)
}

fn ingresses(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) {
    let Some(canary) = &rollout.spec.strategy.canary else { return };
    let alb = canary.traffic_routing.as_ref().and_then(|routing| routing.alb.as_ref());
    let stable = ("stableService", &*canary.stable_service);
    let root = alb.map(|alb| ("rootService", &*alb.root_service)).filter(|(_, it)| !it.is_empty());
    // With both routers Argo validates only ALB's Ingresses, and one that both name as NGINX's.
    let of_nginx = rollout.nginx_ingresses();
    let of_alb = rollout.alb_ingresses().into_iter().map(|reference| {
        let is_shared = of_nginx.iter().any(|it| it.name == reference.name);
        (reference, root.unwrap_or(stable), !is_shared)
    });
    let of_nginx = of_nginx.iter().map(|reference| (reference.clone(), stable, alb.is_none()));
    for (reference, (field, service), is_refused) in of_alb.chain(of_nginx) {
        let Some(ingress) = found::<Ingress>(around, &reference) else { continue };
        if !lacks(ingress.backends.iter().map(String::as_str), service) {
            continue;
        }
        let instead = match &ingress.backends[..] {
            _ if ingress.default_backend.as_deref() == Some(service) => {
                "; a default backend does not count".to_owned()
            }
            [] => String::new(),
            backends => format!(", only to {}", all_quoted(backends)),
        };
        let (title, service) = (ingress.object.title(), quoted(service));
        let harm = if is_refused { REFUSED } else { HANGS };
        let message =
            format!("{title} has no rule that leads to {service}, the {field}{instead}.\n{harm}");
        let fix = format!("make {service} the backend of one of the Ingress's rules");
        let finding = report(findings, (&reference, &ingress), message, fix);
        finding.at_most(if is_refused { Level::Deny } else { Level::Warn });
    }
}

/// Argo does not look at these: it is the plugin that fails.
fn http_routes(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) {
    let Some(canary) = &rollout.spec.strategy.canary else { return };
    for reference in rollout.http_routes() {
        let Some(route) = found::<HttpRoute>(around, &reference) else { continue };
        let mut lacking = vec![&canary.stable_service, &canary.canary_service];
        lacking.retain(|service| lacks(route.backends(), service));
        if !lacking.is_empty() {
            let (title, lacking) = (route.object.title(), all_quoted(lacking));
            let message = format!("{title} has no backend for {lacking}.\n{HANGS}");
            let fix = "list both the stable and the canary Service in one rule's backendRefs";
            report(findings, (&reference, &route), message, fix).at_most(Level::Warn);
        }
    }
}

fn mappings(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) {
    for reference in rollout.mappings() {
        if let Some(mapping) = found::<Mapping>(around, &reference).filter(|it| it.weight != 0) {
            let message = format!("{} has a weight.\n{REFUSED}", mapping.object.title());
            let fix = "remove the Mapping's weight: Argo makes a second Mapping, and weighs that";
            report(findings, (&reference, &mapping), message, fix);
        }
    }
}

fn app_mesh(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) -> Option<()> {
    let reference = rollout.mesh_service()?;
    let service = found::<MeshService>(around, &reference)?;
    let Some(named) = service.view.router() else {
        let message = format!(
            "{} has no virtualRouterRef.\nArgo fails at each attempt to reconcile the Rollout.",
            service.object.title()
        );
        report(findings, (&reference, &service), message, "make a VirtualRouter its provider");
        return None;
    };
    let router = around.in_namespace(&named.namespace).find(NeighbourKind::MeshRouter, &named.name);
    let mut router: Near<'_, MeshRouter> = router.found()?;
    router.is_certain &= service.is_certain;
    let title = router.object.title();
    let fault = match router.routes.iter().find(|route| route.weighted_targets() != 2) {
        Some(route) => {
            let targets = counted(route.weighted_targets(), "weighted target");
            format!("route {} of {title} has {targets}", quoted(&route.name))
        }
        None => router.routes.is_empty().then(|| format!("{title} has no routes"))?,
    };
    let fix = "give each route two weighted targets: the stable and the canary VirtualNode";
    report(findings, (&reference, &router), format!("{fault}.\n{REFUSED}"), fix);
    None
}
