//! What a PromQL query can return, worked out from its text.
//!
//! `promql-parser` alone takes longer than all the rest of a review, so [`reader`] goes through
//! everyday queries in one pass with no tree. The library has the last word on what it declines.

mod functions;
mod matcher;
mod reader;
mod replay;
mod scanner;
mod selectors;
mod shape;
mod share;
mod sightings;

use std::panic::catch_unwind;
use std::sync::LazyLock;

use promql_parser::parser::Expr;
use promql_parser::parser::value::ValueType;
use regex::Regex;

pub use shape::{Kind, NanCause, NoData, Shape};

pub(crate) use replay::{Order, depends_on_range, for_any_value, order_of};
pub(crate) use selectors::{Filter, Selector, selectors};
pub(crate) use share::is_share;
pub(crate) use sightings::{regex_without_tilde, shortest_window};

use crate::argo::has_placeholder;

const MAX_LENGTH: usize = 16 * 1024;
/// The library's tree is as deep as its operators and brackets are many, and it recurses on it.
const MAX_LIBRARY_PARTS: usize = 200;
/// A range, step or offset in seconds that may not fit a `Duration`. The library panics on those,
/// and even a caught panic is printed.
static VAST_SECONDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(\[|:|offset)([\s+-]|#[^\r\n]*)*(inf\b|nan\b|[0-9.]{19}|[0-9.]+e)")
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq)]
pub enum Query<'q> {
    Understood(Shape<'q>),
    /// It does not parse, for this reason, which may hold users' text.
    Invalid(String),
    Unknown,
}

/// An arg whose value is unknown may be left in the text. No such query is `Invalid`.
pub fn analyse(query: &str) -> Query<'_> {
    if query.len() > MAX_LENGTH {
        return Query::Unknown;
    }
    match reader::read(query) {
        Ok(shape) if shape.kind == Kind::Unknown => Query::Unknown,
        Ok(shape) => Query::Understood(shape),
        Err(_) if has_placeholder(query) => Query::Unknown,
        Err(reader::Declined::Unfamiliar) => ask_library(query),
        Err(reader::Declined::Dialect) => Query::Unknown,
        Err(reader::Declined::BadRegex(reason)) => Query::Invalid(reason),
    }
}

/// Whether the query is certain to give one series at most, at one instant.
pub(crate) fn has_one_series(query: &str) -> bool {
    query.len() <= MAX_LENGTH
        && reader::read(query)
            .is_ok_and(|shape| shape.kind == Kind::Vector && shape.series == shape::Series::One)
}

/// The library's tree; `None` for a query that it is not safe to give it.
fn parse(query: &str) -> Option<Result<Expr, String>> {
    let parts = query.matches(|c: char| "([+-*/%^<>=".contains(c)).count();
    let words = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    if parts + words.filter(|word| scanner::word_operator(word).is_some()).count()
        > MAX_LIBRARY_PARTS
        || VAST_SECONDS.is_match(query)
    {
        return None;
    }
    catch_unwind(|| promql_parser::parser::parse(query)).ok()
}

fn ask_library(query: &str) -> Query<'static> {
    // It would compile every regular expression, at any cost, and by Rust's rules and not Go's.
    let without_regexes = query.replace("=~", "= ").replace("!~", "!=");
    match parse(&without_regexes).map(|parsed| parsed.map(|tree| tree.value_type())) {
        Some(Ok(ValueType::Scalar)) => Query::Understood(Shape::of(Kind::Scalar)),
        Some(Ok(ValueType::Vector)) => Query::Understood(Shape::of(Kind::Vector)),
        Some(Ok(ValueType::Matrix)) => Query::Understood(Shape::of(Kind::Matrix)),
        Some(Ok(ValueType::String)) => Query::Understood(Shape::of(Kind::String)),
        Some(Err(reason)) => Query::Invalid(reason),
        None => Query::Unknown,
    }
}
