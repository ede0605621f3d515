//! What can be seen in a query by looking for one character, which costs far less than reading it.

use std::time::Duration;

use super::MAX_LENGTH;
use super::matcher::Matcher;
use super::scanner::Scanner;
use crate::argo::GoDuration;

/// The first `=` or `!=` matcher whose value can only be meant as a regular expression.
pub(crate) fn regex_without_tilde(query: &str) -> Option<Matcher<'_>> {
    if query.len() > MAX_LENGTH {
        return None;
    }
    query.match_indices('=').find_map(|(at, _)| {
        let value = Scanner::new(&query[at + 1..]).string()?;
        let (before, is_negated) =
            query[..at].strip_suffix('!').map_or((&query[..at], false), |it| (it, true));
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let label = before.trim_end().rsplit(|c| !is_name(c)).next()?;
        let is_comment = || before.rsplit('\n').next().is_some_and(|line| line.contains('#'));
        (!label.is_empty() && is_pattern(label, value) && !is_comment()).then_some(Matcher {
            label,
            is_negated,
            is_regex: false,
            value,
        })
    })
}

/// A route or an Envoy cluster can really be named `/api/.*` or `outbound|80||shop`.
fn is_pattern(label: &str, value: &str) -> bool {
    let is_code =
        |text: &str| text.len() == 3 && text.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    if !value.bytes().any(|byte| matches!(byte, b'.' | b'|' | b'[' | b'\\')) || value.contains('/')
    {
        return false;
    }
    let is_status = ["code", "status"].iter().any(|word| label.ends_with(word));
    [".*", ".+", "[0-9]", r"\\d"].iter().any(|sign| value.contains(sign))
        || (is_code(value) && value.ends_with(".."))
        || (is_status && (value.contains(['|', '[']) || is_code(value)))
}

/// The shortest range in hours or less. A longer one beside it is a baseline, and days are a budget.
pub(crate) fn shortest_window(query: &str) -> Option<Duration> {
    let windows = query.split('[').skip(1).filter_map(|rest| {
        let range = rest.split([']', ':']).next()?.trim();
        GoDuration::parse(range).wait().filter(|length| !length.is_zero())
    });
    windows.min()
}
