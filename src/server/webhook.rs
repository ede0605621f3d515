//! `POST /validate` and `POST /mutate`.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Router;
use axum::routing::post;
use futures::FutureExt;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode, Version};
use tokio::time::Instant;

use super::body::{Budget, Received, Refusal, without_objects};
use super::connections::Connection;
use super::deadlines::Deadlines;
use super::decide::Call;
use super::heavy;
use super::limits::BYTES_PER_CONNECTION;
use super::route::Route;
use super::state::State;
use super::unchecked::{Answer, Unchecked};
use crate::admission::{self, Review};
use crate::argo::Kind;
use crate::rules::Level;
use crate::text::{printable, shortened};

type Response = hyper::Response<Full<Bytes>>;

/// Two fixed paths need no router, which would box and clone its way through every review.
pub(super) async fn handle(
    state: Arc<State>,
    request: Request<Incoming>,
    connection: Arc<Connection>,
    started: Instant,
) -> Response {
    let Some(route) = Route::at(request.uri().path()) else {
        return explained(StatusCode::NOT_FOUND, "the paths are /validate and /mutate");
    };
    if request.method() != Method::POST {
        let mut response = explained(StatusCode::METHOD_NOT_ALLOWED, "a review is sent with POST");
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
        return response;
    }
    let (deadlines, version) = (Deadlines::of(request.uri(), started), request.version());
    let exchange = Exchange { state: &state, route, deadlines };
    let received = state.budget.receive(request.into_body(), Some(&connection), deadlines).await;
    let reply = match received {
        Ok(Received::Whole(body)) => exchange.answer(&body.bytes).await,
        Ok(Received::WithoutObjects(review)) => exchange.answer_unread(&review, Answer::busy),
        Err(refusal) => Err(exchange.refuse(refusal)),
    };
    let mut response = reply.map_or_else(|refused| *refused, json);
    // The API server then opens its next connection to a pod that stays.
    if version == Version::HTTP_11 && state.is_stopping.load(Ordering::Relaxed) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// `/validate` with the same limits and another answer: the floor that benchmarks compare with.
pub fn routes_for(answer: fn(&[u8]) -> Vec<u8>) -> Router {
    let budget = Arc::new(Budget::default());
    let handler = move |request: axum::extract::Request| async move {
        let (parts, body) = request.into_parts();
        let connection = parts.extensions.get::<Arc<Connection>>().map(Arc::as_ref);
        match budget.receive(body, connection, Deadlines::of(&parts.uri, Instant::now())).await {
            Ok(Received::Whole(body)) => json(answer(&body.bytes)),
            Ok(Received::WithoutObjects(review)) => json(answer(&review)),
            Err(refusal) => explained(refusal.status(), refusal),
        }
    };
    Router::new().route("/validate", post(handler))
}

/// One request on its way to a reply.
struct Exchange<'a> {
    state: &'a State,
    route: Route,
    deadlines: Deadlines,
}

/// An AdmissionReview, or an HTTP error.
type Reply = Result<Vec<u8>, Box<Response>>;

impl Exchange<'_> {
    /// A bug of ours must not block a release, so a panic admits.
    async fn answer(&self, body: &[u8]) -> Reply {
        let Self { state, route, deadlines } = *self;
        let is_large = body.len() > BYTES_PER_CONNECTION;
        let read = || catch_unwind(|| Review::parse(body).map(|review| (review.write(), review)));
        let read =
            if is_large { heavy::run(deadlines.waiting(), read).await } else { Some(read()) };
        let bare = || without_objects(body).unwrap_or_default();
        let read = match read {
            Some(Ok(read)) => read,
            Some(Err(_)) => return self.answer_unread(&bare(), Answer::internal_error),
            None => return self.answer_unread(&bare(), Answer::busy),
        };
        let (write, review) = read.map_err(|error| {
            state.metrics.count_refusal("no_review");
            Box::new(explained(StatusCode::BAD_REQUEST, error))
        })?;
        let call = Call { state, route, review: &review, write: &write, deadlines, is_large };
        let answer = AssertUnwindSafe(call.decide()).catch_unwind().await.ok();
        Ok(self.reply(&review, &answer.unwrap_or_else(|| Answer::internal_error(route))))
    }

    fn answer_unread(&self, without_objects: &[u8], answer: fn(Route) -> Answer) -> Reply {
        let review = Review::parse(without_objects).map_err(|_| self.refuse(Refusal::Busy))?;
        Ok(self.reply(&review, &answer(self.route)))
    }

    fn reply(&self, review: &Review<'_>, answer: &Answer) -> Vec<u8> {
        let reply = admission::response_with(&review.uid, &answer.decision, answer.skip.as_deref());
        let took = self.deadlines.started.elapsed();
        self.state.metrics.count_answer(self.route, review, answer, took);
        log(self.route, review, answer, took);
        reply
    }

    fn refuse(&self, refusal: Refusal) -> Box<Response> {
        self.state.metrics.count_refusal(refusal.name());
        Box::new(explained(refusal.status(), refusal))
    }
}

/// Names and rule ids only: messages quote the object.
fn log(route: Route, review: &Review<'_>, answer: &Answer, took: Duration) {
    let Answer { decision, unchecked, skip } = answer;
    let ids = |level| Some(decision.rule_ids(level)).filter(|ids| !ids.is_empty());
    tracing::info!(
        route = route.name(),
        uid = &*inert(&review.uid),
        operation = review.operation.name(),
        kind = review.kind().map_or("other", Kind::name),
        namespace = &*inert(&review.namespace),
        name = &*inert(&review.name),
        user = &*inert(&review.user_info.username),
        dry_run = review.is_dry_run().then_some(true),
        mode = decision.mode.name(),
        outcome = decision.outcome().name(),
        denials = ids(Level::Deny),
        warnings = ids(Level::Warn),
        waived = Some(decision.waived_rule_ids()).filter(|ids| !ids.is_empty()),
        skip = skip.as_ref().map(|it| it.how),
        skip_result = skip.as_ref().map(|it| it.result.name()),
        notices = Some(decision.notices.len()).filter(|count| *count > 0),
        unchecked = unchecked.map(Unchecked::name),
        micros = u64::try_from(took.as_micros()).ok(),
        "decision"
    );
}

fn inert(text: &str) -> Cow<'_, str> {
    const LONGEST_NAME: usize = 253;
    if text.len() <= LONGEST_NAME {
        return printable(text);
    }
    Cow::Owned(printable(&shortened(text, LONGEST_NAME)).into_owned())
}

fn json(body: Vec<u8>) -> Response {
    response(StatusCode::OK, const { HeaderValue::from_static("application/json") }, body)
}

fn explained(status: StatusCode, cause: impl std::fmt::Display) -> Response {
    let text = HeaderValue::from_static("text/plain; charset=utf-8");
    response(status, text, format!("{cause}\n").into())
}

fn response(status: StatusCode, content_type: HeaderValue, body: Vec<u8>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, content_type);
    response
}
