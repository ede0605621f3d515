//! What was edited, in memory.

use std::collections::BTreeMap;

use super::wanted::Wanted;

#[derive(Default)]
pub struct Fixes {
    /// By the index of the file.
    pub(super) files: BTreeMap<usize, FileFixes>,
    /// The edits that were not made, and why.
    pub(super) refused: Vec<(Wanted, String)>,
}

pub(super) struct FileFixes {
    pub(super) original: String,
    pub(super) made: Vec<Wanted>,
}

impl Fixes {
    pub(super) fn made(&self) -> impl Iterator<Item = &Wanted> {
        self.files.values().flat_map(|fixed| &fixed.made)
    }
}
