//! The selectors of a query, and what the query makes of one that finds nothing.

use std::time::Duration;

use promql_parser::label::{MatchOp, Matcher};
use promql_parser::parser::token::{T_LOR, T_LUNLESS, T_MUL};
use promql_parser::parser::{Expr, VectorSelector};

use super::{MAX_LENGTH, parse};

/// These give nothing unless their window holds two samples.
const NEED_TWO_SAMPLES: [&str; 7] =
    ["rate", "irate", "increase", "delta", "idelta", "deriv", "predict_linear"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selector {
    pub metric: Option<String>,
    /// Those that keep only failed requests come last.
    pub filters: Vec<Filter>,
    /// Of a function that needs two samples.
    pub rate_window: Option<Duration>,
    /// A constant stands in when it finds nothing, as after `or vector(0)`.
    pub has_fallback: bool,
}

/// One label matcher. It prints as PromQL.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter(Matcher);

impl Filter {
    pub fn label(&self) -> &str {
        &self.0.name
    }

    pub fn value(&self) -> &str {
        &self.0.value
    }

    pub fn accepts(&self, value: &str) -> bool {
        self.0.is_match(value)
    }

    /// Whether it leaves out some values, and keeps the series that lack the label.
    pub fn only_excludes(&self) -> bool {
        matches!(self.0.op, MatchOp::NotEqual | MatchOp::NotRe(_)) && self.accepts("")
    }

    /// Whether it keeps only the series that count failed requests.
    pub fn selects_errors(&self) -> bool {
        super::matcher::Matcher::new(self.label(), &self.0.op.to_string(), self.value())
            .selects_errors()
    }

    /// The filter that asks for just this value of the same label.
    pub fn with_value(&self, value: &str) -> Self {
        Self(Matcher::new(MatchOp::Equal, self.label(), value))
    }
}

impl std::fmt::Display for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl Selector {
    /// As PromQL, with its first filters only.
    pub fn up_to(&self, filters: usize) -> String {
        let filters: Vec<_> = self.filters.iter().take(filters).map(Filter::to_string).collect();
        match (self.metric.as_deref().unwrap_or_default(), filters.join(",")) {
            (metric, filters) if filters.is_empty() => metric.to_owned(),
            (metric, filters) => format!("{metric}{{{filters}}}"),
        }
    }

    pub fn text(&self) -> String {
        self.up_to(usize::MAX)
    }

    /// What a healthy service has series for too.
    pub fn for_any_outcome(&self) -> String {
        let kept = self.filters.iter().take_while(|filter| !filter.selects_errors()).count();
        Some(self.up_to(kept)).filter(|text| !text.is_empty()).unwrap_or_else(|| self.text())
    }
}

/// Each once, less those that are meant to find nothing: in `absent()`, and after `or` and
/// `unless`. None if the query is not plain PromQL.
pub(crate) fn selectors(query: &str) -> Vec<Selector> {
    let mut found = Vec::new();
    if let Some(Ok(tree)) = (query.len() <= MAX_LENGTH).then(|| parse(query)).flatten() {
        collect(&tree, false, false, &mut found);
    }
    found
}

fn collect(node: &Expr, has_fallback: bool, is_rate: bool, found: &mut Vec<Selector>) {
    let mut add = |selector: &VectorSelector, rate_window| {
        let mut filters: Vec<_> = selector.matchers.matchers.iter().cloned().map(Filter).collect();
        filters.sort_by_key(Filter::selects_errors);
        let new = Selector { metric: selector.name.clone(), filters, rate_window, has_fallback };
        if selector.matchers.or_matchers.is_empty() && !found.contains(&new) {
            found.push(new);
        }
    };
    match node {
        Expr::VectorSelector(selector) => add(selector, None),
        Expr::MatrixSelector(matrix) => add(&matrix.vs, is_rate.then_some(matrix.range)),
        Expr::Aggregate(it) => collect(&it.expr, has_fallback, false, found),
        Expr::Unary(it) => collect(&it.expr, has_fallback, false, found),
        Expr::Subquery(it) => collect(&it.expr, has_fallback, false, found),
        Expr::Paren(it) => collect(&it.expr, has_fallback, is_rate, found),
        Expr::Call(call) if !call.func.name.starts_with("absent") => {
            let is_rate = NEED_TWO_SAMPLES.contains(&call.func.name);
            call.args.args.iter().for_each(|it| collect(it, has_fallback, is_rate, found));
        }
        Expr::Binary(binary) => {
            let falls_back = binary.op.id() == T_LOR && is_constant(&binary.rhs);
            collect(&binary.lhs, has_fallback || falls_back, false, found);
            if ![T_LOR, T_LUNLESS].contains(&binary.op.id()) {
                collect(&binary.rhs, has_fallback, false, found);
            }
        }
        _ => {}
    }
}

/// `vector(0)`, or `0 * something`.
fn is_constant(node: &Expr) -> bool {
    let is_zero = |it: &Expr| matches!(it, Expr::NumberLiteral(number) if number.val == 0.0);
    match node {
        Expr::Paren(it) => is_constant(&it.expr),
        Expr::Call(call) => call.func.name == "vector",
        Expr::Binary(it) => it.op.id() == T_MUL && (is_zero(&it.lhs) || is_zero(&it.rhs)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fallback_is_noted_and_what_may_be_empty_is_spared() {
        let query = r#"(sum(rate(a{code=~"5..",job="x\\.y"}[1m])) or vector(0)) / sum(b)
            unless c or absent(d)"#;
        let [errors, all] = &selectors(query)[..] else { panic!("{:?}", selectors(query)) };
        assert_eq!(errors.text(), r#"a{job="x\\.y",code=~"5.."}"#);
        assert_eq!(errors.for_any_outcome(), r#"a{job="x\\.y"}"#);
        assert_eq!(
            (errors.has_fallback, errors.rate_window),
            (true, Some(Duration::from_secs(60)))
        );
        assert_eq!((all.text().as_str(), all.has_fallback, all.rate_window), ("b", false, None));
    }
}
