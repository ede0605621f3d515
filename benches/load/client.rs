//! A closed-loop load generator: TLS, HTTP/1.1, kept-alive connections, one thread. It checks every reply.

use std::io;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::target::Target;
use crate::workload::mix;

pub struct Request {
    bytes: Vec<u8>,
    /// Words that a right reply holds.
    expected: &'static str,
}

impl Request {
    pub fn new(target: &Target, body: &str, expected: &'static str) -> Self {
        let head = format!(
            "POST {} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json",
            target.path
        );
        Self {
            bytes: format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into(),
            expected,
        }
    }

    /// A thousand distinct reviews. The floor allows them all.
    pub fn mix(target: &Target, judges: bool) -> Vec<Self> {
        let verdict =
            |is_allowed| if is_allowed || !judges { r#""allowed":true"# } else { "[cannot-fail]" };
        (0..1000)
            .map(mix)
            .map(|(body, is_allowed)| Self::new(target, &body, verdict(is_allowed)))
            .collect()
    }
}

#[derive(Default)]
pub struct Measured {
    /// Of the right replies, sorted.
    pub latencies: Vec<Duration>,
    /// The start of each wrong reply, or the error.
    pub failures: Vec<String>,
    pub took: Duration,
}

impl Measured {
    pub fn per_second(&self) -> f64 {
        self.latencies.len() as f64 / self.took.as_secs_f64()
    }

    pub fn percentile_ms(&self, percent: usize) -> f64 {
        self.latencies[(self.latencies.len() - 1) * percent / 100].as_secs_f64() * 1000.0
    }

    #[track_caller]
    pub fn flawless(self) -> Self {
        assert!(
            self.failures.is_empty(),
            "{} requests failed, the first with {}",
            self.failures.len(),
            self.failures[0]
        );
        self
    }

    pub fn of(parts: impl IntoIterator<Item = Self>, took: Duration) -> Self {
        let mut all = Self { took, ..Self::default() };
        for mut part in parts {
            all.latencies.append(&mut part.latencies);
            all.failures.append(&mut part.failures);
        }
        all.latencies.sort();
        all
    }
}

pub fn load(
    target: &Target,
    requests: &[Request],
    connections: usize,
    duration: Duration,
) -> Measured {
    let started = Instant::now();
    load_until(target, requests, connections, || started.elapsed() >= duration)
}

/// Sends each request once, on a connection of its own, and returns the replies that came in time.
#[tokio::main(flavor = "current_thread")]
pub async fn all_at_once(
    target: &Target,
    requests: &[Request],
    patience: Duration,
) -> Vec<Option<String>> {
    let one = async |request| {
        let reply = async { exchange(&mut connect(target).await?, request).await };
        tokio::time::timeout(patience, reply).await.ok()?.ok()
    };
    futures::future::join_all(requests.iter().map(one)).await
}

#[tokio::main(flavor = "current_thread")]
pub async fn load_until(
    target: &Target,
    requests: &[Request],
    connections: usize,
    has_ended: impl Fn() -> bool,
) -> Measured {
    let started = Instant::now();
    let one = async |index| {
        let mut measured = Measured::default();
        let mut stream = None;
        for request in requests.iter().cycle().skip(index * requests.len() / connections) {
            let open = match &mut stream {
                Some(open) => open,
                None => stream.insert(connect(target).await.unwrap()),
            };
            let sent = Instant::now();
            match exchange(open, request).await {
                Ok(reply) if reply.contains(request.expected) => {
                    measured.latencies.push(sent.elapsed())
                }
                wrong => {
                    measured.failures.push(
                        wrong.unwrap_or_else(|error| error.to_string()).chars().take(300).collect(),
                    );
                    stream = None;
                }
            }
            if has_ended() {
                break;
            }
        }
        measured
    };
    let parts = futures::future::join_all((0..connections).map(one)).await;
    Measured::of(parts, started.elapsed())
}

type Stream = BufReader<TlsStream<TcpStream>>;

async fn connect(target: &Target) -> io::Result<Stream> {
    let socket = TcpStream::connect(target.address).await?;
    socket.set_nodelay(true)?;
    TlsConnector::from(target.tls.clone())
        .connect("localhost".try_into().unwrap(), socket)
        .await
        .map(BufReader::new)
}

async fn exchange(stream: &mut Stream, request: &Request) -> io::Result<String> {
    // A refusal can come before the body is through.
    if stream.write_all(&request.bytes).await.is_ok() {
        stream.flush().await.ok();
    }
    let (mut line, mut length) = (String::new(), None);
    while stream.read_line(&mut line).await? > 2 {
        line.make_ascii_lowercase();
        length =
            length.or(line.strip_prefix("content-length:").and_then(|it| it.trim().parse().ok()));
        line.clear();
    }
    let mut body = vec![0; length.ok_or(io::ErrorKind::UnexpectedEof)?];
    stream.read_exact(&mut body).await?;
    String::from_utf8(body).map_err(io::Error::other)
}
