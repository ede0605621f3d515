//! What the server gathers for a decision.

use std::sync::Arc;

use crate::argo::{AnalysisRun, Labels, NoTemplates, ReplicaSet, Rollout, Templates};
use crate::assess::retry::Retry;
use crate::policy::{Judge, Mode};

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub judge: Judge<'a>,
    /// The labels of the object's namespace; none for a cluster-scoped object.
    pub namespace: &'a Labels,
    pub templates: &'a dyn Templates,
    /// `None` if they could not be read: then a retry is not judged.
    pub retry: Option<&'a RetryObjects>,
    /// Of the template being written or deleted.
    pub users: Option<&'a Users<'a>>,
}

impl<'a> Facts<'a> {
    /// With no cluster: rules that need other objects are skipped.
    pub fn offline(judge: Judge<'a>) -> Self {
        static NO_LABELS: Labels = Labels::new();
        Self { judge, namespace: &NO_LABELS, templates: &NoTemplates, retry: None, users: None }
    }

    pub fn mode(&self) -> Mode {
        self.judge.config.mode_in(self.namespace)
    }
}

#[derive(Debug, Default)]
pub struct RetryObjects {
    pub runs: Vec<Arc<AnalysisRun>>,
    pub replica_set: Option<ReplicaSet>,
}

impl RetryObjects {
    pub fn retry_of<'a>(&'a self, rollout: &'a Rollout) -> Retry<'a> {
        Retry { rollout, runs: &self.runs, replica_set: self.replica_set.as_ref() }
    }
}

/// A Rollout that uses a template, with the labels of its namespace.
#[derive(Debug)]
pub struct User {
    pub rollout: Arc<Rollout>,
    pub namespace: Arc<Labels>,
}

pub struct Users<'a> {
    pub rollouts: &'a [User],
    /// From memory: thousands of users must not cause a request each.
    pub templates: &'a dyn Templates,
    pub is_out_of_time: &'a dyn Fn() -> bool,
}
