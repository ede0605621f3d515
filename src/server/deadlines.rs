//! How a review shares out the time that the API server gives it.

use std::time::Duration;

use hyper::Uri;
use tokio::time::Instant;

use super::limits::{DEFAULT_REVIEW_TIMEOUT, MAX_LOOKUP_TIME};
use crate::argo::GoDuration;

#[derive(Clone, Copy)]
pub(super) struct Deadlines {
    pub started: Instant,
    /// When the API server stops waiting for us.
    timeout: Duration,
}

impl Deadlines {
    /// The API server sends its timeout as `?timeout=10s`, and allows 30 at most.
    pub fn of(uri: &Uri, started: Instant) -> Self {
        let mut query = uri.query().unwrap_or_default().split('&');
        let asked = query.find_map(|pair| pair.strip_prefix("timeout="));
        let timeout = match asked.map(GoDuration::parse) {
            Some(GoDuration::Known(timeout)) => timeout.min(3 * DEFAULT_REVIEW_TIMEOUT),
            _ => DEFAULT_REVIEW_TIMEOUT,
        };
        Self { started, timeout }
    }

    /// For room, for a turn and for a template's users. The other half is left for the work itself.
    pub fn waiting(self) -> Instant {
        self.started + self.timeout / 2
    }

    pub fn lookups(self) -> Instant {
        self.started + self.lookup_time()
    }

    /// Counted from now, so that a review that was slow to judge can still be denied.
    pub fn confirming(self) -> Instant {
        (Instant::now() + self.lookup_time()).min(self.started + self.timeout * 4 / 5)
    }

    fn lookup_time(self) -> Duration {
        (self.timeout * 3 / 10).min(MAX_LOOKUP_TIME)
    }
}
