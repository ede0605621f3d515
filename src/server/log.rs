//! Standard error behind a bounded queue: when nobody reads it, lines are lost and nothing waits.
//!
//! tracing-appender would cost an allocation, a wake-up and a write for each line. Here a line
//! costs one copy, and a thread writes whatever has gathered.

use std::io::{self, Write};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

const MAX_QUEUED_BYTES: usize = 1 << 20;
/// The pause after a write, in which lines gather without waking anyone.
const GATHER: Duration = Duration::from_millis(5);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) static DROPPED_LINES: LazyLock<Counter> = LazyLock::new(Counter::default);
static QUEUE: Mutex<Queue> = Mutex::new(Queue { lines: Vec::new(), is_idle: true });
/// Signals each change of `is_idle`.
static CHANGED: Condvar = Condvar::new();

struct Queue {
    lines: Vec<u8>,
    /// All is written, and the thread needs waking.
    is_idle: bool,
}

/// Each `write` takes whole lines, and queues or drops them.
pub(crate) struct Log;

impl Log {
    pub fn start() -> io::Result<()> {
        std::thread::Builder::new().name("log".into()).spawn(write_batches).map(drop)
    }

    /// Gives the last lines a moment to get out.
    pub fn finish() {
        drop(CHANGED.wait_timeout_while(queue(), FLUSH_TIMEOUT, |queue| !queue.is_idle));
    }
}

impl Write for Log {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let mut queue = queue();
        if queue.lines.len() + lines.len() > MAX_QUEUED_BYTES {
            count_dropped(lines);
        } else {
            queue.lines.extend_from_slice(lines);
            if std::mem::take(&mut queue.is_idle) {
                CHANGED.notify_all();
            }
        }
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_batches() {
    let mut batch = Vec::new();
    loop {
        let mut queue = queue();
        if queue.lines.is_empty() {
            queue.is_idle = true;
            CHANGED.notify_all();
            let woken = CHANGED.wait_while(queue, |queue| queue.is_idle);
            queue = woken.unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::swap(&mut queue.lines, &mut batch);
        drop(queue);
        if io::stderr().write_all(&batch).is_err() {
            count_dropped(&batch);
        }
        batch.clear();
        std::thread::sleep(GATHER);
    }
}

fn count_dropped(lines: &[u8]) {
    DROPPED_LINES.inc_by(lines.iter().filter(|byte| **byte == b'\n').count() as u64);
}

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}
