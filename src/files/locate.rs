//! From an object's field to its line and column.

use std::ops::Range;
use std::rc::Rc;

use super::Place;
use super::lines::LineIndex;
use super::yaml::{self, Node, Reader};
use crate::argo::FieldPath;
use crate::report::Position;

/// Parses one document at a time, so ask in the order of the file.
pub struct Locator<'a> {
    text: &'a str,
    lines: LineIndex<'a>,
    documents: Vec<Range<usize>>,
    parsed: Option<(usize, Rc<Node>)>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lines: LineIndex::new(text), documents: yaml::documents(text), parsed: None }
    }

    /// An absent field falls to its nearest parent. `None` if the text has no such document.
    pub fn position(&mut self, place: &Place, path: &FieldPath) -> Option<Position> {
        if self.parsed.as_ref().is_none_or(|(document, _)| *document != place.document) {
            let range = self.documents.get(place.document)?.clone();
            self.parsed = Some((place.document, Reader::new(self.text).read(range).ok()?));
        }
        let (_, root) = self.parsed.as_ref()?;
        Some(self.lines.position(root.locate(place.within.clone().join(path).segments())))
    }
}
