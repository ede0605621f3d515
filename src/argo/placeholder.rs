//! `{{...}}` in a metric, found as Argo's template engine finds it.

use std::ops::Range;

/// After substitution, this means that part of the text is unknown.
pub fn has_placeholder(text: &str) -> bool {
    text.contains("{{")
}

/// Where each placeholder is, braces included, and its trimmed name. One that is never closed runs
/// to the end of the text.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = position + find_pair(text.get(position..)?, b"{{")?;
        let inside = &text[start + 2..];
        let name = find_pair(inside, b"}}").map_or(inside, |end| &inside[..end]);
        position = (start + name.len() + 4).min(text.len());
        Some((start..position, name.trim()))
    })
}

/// `str::find` takes longer to prepare its search than this takes to go through a metric.
fn find_pair(text: &str, pair: &[u8; 2]) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(pair[0], bytes).find(|at| bytes.get(at + 1) == Some(&pair[1]))
}

/// The name of each arg that the text refers to.
pub fn arg_names(text: &str) -> impl Iterator<Item = &str> {
    placeholders(text).filter_map(|(_, name)| name.strip_prefix("args."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_opening_braces_pair_with_the_next_closing_ones() {
        let names = |text| placeholders(text).map(|(_, name)| name).collect::<Vec<_>>();
        assert_eq!(names("x{pod:{{ args.a }}} {{b}}"), ["args.a", "b"]);
        assert_eq!(names("x{{{args.a}}}"), ["{args.a"]);
        assert_eq!(names("{{open"), ["open"]);
    }
}
