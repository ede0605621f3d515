//! What one review reads afresh from the API server: cache misses, and whatever a denial rests on.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::{join, join_all, try_join_all};
use tokio::time::{Instant, timeout_at};

use super::cache::Heading;
use super::{Api, ApiError, Cache, Resource};
use crate::admission::RetryObjects;
use crate::argo::{Kind, Labels, Lookup, Object, ObjectRef, ReplicaSet, Rollout, Templates};
use crate::assess::retry::LASTING_SITES;
use crate::text::printable;

/// One review must not turn into a flood of requests.
const MAX_READS: usize = 100;

/// The core is asked, the edge fetches what it found wanting, and the core is asked again.
pub struct Lookups<'a> {
    api: &'a Api,
    cache: &'a Cache,
    deadline: Instant,
    fresh: HashMap<ObjectRef, Lookup>,
    asked: Mutex<Asked>,
    /// What could not be read, and why.
    pub failures: Vec<String>,
}

#[derive(Default)]
struct Asked {
    missed: BTreeSet<ObjectRef>,
    cached: BTreeSet<ObjectRef>,
}

impl<'a> Lookups<'a> {
    pub fn new(api: &'a Api, cache: &'a Cache, deadline: Instant) -> Self {
        let (fresh, asked, failures) = Default::default();
        Self { api, cache, deadline, fresh, asked, failures }
    }

    pub async fn namespace(&mut self, name: &str) -> Arc<Labels> {
        if name.is_empty() {
            return Arc::default();
        }
        if let Some(labels) = self.cache.namespace(name) {
            return labels;
        }
        let json = by(self.deadline, self.api.get(Resource::NAMESPACES, "", name)).await;
        let json =
            json.map_err(|error| self.note(format_args!("namespace {}", printable(name)), &error));
        Arc::new(Heading::of(&json.ok().flatten().unwrap_or_default()).labels)
    }

    /// Fetches what was missed, and what came from the cache if that is not good enough.
    /// Returns whether there was anything to fetch.
    pub async fn fetch_wanted(&mut self, distrusts_cache: bool) -> bool {
        let Asked { missed: mut wanted, cached } =
            std::mem::take(self.asked.get_mut().unwrap_or_else(PoisonError::into_inner));
        wanted.extend(cached.into_iter().filter(|_| distrusts_cache));

        let allowed = MAX_READS.saturating_sub(self.fresh.len());
        let mut replies =
            join_all(wanted.iter().take(allowed).map(|id| self.read(id))).await.into_iter();
        for id in &wanted {
            let reply = replies.next().unwrap_or_else(|| {
                Err(ApiError::failed(
                    "get",
                    id.kind.into(),
                    format!("one review reads at most {MAX_READS}"),
                ))
            });
            let lookup = reply.unwrap_or_else(|error| {
                self.note(id, &error);
                self.cache.find(id).template().map_or(Lookup::Unknown, Lookup::Guessed)
            });
            self.fresh.insert(id.clone(), lookup);
        }
        !wanted.is_empty()
    }

    async fn read(&self, id: &ObjectRef) -> Result<Lookup, ApiError> {
        Ok(match by(self.deadline, read_object(self.api, id)).await? {
            Some(Object::Template(template)) => Lookup::Found(template),
            _ => Lookup::Missing,
        })
    }

    fn note(&mut self, what: impl std::fmt::Display, error: &ApiError) {
        self.failures.push(format!("could not read {what}: {error}"));
    }
}

impl Templates for Lookups<'_> {
    fn find(&self, id: &ObjectRef) -> Lookup {
        if let Some(lookup) = self.fresh.get(id) {
            return lookup.clone();
        }
        let lookup = self.cache.find(id);
        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let kind =
            if matches!(lookup, Lookup::Found(_)) { &mut asked.cached } else { &mut asked.missed };
        kind.insert(id.clone());
        lookup
    }
}

/// The runs that a retried Rollout points to, and its new ReplicaSet. These are never cached.
pub async fn read_retry_objects(
    api: &Api,
    rollout: &Rollout,
    deadline: Instant,
) -> Result<RetryObjects, ApiError> {
    let namespace = &rollout.id.namespace;
    let names = LASTING_SITES.iter().filter_map(|site| rollout.status.run_at(*site));
    let ids: Vec<ObjectRef> =
        names.map(|name| ObjectRef::new(Kind::AnalysisRun, namespace, name)).collect();
    let replica_set = rollout.new_replica_set_name();
    let (runs, replica_set) = join(
        by(deadline, try_join_all(ids.iter().map(|id| read_object(api, id)))),
        by(deadline, api.get(Resource::REPLICA_SETS, namespace, &replica_set)),
    )
    .await;
    let runs = runs?.into_iter().filter_map(|object| match object {
        Some(Object::Run(run)) => Some(run),
        _ => None,
    });
    let replica_set = replica_set?.map(|json| ReplicaSet::from_json(&json)).transpose();
    let replica_set =
        replica_set.map_err(|error| ApiError::failed("get", Resource::REPLICA_SETS, error))?;
    Ok(RetryObjects { runs: runs.collect(), replica_set })
}

async fn read_object(api: &Api, id: &ObjectRef) -> Result<Option<Object>, ApiError> {
    let json = api.get(id.kind.into(), &id.namespace, &id.name).await?;
    let object = json.map(|json| Object::from_json(id.kind, &id.namespace, &json)).transpose();
    object.map_err(|error| ApiError::failed("get", id.kind.into(), error))
}

async fn by<T>(
    deadline: Instant,
    read: impl Future<Output = Result<T, ApiError>>,
) -> Result<T, ApiError> {
    timeout_at(deadline, read).await.unwrap_or(Err(ApiError::TooSlow))
}
