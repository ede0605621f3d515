//! What a patch may touch, going by the JSON as it was sent: the views keep too little to tell.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Operation, Review};
use crate::argo::{FieldPath, Found, Object, Segment, probe};

/// Labelling an older object must not edit its spec. Nor may an update of one that we cannot read,
/// since nothing shows what it has been running with.
pub(super) fn may_edit_spec(review: &Review<'_>, stored: Option<&Object>) -> bool {
    review.operation != Operation::Update || (stored.is_some() && changes_spec(review))
}

/// The API server writes both objects with sorted keys, so equal specs are equal text.
fn changes_spec(review: &Review<'_>) -> bool {
    #[derive(Deserialize)]
    struct WithSpec<'a> {
        #[serde(borrow)]
        spec: &'a RawValue,
    }

    let spec_of = |json| serde_json::from_str(json).ok().map(|it: WithSpec<'_>| it.spec.get());
    let [new, old] = review.objects_as_sent().map(spec_of);
    new != old
}

/// The changes whose field has a map to stand in. A patch that does not apply fails the request,
/// even under `failurePolicy: Ignore`.
pub(super) fn applicable<T>(
    review: &Review<'_>,
    changes: Vec<T>,
    path_of: impl Fn(&T) -> &FieldPath,
) -> Vec<T> {
    if changes.is_empty() {
        return changes;
    }
    let key = |segment: &Segment| match segment {
        Segment::Key(key) => key.clone(),
        Segment::Index(index) => index.to_string().into(),
    };
    let paths: Vec<Vec<_>> =
        changes.iter().map(|change| path_of(change).segments().iter().map(key).collect()).collect();
    let parents: Vec<Vec<&str>> = (paths.iter())
        .map(|keys| keys[..keys.len().saturating_sub(1)].iter().map(AsRef::as_ref).collect())
        .collect();
    let [object, _] = review.objects_as_sent();
    let found = probe(&mut serde_json::Deserializer::from_str(object), &parents);
    let changes = changes.into_iter().zip(found.unwrap_or_default());
    changes.filter(|(_, parent)| *parent == Found::Map).map(|(change, _)| change).collect()
}
