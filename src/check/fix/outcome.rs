//! What becomes of the edited text: it is saved, or shown as a diff.

use std::io;

use similar::TextDiff;

use super::fixes::Fixes;
use super::wanted::Purpose;
use crate::check::checker::Checker;
use crate::check::input::{File, Input};
use crate::check::locate::locate;
use crate::files::{Decoded, write_atomically};
use crate::report::{Notice, Report};
use crate::text::{is_unprintable, printable};

impl Checker<'_> {
    /// Saves the edited files, and reports what is left to do by hand.
    pub fn write(&self, mut fixes: Fixes, input: &mut Input) -> Report {
        let mut errors = Vec::new();
        fixes.files.retain(|index, fixed| {
            let Some(file) = input.files.get_mut(*index) else { return false };
            let Err(error) = save(file, &fixed.original) else { return true };
            errors
                .push(Notice::in_file(&file.source.name, format!("cannot fix the file: {error}")));
            self.undo(file, fixed);
            false
        });
        let mut report = self.report(input);
        let mends = fixes.made().filter(|wanted| matches!(wanted.purpose, Purpose::Mend { .. }));
        report.omitted.fixed = mends.count();
        report.defaults_written = fixes.made().count() - report.omitted.fixed;
        report.notes.extend(fixes.notes(input));
        report.errors.extend(errors);
        // What still looks fixable has been tried.
        report.entries.iter_mut().for_each(|entry| entry.finding.edits.clear());
        report
    }
}

fn save(file: &File, original: &str) -> io::Result<()> {
    let Some(Decoded { text, encoding }) = &file.edited else { return Ok(()) };
    let path =
        file.source.path().ok_or(io::Error::other("it is a stream; --diff shows the fixes"))?;
    let encoding = encoding.ok_or(io::Error::other("it is not valid UTF-8 or UTF-16"))?;
    if file.source.read()?.text != original {
        return Err(io::Error::other("it changed while it was being checked"));
    }
    write_atomically(path, &encoding.encode(text))
}

impl Fixes {
    /// The defaults that change what Argo does, and the edits that were left to the user.
    pub fn notes(&self, input: &Input) -> Vec<Notice> {
        let changed = self.made().filter_map(|wanted| match &wanted.purpose {
            Purpose::Default(notice) => Some((wanted, notice.clone()?)),
            Purpose::Mend { .. } => None,
        });
        let refused = self.refused.iter().map(|(wanted, why)| {
            let note = match wanted.purpose {
                Purpose::Mend { rule, .. } => {
                    format!("did not fix {rule} at {}: {why}", wanted.path)
                }
                Purpose::Default(_) => format!("did not add the default {}: {why}", wanted.path),
            };
            (wanted, note)
        });
        let mut notes: Vec<_> = changed.chain(refused).collect();
        notes.sort_by_key(|(wanted, _)| wanted.key);
        let places: Vec<_> = notes.iter().map(|(wanted, _)| (wanted.key, &wanted.path)).collect();
        let located = locate(input, &places).into_iter().zip(notes);
        located.map(|(location, (_, message))| Notice { location, message }).collect()
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// A unified diff that `git apply` takes.
    pub fn diff(&self, input: &Input) -> String {
        let diffs = self.files.iter().filter_map(|(index, fixed)| {
            let file = input.files.get(*index)?;
            let name = printable(file.source.name.trim_start_matches('/'));
            let diff = TextDiff::from_lines(&fixed.original, &file.edited.as_ref()?.text);
            Some(diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string())
        });
        let diff: String = diffs.collect();
        diff.replace(|c| is_unprintable(c) && !"\t\r\n".contains(c), "\u{fffd}")
    }
}
