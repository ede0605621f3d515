//! Gathers the facts that a review needs, and asks the core.

use std::time::Duration;

use tokio::time::Instant;

use super::limits::MAX_LOOKUP_TIME;
use super::state::{Cluster, State};
use crate::admission::{self, Decision, Facts, Outcome, Review, Users, Write};
use crate::cluster::{Delivery, Lookups, read_retry_objects};
use crate::policy::Mode;
use crate::rules::Level;

/// With more users than this, judging a template's change is heavy work.
const FEW_USERS: usize = 20;
/// For one review.
const MAX_EVENTS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Route {
    Validate,
    Mutate,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Validate => "validate",
            Self::Mutate => "mutate",
        }
    }
}

/// One review on its way to a decision.
pub(super) struct Call<'a> {
    pub state: &'a State,
    pub route: Route,
    pub review: &'a Review<'a>,
    pub write: &'a Write,
    pub started: Instant,
    /// When the API server stops waiting for us.
    pub timeout: Duration,
    pub is_large: bool,
}

impl Call<'_> {
    pub async fn decide(&self) -> Decision {
        let config = self.state.config();
        let judge = self.state.judge(&config);
        let has_object = self.write.id().is_some();
        let Some(cluster) = self.state.cluster.as_ref().filter(|_| has_object) else {
            return self.state.run(self.is_large, || self.ask(&Facts::offline(judge))).await;
        };

        let deadline = self.started + self.timeout.mul_f32(0.3).min(MAX_LOOKUP_TIME);
        let mut lookups = Lookups::new(&cluster.api, &cluster.watches.cache, deadline);
        let namespace = lookups.namespace(self.write.id().map_or("", |id| &id.namespace)).await;
        let facts = || Facts { namespace: &namespace, ..Facts::offline(judge) };
        let needs_retry_objects = match self.route {
            Route::Validate => facts().mode() != Mode::Off,
            Route::Mutate => admission::may_repair(&facts()),
        };
        let retry = match self.write {
            Write::Retry(rollout) if needs_retry_objects => {
                let objects = read_retry_objects(&cluster.api, rollout, deadline).await;
                objects
                    .map_err(|error| {
                        lookups.failures.push(format!("admitted this retry unchecked: {error}"))
                    })
                    .ok()
            }
            _ => None,
        };

        let mut decision = loop {
            let ask = || self.ask(&Facts { templates: &lookups, retry: retry.as_ref(), ..facts() });
            let decision = self.state.run(self.is_large, ask).await;
            // Two writes in quick succession must not close a cycle behind the cache's back.
            let distrusts_cache =
                decision.denies_on_other_objects() || self.write.template().is_some();
            if !lookups.fetch_wanted(distrusts_cache).await {
                break decision;
            }
        };
        let with_users = self.with_users(cluster, |users| {
            self.ask(&Facts { templates: &lookups, users: Some(users), ..facts() })
        });
        decision = with_users.await.unwrap_or(decision);
        self.state.metrics.count_failed_lookups(lookups.failures.len());
        decision.notices.append(&mut lookups.failures);
        self.offer_events(cluster, &decision);
        decision
    }

    /// Only for a write that takes place. Argo CD hides warnings, but shows Events.
    fn offer_events(&self, cluster: &Cluster, decision: &Decision) {
        let (Some(recorder), Some(metadata)) = (&cluster.recorder, self.write.metadata()) else {
            return;
        };
        if self.review.is_dry_run() || decision.outcome() == Outcome::Denied {
            return;
        }
        let warnings = decision.findings.iter().filter(|finding| finding.level < Level::Deny);
        for finding in decision.denials().chain(warnings).take(MAX_EVENTS) {
            if !recorder.offer(finding, &metadata.uid) {
                self.state.metrics.count_event(Delivery::Dropped);
            }
        }
    }

    /// `None` if the write touches no template that a Rollout uses.
    async fn with_users(
        &self,
        cluster: &Cluster,
        ask: impl FnOnce(&Users<'_>) -> Decision + Send,
    ) -> Option<Decision> {
        let template = self.write.template().filter(|_| self.route == Route::Validate)?;
        let cache = &*cluster.watches.cache;
        let rollouts = Some(cache.users_of(&template.id)).filter(|users| !users.is_empty())?;
        let ask = || {
            let is_out_of_time = || self.started.elapsed() > self.timeout / 2;
            ask(&Users { rollouts: &rollouts, templates: cache, is_out_of_time: &is_out_of_time })
        };
        Some(self.state.run(self.is_large || rollouts.len() > FEW_USERS, ask).await)
    }

    fn ask(&self, facts: &Facts<'_>) -> Decision {
        match self.route {
            Route::Validate => admission::validate(self.review, self.write, facts),
            Route::Mutate => admission::mutate(self.review, self.write, facts),
        }
    }
}
