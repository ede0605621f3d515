//! The open connections. When they run out, the quietest makes room, so idle clients lock nobody out.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep_until};

use super::limits::{BYTES_PER_CONNECTION, FIRST_REQUEST_TIMEOUT, IDLE_TIMEOUT};

pub(super) struct Connections {
    limit: usize,
    open: Mutex<HashMap<u64, Arc<Connection>>>,
    next_id: AtomicU64,
}

pub(super) struct Connection {
    id: u64,
    opened: Instant,
    /// Microseconds from `opened` to the start of its latest request.
    last_request: AtomicU64,
    has_requested: AtomicBool,
    evicted: Notify,
    /// Body bytes that it may hold whatever others do.
    pub allowance: Arc<Semaphore>,
}

impl Connections {
    pub fn new(limit: usize) -> Self {
        Self { limit, open: Mutex::default(), next_id: AtomicU64::new(0) }
    }

    pub fn open(&self) -> Arc<Connection> {
        let connection = Arc::new(Connection {
            id: self.next_id.fetch_add(1, Relaxed),
            opened: Instant::now(),
            last_request: AtomicU64::new(0),
            has_requested: AtomicBool::new(false),
            evicted: Notify::new(),
            allowance: Arc::new(Semaphore::new(BYTES_PER_CONNECTION)),
        });
        let mut open = self.lock();
        if open.len() >= self.limit
            && let Some(quietest) = open.values().min_by_key(|other| other.last_active()).cloned()
        {
            open.remove(&quietest.id);
            quietest.evicted.notify_one();
        }
        open.insert(connection.id, Arc::clone(&connection));
        connection
    }

    pub fn close(&self, connection: &Connection) {
        self.lock().remove(&connection.id);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Arc<Connection>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connection {
    pub fn note_request(&self, now: Instant) {
        self.last_request.store((now - self.opened).as_micros().try_into().unwrap_or(0), Relaxed);
        self.has_requested.store(true, Relaxed);
    }

    fn last_active(&self) -> Instant {
        self.opened + Duration::from_micros(self.last_request.load(Relaxed))
    }

    /// Ends when the connection has to go: it was evicted, or has been quiet for too long.
    pub async fn outstayed(&self) {
        let timed_out = async {
            sleep_until(self.opened + FIRST_REQUEST_TIMEOUT).await;
            while self.has_requested.load(Relaxed) && self.last_active().elapsed() < IDLE_TIMEOUT {
                sleep_until(self.last_active() + IDLE_TIMEOUT).await;
            }
        };
        tokio::select! {
            () = timed_out => {}
            () = self.evicted.notified() => {}
        }
    }
}
