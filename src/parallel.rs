//! Spreads work on many items over the machine's cores.

use std::num::NonZero;
use std::{panic, thread};

/// Fewer items than this are not worth a thread.
const MIN_SHARE: usize = 64;
/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The results, in the order of `items`.
pub fn map<'a, I: Sync, T: Send>(items: &'a [I], work: impl Fn(&'a I) -> T + Sync) -> Vec<T> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let share = items.len().div_ceil(cores).max(MIN_SHARE);
    let run = |items: &'a [I]| items.iter().map(&work).collect::<Vec<T>>();
    let (own, others) = items.split_at(share.min(items.len()));
    thread::scope(|scope| {
        let start = |items| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, move || run(items)).map_err(|_| items)
        };
        let started: Vec<_> = others.chunks(share).map(start).collect();
        let mut results = run(own);
        for worker in started {
            results.extend(match worker {
                Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
                Err(not_started) => run(not_started),
            });
        }
        results
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_the_order() {
        let numbers: Vec<usize> = (0..1000).collect();
        assert_eq!(super::map(&numbers, |number| *number), numbers);
    }
}
