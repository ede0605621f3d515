//! A canary's steps.

use std::collections::BTreeSet;

use super::Refusals;
use super::canary::path;
use crate::argo::strategy::{Canary, HeaderRoute, MirrorRoute, Step, StringMatch, TrafficRouting};
use crate::argo::{ExperimentSpec, GoDuration, IntOrString, Rollout, Version};
use crate::text::{listed, quoted};

const DEFAULT_MAX_WEIGHT: i32 = 100;

pub(super) fn check(canary: &Canary, refusals: &mut Refusals<'_>) {
    let routing = canary.traffic_routing.as_deref();
    let managed = routing.and_then(|it| it.managed_routes.as_deref()).unwrap_or_default();
    let managed: BTreeSet<&str> = managed.iter().map(|route| route.name.as_str()).collect();
    let mut unmanaged = BTreeSet::new();
    for (index, step) in canary.steps.iter().enumerate() {
        let mut check = StepCheck { index, routing, refusals };
        check.kind(step);
        check.weight(step.set_weight);
        check.pause(step);
        step.experiment.iter().for_each(|experiment| check.experiment(experiment));
        step.set_header_route.iter().for_each(|route| check.header_route(route));
        step.set_mirror_route.iter().for_each(|route| check.mirror_route(route));

        let header = step.set_header_route.iter().map(|route| route.name.as_str());
        let names = header.chain(step.set_mirror_route.iter().map(|route| route.name.as_str()));
        unmanaged.extend(names.filter(|name| !managed.contains(name)));
    }
    if routing.is_none() && canary.steps.iter().any(|step| step.set_canary_scale.is_some()) {
        refusals.add(
            path("trafficRouting"),
            "a step has setCanaryScale, which needs trafficRouting",
            "use setWeight instead, or add trafficRouting",
        );
    }
    if routing.is_some() && !unmanaged.is_empty() {
        let names = listed(&unmanaged.into_iter().map(quoted).collect::<Vec<_>>(), 5);
        refusals.add(
            path("trafficRouting.managedRoutes"),
            "steps set routes that are not in managedRoutes",
            format!("list {names} in managedRoutes"),
        );
    }
}

struct StepCheck<'a, 'r> {
    index: usize,
    routing: Option<&'a TrafficRouting>,
    refusals: &'a mut Refusals<'r>,
}

impl StepCheck<'_, '_> {
    fn refuse(&mut self, field: &'static str, problem: impl AsRef<str>, fix: impl Into<String>) {
        self.refusals.add(Rollout::step_path(self.index).at(field), problem, fix);
    }

    /// Whether the router is one that `is_built_in` names, or a plugin on an Argo that allows it.
    fn has_router(&self, is_built_in: fn(&TrafficRouting) -> bool, plugins_from: Version) -> bool {
        self.routing.is_some_and(|routing| {
            is_built_in(routing)
                || (!routing.plugins.is_empty()
                    && self.refusals.controller.is_at_least(plugins_from))
        })
    }

    fn kind(&mut self, step: &Step) {
        let exclusive = [
            ("setWeight", step.set_weight.is_some()),
            ("pause", step.pause.is_some()),
            ("experiment", step.experiment.is_some()),
            ("analysis", step.analysis.is_some()),
        ];
        let written = exclusive.iter().filter_map(|(field, is_set)| is_set.then_some(*field));
        if written.clone().count() > 1 {
            let problem = format!("one step has {}", listed(&written.collect::<Vec<_>>(), 4));
            self.refuse("", problem, "make each a step of its own, starting with \"- \"");
        } else if *step == Step::default() {
            self.refuse(
                "",
                "a step has nothing to do",
                "remove the step, or fill it in; a pause until promoted is pause: {}",
            );
        }
    }

    fn weight(&mut self, weight: Option<i32>) {
        let most = self.routing.and_then(|it| it.max_traffic_weight).unwrap_or(DEFAULT_MAX_WEIGHT);
        if let Some(weight) = weight.filter(|weight| !(0..=most).contains(weight)) {
            let fix = format!("set a weight from 0 to {most}");
            self.refuse("setWeight", format!("a step has setWeight: {weight}"), fix);
        }
    }

    fn pause(&mut self, step: &Step) {
        let pause = step.pause.as_ref().filter(|pause| pause.length() == GoDuration::Invalid);
        let text = match pause.and_then(|pause| pause.duration.as_ref()) {
            Some(IntOrString::String(text)) => text.clone(),
            Some(IntOrString::Int(seconds)) => seconds.to_string(),
            None => return,
        };
        let example = GoDuration::respelled(&text).unwrap_or_else(|| "10m".to_owned());
        self.refuse(
            "pause.duration",
            format!(
                "a pause lasts {}, which is negative, or not a duration that Argo can read",
                quoted(&text)
            ),
            format!("use the units s, m and h, as in duration: {example}"),
        );
    }

    fn experiment(&mut self, experiment: &ExperimentSpec) {
        let can_weigh =
            |it: &TrafficRouting| it.alb.is_some() || it.smi.is_some() || it.istio.is_some();
        if experiment.templates.iter().any(|pods| pods.weight.is_some())
            && !self.has_router(can_weigh, Version::V1_8)
        {
            self.refuse(
                "experiment.templates",
                "an experiment's weight needs trafficRouting by ALB, Istio, SMI or, from Argo 1.8, a plugin",
                "remove weight from the experiment's templates",
            );
        }
    }

    fn header_route(&mut self, route: &HeaderRoute) {
        let can_route =
            |it: &TrafficRouting| it.istio.is_some() || it.alb.is_some() || it.apisix.is_some();
        if !self.has_router(can_route, Version::V1_7) {
            return self.refuse(
                "setHeaderRoute",
                "setHeaderRoute needs trafficRouting by ALB, APISIX, Istio or, from Argo 1.7, a plugin",
                "remove the step, or use one of these routers",
            );
        }
        let mut values = route.matches.iter().map(|it| it.header_value.as_ref());
        if !values.clone().all(|value| value.is_some_and(has_one_kind)) {
            self.refuse(
                "setHeaderRoute.match",
                "a headerValue has no way to match, or several",
                ONE_KIND,
            );
        } else if self.routing.is_some_and(|routing| routing.alb.is_some())
            && values.any(|value| value.is_some_and(|value| value.exact.is_empty()))
        {
            let problem =
                "a headerValue has a prefix or a regex, and ALB matches only exact values";
            self.refuse("setHeaderRoute.match", problem, "write headerValue: {exact: ...}");
        }
    }

    fn mirror_route(&mut self, route: &MirrorRoute) {
        if !self.has_router(|routing| routing.istio.is_some(), Version::V1_10) {
            self.refuse(
                "setMirrorRoute",
                "setMirrorRoute needs trafficRouting by Istio or, from Argo 1.10, a plugin",
                "remove the step, or use one of these routers",
            );
        }
        let mut matches = route.matches.iter().flat_map(|it| [&it.method, &it.path]).flatten();
        if !matches.all(has_one_kind) {
            self.refuse(
                "setMirrorRoute.match",
                "a method or path has no way to match, or several",
                ONE_KIND,
            );
        }
    }
}

const ONE_KIND: &str = "give it exactly one of exact, prefix and regex";

fn has_one_kind(StringMatch { exact, prefix, regex }: &StringMatch) -> bool {
    [exact, prefix, regex].iter().filter(|text| !text.is_empty()).count() == 1
}
