//! Parsing what the API server sends, away from the threads that serve reviews.

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

/// Up to this size, parsing is quicker than handing over to another thread.
const SMALL_JSON: usize = 32 << 10;

/// Polls `work` on a thread of its own, with this runtime's sockets and timers. Dropping the
/// future ends the work.
pub(crate) async fn run_aside(work: impl Future<Output = ()> + Send + 'static) {
    let (mut running, ended) = oneshot::channel::<()>();
    let runtime = Handle::current();
    std::thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                () = running.closed() => {}
                () = work => {}
            }
        });
    });
    let _ = ended.await;
}

/// Large objects are parsed one at a time, so that one review's many lookups take one core.
pub(super) async fn parse_aside<T: Send + 'static>(
    json: String,
    parse: impl FnOnce(&str) -> T + Send + 'static,
) -> Result<T, tokio::task::JoinError> {
    static TURN: Semaphore = Semaphore::const_new(1);
    if json.len() <= SMALL_JSON {
        return Ok(parse(&json));
    }
    let turn = TURN.acquire().await;
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        parse(&json)
    })
    .await
}
