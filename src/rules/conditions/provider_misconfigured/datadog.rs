//! What the Datadog provider, and Datadog itself, refuse.

use super::{Review, is_only_an_arg};
use crate::argo::provider::Datadog;
use crate::argo::{GoDuration, Version, has_placeholder};
use crate::rules::Level;
use crate::text::quoted;

pub(super) fn check(settings: &Datadog, review: &mut Review<'_, '_>) {
    review.duration("interval", &settings.interval);
    check_queries(settings, review);
    if settings.is_v2() {
        check_v2(settings, review);
    }
    let secret = &settings.secret_ref;
    if secret.namespaced && secret.name.is_empty() && review.is_at_least(Version::V1_8) {
        review.refuse(
            "secretRef.name",
            "asks for a namespaced Secret and does not name it",
            "set secretRef.name",
        );
    }
    if !settings.request_timeout.is_empty() && review.is_at_least(Version::V1_10) {
        review.duration("requestTimeout", &settings.request_timeout);
        if GoDuration::parse(&settings.request_timeout).wait().is_some_and(|wait| wait.is_zero()) {
            review.refuse(
                "requestTimeout",
                "has a requestTimeout that is not positive",
                "remove it, for the default of 10 s",
            );
        }
    }
}

fn check_queries(settings: &Datadog, review: &mut Review<'_, '_>) {
    let is_set = |text: &str| !text.is_empty() && !is_only_an_arg(text);
    let is_v1 = matches!(settings.api_version.as_str(), "" | "v1");
    let queries = settings.queries.len();
    let (field, problem, fix) = if settings.query.is_empty() && queries == 0 {
        review.refuse("query", "has no Datadog query", "set query");
        return;
    } else if is_set(&settings.query) && queries > 0 {
        ("query", "has both query and queries", "keep one of them")
    } else if is_v1 && queries > 0 {
        (
            "apiVersion",
            "has queries, which Datadog's v1 API, the default, does not take",
            "set apiVersion: v2",
        )
    } else if is_set(&settings.formula) && queries == 0 {
        (
            "formula",
            "has a formula and no queries",
            "name the query under queries, with apiVersion: v2, or remove formula",
        )
    } else if settings.formula.is_empty() && queries > 1 {
        (
            "formula",
            "has several queries and no formula",
            "set a formula that combines them, such as a / b",
        )
    } else if is_v1 && is_set(&settings.aggregator) {
        (
            "aggregator",
            "has an aggregator, which Datadog's v1 API, the default, does not take",
            "set apiVersion: v2, or remove aggregator",
        )
    } else {
        return;
    };
    if review.is_at_least(Version::V1_7) {
        review.refuse(field, problem, fix);
    }
}

fn check_v2(settings: &Datadog, review: &mut Review<'_, '_>) {
    let field = if settings.query.is_empty() { "queries" } else { "query" };
    if review.scope.metric.provider.queries().any(has_arithmetic) {
        let problem = "has arithmetic inside a v2 query, which Datadog refuses";
        review.refuse(
            field,
            problem,
            "name each part under queries, and put the arithmetic in formula",
        );
    }
    let group =
        review.scope.reach().survey.as_ref().and_then(|survey| survey.results.grouped_by.as_ref());
    if let Some(tags) = group.filter(|_| review.is_at_least(Version::V1_7)) {
        let problem =
            format!("groups a v2 query by {}, and Argo cannot read the reply", quoted(tags));
        let consequence = "Every measurement with data is an Error, and the release is aborted.";
        // A function in the formula may fold the groups into one value, and Argo learns to read
        // them after 1.10.
        let may_work = settings.formula.contains('(')
            || has_placeholder(&settings.formula)
            || review.scope.controller.is_past_the_model();
        let finding = review.report(field, &problem, consequence, "remove the by {...} clause");
        if may_work {
            finding.at_most(Level::Warn);
        }
    }
}

/// An operator right after a term. Filters are passed over, and an arg may be part of a name.
fn has_arithmetic(query: &str) -> bool {
    let (mut depth, mut is_in_arg, mut after_term) = (0_usize, false, false);
    let mut characters = query.chars().filter(|c| !c.is_whitespace()).peekable();
    while let Some(character) = characters.next() {
        match character {
            '+' | '-' | '*' | '/' if depth == 0 && after_term => return true,
            '"' | '\'' => return false,
            '{' => {
                is_in_arg = if depth == 0 { characters.peek() == Some(&'{') } else { is_in_arg };
                depth += 1;
            }
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        after_term = character == ')' || character == '}' && !is_in_arg;
    }
    false
}
