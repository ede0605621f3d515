//! The second question about a write, where a policy has `skips`: does it skip a gate?

use std::sync::Arc;

use futures::future::{OptionFuture, join};

use super::decide::{Call, enforce_nothing};
use super::heavy;
use super::namespace::Namespace;
use super::state::Cluster;
use super::unchecked::{Answer, Unchecked};
use crate::admission::{Admission, Outcome};
use crate::assess::skip::{Attempt, Looked};
use crate::cluster::{Delivery, Lookups, read_surroundings};
use crate::engine::{Effort, Engine, World};
use crate::policy::Mode;

impl Call<'_> {
    /// Adds to the answer about the object itself.
    pub(super) async fn add_skip(&self, engine: Engine<'_>, answer: &mut Answer) {
        let Some(of_skip) = self.about_skip(engine).await else { return };
        if of_skip.decision.outcome() == Outcome::Denied && answer.unchecked.take().is_some() {
            answer.decision.notices.clear();
        }
        let (decision, added) = (&mut answer.decision, of_skip.decision);
        if of_skip.skip.is_some() {
            decision.mode = added.mode;
        }
        decision.waved = decision.waved.or(added.waved);
        decision.findings.extend(added.findings);
        decision.waived.extend(added.waived);
        let mut notices = added.notices;
        notices.retain(|notice| !decision.notices.contains(notice));
        decision.notices.extend(notices);
        answer.unchecked = answer.unchecked.or(of_skip.unchecked);
        answer.skip = of_skip.skip;

        let Some(skip) = &mut answer.skip else { return };
        skip.settle(decision);
        if !self.review.is_dry_run() {
            self.state.metrics.count_skip(skip);
            if self
                .state
                .recorder()
                .is_some_and(|recorder| !recorder.offer(&skip.event(), &skip.uid))
            {
                self.state.metrics.count_event(Delivery::Dropped);
            }
        }
    }

    /// `None` if there is nothing to say.
    async fn about_skip(&self, engine: Engine<'_>) -> Option<Answer> {
        let detected = Arc::clone(&self.state.controller_users.borrow());
        let accounts = match &*engine.organisation.controller_users {
            [] => &*detected,
            configured => configured,
        };
        if accounts.iter().any(|account| *account == self.review.user_info.username) {
            return None;
        }
        let cluster = self.state.cluster.as_ref();
        let find = |it| Namespace::find(it, &self.review.namespace, self.deadlines.lookups());
        let namespace = OptionFuture::from(cluster.map(find)).await;
        let labels = namespace.as_ref().map_or(World::unknown().namespace, |it| &it.labels);
        let mode = engine.config.mode_in(labels);
        let is_certain = namespace.as_ref().is_none_or(|it| it.failure.is_none());
        if is_certain && (mode == Mode::Off || !engine.guards_gates_in(labels)) {
            return None;
        }

        let read = || self.review.attempt(accounts);
        let attempt = match self.is_large {
            true => heavy::run(self.deadlines.waiting(), read).await,
            false => Some(read()),
        };
        let attempt = match attempt {
            Some(Ok(attempt)) => attempt?,
            Some(Err(cause)) => return Some(Answer::of(mode, Err(cause))),
            None => return Some(Answer::busy(self.route)),
        };
        let answer = match cluster.zip(namespace) {
            Some((cluster, it)) => self.skip_in_cluster(cluster, it, &attempt, engine).await,
            None => self.ask_about_skip(engine, World::unknown, &attempt, Looked::Nowhere).await,
        };
        Some(answer.unwrap_or_else(|| Answer::busy(self.route)))
    }

    /// `None` if it got no turn in time.
    async fn skip_in_cluster(
        &self,
        cluster: &Cluster,
        mut namespace: Namespace<'_>,
        attempt: &Attempt,
        engine: Engine<'_>,
    ) -> Option<Answer> {
        let deadline = self.deadlines.confirming();
        let surroundings = read_surroundings(&cluster.api, attempt, deadline).await;
        let looked = surroundings.as_ref().map_or(Looked::InVain, Looked::At);
        let mut lookups = Lookups::new(&cluster.api, &cluster.watches.cache, deadline);
        let mut answer = loop {
            let world = || World::new(&namespace.labels, &lookups);
            let answer = self.ask_about_skip(engine, world, attempt, looked).await?;
            let is_denied = answer.decision.outcome() == Outcome::Denied;
            let confirm =
                is_denied.then(|| namespace.confirm(cluster, self.deadlines.confirming()));
            let (has_fetched, is_relabelled) =
                join(lookups.fetch_wanted(is_denied), OptionFuture::from(confirm)).await;
            if !has_fetched && is_relabelled != Some(true) {
                break answer;
            }
        };
        if let (Err(error), None) = (&surroundings, &answer.skip) {
            let notice = format!("did not check whether this write skips a gate: {error}");
            lookups.failures.insert(0, notice);
            answer.unchecked = Some(Unchecked::LookupFailed);
        }
        if let Some(failure) = namespace.failure {
            lookups.failures.insert(0, failure);
            enforce_nothing(&mut answer);
        }
        self.state.metrics.count_failed_lookups(lookups.failures.len());
        answer.decision.notices.append(&mut lookups.failures);
        Some(answer)
    }

    async fn ask_about_skip<'w>(
        &self,
        engine: Engine<'_>,
        world: impl Fn() -> World<'w> + Send + Sync,
        attempt: &Attempt,
        looked: Looked<'_>,
    ) -> Option<Answer> {
        let work = |effort| {
            let (review, write, engine) = (self.review, self.write, engine.with_effort(effort));
            let admission = Admission { review, write, engine, world: world() };
            match admission.validate_skip(attempt, looked) {
                Ok((decision, skip)) => {
                    Answer { decision, unchecked: None, skip: skip.map(Box::new) }
                }
                Err(cause) => Answer::of(admission.mode(), Err(cause)),
            }
        };
        match (!self.is_large).then(|| work(Effort::Quick)).filter(|it| it.unchecked.is_none()) {
            Some(answer) => Some(answer),
            None => heavy::run(self.deadlines.waiting(), || work(Effort::Full)).await,
        }
    }
}
