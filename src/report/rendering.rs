//! What was rendered, what could not be, and where each finding in the output comes from.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Entry, Location};
use crate::argo::{FieldPath, ObjectRef};
use crate::text::{counted, listed, printable, shortened};

const MAX_WIDTH: usize = 160;

#[derive(Debug, Default)]
pub(crate) struct Rendering {
    pub rendered: Vec<String>,
    pub unrendered: Vec<Unrendered>,
    traces: BTreeMap<EntryKey, Trace>,
}

/// Entries are sorted and dropped after they are traced, so an index would not last.
type EntryKey = (Option<Location>, ObjectRef, &'static str, FieldPath, String);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Unrendered {
    pub target: String,
    /// The renderer's own, or why it was not run.
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Trace {
    /// Empty for what was piped in.
    pub targets: Vec<String>,
    /// The file that the object comes from. The field may come from another.
    pub source: String,
    /// Of the first target.
    #[serde(rename = "rendered")]
    pub lines: Vec<String>,
    #[serde(skip)]
    pub marked: usize,
    /// What the object is called: first in its source, if that is known, then in each target.
    #[serde(skip)]
    pub names: Vec<ObjectRef>,
}

fn key(Entry { finding, location }: &Entry) -> EntryKey {
    let (object, path) = (finding.object.clone(), finding.path.clone());
    (location.clone(), object, finding.rule.id, path, finding.message.clone())
}

impl Rendering {
    pub fn add(&mut self, entry: &Entry, trace: Trace) {
        self.traces.insert(key(entry), trace);
    }

    pub fn trace(&self, entry: &Entry) -> Option<&Trace> {
        if self.traces.is_empty() { None } else { self.traces.get(&key(entry)) }
    }

    /// "1 of 3 targets could not be rendered (helm is not on PATH)"
    pub(super) fn shortfall(&self) -> Option<String> {
        let first = &self.unrendered.first()?.message;
        let differs = self.unrendered.iter().any(|other| other.message != *first);
        Some(format!(
            "{} of {} could not be rendered ({}{})",
            self.unrendered.len(),
            counted(self.rendered.len() + self.unrendered.len(), "target"),
            if differs { "the first: " } else { "" },
            shortened(first, 2 * MAX_WIDTH).replace("##[", "## ["),
        ))
    }
}

impl Trace {
    /// As many by name as fit a line.
    pub(super) fn targets(&self) -> String {
        let widths = self.targets.iter().scan(0, |width, name| {
            *width += name.len() + ", ".len();
            Some(*width)
        });
        let fitting = widths.take_while(|width| *width <= MAX_WIDTH / 2).count().max(1);
        listed(&self.targets.iter().map(|it| printable(it)).collect::<Vec<_>>(), fitting)
    }

    /// Where the lines come from, and the lines.
    pub(super) fn describe(&self, location: Option<&Location>) -> String {
        let mut text = "rendered".to_owned();
        if location.is_none_or(|location| location.file != self.source) {
            text += &format!(" from {}", printable(&self.source));
        }
        if !self.targets.is_empty() {
            text += &format!(" by {}", self.targets());
        }
        text += ":";
        let indents = self.lines.iter().filter(|line| !line.trim().is_empty());
        let indents = indents.map(|line| line.len() - line.trim_start_matches(' ').len());
        let indent = indents.min().unwrap_or_default();
        for (index, line) in self.lines.iter().enumerate() {
            let mark = if index == self.marked { '>' } else { ' ' };
            let line = shortened(line.get(indent..).unwrap_or_default(), MAX_WIDTH);
            text += format!("\n{mark} {}", printable(&line)).trim_end_matches(' ');
        }
        text
    }
}
