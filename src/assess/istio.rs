//! Which routes of a VirtualService Argo manages, and what it makes of their destinations.

use std::collections::BTreeSet;

use crate::argo::neighbour::{Destination, IstioRoute, VirtualService};
use crate::argo::routers::{PortMatch, VirtualServiceRef};
use crate::argo::{Rollout, is_unrendered};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Tls,
    Tcp,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        ["HTTP", "TLS", "TCP"][self as usize]
    }

    /// Where a Rollout says which routes it means.
    pub fn field(self) -> &'static str {
        ["routes", "tlsRoutes", "tcpRoutes"][self as usize]
    }
}

/// Why Argo cannot tell which routes to manage.
pub(crate) enum Unmatched {
    NoRoutes,
    /// By its index in the Rollout's list.
    NoSuchRoute(Protocol, usize),
    /// None is named, and there are this many.
    Ambiguous(Protocol, usize),
}

pub(crate) struct Managed<'a> {
    pub protocol: Protocol,
    pub route: &'a IstioRoute,
}

pub(crate) fn managed_routes<'a>(
    rollout: &Rollout,
    named: &VirtualServiceRef,
    service: &'a VirtualService,
) -> Result<Vec<Managed<'a>>, Unmatched> {
    let VirtualService { http, tls, tcp, .. } = service;
    if http.is_none() && tls.is_none() && tcp.is_none() {
        return Err(Unmatched::NoRoutes);
    }
    // Argo passes over a protocol that the VirtualService lacks, whatever the Rollout names.
    let chosen = [
        (Protocol::Http, http.as_deref().map(|all| by_name(rollout, &named.routes, all))),
        (Protocol::Tls, tls.as_deref().map(|all| by_port(Protocol::Tls, &named.tls_routes, all))),
        (Protocol::Tcp, tcp.as_deref().map(|all| by_port(Protocol::Tcp, &named.tcp_routes, all))),
    ];
    let mut managed = Vec::new();
    for (protocol, routes) in chosen {
        let routes = routes.transpose()?.into_iter().flatten();
        managed.extend(routes.map(|route| Managed { protocol, route }));
    }
    Ok(managed)
}

fn by_name<'a>(
    rollout: &Rollout,
    names: &[String],
    all: &'a [IstioRoute],
) -> Result<Vec<&'a IstioRoute>, Unmatched> {
    if names.is_empty() {
        let canary = rollout.spec.strategy.canary.as_ref();
        let own = canary.and_then(|it| it.traffic_routing.as_ref()?.managed_routes.as_deref());
        let own: BTreeSet<_> = own.into_iter().flatten().map(|route| &route.name).collect();
        return match all.iter().filter(|route| !own.contains(&route.name)).count() {
            count @ 2.. => Err(Unmatched::Ambiguous(Protocol::Http, count)),
            _ => Ok(Vec::from_iter(all.iter().find(|it| all.len() == 1 || it.name.is_empty()))),
        };
    }
    let has_unknown = all.iter().any(|route| is_unrendered(&route.name));
    let find = |(index, name): (usize, &String)| match all.iter().find(|it| it.name == *name) {
        None if has_unknown || is_unrendered(name) => None,
        found => Some(found.ok_or(Unmatched::NoSuchRoute(Protocol::Http, index))),
    };
    names.iter().enumerate().filter_map(find).collect()
}

fn by_port<'a>(
    protocol: Protocol,
    wanted: &[PortMatch],
    all: &'a [IstioRoute],
) -> Result<Vec<&'a IstioRoute>, Unmatched> {
    if wanted.is_empty() && all.len() > 1 {
        return Err(Unmatched::Ambiguous(protocol, all.len()));
    }
    let mut chosen = Vec::from_iter(all.first().filter(|_| wanted.is_empty()));
    for (index, wanted) in wanted.iter().enumerate() {
        let fits = |route: &&IstioRoute| {
            let ports: BTreeSet<_> = route.matches.iter().map(|it| it.port).collect();
            let hosts: BTreeSet<_> = route.matches.iter().flat_map(|it| &it.sni_hosts).collect();
            let has_hosts = protocol == Protocol::Tcp
                || hosts == wanted.sni_hosts.iter().collect()
                || hosts.iter().copied().chain(&wanted.sni_hosts).any(|host| is_unrendered(host));
            ports.len() <= 1 && ports.first().copied().unwrap_or(0) == wanted.port && has_hosts
        };
        let before = chosen.len();
        chosen.extend(all.iter().filter(fits));
        if chosen.len() == before {
            return Err(Unmatched::NoSuchRoute(protocol, index));
        }
    }
    Ok(chosen)
}

/// What a Rollout splits a route's traffic between.
pub(crate) struct Split<'a> {
    services: [&'a str; 2],
    /// With a DestinationRule.
    subsets: Option<[&'a str; 2]>,
    spared_subsets: &'a [String],
}

impl<'a> Split<'a> {
    /// `None` if a name is unknown or absent.
    pub fn of(rollout: &'a Rollout) -> Option<Self> {
        let rule = rollout.destination_rule().map(|(_, rule)| rule);
        let split = Self {
            services: rollout.split_services()?,
            subsets: rule.map(|it| [&*it.stable_subset, &*it.canary_subset]),
            spared_subsets: rule.map_or(&[], |it| &it.additional_subsets),
        };
        let names = split.subsets.unwrap_or(split.services);
        let is_known = names.iter().all(|name| !name.is_empty() && !is_unrendered(name));
        (is_known && !rollout.routers()?.is_partial).then_some(split)
    }

    pub fn is_by_subset(&self) -> bool {
        self.subsets.is_some()
    }

    /// The Services, or the subsets, to which the route has no destination.
    pub fn lacking_in(&self, route: &IstioRoute) -> Vec<&'a str> {
        let has = |name: &str| {
            route.destinations.iter().any(|Destination { to, .. }| {
                let its = if self.is_by_subset() { &to.subset } else { to.service() };
                its == name || is_unrendered(its)
            })
        };
        self.subsets.unwrap_or(self.services).into_iter().filter(|name| !has(name)).collect()
    }

    /// Argo sets a stranger's weight to 0 by removing it, so one that is 0 already stays.
    pub fn deletes(&self, Destination { to, weight }: &Destination) -> bool {
        let is_own = self.services.contains(&to.service())
            || self.subsets.is_some_and(|subsets| subsets.contains(&&*to.subset))
            || self.spared_subsets.contains(&to.subset);
        let is_known = !is_unrendered(to.service()) && !is_unrendered(&to.subset);
        *weight != 0 && !to.service().is_empty() && is_known && !is_own
    }
}
