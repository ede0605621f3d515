//! How ordinary reviews and the probes fare while the server does something else.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::client::{Measured, Request, load_until};
use crate::target::Target;

pub struct Bystanders {
    pub reviews: Measured,
    pub slowest_probe_ms: f64,
    pub failed_probes: usize,
}

/// Sends `mix` on this many connections, and asks `/readyz`, for as long as `work` takes.
pub fn beside<T: Send>(
    guard: &Target,
    mix: &[Request],
    connections: usize,
    work: impl FnOnce() -> T + Send,
) -> (T, Bystanders) {
    let is_over = AtomicBool::new(false);
    let has_ended = || is_over.load(Ordering::Relaxed);
    std::thread::scope(|threads| {
        let reviews = threads.spawn(|| load_until(guard, mix, connections, has_ended));
        let probes = threads.spawn(|| probe_until(guard, has_ended));
        // On a thread, so that a panic in it ends the others too.
        let result = threads.spawn(work).join();
        is_over.store(true, Ordering::Relaxed);
        let (slowest, failed_probes) = probes.join().unwrap();
        let (reviews, slowest_probe_ms) = (reviews.join().unwrap(), slowest.as_secs_f64() * 1000.0);
        (result.unwrap(), Bystanders { reviews, slowest_probe_ms, failed_probes })
    })
}

fn probe_until(guard: &Target, has_ended: impl Fn() -> bool) -> (Duration, usize) {
    let (mut slowest, mut failed) = (Duration::ZERO, 0);
    loop {
        let sent = Instant::now();
        failed += usize::from(!guard.admin("/readyz").starts_with("HTTP/1.0 200"));
        slowest = slowest.max(sent.elapsed());
        if has_ended() {
            return (slowest, failed);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
