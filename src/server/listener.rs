//! Accepts connections and serves requests on them, over TLS or not, until it is told to drain.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::FutureExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::service::{Service, service_fn};
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::Instant;
use tokio_rustls::TlsAcceptor;

use super::connections::{Connection, Connections};
use super::limits::{
    BYTES_PER_CONNECTION, DRAIN_TIMEOUT, MAX_ADMIN_CONNECTIONS, MAX_CONNECTIONS, MAX_HEADERS,
    MAX_STREAMS_PER_CONNECTION,
};

/// Answers a request, given its connection and when it arrived.
pub(super) trait Handler:
    Fn(Request<Incoming>, Arc<Connection>, Instant) -> Self::Reply + Clone + Send + 'static
{
    type Reply: Future<Output = Response<Self::Body>> + Send + 'static;
    type Body: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static;
}

impl<F, R, B> Handler for F
where
    F: Fn(Request<Incoming>, Arc<Connection>, Instant) -> R + Clone + Send + 'static,
    R: Future<Output = Response<B>> + Send + 'static,
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    type Reply = R;
    type Body = B;
}

pub struct Listener {
    socket: TcpListener,
}

impl Listener {
    pub async fn bind(address: SocketAddr) -> io::Result<Self> {
        Ok(Self { socket: TcpListener::bind(address).await? })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Once `stop` ends, it accepts no more and lets the requests under way finish.
    pub async fn serve(
        self,
        router: Router,
        tls: Option<Arc<ServerConfig>>,
        stop: impl Future<Output = ()>,
    ) {
        let router = TowerToHyperService::new(router);
        let handle = move |mut request: Request<Incoming>, connection: Arc<Connection>, _| {
            request.extensions_mut().insert(connection);
            router.call(request).map(|Ok(response)| response)
        };
        self.serve_with(handle, tls, stop).await;
    }

    pub(super) async fn serve_with(
        self,
        handle: impl Handler,
        tls: Option<Arc<ServerConfig>>,
        stop: impl Future<Output = ()>,
    ) {
        let limit = if tls.is_some() { MAX_CONNECTIONS } else { MAX_ADMIN_CONNECTIONS };
        let connections = Arc::new(Connections::new(limit));
        let graceful = GracefulShutdown::new();
        let mut stop = pin!(stop);
        loop {
            let stream = tokio::select! {
                () = &mut stop => break,
                stream = self.accept() => stream,
            };
            let (connections, connection) = (Arc::clone(&connections), connections.open());
            let session = Session {
                handle: handle.clone(),
                connection: Arc::clone(&connection),
                watcher: graceful.watcher(),
            };
            let mut session = tokio::spawn(session.run(stream, tls.clone()));
            // A task of its own, so that the timers are not polled at every request.
            tokio::spawn(async move {
                tokio::select! {
                    _ = &mut session => {}
                    () = connection.outstayed() => session.abort(),
                }
                connections.close(&connection);
            });
        }
        drop(self);
        if tokio::time::timeout(DRAIN_TIMEOUT, graceful.shutdown()).await.is_err() {
            tracing::warn!(
                "stopping with requests still unanswered: the time to finish them is up"
            );
        }
    }

    async fn accept(&self) -> TcpStream {
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => return stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

struct Session<H> {
    handle: H,
    connection: Arc<Connection>,
    watcher: Watcher,
}

impl<H: Handler> Session<H> {
    async fn run(self, stream: TcpStream, tls: Option<Arc<ServerConfig>>) {
        let _ = stream.set_nodelay(true);
        let Some(tls) = tls else { return self.serve(stream).await };
        match TlsAcceptor::from(tls).accept(stream).await {
            Ok(stream) => self.serve(stream).await,
            Err(error) => tracing::debug!(%error, "TLS handshake failed"),
        }
    }

    async fn serve(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let Self { handle, connection, watcher } = self;
        let service = service_fn(move |request| {
            let now = Instant::now();
            connection.note_request(now);
            // Boxed, or hyper and tokio would copy this large future at each hand-over.
            Box::pin(handle(request, Arc::clone(&connection), now)).map(Ok::<_, Infallible>)
        });
        let mut builder = Builder::new(TokioExecutor::new());
        // A reply is small, and one piece is quicker to encrypt than two.
        builder.http1().max_buf_size(MAX_HEADERS).writev(false);
        builder
            .http2()
            .max_concurrent_streams(MAX_STREAMS_PER_CONNECTION)
            .max_header_list_size(MAX_HEADERS as u32)
            .initial_connection_window_size(2 * BYTES_PER_CONNECTION as u32)
            .initial_stream_window_size(BYTES_PER_CONNECTION as u32 / 2);
        if let Err(error) =
            watcher.watch(builder.serve_connection(TokioIo::new(stream), service)).await
        {
            tracing::debug!(%error, "connection ended badly");
        }
    }
}
