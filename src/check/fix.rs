//! `--fix` and `--diff`: edits the input in memory until nothing is left to edit.

use std::collections::BTreeMap;
use std::io;

use similar::TextDiff;

use super::input::{File, Input, Item, Key};
use super::{Check, judge, locate};
use crate::argo::FieldPath;
use crate::files::{self, Change, Decoded, Refusal};
use crate::report::{Notice, Report};
use crate::rules::Edit;
use crate::text::{is_unprintable, printable};

/// One fix can bring the next to light. Rules whose fixes undo each other must not loop for ever.
const MAX_PASSES: usize = 8;

/// What was edited, in memory.
#[derive(Default)]
pub struct Fixes {
    /// By the index of the file.
    files: BTreeMap<usize, FileFixes>,
    /// The edits that were not made.
    refused: Vec<(Wanted, Refusal)>,
}

#[derive(Default)]
struct FileFixes {
    original: String,
    made: Vec<Wanted>,
}

#[derive(Clone)]
struct Wanted {
    key: Key,
    path: FieldPath,
    edits: Vec<Edit>,
    /// The rule that it satisfies; `None` for a default.
    rule: Option<&'static str>,
    notice: Option<String>,
}

impl Check<'_> {
    /// Mends the findings that have one right answer, then adds the defaults.
    pub fn fix(&self, input: &mut Input) -> Fixes {
        let mut fixes = Fixes::default();
        for _ in 0..MAX_PASSES {
            fixes.refused.clear();
            if !self.apply(self.mends(input), input, &mut fixes)
                && !self.apply(self.defaults(input), input, &mut fixes)
            {
                break;
            }
        }
        fixes.refused.sort_by_key(|(wanted, _)| wanted.key);
        fixes
    }

    fn mends(&self, input: &Input) -> Vec<Wanted> {
        let findings = judge::judge_all(input, self.judge, self.lowest).findings.into_iter();
        let fixable = findings.filter(|(_, finding)| !finding.edits.is_empty());
        fixable
            .map(|(key, f)| Wanted {
                key,
                path: f.path,
                edits: f.edits,
                rule: Some(f.rule.id),
                notice: None,
            })
            .collect()
    }

    fn defaults(&self, input: &Input) -> Vec<Wanted> {
        let missing = judge::missing_defaults(input, self.judge).into_iter();
        missing
            .map(|(key, default)| {
                let path = default.edit.path.clone();
                Wanted { key, path, edits: vec![default.edit], rule: None, notice: default.notice }
            })
            .collect()
    }

    /// Says whether any text changed.
    fn apply(&self, wanted: Vec<Wanted>, input: &mut Input, fixes: &mut Fixes) -> bool {
        let mut has_changed = false;
        for wanted in wanted.chunk_by(|a, b| a.key.file == b.key.file) {
            let changes: Vec<_> = wanted.iter().filter_map(|it| it.change(input)).collect();
            let Some(index) = wanted.first().map(|first| first.key.file) else { continue };
            let Some(file) = input.files.get_mut(index) else { continue };
            let Ok(old) = file.text() else { continue };
            let edited = files::edit(&old.text, &changes);
            let mut made = Vec::new();
            for (position, wanted) in wanted.iter().cloned().enumerate() {
                match edited.refused.get(&position) {
                    Some(refusal) => fixes.refused.push((wanted, *refusal)),
                    None => made.push(wanted),
                }
            }
            if edited.text != old.text {
                has_changed = true;
                file.items =
                    files::objects_in(&edited.text, &|value| Item::of(&value, self.selection));
                file.edited = Some(Decoded { text: edited.text, encoding: old.encoding });
                let first = || FileFixes { original: old.text, made: Vec::new() };
                fixes.files.entry(index).or_insert_with(first).made.extend(made);
            }
        }
        has_changed
    }

    /// Saves the edited files, and reports what is left to do by hand.
    pub fn write(&self, mut fixes: Fixes, input: &mut Input) -> Report {
        let mut errors = Vec::new();
        fixes.files.retain(|index, fixed| {
            let Some(file) = input.files.get_mut(*index) else { return false };
            let Err(error) = save(file, &fixed.original) else { return true };
            errors
                .push(Notice::in_file(&file.source.name, format!("cannot fix the file: {error}")));
            file.items =
                files::objects_in(&fixed.original, &|value| Item::of(&value, self.selection));
            file.edited = None;
            false
        });
        let mut report = self.report(input);
        let made = || fixes.files.values().flat_map(|fixed| &fixed.made);
        report.omitted.fixed = made().filter(|wanted| wanted.rule.is_some()).count();
        report.defaults_written = made().count() - report.omitted.fixed;
        report.notes.extend(fixes.notes(input));
        report.errors.extend(errors);
        // What is still fixable has been tried.
        report.entries.iter_mut().for_each(|entry| entry.finding.edits.clear());
        report
    }
}

impl Wanted {
    fn change(&self, input: &Input) -> Option<Change> {
        let place = input.place(self.key)?;
        let in_document = |edit: &Edit| Edit {
            path: place.within.clone().join(&edit.path),
            value: edit.value.clone(),
        };
        Some(Change {
            document: place.document,
            edits: self.edits.iter().map(in_document).collect(),
        })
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
    files::write_atomically(path, &encoding.encode(text))
}

impl Fixes {
    /// The defaults that change what Argo does, and the edits that were left to the user.
    pub fn notes(&self, input: &Input) -> Vec<Notice> {
        let made = self.files.values().flat_map(|fixed| &fixed.made);
        let changed = made.filter_map(|wanted| Some((wanted, wanted.notice.clone()?)));
        let refused = self.refused.iter().map(|(wanted, refusal)| {
            let note = match wanted.rule {
                Some(rule) => format!("did not fix {rule} at {}: {refusal}", wanted.path),
                None => format!("did not add the default {}: {refusal}", wanted.path),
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
