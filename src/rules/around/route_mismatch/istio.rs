//! VirtualServices and DestinationRules.

use super::{REFUSED, all_quoted, found, lacks, report};
use crate::argo::Rollout;
use crate::argo::neighbour::{Around, DestinationRule, Near, Neighbour, VirtualService};
use crate::argo::references::Reference;
use crate::argo::routers::VirtualServiceRef;
use crate::assess::istio::{Managed, Protocol, Split, Unmatched, managed_routes};
use crate::rules::{Findings, Level};
use crate::text::quoted;

pub(in crate::rules::around) fn route_title(managed: &Managed<'_>, service: &Neighbour) -> String {
    match &*managed.route.name {
        "" => format!("the {} route of {}", managed.protocol.name(), service.title()),
        name => format!("route {} of {}", quoted(name), service.title()),
    }
}

pub(super) fn virtual_services(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) {
    let split = Split::of(rollout);
    for (reference, named) in rollout.virtual_services() {
        let Some(service) = found::<VirtualService>(around, &reference) else { continue };
        let routes = match managed_routes(rollout, named, &service) {
            Ok(routes) => routes,
            Err(why) => {
                unmatched(&why, (reference, &service), named, findings);
                continue;
            }
        };
        let Some(split) = &split else { continue };
        let mut lacking = routes.iter().map(|managed| (managed, split.lacking_in(managed.route)));
        if let Some((managed, names)) = lacking.find(|(_, names)| !names.is_empty()) {
            let by = if split.is_by_subset() { "subset" } else { "host" };
            let (title, names) = (route_title(managed, service.object), all_quoted(names));
            let message = format!("{title} has no destination for {by} {names}.\n{REFUSED}");
            let fix = format!(
                "give the route a destination for the stable {by} and one for the canary {by}"
            );
            report(findings, (&reference, &service), message, fix);
        }
    }
}

fn unmatched(
    why: &Unmatched,
    (mut reference, service): (Reference<'_>, &Near<'_, VirtualService>),
    named: &VirtualServiceRef,
    findings: &mut Findings,
) {
    let (fault, fix) = match *why {
        Unmatched::NoRoutes => (
            "has no HTTP, TLS or TCP routes".to_owned(),
            "give it a route to the stable and the canary version".to_owned(),
        ),
        Unmatched::Ambiguous(protocol, count) => (
            format!("has {count} {} routes, and the Rollout names none", protocol.name()),
            format!("list the routes that Argo is to manage under {}", protocol.field()),
        ),
        Unmatched::NoSuchRoute(protocol, index) => {
            reference.path = reference.path.at(protocol.field()).index(index);
            let names =
                service.http.iter().flatten().map(|it| &it.name).filter(|it| !it.is_empty());
            match (protocol, named.routes.get(index), all_quoted(names)) {
                (Protocol::Http, Some(name), others) => (
                    match &*others {
                        "" => format!("has no HTTP route named {}", quoted(name)),
                        _ => format!("has no HTTP route named {}, only {others}", quoted(name)),
                    },
                    "use the same name in the Rollout and in the VirtualService".to_owned(),
                ),
                _ => (
                    format!("has no {} route that matches this entry", protocol.name()),
                    "copy the route's one port, and for TLS all its sniHosts".to_owned(),
                ),
            }
        }
    };
    let message = format!("{} {fault}.\n{REFUSED}", service.object.title());
    report(findings, (&reference, service), message, fix);
}

/// Argo does not check this: it labels the subsets that it finds, and adds none.
pub(super) fn destination_rule(rollout: &Rollout, around: Around<'_>, findings: &mut Findings) {
    let Some((reference, named)) = rollout.destination_rule() else { return };
    let Some(rule) = found::<DestinationRule>(around, &reference) else { return };
    let mut lacking = vec![&named.stable_subset, &named.canary_subset];
    lacking.retain(|subset| lacks(rule.subsets.iter().map(|it| it.name.as_str()), subset));
    if !lacking.is_empty() {
        let message = format!(
            "{} has no subset {}.\nArgo adds none, so the requests that Istio sends there fail.",
            rule.object.title(),
            all_quoted(lacking)
        );
        let fix = "give the DestinationRule both subsets that the Rollout names";
        report(findings, (&reference, &rule), message, fix).at_most(Level::Warn);
    }
}
