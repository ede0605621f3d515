//! Whether text that cannot be parsed was meant to define one of Argo's kinds.

use crate::argo::Kind;

/// A kind that is only referred to, as by an autoscaler's `scaleTargetRef`, does not count.
pub(super) fn defines_our_kind(text: &str) -> bool {
    // The lines that the current one is nested in, each with its indentation.
    let mut parents: Vec<(usize, &str)> = Vec::new();
    text.lines().any(|line| {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let is_action = content.starts_with("{{") || content.starts_with("{%");
        if content.is_empty() || content.starts_with('#') || is_action && !names_our_kind(content) {
            return false;
        }
        let indentation = line.len() - content.len();
        parents.truncate(parents.partition_point(|(outer, _)| *outer < indentation));
        let is_nested = parents.last().is_some_and(|(_, parent)| opens_a_field(parent));
        parents.push((indentation, content));
        !is_nested && names_our_kind(content)
    })
}

fn names_our_kind(line: &str) -> bool {
    line.split_once("kind").is_some_and(|(before, value)| {
        let mut words = value.split(|c: char| !c.is_alphanumeric());
        !before.contains("Ref") && words.any(|word| Kind::from_name(word).is_some())
    })
}

/// The `items` of a `List` are objects of their own.
fn opens_a_field(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, value)| {
        let value = value.trim();
        key.trim_matches('"') != "items"
            && (value.is_empty() || value.starts_with(['|', '>', '#', '{']))
    })
}
