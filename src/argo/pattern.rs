//! Unanchored Go regular expressions, as in `dryRun` and `measurementRetention`.

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;

const MAX_LENGTH: usize = 1024;
const MAX_COMPILED_BYTES: usize = 256 * 1024;

#[derive(Debug)]
pub enum Pattern<'a> {
    /// No special characters: it matches any name that contains it.
    Literal(&'a str),
    Regex(Regex),
    /// Go refuses it, for this reason.
    Invalid(String),
    /// Go and Rust may read it differently.
    Unknown,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Self {
        // `.*` around a literal changes nothing, and compiling costs more than a whole review.
        let core = text.strip_prefix(".*").unwrap_or(text);
        let core = core.strip_suffix(".*").unwrap_or(core);
        if !core.contains(|c| r"\.+*?()|[]{}^$".contains(c)) {
            return Self::Literal(core);
        }
        if let Some(reason) = Self::refusal(text) {
            return Self::Invalid(reason);
        }
        Self::compile(text).map_or(Self::Unknown, Self::Regex)
    }

    /// Why Go is certain to refuse it. This compiles nothing.
    pub fn refusal(text: &str) -> Option<String> {
        let error = is_portable(text).then(|| Parser::new().parse(text).err())??;
        go_refuses_too(text, error.kind()).then(|| error.kind().to_string())
    }

    /// `None` unless Go and Rust read it alike.
    pub fn compile(text: &str) -> Option<Regex> {
        is_portable(text)
            .then(|| RegexBuilder::new(text).size_limit(MAX_COMPILED_BYTES).build())?
            .ok()
    }

    /// `None` if we cannot tell.
    pub fn matches(&self, name: &str) -> Option<bool> {
        match self {
            Self::Literal(literal) => Some(name.contains(literal)),
            Self::Regex(regex) => Some(regex.is_match(name)),
            Self::Invalid(_) | Self::Unknown => None,
        }
    }
}

fn is_portable(text: &str) -> bool {
    let differs = [r"\Q", r"\<", r"\>", "&&", "~~", "--", "[[", "{{", "{,", "(?x"];
    text.len() <= MAX_LENGTH && !differs.iter().any(|syntax| text.contains(syntax))
}

fn go_refuses_too(text: &str, error: &ErrorKind) -> bool {
    match error {
        // Go takes a stray `{` literally, and `[` inside a class too.
        ErrorKind::RepetitionMissing => !text.contains('{') && !text.contains("(?"),
        ErrorKind::ClassUnclosed => !text.contains(']'),
        ErrorKind::GroupUnclosed
        | ErrorKind::GroupUnopened
        | ErrorKind::ClassRangeInvalid
        | ErrorKind::EscapeUnexpectedEof
        | ErrorKind::UnsupportedLookAround => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_unanchored() {
        assert_eq!(Pattern::new("k").matches("ok"), Some(true));
        assert_eq!(Pattern::new(".*").matches("ok"), Some(true));
        assert_eq!(Pattern::new("^k$").matches("ok"), Some(false));
        assert_eq!(Pattern::new("test.*").matches("smoke"), Some(false));
    }

    #[test]
    fn only_what_go_refuses_is_invalid() {
        for text in ["*", "(a", "[a", "(?!a)"] {
            assert!(matches!(Pattern::new(text), Pattern::Invalid(_)), "{text}");
        }
        for text in [r"\Qa.b\E", "a{", "[a[b]"] {
            assert!(matches!(Pattern::new(text), Pattern::Unknown), "{text}");
        }
    }
}
