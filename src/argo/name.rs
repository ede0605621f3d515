//! Users' names that Argo builds into the names of Kubernetes objects.

/// Whether the API server takes a name that has `part` between two dots.
pub fn fits_in_a_name(part: &str) -> bool {
    part.split('.').all(|label| {
        label.starts_with(is_alphanumeric)
            && label.ends_with(is_alphanumeric)
            && label.chars().all(|c| is_alphanumeric(c) || c == '-')
    })
}

/// A text like `text` that fits in a name, in at most `limit` characters.
pub fn as_name_part(text: &str, limit: usize) -> String {
    let lower = text.to_ascii_lowercase();
    let words = lower.split(|c| !is_alphanumeric(c)).filter(|word| !word.is_empty());
    let mut part = words.collect::<Vec<_>>().join("-");
    part.truncate(limit);
    match part.trim_end_matches('-') {
        "" => "test".to_owned(),
        part => part.to_owned(),
    }
}

fn is_alphanumeric(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}
