//! What it takes to ask a query about the past.

use std::sync::LazyLock;

use promql_parser::parser::Expr;
use regex::{Captures, Regex};

use super::{MAX_LENGTH, parse};
use crate::argo::placeholders;

static RANGE_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(start|end|step|range)\s*\(\s*\)|\b(range|running)_[a-z]+\s*\(")
        .expect("the pattern is valid")
});
/// A string, with the operator before it if it is a matcher's.
static STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:(=~|!~|!=|=)\s*)?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Ascending,
    Descending,
}

/// Whether its value at a time depends on the range around it, as with `@ end()` and MetricsQL's
/// `running_sum`.
pub(crate) fn depends_on_range(query: &str) -> bool {
    RANGE_FUNCTION.is_match(query)
}

/// The order of values that an outermost `sort` gives. A range query ignores it.
pub(crate) fn order_of(query: &str) -> Option<Order> {
    let tree = (query.len() <= MAX_LENGTH).then(|| parse(query))??.ok()?;
    let mut node = &tree;
    while let Expr::Paren(inside) = node {
        node = &inside.expr;
    }
    match node {
        Expr::Call(call) if call.func.name == "sort" => Some(Order::Ascending),
        Expr::Call(call) if call.func.name == "sort_desc" => Some(Order::Descending),
        _ => None,
    }
}

/// The query with matchers that take any text where they name one of these args.
pub(crate) fn for_any_value(query: &str, args: &[&str]) -> String {
    let widened = STRING.replace_all(query, |found: &Captures<'_>| {
        let (quote, inside) = (&found[2][..1], &found[2][1..found[2].len() - 1]);
        let is_open = |name: &str| name.strip_prefix("args.").is_some_and(|it| args.contains(&it));
        let holes: Vec<_> = placeholders(inside).filter(|(_, name)| is_open(name)).collect();
        let operator = found.get(1).map(|it| it.as_str());
        let is_only_holes = holes.len() == placeholders(inside).count();
        let fixed = |text: &str| match operator {
            Some("=~") => text.to_owned(),
            _ if quote == "`" => regex::escape(text),
            _ => regex::escape(text).replace('\\', r"\\").replace(r"\\-", "-"),
        };
        match operator {
            Some("!=" | "!~") if is_only_holes && !holes.is_empty() => r#"=~".*""#.to_owned(),
            Some(_) if is_only_holes && !holes.is_empty() => {
                let (mut pattern, mut copied) = (String::new(), 0);
                for (place, _) in holes {
                    pattern += &(fixed(&inside[copied..place.start]) + ".*");
                    copied = place.end;
                }
                format!("=~{quote}{pattern}{}{quote}", fixed(&inside[copied..]))
            }
            _ => found[0].to_owned(),
        }
    });
    widened.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_matchers_of_the_arg_are_widened() {
        for (written, widened) in [
            (r#"x{a="b",hash = "{{ args.h }}"}"#, r#"x{a="b",hash =~".*"}"#),
            (r#"x{pod=~'shop-{{args.h}}-.+'}"#, r#"x{pod=~'shop-.*-.+'}"#),
            (r#"x{rs="a.b-{{args.h}}"}"#, r#"x{rs=~"a\\.b-.*"}"#),
            (r#"x{hash!="{{args.h}}"}"#, r#"x{hash=~".*"}"#),
            (r#"x_{{args.h}}{a="{{args.other}}"}"#, r#"x_{{args.h}}{a="{{args.other}}"}"#),
        ] {
            assert_eq!(for_any_value(written, &["h"]), widened);
        }
    }
}
