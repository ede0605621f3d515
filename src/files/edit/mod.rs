//! The editor behind `--fix`: changes values in YAML or JSON text and leaves every other byte.
//!
//! No edit is trusted. The new text is parsed again, and must mean exactly what was intended.

mod splice;
mod write;

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::lines::slice;
use super::yaml::{self, Reader};
use crate::argo::Segment;
use crate::rules::Edit;
use splice::Planner;

/// Edits that are made together or not at all.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// An index into what [`parse_documents`](super::parse_documents) gives.
    pub document: usize,
    /// With paths from the top of that document.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the value is shared through a YAML anchor")]
    SharedAnchor,
    #[error("the file has no place for the field")]
    NoPlace,
    #[error("the way that it is written cannot be edited safely")]
    Layout,
}

#[derive(Debug)]
pub struct Edited {
    pub text: String,
    /// The changes that were not made, by their index.
    pub refused: BTreeMap<usize, Refusal>,
}

pub fn edit(text: &str, changes: &[Change]) -> Edited {
    let mut by_document: BTreeMap<usize, Vec<(usize, &Change)>> = BTreeMap::new();
    for (index, change) in changes.iter().enumerate() {
        by_document.entry(change.document).or_default().push((index, change));
    }
    let mut edited = Edited { text: String::with_capacity(text.len()), refused: BTreeMap::new() };
    let mut copied = 0;
    for (document, range) in yaml::documents(text).into_iter().enumerate() {
        let Some(mut changes) = by_document.remove(&document) else { continue };
        let old = slice(text, range.clone()).to_owned();
        set_aside_shared(&old, &mut changes, &mut edited.refused);
        edited.text.push_str(slice(text, copied..range.start));
        edited.text.push_str(&apply(old, &changes, &mut edited.refused));
        copied = range.end;
    }
    edited.text.push_str(slice(text, copied..text.len()));
    let nowhere = by_document.into_values().flatten();
    edited.refused.extend(nowhere.map(|(index, _)| (index, Refusal::NoPlace)));
    edited
}

/// A file that uses anchors has many such changes, and finding each by halving would be slow.
fn set_aside_shared(
    text: &str,
    changes: &mut Vec<(usize, &Change)>,
    refused: &mut BTreeMap<usize, Refusal>,
) {
    let has_aliases = changes.len() > 1 && text.contains('*');
    let Some(Ok(root)) = has_aliases.then(|| Reader::new(text).read(0..text.len())) else { return };
    let planner = Planner::new(text);
    let is_shared = |edit: &Edit| {
        planner.plan(&root, edit.path.segments(), edit.value.as_ref()).err()
            == Some(Refusal::SharedAnchor)
    };
    let shared = changes.extract_if(.., |(_, change)| change.edits.iter().any(is_shared));
    refused.extend(shared.map(|(index, _)| (index, Refusal::SharedAnchor)));
}

/// Tries all changes in one pass, which keeps a long `List` fast, and halves them if that fails.
fn apply(
    text: String,
    changes: &[(usize, &Change)],
    refused: &mut BTreeMap<usize, Refusal>,
) -> String {
    if let [(index, change)] = changes {
        let in_turn = change.edits.iter().try_fold(text.clone(), |text, e| at_once(&text, &[e]));
        return in_turn.unwrap_or_else(|refusal| {
            refused.insert(*index, refusal);
            text
        });
    }
    let edits: Vec<&Edit> = changes.iter().flat_map(|(_, change)| &change.edits).collect();
    at_once(&text, &edits).unwrap_or_else(|_| {
        let (first, second) = changes.split_at(changes.len() / 2);
        apply(apply(text, first, refused), second, refused)
    })
}

fn at_once(text: &str, edits: &[&Edit]) -> Result<String, Refusal> {
    let root = Reader::new(text).read(0..text.len()).map_err(|_| Refusal::Layout)?;
    let mut intended = root.to_value().map_err(|_| Refusal::Layout)?;
    let planner = Planner::new(text);
    let mut splices = Vec::new();
    for edit in edits {
        if apply_to_value(&mut intended, edit).ok_or(Refusal::NoPlace)? {
            splices.push(planner.plan(&root, edit.path.segments(), edit.value.as_ref())?);
        }
    }
    let edited = splice::apply(text, splices).ok_or(Refusal::Layout)?;
    let is_as_intended = yaml::parse_documents(&edited).is_ok_and(|values| values == [intended]);
    is_as_intended.then_some(edited).ok_or(Refusal::Layout)
}

/// What the edit means. Says whether it changed anything, or `None` if the path leads nowhere.
fn apply_to_value(root: &mut Value, edit: &Edit) -> Option<bool> {
    let (last, parents) = edit.path.segments().split_last()?;
    if root.pointer(&edit.path.json_pointer()) == edit.value.as_ref() {
        return Some(false);
    }
    let parent = parents.iter().try_fold(root, |value, segment| match segment {
        Segment::Key(key) => {
            Some(value.as_object_mut()?.entry(key.as_ref()).or_insert_with(|| Map::new().into()))
        }
        Segment::Index(index) => value.get_mut(index),
    })?;
    match (parent, last, edit.value.clone()) {
        (Value::Object(map), Segment::Key(key), Some(new)) => {
            drop(map.insert(key.to_string(), new))
        }
        (Value::Object(map), Segment::Key(key), None) => drop(map.remove(key.as_ref())),
        (Value::Array(items), Segment::Index(index), Some(new)) => *items.get_mut(*index)? = new,
        _ => return None,
    }
    Some(true)
}

#[cfg(test)]
mod tests;
