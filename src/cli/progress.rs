//! One line on standard error that says what is going on, and is wiped at the end.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const REDRAW: Duration = Duration::from_millis(80);
const WIPE: &str = "\r\x1b[K";

pub struct Progress {
    is_on: bool,
    drawn: Mutex<Option<Instant>>,
}

impl Progress {
    pub fn on_a_terminal() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self { is_on: io::stderr().is_terminal() && !is_dumb, drawn: Mutex::new(None) }
    }

    /// For a line that no other may follow for a while.
    pub fn show_now(&self, line: impl FnOnce() -> String) {
        *self.drawn.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.show(line);
    }

    pub fn show(&self, line: impl FnOnce() -> String) {
        let mut drawn = self.drawn.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_on && drawn.is_none_or(|at| at.elapsed() >= REDRAW) {
            *drawn = Some(Instant::now());
            let _ = write!(io::stderr(), "{WIPE}{}…", line());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_on {
            let _ = write!(io::stderr(), "{WIPE}");
        }
    }
}
