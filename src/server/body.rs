//! Reading a request's body within the limits on size, time and memory.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::connections::Connection;
use super::limits::{
    BODY_TIMEOUT, BYTES_PER_CONNECTION, LARGE_BODY, LARGE_BYTES_IN_FLIGHT, MAX_BODY,
    ORDINARY_BYTES_IN_FLIGHT, ROOM_TIMEOUT,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("the body is larger than the limit of {} MiB", MAX_BODY >> 20)]
    TooLarge,
    #[error("the body did not arrive within {} s", BODY_TIMEOUT.as_secs())]
    TooSlow,
    #[error("the body broke off")]
    Broken,
    #[error("too many large bodies are in flight; try again")]
    Busy,
}

impl Refusal {
    pub fn status(self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Broken => StatusCode::BAD_REQUEST,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TooLarge => "too_large",
            Self::TooSlow => "too_slow",
            Self::Broken => "broken",
            Self::Busy => "busy",
        }
    }
}

/// A body, which holds its share of the budget for as long as it lives.
pub(super) struct Received {
    pub bytes: Vec<u8>,
    room: Option<OwnedSemaphorePermit>,
}

/// The bytes that all requests together may hold.
pub(super) struct Budget {
    ordinary: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            ordinary: Arc::new(Semaphore::new(ORDINARY_BYTES_IN_FLIGHT)),
            large: Arc::new(Semaphore::new(LARGE_BYTES_IN_FLIGHT)),
        }
    }
}

impl Budget {
    pub async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        let (parts, body) = request.into_parts();
        let connection = parts.extensions.get::<Arc<Connection>>();
        timeout(BODY_TIMEOUT, self.read(body, connection)).await.unwrap_or(Err(Refusal::TooSlow))
    }

    async fn read(
        &self,
        mut body: Body,
        connection: Option<&Arc<Connection>>,
    ) -> Result<Received, Refusal> {
        let declared = body.size_hint().exact().map(|size| size.try_into().unwrap_or(usize::MAX));
        if declared.is_some_and(|size| size > MAX_BODY) {
            return Err(Refusal::TooLarge);
        }
        let mut received = Received { bytes: Vec::new(), room: None };
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(|_| Refusal::Broken)?.into_data() else { continue };
            let size = received.bytes.len() + data.len();
            if size > received.room.as_ref().map_or(0, OwnedSemaphorePermit::num_permits) {
                let room = room_for(size, declared).ok_or(Refusal::TooLarge)?;
                received.room = Some(self.reserve(room, connection).await?);
                received.bytes.reserve_exact(room - received.bytes.len());
            }
            received.bytes.extend_from_slice(&data);
        }
        Ok(received)
    }

    async fn reserve(
        &self,
        bytes: usize,
        connection: Option<&Arc<Connection>>,
    ) -> Result<OwnedSemaphorePermit, Refusal> {
        let permits = bytes.try_into().map_err(|_| Refusal::TooLarge)?;
        if let Some(Ok(own)) =
            connection.map(|it| Arc::clone(&it.allowance).try_acquire_many_owned(permits))
        {
            return Ok(own);
        }
        let shared = Arc::clone(if bytes > LARGE_BODY { &self.large } else { &self.ordinary });
        timeout(ROOM_TIMEOUT, shared.acquire_many_owned(permits))
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or(Refusal::Busy)
    }
}

/// Room grows with what has arrived, so merely declaring a large body takes none from others.
fn room_for(arrived: usize, declared: Option<usize>) -> Option<usize> {
    let step =
        [BYTES_PER_CONNECTION, LARGE_BODY, MAX_BODY].into_iter().find(|step| arrived <= *step)?;
    Some(declared.map_or(step, |declared| declared.clamp(arrived, step)))
}
