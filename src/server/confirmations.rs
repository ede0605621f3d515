//! How often the cache has just been found right about a namespace, so that a storm of denials
//! does not become a storm of reads from the API server.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

/// After this many reads in a row agree with the cache, it is trusted for the rest of the window.
/// While the storm lasts, one read opens each further window.
const ENOUGH: usize = 10;
const WINDOW: Duration = Duration::from_secs(1);

/// By namespace: when its window opened, and the reads that have agreed since.
#[derive(Default)]
pub(super) struct Confirmations(Mutex<HashMap<String, (Instant, usize)>>);

impl Confirmations {
    pub fn suffice(&self, namespace: &str, now: Instant) -> bool {
        let windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        windows
            .get(namespace)
            .is_some_and(|(since, reads)| *reads >= ENOUGH && now < *since + WINDOW)
    }

    pub fn note(&self, namespace: &str, agrees: bool, now: Instant) {
        let mut windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        windows.retain(|_, (since, _)| now < *since + 2 * WINDOW);
        let (since, reads) = windows.entry(namespace.to_owned()).or_insert((now, 0));
        if now >= *since + WINDOW {
            (*since, *reads) = (now, if *reads >= ENOUGH { ENOUGH } else { 0 });
        }
        *reads = if agrees { *reads + 1 } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_of_recent_agreements_spares_a_read() {
        let (confirmations, now) = (Confirmations::default(), Instant::now());
        for _ in 0..ENOUGH {
            assert!(!confirmations.suffice("shop", now));
            confirmations.note("shop", true, now);
        }
        assert!(confirmations.suffice("shop", now));
        assert!(!confirmations.suffice("blog", now));
        assert!(!confirmations.suffice("shop", now + WINDOW));
        confirmations.note("shop", true, now + WINDOW);
        assert!(confirmations.suffice("shop", now + WINDOW));
        confirmations.note("shop", false, now + WINDOW);
        assert!(!confirmations.suffice("shop", now + WINDOW));
    }
}
