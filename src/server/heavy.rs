//! The lane for costly work: one piece at a time, and never on a thread that serves.

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

/// One turn for the whole process, so that such work takes one core and one peak of memory at most.
static TURN: Semaphore = Semaphore::const_new(1);

/// `None` if its turn does not come by `deadline`.
pub(super) async fn run<T: Send>(deadline: Instant, work: impl FnOnce() -> T + Send) -> Option<T> {
    let _turn = timeout_at(deadline, TURN.acquire()).await.ok()?;
    Some(tokio::task::block_in_place(|| on_own_thread(work)))
}

/// glibc keeps what a thread has freed for that thread, so heavy work that wandered over the pool
/// would leave its peak in each. A new thread inherits the memory of the last one that ended.
fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|cause| std::panic::resume_unwind(cause))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn work_waits_for_its_turn_until_the_deadline_and_no_longer() {
        let taken = TURN.acquire().await;
        assert_eq!(run(Instant::now() + Duration::from_millis(10), || 1).await, None);
        drop(taken);
        let thread = run(Instant::now(), || std::thread::current().id()).await;
        assert_ne!(thread.unwrap(), std::thread::current().id());
    }
}
