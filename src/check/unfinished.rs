//! Only warns of a part of an object that a patch or a value which we did not see may finish.

use serde_json::Value;

use super::input::{File, Input, Item};
use crate::argo::{FieldPath, ObjectRef};
use crate::files::objects_in;
use crate::rules::{Finding, Level};

pub(super) fn revise(input: &Input, file: &File, finding: &mut Finding) {
    let doubt = if finding.level <= Level::Warn {
        return;
    } else if is_patched(input, file, finding) {
        "An overlay that could not be rendered patches this, and may mend it."
    } else if is_left_empty(file, finding) {
        "The chart's values leave this empty. If others are deployed, name them in the config's render list."
    } else {
        return;
    };
    finding.message += &format!("\n{doubt}");
    finding.at_most(Level::Warn);
}

/// A base is read as it is if none of its overlays could be rendered.
fn is_patched(input: &Input, file: &File, finding: &Finding) -> bool {
    let Some((renders, path)) = input.renders.as_ref().zip(file.source.path()) else {
        return false;
    };
    let (field, library) = ((&finding.object, &finding.path), &renders.renderer.library);
    let overlays = renders.failed.iter().filter_map(|(it, _)| it.may_patch(path, field, library));
    // A patch of any neighbour could mend a finding about neighbours.
    let overlays = overlays.map(|patches_field| patches_field || finding.rule.needs_neighbours());
    overlays.reduce(|all, one| all && one) == Some(true)
}

/// A template writes a key with nothing after it where it is given no value.
fn is_left_empty(file: &File, finding: &Finding) -> bool {
    if !file.target().is_some_and(|it| it.may_lack_values) || finding.rule.id == "unknown-field" {
        return false;
    }
    let (id, path): (&ObjectRef, &FieldPath) =
        finding.cause.as_ref().map_or((&finding.object, &finding.path), |(id, path)| (id, path));
    let is_it = |item: &Item| matches!(item, Item::Argo(it) if it.id.kind == id.kind && it.id.name == id.name);
    let place = file.items.iter().find(|(_, item)| is_it(item)).map(|(place, _)| place);
    let is_empty = |object: Value| {
        object.pointer(&path.json_pointer()).is_some_and(|value| value.is_null() || value == "")
    };
    let text = file.text().map(|it| it.text).unwrap_or_default();
    objects_in(&text, &is_empty).iter().any(|(at, is_empty)| *is_empty && Some(at) == place)
}
