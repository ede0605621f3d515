//! The right side of `matches`.

use std::cell::OnceCell;
use std::rc::Rc;

use regex::Regex;

use super::fault::{Answer, Cause, Span, Stop, fault};
use crate::argo;

#[derive(Debug)]
pub(super) struct Pattern {
    source: Rc<str>,
    /// Compiling costs more than a whole review, and a review never needs it.
    compiled: OnceCell<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &Rc<str>, span: Span) -> Answer<Self> {
        match argo::Pattern::refusal(source) {
            Some(reason) => {
                fault(Cause::Syntax, span, format!("the regular expression is invalid: {reason}"))
            }
            None => Ok(Self { source: source.clone(), compiled: OnceCell::new() }),
        }
    }

    /// Go's `\d` and `\w` are ASCII and Rust's are not, so other text is unknown.
    pub fn is_match(&self, text: &str) -> Answer<bool> {
        let regex = self.compiled.get_or_init(|| argo::Pattern::compile(&self.source));
        Ok(regex.as_ref().filter(|_| text.is_ascii()).ok_or(Stop::Unknown)?.is_match(text))
    }
}
