//! From the command line to the texts to read: those to check, and those for reference.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::input::Selection;
use crate::files::{Source, discover};
use crate::report::Notice;

pub(super) struct Sources {
    pub checked: Vec<Source>,
    pub for_reference: Vec<Source>,
    pub errors: Vec<Notice>,
}

impl Sources {
    /// A file that both lists reach belongs to the one that names it more closely, so
    /// `. --with platform` and `shop --with .` both do what they say. In a tie it is checked.
    pub fn find(selection: Selection<'_>, references: &[PathBuf]) -> Self {
        let (mut checked, mut errors) = discover(selection.paths, selection.excluded);
        let (mut for_reference, more_errors) = discover(references, selection.excluded);
        errors.extend(more_errors);
        errors.dedup();

        let (to_check, to_refer_to) = (canonical(selection.paths), canonical(references));
        let referred_to = paths(&for_reference);
        let is_reference = |file: &Path| {
            referred_to.contains(file) && closeness(&to_refer_to, file) > closeness(&to_check, file)
        };
        checked.retain(|source| !source.path().is_some_and(is_reference));
        let are_checked = paths(&checked);
        for_reference.retain(|source| !source.path().is_some_and(|it| are_checked.contains(it)));
        Self { checked, for_reference, errors }
    }
}

fn canonical(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| path.canonicalize().ok()).collect()
}

fn paths(sources: &[Source]) -> HashSet<PathBuf> {
    sources.iter().filter_map(Source::path).map(Path::to_owned).collect()
}

/// The depth of the deepest of `paths` that holds `file`.
fn closeness(paths: &[PathBuf], file: &Path) -> Option<usize> {
    paths.iter().filter(|path| file.starts_with(path)).map(|path| path.iter().count()).max()
}
