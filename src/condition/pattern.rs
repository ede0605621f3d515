//! The right side of `matches`, for the patterns that mean the same in Go and in Rust.

use std::cell::OnceCell;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;

use super::fault::{Answer, Cause, Span, Stop, fault};

const MAX_LENGTH: usize = 256;
const MAX_COMPILED_BYTES: usize = 32 * 1024;
/// Where the two languages differ: quoting, nested classes, class operators, flags, word edges.
const NOT_PORTABLE: [&str; 13] =
    [r"\Q", r"\p", r"\P", r"\u", r"\U", r"\<", r"\>", "[[", "[]", "&&", "--", "~~", "{,"];

#[derive(Debug)]
pub(super) struct Pattern {
    source: Box<str>,
    /// Compiling costs more than a whole review, and most reviews never match anything.
    compiled: OnceCell<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str, span: Span) -> Answer<Self> {
        if !is_portable(source) {
            return Err(Stop::Unknown);
        }
        let Err(error) = Parser::new().parse(source) else {
            return Ok(Self { source: source.into(), compiled: OnceCell::new() });
        };
        match error.kind() {
            ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened | ErrorKind::ClassUnclosed => {
                fault(Cause::Syntax, span, "the regular expression has a bracket without its pair")
            }
            ErrorKind::RepetitionMissing if source.starts_with(['*', '+', '?']) => {
                fault(Cause::Syntax, span, "the regular expression starts with a repetition")
            }
            _ => Err(Stop::Unknown),
        }
    }

    pub fn is_match(&self, text: &str) -> Answer<bool> {
        let regex = self.compiled.get_or_init(|| {
            RegexBuilder::new(&self.source)
                .unicode(false)
                .size_limit(MAX_COMPILED_BYTES)
                .build()
                .ok()
        });
        let regex = regex.as_ref().filter(|_| text.is_ascii()).ok_or(Stop::Unknown)?;
        Ok(regex.is_match(text.as_bytes()))
    }
}

fn is_portable(source: &str) -> bool {
    let is_repetition = |byte: &u8| b"*+}".contains(byte);
    let flags = source.matches("(?").count();
    let class_inside_class =
        source.split(']').any(|before_close| before_close.matches('[').count() > 1);
    source.len() <= MAX_LENGTH
        && source.is_ascii()
        && !class_inside_class
        && !NOT_PORTABLE.iter().any(|text| source.contains(text))
        && flags == source.matches("(?:").count() + source.matches("(?i)").count()
        && !source.as_bytes().windows(2).any(|pair| pair.iter().all(is_repetition))
}
