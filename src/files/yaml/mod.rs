//! YAML and JSON as kubectl reads them, with the place of every value.

mod forgive;
mod node;
mod parse;
mod scalar;
mod split;

use std::ops::Range;

use serde_json::Value;

pub(super) use node::{Content, Entry, Node, Style};
pub(super) use parse::Reader;
pub(super) use split::{documents, is_json};

use super::lines::LineIndex;

/// Why a document cannot be read, at a range of bytes in the whole text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Malformed {
    pub span: Range<usize>,
    pub cause: String,
}

impl Malformed {
    fn new(span: &Range<usize>, cause: impl Into<String>) -> Self {
        Self { span: span.clone(), cause: cause.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// Every document of `text` as the JSON that kubectl would send. An empty one is null.
pub fn parse_documents(text: &str) -> Result<Vec<Value>, SyntaxError> {
    let mut reader = Reader::new(text);
    let values = documents(text).into_iter().map(|range| reader.read(range)?.to_value());
    values.collect::<Result<_, _>>().map_err(|Malformed { span, cause }| {
        let position = LineIndex::new(text).position(span);
        SyntaxError { line: position.line, column: position.column, cause }
    })
}

#[cfg(test)]
mod tests;
