//! `POST /validate` and `POST /mutate`.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, Version, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures::FutureExt;
use tokio::time::Instant;

use super::body::{Budget, Refusal};
use super::decide::{Call, Route};
use super::limits::{BYTES_PER_CONNECTION, DEFAULT_REVIEW_TIMEOUT};
use super::state::State;
use crate::admission::{self, BadReview, Decision, Review};
use crate::argo::{GoDuration, Kind};
use crate::rules::Level;
use crate::text::{printable, shortened};

pub(super) fn routes(state: Arc<State>) -> Router {
    let budget = Arc::new(Budget::default());
    let handler = |route| {
        let (state, budget) = (Arc::clone(&state), Arc::clone(&budget));
        post(move |request| async move { handle(&state, &budget, route, request).await })
    };
    Router::new()
        .route("/validate", handler(Route::Validate))
        .route("/mutate", handler(Route::Mutate))
}

/// `/validate` with the same limits and another answer: the floor that benchmarks compare with.
pub fn routes_for(answer: fn(&[u8]) -> Vec<u8>) -> Router {
    let budget = Arc::new(Budget::default());
    let handler = move |request| async move {
        budget.receive(request).await.map_or_else(refused, |body| json(answer(&body.bytes)))
    };
    Router::new().route("/validate", post(handler))
}

async fn handle(state: &State, budget: &Budget, route: Route, request: Request) -> Response {
    let started = Instant::now();
    let (timeout, version) = (timeout_of(&request), request.version());
    let mut response = match budget.receive(request).await {
        Err(refusal) => {
            state.metrics.count_refusal(refusal.name());
            refused(refusal)
        }
        Ok(body) => answer(state, route, &body.bytes, started, timeout).await.map_or_else(
            |error| {
                state.metrics.count_refusal("no_review");
                (StatusCode::BAD_REQUEST, format!("{error}\n")).into_response()
            },
            json,
        ),
    };
    // The API server then opens its next connection to a pod that stays.
    if version == Version::HTTP_11 && state.is_stopping.load(Ordering::Relaxed) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn answer(
    state: &State,
    route: Route,
    body: &[u8],
    started: Instant,
    timeout: Duration,
) -> Result<Vec<u8>, BadReview> {
    let is_large = body.len() > BYTES_PER_CONNECTION;
    let review = state.run(is_large, || Review::parse(body)).await?;
    let decide = async {
        let write = state.run(is_large, || review.write()).await;
        Call { state, route, review: &review, write: &write, started, timeout, is_large }
            .decide()
            .await
    };
    // A bug of ours must not block a release.
    let decision = AssertUnwindSafe(decide).catch_unwind().await.unwrap_or_else(|_| Decision {
        notices: vec![
            "admitted this object unchecked after an internal error; please report it".into(),
        ],
        ..Decision::default()
    });
    let reply = admission::response(&review.uid, &decision);
    let took = started.elapsed();
    state.metrics.count_decision(route, &review, &decision, took);
    log(route, &review, &decision, took);
    Ok(reply)
}

/// Names and rule ids only: messages quote the object.
fn log(route: Route, review: &Review<'_>, decision: &Decision, took: Duration) {
    let inert = |text| printable(&shortened(text, 253)).into_owned();
    let ids = |level| Some(decision.rule_ids(level)).filter(|ids| !ids.is_empty());
    tracing::info!(
        route = route.name(),
        uid = inert(&review.uid),
        operation = review.operation.name(),
        kind = review.kind().map_or("other", Kind::name),
        namespace = inert(&review.namespace),
        name = inert(&review.name),
        user = inert(&review.user_info.username),
        dry_run = review.is_dry_run().then_some(true),
        mode = decision.mode.name(),
        outcome = decision.outcome().name(),
        denials = ids(Level::Deny),
        warnings = ids(Level::Warn),
        waived = Some(decision.waived_rule_ids()).filter(|ids| !ids.is_empty()),
        notices = Some(decision.notices.len()).filter(|count| *count > 0),
        micros = u64::try_from(took.as_micros()).ok(),
        "decision"
    );
}

/// The API server sends its own as `?timeout=10s`, and allows 30 at most.
fn timeout_of(request: &Request) -> Duration {
    let mut query = request.uri().query().unwrap_or_default().split('&');
    match query.find_map(|pair| pair.strip_prefix("timeout=")).map(GoDuration::parse) {
        Some(GoDuration::Known(timeout)) => timeout.min(3 * DEFAULT_REVIEW_TIMEOUT),
        _ => DEFAULT_REVIEW_TIMEOUT,
    }
}

fn json(body: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}

fn refused(refusal: Refusal) -> Response {
    (refusal.status(), format!("{refusal}\n")).into_response()
}
