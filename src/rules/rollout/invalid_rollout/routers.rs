//! What each traffic router must name. An empty list counts as none: Argo drops it first.

use super::Refusals;
use super::canary::path;
use crate::argo::Version;
use crate::argo::routers::Routers;
use crate::argo::strategy::TrafficRouting;

pub(super) fn check(
    routing: &TrafficRouting,
    named: Option<&Routers>,
    refusals: &mut Refusals<'_>,
) {
    let nothing = Routers::default();
    let Some(it) = Some(named.unwrap_or(&nothing)).filter(|it| !it.is_partial) else { return };
    if routing.nginx.is_some() {
        let has = [!it.stable_ingress.is_empty(), has_any(&it.stable_ingresses)];
        one_of("nginx", ["stableIngress", "stableIngresses"], has, refusals);
    }
    if routing.alb.is_some() {
        let has = [!it.alb_ingress.is_empty(), has_any(&it.alb_ingresses)];
        // Before 1.6 there is no `ingresses`, and the API server drops it.
        if has != [true; 2] || refusals.controller.is_at_least(Version::V1_6) {
            one_of("alb", ["ingress", "ingresses"], has, refusals);
        }
    }
    if routing.istio.is_some() {
        let has = [it.virtual_service.is_some(), has_any(&it.virtual_services)];
        one_of("istio", ["virtualService", "virtualServices"], has, refusals);
    }
    for (router, field, is_missing) in [
        ("ambassador", "mappings", routing.ambassador.is_some() && it.mappings.is_empty()),
        ("appMesh", "virtualService", routing.app_mesh.is_some() && it.mesh_service.is_none()),
    ] {
        if is_missing {
            let path = path("trafficRouting").at(router).at(field);
            refusals.add(path, format!("{router} has no {field}"), format!("set {field}"));
        }
    }
}

fn has_any<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_some_and(|list| !list.is_empty())
}

fn one_of(
    router: &'static str,
    [one, many]: [&str; 2],
    has: [bool; 2],
    refusals: &mut Refusals<'_>,
) {
    let (problem, fix) = match has {
        [true, true] => (format!("both {one} and {many}"), format!("move {one} into {many}")),
        [false, false] => (format!("neither {one} nor {many}"), format!("set {one}")),
        _ => return,
    };
    refusals.add(path("trafficRouting").at(router), format!("{router} has {problem}"), fix);
}
