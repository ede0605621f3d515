//! An edit of rendered output, as an edit of the file that it comes from.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::argo::Segment;
use crate::files::{self, Change};
use crate::render::{At, Edits, Library, Spot};
use crate::rules::Edit;

/// `value` is `None` to remove the field.
#[derive(Clone, PartialEq)]
pub(super) struct SourceEdit {
    pub spot: Spot,
    pub value: Option<Value>,
}

/// The new text of each file. An edit that cannot be made is left out, which rendering then shows.
pub(super) fn applied<'a>(edits: impl Iterator<Item = &'a SourceEdit>, library: &Library) -> Edits {
    let mut by_file = BTreeMap::<_, Vec<&SourceEdit>>::new();
    edits.for_each(|edit| by_file.entry(edit.spot.file.clone()).or_default().push(edit));
    let texts = by_file.into_iter().map(|(file, edits)| {
        let old = library.read(&file);
        // One entry for each line of the old text, so that their numbers hold.
        let mut lines: Vec<String> = old.split_inclusive('\n').map(str::to_owned).collect();
        let mut changes = Vec::new();
        for SourceEdit { spot, value } in edits {
            match &spot.at {
                Some(At::Line { line, missing }) => {
                    if let Some(line) = lines.get_mut(line - 1) {
                        *line = rewritten(line, missing.segments(), value).unwrap_or(line.clone());
                    }
                }
                Some(At::Field { document, path }) => {
                    let edits = vec![Edit { path: path.clone(), value: value.clone() }];
                    changes.push(Change { document: *document, edits });
                }
                None => {}
            }
        }
        (file, files::edit(&lines.concat(), &changes).text)
    });
    texts.collect()
}

/// A line that is YAML on its own is edited as such. It must not lose a template's action.
fn rewritten(lines: &str, missing: &[Segment], value: &Option<Value>) -> Option<String> {
    let (line, added) = lines.split_at(lines.find('\n')? + 1);
    let content = line.trim_start_matches([' ', '-']);
    let (margin, ending) = (&line[..line.len() - content.len()], &line[line.trim_end().len()..]);
    let (key, old) = content.trim_end().split_once(':')?;
    let new = match (missing, value) {
        ([], _) if old.contains("{{") && !old.contains("{{args.") => return None,
        ([], None) => String::new(),
        ([], Some(_)) => {
            let path = [Segment::Key(key.to_owned().into())].into_iter().collect();
            let change = Change { document: 0, edits: vec![Edit { path, value: value.clone() }] };
            format!("{margin}{}", files::edit(content, &[change]).text)
        }
        // The line opens the mapping, or is one of the keys of a list's item.
        ([Segment::Key(key)], Some(value)) => {
            let indent = " ".repeat(margin.len() + if old.is_empty() { 2 } else { 0 });
            format!("{line}{indent}{key}: {value}{}", ending.trim_start_matches([' ', '\t']))
        }
        _ => return None,
    };
    Some(new + added)
}
